import polars as pl

from data_platform.assets.taxi.tip_training_set import FEATURES, TRIP
from data_platform.errors import PlatformError
from data_platform.tables import Checks, Column, Input, keep, load_estimator, note, polars_model

_SHOWN = [*TRIP, *FEATURES, "tips"]
_PARTS = {"train": "training_rows", "validation": "validation_rows", "test": "test_rows"}


@polars_model(
    "taxi_gold.tip_predictions",
    inputs={
        "trips": Input("taxi_gold.tip_training_set", [*_SHOWN, "split"]),
        "model": Input("taxi_gold.tip_model", ["estimator", *_PARTS.values()]),
    },
    columns=[*map(Column, _SHOWN), Column("predicted_tips", "FLOAT64", "The model's dollars.")],
    made_from={"predicted_tips": [*FEATURES, "estimator"]},
    checks=Checks(not_null=["predicted_tips"]),
)
def tip_predictions(trips: pl.LazyFrame, model: pl.LazyFrame) -> pl.DataFrame:
    """The test part of the training set, with the tip that the model predicts."""
    # A model of another split has seen these test rows, and would look better than it is.
    sizes = trips.select((pl.col("split") == part).sum().alias(part) for part in _PARTS)
    if sizes.collect().row(0) != model.select(_PARTS.values()).collect().row(0):
        raise PlatformError(
            "the published model was fitted on another training set. "
            "Materialize taxi_gold.tip_model first."
        )
    test = keep(trips, pl.col("split") == "test", others="training and validation rows").collect()
    predicted = load_estimator(model).predict(test.select(FEATURES)) if test.height else []
    test = test.select(_SHOWN).with_columns(predicted_tips=pl.Series(predicted, dtype=pl.Float64))
    note(
        test.lazy(),
        "predicted {rows:,} tips with an MAE of {mae:.3f}; the model filled {missing:,} trip times",
        rows=pl.len(),
        mae=(pl.col("predicted_tips") - pl.col("tips")).abs().mean(),
        missing=pl.col("trip_time").null_count(),
    )
    return test
