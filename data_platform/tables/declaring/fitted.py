"""A fitted scikit-learn model as a table of one row, so that it is audited, versioned and rolled
back like any other, on either warehouse."""

import math
import zipfile
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from data_platform.columns import Column
from data_platform.errors import PlatformError
from data_platform.tables.contract import Checks
from data_platform.tables.declaring.polars_model import Input, PolarsModel, Transformation
from data_platform.tables.declaring.steps import record
from data_platform.tables.parameters import Parameter
from data_platform.warehouse.records import Step

_SCORES = [
    Column("r2", "FLOAT64", "R² on the validation rows."),
    Column("mae", "FLOAT64", "Mean absolute error on the validation rows."),
    Column("rmse", "FLOAT64", "Root mean squared error on the validation rows."),
    Column("baseline_rmse", "FLOAT64", "The same, for always predicting the training mean."),
    Column("training_rows", "INT64", "Rows that the model was fitted on."),
    Column("validation_rows", "INT64", "Rows that it was scored on."),
    Column("test_rows", "INT64", "Rows that were held back."),
]
_ESTIMATOR = Column("estimator", "BYTES", "The fitted estimator, in the skops format.")
# Beside skops' own list. Both hold only data.
_TRUSTED = ["numpy.dtype", "sklearn.tree._tree.Tree"]


def regression_model(
    name: str, *, inputs: Mapping[str, Input], parameters: Mapping[str, Parameter] | None = None
) -> Callable[[Transformation], PolarsModel]:
    """Declares a fitted model. The function returns what `fit` gives it."""
    worse = f"SELECT rmse, baseline_rmse FROM {name} WHERE NOT (rmse <= baseline_rmse)"
    return lambda function: PolarsModel(
        name=name,
        function=function,
        inputs=inputs,
        parameters=parameters or {},
        columns=[*_SCORES, _ESTIMATOR],
        checks=Checks(failing_rows={"beats_the_mean": worse}),
        scores=[column.name for column in _SCORES],
    )


def fit(estimator: Any, rows: pl.LazyFrame, target: str) -> pl.DataFrame:
    """Fits on the rows whose `split` is train and scores on those whose `split` is validation.

    Every other column but the target is a feature. Test rows are only counted."""
    import skops.io
    from sklearn import metrics

    def part(split: str) -> tuple[pl.DataFrame, pl.Series]:
        # Sorted, because sums of floats and a forest's samples depend on the order of the rows.
        frame = rows.filter(pl.col("split") == split).drop("split").sort(pl.all()).collect()
        if frame.height < 2:
            raise PlatformError(f"the {split} part has {frame.height} rows, too few for a model.")
        return frame.drop(target), frame[target]

    (training, known), (validation, actual) = part("train"), part("validation")
    predicted = estimator.fit(training, known.to_numpy()).predict(validation)
    scores = {
        "r2": metrics.r2_score(actual, predicted),
        "mae": metrics.mean_absolute_error(actual, predicted),
        "rmse": metrics.root_mean_squared_error(actual, predicted),
        "baseline_rmse": math.sqrt(((actual.to_numpy() - known.to_numpy().mean()) ** 2).mean()),
        "training_rows": training.height,
        "validation_rows": validation.height,
        "test_rows": rows.select((pl.col("split") == "test").sum()).collect().item(),
    }
    text = (
        "fitted on {training_rows:,} rows and held back {test_rows:,}; on {validation_rows:,} "
        "validation rows R² is {r2:.3f} and MAE {mae:.3f}"
    )
    record(Step(text=text.format(**scores)))
    stored = skops.io.dumps(estimator, compression=zipfile.ZIP_DEFLATED)
    _load(stored)  # A model that could not be loaded again is never published.
    return pl.DataFrame([scores | {_ESTIMATOR.name: stored}])


def load_estimator(model: pl.LazyFrame) -> Any:
    """The estimator in a model's table. Unlike unpickling, this runs no code from the data."""
    return _load(model.select(_ESTIMATOR.name).collect().item())


def _load(stored: bytes) -> Any:
    import skops.io

    try:
        return skops.io.loads(stored, trusted=_TRUSTED)
    except (skops.io.exceptions.UntrustedTypesFoundException, zipfile.BadZipFile) as error:
        reason = str(error).partition("\n")[0]
        raise PlatformError(
            f"the model is not safe to load ({reason}). Fit it from scikit-learn's own parts."
        ) from None
