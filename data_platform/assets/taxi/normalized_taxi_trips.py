import polars as pl

from data_platform.tables import Checks, Column, Input, Parameter, keep, polars_model


@polars_model(
    "taxi_silver.normalized_taxi_trips",
    inputs={"trips": Input("taxi_silver.trips_and_zones", passes_through=True)},
    parameters={
        "max_trip_miles": Parameter(
            type="float", default=200, doc="Trips of this length or more are set aside."
        )
    },
    columns=[Column("log_trip_miles", "FLOAT64", "The base-10 logarithm of the trip's miles.")],
    made_from={"log_trip_miles": ["trip_miles"]},
    checks=Checks(min_rows=1),
    monthly=True,
)
def normalized_taxi_trips(trips: pl.LazyFrame, max_trip_miles: float) -> pl.LazyFrame:
    """The trips of a plausible length."""
    miles = pl.col("trip_miles")
    trips = keep(trips, miles.is_not_nan(), others="trips of unknown length")
    trips = keep(trips, miles > 0, others="trips of zero miles or less")
    trips = keep(trips, miles < max_trip_miles, others=f"trips of {max_trip_miles:g} miles or more")
    return trips.with_columns(log_trip_miles=miles.log10())
