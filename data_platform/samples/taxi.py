"""Synthetic ride-hail trips in the format of New York's Taxi and Limousine Commission."""

import calendar
import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

DEFAULT_SCALE = 0.001
ROWS_AT_SCALE_1 = 20_000_000
FEWEST_ROWS = 200
ROWS_PER_BATCH = 500_000

# A tip, where there is one, is this linear function plus uniform noise. The noise is smaller than
# the intercept, so that `tips > 0` drops no trip over a mile for its noise and biases no fit.
TIP_INTERCEPT = 1.0
TIP_PER_LOG10_MILE = 1.5
TIP_PER_FARE_DOLLAR = 0.1
TIP_PER_TRIP_SECOND = 0.0005
TIP_NOISE = 0.75
TIPPED_SHARE = 0.19

# One row in this many has each fault, and every month has at least one of each.
ROWS_PER_FAULT = 2_000
FIRST_MONTH_OF_CBD_FEE = "2025-01"
ZONES = 265
BOROUGHS = ("Bronx", "Brooklyn", "Manhattan", "Queens", "Staten Island")
SECONDS_PER_DAY = 86_400
FLAGS = {
    "shared_request_flag": 0.03,
    "shared_match_flag": 0.01,
    "access_a_ride_flag": 0.001,
    "wav_request_flag": 0.003,
    "wav_match_flag": 0.08,
}


def write(folder: Path, scale: float, months: Sequence[str]) -> None:
    _write_zones(folder / "taxi_zone_lookup.csv")
    for month in months:
        year, month_number = map(int, month.split("-"))
        chance = np.random.default_rng([year, month_number])
        rows = round(max(FEWEST_ROWS, ROWS_AT_SCALE_1 * scale) * chance.uniform(1, 1.02))
        schema = _schema(month)
        path = folder / f"fhvhv_tripdata_{month}.parquet"
        with pq.ParquetWriter(path, schema) as writer:
            for written in range(0, rows, ROWS_PER_BATCH):
                columns = _trips(chance, year, month_number, min(ROWS_PER_BATCH, rows - written))
                arrays = [
                    pa.nulls(len(columns["tips"]))
                    if field.type == pa.null()
                    else columns[field.name].cast(field.type)
                    for field in schema
                ]
                writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


