import shutil
from datetime import date, timedelta

import polars as pl
import pytest
import skops.io
from polars.testing import assert_frame_equal

from data_platform.assets.taxi import (
    normalized_taxi_trips,
    tip_model,
    tip_predictions,
    tip_training_set,
    trips,
    zones,
)
from data_platform.errors import PlatformError
from data_platform.samples import taxi as sample
from data_platform.tables import load_estimator
from data_platform.tables.parameters import TYPES
from data_platform.tables.project import SQL_FOLDER
from data_platform_tests import zetasql_engine

MODULES = [trips, zones, normalized_taxi_trips, tip_training_set, tip_model, tip_predictions]
FEATURES = tip_training_set.FEATURES
MONTHS = ["2024-11", "2024-12", "2025-01"]


@pytest.fixture
def city(workshop):
    workshop.modules = {module.__name__: module for module in MODULES}
    shutil.copytree(SQL_FOLDER / "taxi", workshop.folder / "sql" / "taxi")
    workshop.landed = workshop.folder / "landing" / "taxi"
    workshop.landed.mkdir(parents=True)
    sample.write(workshop.landed, 0.0002, MONTHS)
    return workshop


def change(city, month, how):
    path = city.landed / f"fhvhv_tripdata_{month}.parquet"
    how(pl.read_parquet(path)).write_parquet(path)


