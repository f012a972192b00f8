"""Three drifting months, as a user builds and reads them. Expected values come from the files."""

import json
import math
import sys
from collections import Counter
from datetime import date, datetime

import blake3
import pyarrow.parquet as pq
import pytest

from data_platform_tests.deployment import Deployment

MONTHS = ["2024-11", "2024-12", "2025-01"]
LIMIT = {"ops": {"taxi_silver__normalized_taxi_trips": {"config": {"max_trip_miles": 20}}}}


@pytest.fixture(scope="module")
def city(tmp_path_factory, project):
    city = Deployment(tmp_path_factory.mktemp("taxi"), project)
    city.cli("sample", "taxi", "--from", MONTHS[0], "--to", MONTHS[-1], "--scale", "0.0002")
    # The newest month comes first, and the two runs lie on either side of the date line.
    city.env["TZ"] = "Pacific/Kiritimati"
    city.materialize("group:taxi", MONTHS[-1], config=LIMIT)
    city.env["TZ"] = "Pacific/Pago_Pago"
    city.materialize("group:taxi", f"{MONTHS[0]}...{MONTHS[1]}", config=LIMIT)
    return city


def file_of(city, month):
    return city.landing("taxi") / "synthetic" / f"fhvhv_tripdata_{month}.parquet"


def landed(city, month):
    return pq.read_table(file_of(city, month)).to_pylist()


def within(city, month):
    return [t for t in landed(city, month) if f"{t['pickup_datetime']:%Y-%m}" == month]


def test_months_whose_types_drift_read_as_one_table_with_every_value(city):
    schemas = [pq.read_schema(file_of(city, month)) for month in MONTHS]
    for column in ("PULocationID", "pickup_datetime", "airport_fee", "wav_match_flag"):
        assert len({schema.field(column).type for schema in schemas}) > 1
    assert ["cbd_congestion_fee" in schema.names for schema in schemas] == [False, False, True]

    expected = Counter(
        (date.fromisoformat(f"{month}-01"), *(trip.get(name) for name in schemas[-1].names))
        for month in MONTHS
        for trip in within(city, month)
    )
    assert Counter(city.sql("FROM taxi_bronze.trips")) == expected


@pytest.mark.parametrize("month", MONTHS)
def test_landed_trips_are_published_or_set_aside_by_reason(city, month):
    everything, trips = landed(city, month), within(city, month)
    expected = {
        "trips outside the month": len(everything) - len(trips),
        "trips of zero miles or less": sum(trip["trip_miles"] <= 0 for trip in trips),
        "trips of 20 miles or more": sum(trip["trip_miles"] >= 20 for trip in trips),
    }
    assert all(expected.values())
    told = "\n".join(
        city.history(table, month)[0]["story"]
        for table in ("taxi_bronze.trips", "taxi_silver.normalized_taxi_trips")
    )
    lines = (line.split(" ", 3) for line in told.splitlines() if line.startswith("set aside"))
    assert {reason: int(rows) for _, _, rows, reason in lines if rows != "0"} == expected
    count = f"SELECT count(*) FROM taxi_silver.%s WHERE month = '{month}-01'"
    assert city.sql(count % "trips_and_zones") == [(len(trips),)]
    assert city.sql(count % "normalized_taxi_trips") == [
        (len(everything) - sum(expected.values()),)
    ]


def test_a_trip_at_half_past_eleven_on_the_31st_stays_in_its_month(city):
    for pickup in (datetime(2024, 12, 31, 23, 30), datetime(2025, 1, 31, 23, 30)):
        query = "SELECT DISTINCT month FROM taxi_silver.normalized_taxi_trips"
        found = city.sql(f"{query} WHERE pickup_datetime = '{pickup}'")
        assert found == [(pickup.date().replace(day=1),)]


def test_pickups_are_counted_by_zone_name_over_all_months(city):
    zones = {row[0]: row[1:3] for row in city.sql("FROM taxi_bronze.zones")}
    assert zones[264] == ("Unknown", "N/A")
    trips = [t for month in MONTHS for t in within(city, month) if 0 < t["trip_miles"] < 20]
    found = city.sql("SELECT borough, zone, number_of_trips FROM taxi_gold.top_pickup_locations")
    assert {(b, z): n for b, z, n in found} == Counter(zones[t["PULocationID"]] for t in trips)


def test_the_model_learns_from_the_latest_month_and_shows_its_scores(city):
    tipped = [
        trip
        for trip in within(city, MONTHS[-1])
        if 1 < trip["trip_miles"] < 20 and trip["tips"] > 0 and trip["base_passenger_fare"] > 1
    ]
    assert city.sql("SELECT count(*), sum(log_trip_miles) FROM taxi_gold.tip_training_set") == [
        (len(tipped), pytest.approx(sum(math.log10(trip["trip_miles"]) for trip in tipped)))
    ]
    shown = city.history("taxi_gold.tip_model")[0]
    assert shown["training_rows"] + shown["validation_rows"] + shown["test_rows"] == len(tipped)
    assert shown["r2"] > 0.85
    # The noise is uniform within 0.75 dollars either way.
    assert shown["mae"] == pytest.approx(0.375, abs=0.08)
    assert city.checks("taxi_gold.tip_model")["beats_the_mean"].passed
    assert city.sql("SELECT count(*) FROM taxi_gold.tip_predictions") == [(shown["test_rows"],)]


def test_explain_follows_a_column_of_one_month_to_its_file(city):
    table = "taxi_silver.normalized_taxi_trips"
    told = city.cli("explain", table, "--column", "log_trip_miles", "--month", "2024-12").stdout
    assert "from taxi_bronze.trips.trip_miles" in told
    assert "parameter max_trip_miles = 20.0" in told
    files = [line.strip() for line in told.splitlines() if line.startswith("  file ")]
    content = blake3.blake3(file_of(city, "2024-12").read_bytes()).hexdigest()
    assert files == [f"file synthetic/fhvhv_tripdata_2024-12.parquet (BLAKE3 {content})"]
    missing = city.cli("explain", table, "--month", "2020-01", ok=False)
    assert "It has 2024-11...2025-01" in missing.stderr


def test_a_notebook_gets_a_lazy_frame_and_its_story_without_dagster(city):
    script = """
import json, sys
from data_platform.notebook import read
frame, story = read("taxi_bronze.trips", month="2024-12")
print(json.dumps([type(frame).__name__, frame.collect().height, story, "dagster" in sys.modules]))
"""
    kind, rows, story, dagster = json.loads(city.run(sys.executable, "-c", script).stdout)
    assert (kind, rows, dagster) == ("LazyFrame", len(within(city, "2024-12")), False)
    assert "fhvhv_tripdata_2024-12.parquet" in story


def test_a_bad_date_fails_the_command_and_builds_nothing(deployment):
    deployment.cli("sample", "taxi", "--from", "2024-01", "--to", "2024-01", "--scale", "0.0001")
    config = {"ops": {"taxi_gold__tip_training_set": {"config": {"end_date": "2024-02-30"}}}}
    refused = deployment.materialize("group:taxi", "2024-01", config=config, ok=False)
    assert "the parameter end_date is '2024-02-30', but must be a date" in refused.output
    assert deployment.contents() == {}
