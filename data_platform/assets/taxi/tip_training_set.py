from datetime import date

import polars as pl

from data_platform.errors import PlatformError
from data_platform.tables import Checks, Column, Input, Parameter, keep, note, polars_model

FEATURES = ["log_trip_miles", "base_passenger_fare", "trip_time"]
TRIP = ["month", "pickup_datetime", "pickup_location_id", "dropoff_location_id"]
_KEPT = [*TRIP, "trip_miles", *FEATURES, "tips"]


@polars_model(
    "taxi_gold.tip_training_set",
    inputs={"trips": Input("taxi_silver.normalized_taxi_trips", _KEPT, passes_through=True)},
    parameters={
        "start_date": Parameter(
            type="date", default=None, doc="The first day. If null, the first of the last month."
        ),
        "end_date": Parameter(
            type="date", default=None, doc="The last day. If null, the latest published one."
        ),
        "seed": Parameter(type="integer", default=42, doc="Another seed gives another split."),
    },
    columns=[Column("split", "STRING", "train (80%), validation (10%) or test (10%).")],
    made_from={"split": TRIP[1:]},
    checks=Checks(min_rows=1),
)
def tip_training_set(
    trips: pl.LazyFrame, start_date: date | None, end_date: date | None, seed: int
) -> pl.LazyFrame:
    """The tipped trips of a range of days, by default the latest published month."""
    pickup = pl.col("pickup_datetime")
    latest = trips.select(pl.col("month").max().dt.month_end()).collect(engine="streaming").item()
    last = end_date or latest
    first = start_date or last.replace(day=1)
    if first > last:
        raise PlatformError(f"start_date {first} is after the last day, {last}. Change one.")
    # The condition on the month lets the scan pass over all other months' files.
    in_range = pl.col("month").is_between(first.replace(day=1), last)
    in_range &= pickup.dt.date().is_between(first, last)
    trips = keep(trips, in_range, others=f"trips outside {first} to {last}")
    trips = keep(trips, _above("tips", 0), others="trips without a tip")
    # What is left is a small share, so it is read once.
    trips = trips.collect(engine="streaming").lazy()
    trips = keep(trips, _above("trip_miles", 1), others="trips of a mile or less")
    trips = keep(trips, _above("base_passenger_fare", 1), others="trips with a fare of $1 or less")

    tenth = _mixed(seed, trips.select(TRIP[1:]).collect()) % 10
    names = dict.fromkeys(range(8), "train") | {8: "validation", 9: "test"}
    trips = trips.with_columns(split=tenth.replace_strict(names, return_dtype=pl.String))
    note(
        trips,
        "split into {train:,} training, {validation:,} validation and {test:,} test rows",
        **{name: (pl.col("split") == name).sum() for name in ("train", "validation", "test")},
    )
    return trips


def _above(column: str, limit: float) -> pl.Expr:
    # Polars takes NaN to be larger than any number.
    return (pl.col(column) > limit) & pl.col(column).is_finite()


def _mixed(seed: int, integers: pl.DataFrame) -> pl.Series:
    """SplitMix64 of each row's own values. Polars' hash may change with its version."""
    state = pl.Series([seed % 2**64], dtype=pl.UInt64)
    for column in integers:
        state = column.to_physical().fill_null(0).reinterpret(signed=False) + state
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            state = (state ^ (state // 2**shift)) * pl.Series([factor], dtype=pl.UInt64)
    return state