@pytest.fixture(scope="module")
def normalized(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trips")
    sample.write(folder, 0.005, ["2025-03"])
    rows = (
        pl.scan_parquet(folder / "*.parquet")
        .rename({"PULocationID": "pickup_location_id", "DOLocationID": "dropoff_location_id"})
        .with_columns(month=date(2025, 3, 1))
    )
    return normalized_taxi_trips.normalized_taxi_trips(rows, 200).collect()


def split(rows, start_date=None, end_date=None, seed=42):
    return tip_training_set.tip_training_set(rows.lazy(), start_date, end_date, seed).collect()


def fitted(rows, algorithm="linear_regression"):
    return tip_model.tip_model(rows.lazy().select(*FEATURES, "tips", "split"), algorithm).lazy()


def predicted(rows, algorithm="linear_regression"):
    return tip_predictions.tip_predictions(rows.lazy(), fitted(rows, algorithm))


def test_the_model_recovers_the_planted_coefficients(normalized):
    _, scaler, regression = load_estimator(fitted(split(normalized)))
    slopes = regression.coef_ / scaler.scale_
    planted = [sample.TIP_PER_LOG10_MILE, sample.TIP_PER_FARE_DOLLAR, sample.TIP_PER_TRIP_SECOND]
    assert slopes == pytest.approx(planted, rel=0.06)
    intercept = regression.intercept_ - slopes @ scaler.mean_
    assert intercept == pytest.approx(sample.TIP_INTERCEPT, abs=0.04)


def test_the_split_is_80_10_10_and_depends_on_the_seed_and_the_trip_alone(normalized):
    whole = split(normalized)
    shares = dict(whole["split"].value_counts(normalize=True).rows())
    assert shares == pytest.approx({"train": 0.8, "validation": 0.1, "test": 0.1}, abs=0.01)
    # Two independent splits agree on 0.8² + 0.1² + 0.1² of the rows.
    agree = (split(normalized, seed=43)["split"] == whole["split"]).mean()
    assert agree == pytest.approx(0.66, abs=0.02)
    days = date(2025, 3, 10), date(2025, 3, 12)
    pickup = pl.col("pickup_datetime")
    expected = whole.filter(pickup >= days[0], pickup < days[1] + timedelta(1))
    assert_frame_equal(split(normalized.reverse(), *days), expected, check_row_order=False)
    with pytest.raises(PlatformError, match="is after the last day"):
        split(normalized, *reversed(days))


@pytest.mark.parametrize("algorithm", ["linear_regression", "random_forest"])
def test_the_same_trips_in_another_order_give_the_same_predictions(normalized, algorithm):
    rows = normalized.head(5_000)
    shuffled = rows.sample(fraction=1, shuffle=True, seed=1)
    first, second = (predicted(split(each), algorithm) for each in (rows, shuffled))
    assert (first["predicted_tips"] - first["tips"]).abs().mean() < 0.6
    assert_frame_equal(first, second, check_row_order=False, rel_tol=1e-14, abs_tol=0)


def test_no_test_or_validation_row_influences_the_imputer_the_scaler_or_the_fit(normalized):
    def learned(rows):
        imputer, scaler, regression = load_estimator(fitted(rows))
        return [*imputer.statistics_, *scaler.mean_, *scaler.scale_, *regression.coef_]

    def distorted(where):
        values = pl.col(*FEATURES, "tips")
        return rows.with_columns(pl.when(where).then(values * 1000).otherwise(values))

    rows, training = split(normalized), pl.col("split") == "train"
    assert rows.filter(training)["trip_time"].null_count()
    assert learned(rows)[:3] == pytest.approx(rows.filter(training)[FEATURES].mean().row(0))
    assert learned(distorted(~training)) == learned(rows)
    assert learned(distorted(training.cum_sum() == 1)) != learned(rows)


def test_loading_a_model_refuses_functions_and_other_formats():
    for stored in (skops.io.dumps(print), b"not a model"):
        with pytest.raises(PlatformError, match="not safe to load"):
            load_estimator(pl.LazyFrame({"estimator": [stored]}))


def test_a_model_worse_than_the_mean_is_blocked_and_the_published_one_stays(city):
    city.run(months="2025-01")
    before = city.published()
    # Tips that no feature explains: a forest learns their noise.
    change(city, "2025-01", lambda rows: rows.with_columns(pl.col("tips").shuffle(1)))
    forest = {"ops": {"taxi_gold__tip_model": {"config": {"algorithm": "random_forest"}}}}
    result = city.run(months="2025-01", config=forest, ok=False)
    assert not result.checks["taxi_gold.tip_model", "beats_the_mean"].passed
    for table in ("taxi_gold.tip_model", "taxi_gold.tip_predictions"):
        assert city.published()[table].versions == before[table].versions


def test_a_model_never_predicts_the_test_rows_of_another_split(city):
    city.run(months="2025-01")
    before = city.published()["taxi_gold.tip_predictions"]
    seed = {"ops": {"taxi_gold__tip_training_set": {"config": {"seed": 7}}}}
    city.run("taxi_gold.tip_training_set", config=seed)
    assert "fitted on another training set" in city.run(before.name, ok=False).error
    assert city.published()[before.name] == before
    city.run("taxi_gold.tip_model", before.name)


def test_the_order_of_loading_months_changes_nothing(city):
    contents = set()
    for order in (MONTHS, MONTHS[::-1], [MONTHS[1], MONTHS[2], MONTHS[0]]):
        shutil.rmtree(city.settings.home, ignore_errors=True)
        for month in order:
            city.run("taxi_bronze.trips", months=month)
        contents.add(city.sql("SELECT count(*), sum(hash(t)) FROM taxi_bronze.trips AS t")[0])
    assert len(contents) == 1


def test_a_repeated_zone_id_is_refused_and_an_unknown_one_keeps_its_trip(city):
    tables = ["taxi_bronze.zones", "taxi_bronze.trips", "taxi_silver.trips_and_zones"]
    lookup = city.landed / "taxi_zone_lookup.csv"
    good = lookup.read_text()
    lookup.write_text(good + '1,"EWR","Again","EWR"\n')
    assert not city.run(tables[0], ok=False).checks[tables[0], "key"].passed

    lookup.write_text(good)
    change(city, "2025-01", lambda rows: rows.with_columns(DOLocationID=999))
    assert not city.run(*tables, months="2025-01").checks[tables[2], "not_null"].passed
    ((landed,),) = city.sql(f"SELECT count(*) FROM {tables[1]}")
    counts = f"SELECT count(*), count(pickup_zone), count(dropoff_zone) FROM {tables[2]}"
    assert city.sql(counts) == [(landed, landed, 0)]


def test_a_file_named_for_another_month_is_refused(city):
    name = "fhvhv_tripdata_%s.parquet"
    (city.landed / (name % "2025-01")).rename(city.landed / (name % "2025-02"))
    refused = city.run("taxi_bronze.trips", months="2025-02", ok=False)
    assert "most of its trips are not of 2025-02" in refused.error


def test_the_real_zone_file_and_real_trips_load(city, real_data):
    shutil.copy(real_data / "taxi" / "taxi_zone_lookup.csv", city.landed)
    real = pl.read_csv(real_data / "taxi" / "trips_excerpt_no_timestamps.csv")
    change(city, "2025-01", lambda rows: real.hstack(rows.select("^.*_datetime$")[100:200]))
    silver = "taxi_silver.trips_and_zones"
    city.run("taxi_bronze.zones", "taxi_bronze.trips", silver, months="2025-01")
    assert city.sql("SELECT count(*), count(zone) FROM taxi_bronze.zones") == [(265, 265)]
    assert city.sql(f"SELECT count(pickup_zone), sum(tips) FROM {silver}") == [
        (100, pytest.approx(real["tips"].sum()))
    ]


@pytest.mark.zetasql
def test_the_queries_are_valid_googlesql_and_give_the_declared_types(city):
    tables = city.project().tables
    empty = {name: (table.columns, []) for name, table in tables.items()}
    for table in tables.values():
        for check in table.checks:
            for sql in check.queries.values():
                assert zetasql_engine.analyse(sql, empty)
        if table.sql:
            bound = {name: (TYPES[p.type][0], p.default) for name, p in table.parameters.items()}
            found = zetasql_engine.analyse(table.sql, empty, bound)
            assert [(c.name, c.type) for c in found] == [(c.name, c.type) for c in table.columns]
