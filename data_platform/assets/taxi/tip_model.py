import polars as pl

from data_platform.assets.taxi.tip_training_set import FEATURES
from data_platform.tables import Input, Parameter, fit, note, regression_model


@regression_model(
    "taxi_gold.tip_model",
    inputs={"trips": Input("taxi_gold.tip_training_set", [*FEATURES, "tips", "split"])},
    parameters={
        "algorithm": Parameter(
            type="text",
            default="linear_regression",
            choices=["linear_regression", "random_forest"],
            doc="What to fit.",
        )
    },
)
def tip_model(trips: pl.LazyFrame, algorithm: str) -> pl.DataFrame:
    """Predicts a tipped trip's tip from its length, fare and duration."""
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    note(
        trips.filter(pl.col("split") == "train"),
        "filled {missing:,} missing trip times with the training mean, {mean:,.0f} s",
        missing=pl.col("trip_time").null_count(),
        mean=pl.col("trip_time").mean(),
    )
    regressor = LinearRegression()
    if algorithm == "random_forest":
        from sklearn.ensemble import RandomForestRegressor

        # The limits keep the stored forest to a few megabytes, and a full month to a minute.
        rows = trips.select((pl.col("split") == "train").sum()).collect().item()
        regressor = RandomForestRegressor(
            50, max_depth=10, min_samples_leaf=5, max_samples=min(rows, 200_000), random_state=0
        )
    return fit(make_pipeline(SimpleImputer(), StandardScaler(), regressor), trips, target="tips")
