from datetime import datetime

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

from data_platform.samples import taxi

MONTHS = ["2024-11", "2024-12", "2025-01"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taxi")
    taxi.write(folder, 0.002, MONTHS)
    return folder


def test_the_schema_drifts_between_months(folder):
    schemas = [pq.read_schema(folder / f"fhvhv_tripdata_{month}.parquet") for month in MONTHS]

    def types(column):
        return {str(schema.field(column).type) for schema in schemas}

    assert types("PULocationID") == {"int32", "int64"}
    assert len(types("pickup_datetime")) == 3
    assert types("airport_fee") == {"null", "double"}
    assert types("wav_match_flag") == {"null", "string"}
    assert ["cbd_congestion_fee" in schema.names for schema in schemas] == [False, False, True]


def test_even_the_smallest_month_has_every_kind_of_dirty_row(tmp_path):
    taxi.write(tmp_path, 1e-9, ["2024-12"])
    trips = pl.read_parquet(tmp_path / "fhvhv_tripdata_2024-12.parquet")
    assert set(trips["pickup_datetime"].dt.month()) == {11, 12, 1}
    assert datetime(2024, 12, 31, 23, 30) in trips["pickup_datetime"].to_list()
    assert trips["trip_miles"].min() == 0 and trips["trip_miles"].max() > 200
    assert trips["base_passenger_fare"].min() < 0
    assert trips["trip_time"].null_count() == 1


def test_least_squares_recovers_the_planted_coefficients(folder):
    trips = pl.read_parquet(folder / "fhvhv_tripdata_2024-12.parquet")
    assert (trips["tips"] == 0).mean() == pytest.approx(0.81, abs=0.01)
    tipped = trips.filter(pl.col("tips") > 0, pl.col("trip_miles") > 1).drop_nulls("trip_time")
    features = tipped.select(1.0, pl.col("trip_miles").log10(), "base_passenger_fare", "trip_time")
    fitted = np.linalg.lstsq(features.to_numpy(), tipped["tips"].to_numpy())[0]
    assert list(fitted) == pytest.approx(
        [
            taxi.TIP_INTERCEPT,
            taxi.TIP_PER_LOG10_MILE,
            taxi.TIP_PER_FARE_DOLLAR,
            taxi.TIP_PER_TRIP_SECOND,
        ],
        rel=0.1,
    )


def test_every_trip_has_a_zone_and_some_zones_share_a_name(folder):
    zones = pl.read_csv(folder / "taxi_zone_lookup.csv")
    trips = pl.read_parquet(folder / "fhvhv_tripdata_2024-12.parquet")
    assert set(trips["PULocationID"]) == set(zones["LocationID"])
    assert zones["Zone"].n_unique() < zones.height
    assert "N/A" in zones["Zone"]
