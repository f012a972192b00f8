import re
from collections.abc import Iterator, Sequence

import polars as pl

from data_platform.errors import PlatformError
from data_platform.landing.reader import table_stem
from data_platform.months import first_day
from data_platform.settings import MONTH_PATTERN
from data_platform.tables import (
    Arrival,
    Checks,
    Column,
    Field,
    LandedFile,
    Source,
    Unusable,
    set_aside,
)


def monthly_files(files: Sequence[LandedFile]) -> Iterator[Arrival | Unusable]:
    for file in files:
        stem = table_stem(file.file_name) or ""
        if name := re.match(rf"fhvhv_tripdata_({MONTH_PATTERN})(?!-?\d)", stem):
            yield Arrival([file], month=name[1])
        elif stem.startswith("fhvhv"):
            reason = f"{file.name} names no month. Name it like fhvhv_tripdata_2024-01.parquet."
            yield Unusable(file.name, reason)


def within_month(rows: pl.LazyFrame, arrival: Arrival, file: LandedFile) -> pl.LazyFrame:
    month = pl.lit(first_day(arrival.month))
    pickup = pl.col("pickup_datetime")
    outside = (pickup < month) | (pickup >= month.dt.offset_by("1mo"))
    # Every file has a few strays. A misnamed one would publish nothing but strays.
    if (rows.select(outside.mean()).collect(engine="streaming").item() or 0) > 0.5:
        raise PlatformError(f"most of its trips are not of {arrival.month}. Correct its name.")
    rows = set_aside(rows, "trips without a pickup time", pickup.is_null())
    return set_aside(rows, "trips outside the month", outside).with_columns(month=month)


trips = Source(
    "taxi_bronze.trips",
    "One row per ride-hail trip that began in the month. Times are New York's wall clock.",
    columns=[
        Column("month", "DATE", "The first day of the month of the pickup."),
        Field("hvfhs_license_num", "STRING", "The ride-hail firm's licence, such as HV0003."),
        Field("dispatching_base_num", "STRING", "The base that dispatched the trip."),
        Field("originating_base_num", "STRING", "The base that took the request."),
        Field("request_datetime", "DATETIME", "When the passenger asked for the ride."),
        Field("on_scene_datetime", "DATETIME", "When the driver arrived."),
        Field("pickup_datetime", "DATETIME", "When the trip began."),
        Field("dropoff_datetime", "DATETIME", "When it ended."),
        Field("pickup_location_id", "INT64", "The zone it began in.", headers=("PULocationID",)),
        Field("dropoff_location_id", "INT64", "The zone it ended in.", headers=("DOLocationID",)),
        Field("trip_miles", "FLOAT64", "The trip's length."),
        Field("trip_time", "INT64", "Its duration in seconds."),
        Field("base_passenger_fare", "FLOAT64", "Dollars before tolls, tips, taxes and fees."),
        Field("tolls", "FLOAT64", "Dollars of tolls."),
        Field("bcf", "FLOAT64", "Dollars for the Black Car Fund."),
        Field("sales_tax", "FLOAT64", "Dollars of state sales tax."),
        Field("congestion_surcharge", "FLOAT64", "Dollars of state congestion surcharge."),
        Field("airport_fee", "FLOAT64", "Dollars of airport fee."),
        Field("tips", "FLOAT64", "Dollars of tips."),
        Field("driver_pay", "FLOAT64", "Dollars for the driver, without tolls and tips."),
        Field("shared_request_flag", "STRING", "Y if the passenger agreed to share."),
        Field("shared_match_flag", "STRING", "Y if the ride was shared."),
        Field("access_a_ride_flag", "STRING", "Y if it was for the transit authority."),
        Field("wav_request_flag", "STRING", "Y if wheelchair access was asked for."),
        Field("wav_match_flag", "STRING", "Y if the vehicle had wheelchair access."),
        Field("cbd_congestion_fee", "FLOAT64", "Dollars; null before 2025.", optional=True),
    ],
    find=monthly_files,
    transform=within_month,
    monthly=True,
    # A month is published two months after its end, and the next is fetched up to two later.
    freshness="125 days",
    checks=Checks(min_rows=1, max_change={"COUNT(*)": "5%"}),
    warnings=Checks(max_monthly_change={"COUNT(*)": "25%"}),
)
