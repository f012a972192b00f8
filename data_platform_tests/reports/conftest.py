import polars as pl
import pytest

from data_platform import samples
from data_platform.landing.folder import Landing
from data_platform_tests.assets.crime import street_files
from data_platform_tests.browser import chromium, tab  # noqa: F401
from data_platform_tests.reports.dashboard import (
    CITY_ONLY,
    HOSTILE,
    MONTHS,
    TAXI_MONTH,
    Dashboard,
)


@pytest.fixture(scope="session")
def loaded(tmp_path_factory):
    """Every domain's sample, with a missing month, a missing force and markup for names."""
    board = Dashboard(tmp_path_factory.mktemp("dashboard"))
    landing = Landing(board.settings)
    samples.land("tpch", landing, 0.002, [])
    samples.land("life_expectancy", landing, None, [])
    samples.land("crime", landing, 0.01, MONTHS)
    samples.land("taxi", landing, None, [TAXI_MONTH])

    customers = board.landed("tpch", "customer.parquet")[0]
    pl.read_parquet(customers).with_columns(
        c_name=pl.format("{} {}", pl.lit(HOSTILE), "c_custkey")
    ).write_parquet(customers)
    board.landed("crime", f"{CITY_ONLY}-metropolitan-street.csv")[0].unlink()
    latest = board.landed("crime", f"{MONTHS[-1]}-metropolitan-street.csv")[0]
    rows = street_files.read(latest)
    rows[0] |= {"Crime type": HOSTILE, "Last outcome category": HOSTILE}
    street_files.write(latest, rows)

    board.build("tpch")
    board.build("life_expectancy")
    board.build("crime", MONTHS)
    board.build("taxi", [TAXI_MONTH])
    board.write()
    return board
