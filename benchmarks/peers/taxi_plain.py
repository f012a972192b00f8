"""The taxi tables by plain Polars, for taxi.py to compare with: LANDED_FOLDER MONTH OUTPUT."""

import sys
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import skops.io
from sklearn import metrics
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

FEATURES = ["log_trip_miles", "base_passenger_fare", "trip_time"]
TRIP = ["pickup_datetime", "pickup_location_id", "dropoff_location_id"]
landed, month, output = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
output.mkdir()


def written(name: str, frame: pl.LazyFrame | pl.DataFrame) -> pl.LazyFrame:
    frame.lazy().sink_parquet(output / f"{name}.parquet", compression="snappy")
    return pl.scan_parquet(output / f"{name}.parquet")


zones = pl.read_csv(landed / "taxi_zone_lookup.csv")
zones.columns = ["location_id", "borough", "zone", "service_zone"]
written("taxi_bronze.zones", zones)

first_day = pl.lit(date.fromisoformat(f"{month}-01"))
trips = written(
    "taxi_bronze.trips",
    pl.scan_parquet(landed / f"fhvhv_tripdata_{month}.parquet")
    .rename({"PULocationID": "pickup_location_id", "DOLocationID": "dropoff_location_id"})
    .filter(pl.col("pickup_datetime").is_between(first_day, first_day.dt.offset_by("1mo"), "left"))
    .with_columns(month=first_day),
)
for end in ("pickup", "dropoff"):
    named = zones.lazy().select(pl.all().name.prefix(f"{end}_"))
    trips = trips.join(named, on=f"{end}_location_id", how="left")
trips = written("taxi_silver.trips_and_zones", trips)

miles = pl.col("trip_miles")
trips = written(
    "taxi_silver.normalized_taxi_trips",
    trips.filter(miles > 0, miles < 200).with_columns(log_trip_miles=miles.log10()),
)
written(
    "taxi_gold.top_pickup_locations",
    trips.group_by(borough="pickup_borough", zone="pickup_zone")
    .len("number_of_trips")
    .with_columns(
        busiest_rank=pl.col("number_of_trips").rank("min", descending=True).cast(pl.Int64)
    ),
)

tipped = (
    trips.filter(miles > 1, pl.col("tips") > 0, pl.col("base_passenger_fare") > 1)
    .select("month", *TRIP, "trip_miles", *FEATURES, "tips")
    .collect(engine="streaming")
)
state = np.full(tipped.height, 42, np.uint64)
for column in TRIP:
    state += tipped[column].to_physical().to_numpy().astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
names = pl.Series(["train"] * 8 + ["validation", "test"])
tipped = tipped.with_columns(split=names.gather(state % 10))
written("taxi_gold.tip_training_set", tipped)

train, validation, test = (tipped.filter(split=part) for part in ("train", "validation", "test"))
model = make_pipeline(SimpleImputer(), StandardScaler(), LinearRegression())
model.fit(train[FEATURES], train["tips"])
actual, predicted = validation["tips"], model.predict(validation[FEATURES])
row = {
    "r2": metrics.r2_score(actual, predicted),
    "mae": metrics.mean_absolute_error(actual, predicted),
    "rmse": metrics.root_mean_squared_error(actual, predicted),
    "baseline_rmse": np.sqrt(((actual - train["tips"].mean()) ** 2).mean()),
    "training_rows": train.height,
    "validation_rows": validation.height,
    "test_rows": test.height,
    "estimator": skops.io.dumps(model),
}
written("taxi_gold.tip_model", pl.DataFrame([row]))
written(
    "taxi_gold.tip_predictions",
    test.drop("trip_miles", "split").with_columns(predicted_tips=model.predict(test[FEATURES])),
)