def _write_zones(path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(["LocationID", "Borough", "Zone", "service_zone"])
        writer.writerow([1, "EWR", "Sample Airport", "EWR"])
        for zone in range(2, ZONES - 1):
            named_after = zone - 1 if zone % 50 == 0 else zone  # some ids share a name
            borough = BOROUGHS[named_after % len(BOROUGHS)]
            service = "Yellow Zone" if borough == "Manhattan" else "Boro Zone"
            writer.writerow([zone, borough, f"{borough} Sample {named_after}", service])
        writer.writerow([ZONES - 1, "Unknown", "N/A", "N/A"])
        writer.writerow([ZONES, "N/A", "Outside the city", "N/A"])


def _schema(month: str) -> pa.Schema:
    """Types drift in short cycles, not once in years, so that any three months show each drift."""
    month_number = int(month[5:])
    location = pa.int64() if month_number % 2 else pa.int32()
    timestamp = pa.timestamp(("us", "ns", "ms")[month_number % 3])
    all_null = (None, "airport_fee", "wav_match_flag")[month_number % 3]
    fees = ["tolls", "bcf", "sales_tax", "congestion_surcharge", "airport_fee"]
    events = ["request", "on_scene", "pickup", "dropoff"]
    types = {
        "hvfhs_license_num": pa.string(),
        "dispatching_base_num": pa.string(),
        "originating_base_num": pa.string(),
        **{f"{event}_datetime": timestamp for event in events},
        "PULocationID": location,
        "DOLocationID": location,
        "trip_miles": pa.float64(),
        "trip_time": pa.int64(),
        **dict.fromkeys(["base_passenger_fare", *fees, "tips", "driver_pay"], pa.float64()),
        **dict.fromkeys(FLAGS, pa.string()),
    }
    if month >= FIRST_MONTH_OF_CBD_FEE:
        types["cbd_congestion_fee"] = pa.float64()
    return pa.schema({name: pa.null() if name == all_null else types[name] for name in types})


def _trips(chance: np.random.Generator, year: int, month: int, rows: int) -> dict[str, pa.Array]:
    def some(share: float) -> NDArray[np.bool_]:
        return chance.random(rows, np.float32) < share

    def either(no: str, yes: str | None, choice: NDArray[np.bool_]) -> pa.Array:
        return pa.array([no, yes]).take(pa.array(choice.view(np.int8)))

    def wall_clock(seconds: NDArray[np.int64], mask: NDArray[np.bool_] | None = None) -> pa.Array:
        return pa.array(seconds, pa.timestamp("s"), mask=mask)

    early, late, zero_miles, very_long, refunded, untimed = (
        slice(first, None, ROWS_PER_FAULT) for first in range(10, 70, 10)
    )
    miles = (0.1 + chance.lognormal(1.1, 0.8, rows)).round(2)
    seconds = (120 + 260 * miles**0.8 * chance.uniform(0.5, 1.7, rows)).astype(np.int64)
    fare = ((3 + 1.6 * miles + 0.01 * seconds) * chance.uniform(0.7, 1.6, rows)).round(2)
    tips = (
        TIP_INTERCEPT
        + TIP_PER_LOG10_MILE * np.log10(miles)
        + TIP_PER_FARE_DOLLAR * fare
        + TIP_PER_TRIP_SECOND * seconds
        + chance.uniform(-TIP_NOISE, TIP_NOISE, rows)
    ).clip(0).round(2) * some(TIPPED_SHARE)
    driver_pay = (0.72 * fare).round(2)

    start = calendar.timegm((year, month, 1, 0, 0, 0))
    end = start + calendar.monthrange(year, month)[1] * SECONDS_PER_DAY
    pickup = np.sort(chance.integers(start, end, rows))
    pickup[-1] = end - 1_800  # 23:30 on the last day, which a time zone would move
    pickup[early], pickup[late] = start - 600, end + 600
    miles[zero_miles], miles[very_long] = 0, 350
    fare[refunded] *= -1
    tips[zero_miles] = tips[very_long] = tips[refunded] = 0
    no_time = np.zeros(rows, np.bool_)
    no_time[untimed] = True

    second_firm = some(0.27)
    wait = chance.integers(60, 600, rows)
    # Squaring makes some zones far busier than others; the stride spreads those over the ids.
    zones = 1 + (101 + 37 * (ZONES * chance.random((2, rows)) ** 2).astype(np.int64)) % ZONES
    numbers = {
        "PULocationID": zones[0],
        "DOLocationID": zones[1],
        "trip_miles": miles,
        "base_passenger_fare": fare,
        "tolls": 7.0 * some(0.1),
        "bcf": (0.03 * fare).clip(0).round(2),
        "sales_tax": (0.09 * fare).clip(0).round(2),
        "congestion_surcharge": 2.75 * some(0.35),
        "airport_fee": 2.5 * some(0.08),
        "tips": tips,
        "driver_pay": driver_pay,
        "cbd_congestion_fee": 1.5 * some(0.3),
    }
    return {
        "hvfhs_license_num": either("HV0003", "HV0005", second_firm),
        "dispatching_base_num": either("B90001", "B90002", second_firm),
        "originating_base_num": either("B90001", None, second_firm),
        "request_datetime": wall_clock(pickup - wait),
        "on_scene_datetime": wall_clock(pickup - wait // 5, mask=second_firm),
        "pickup_datetime": wall_clock(pickup),
        "dropoff_datetime": wall_clock(pickup + seconds),
        "trip_time": pa.array(seconds, mask=no_time),
        **{name: pa.array(values) for name, values in numbers.items()},
        **{name: either("N", "Y", some(share)) for name, share in FLAGS.items()},
    }
