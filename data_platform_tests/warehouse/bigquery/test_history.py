"""`log`, `rejected`, `export` and `rollback` on BigQuery."""

import json
from datetime import date

import duckdb
import pytest

from data_platform.errors import PlatformError
from data_platform.warehouse.interface import Publication
from data_platform_tests import emulators
from data_platform_tests.tables.test_months import SALES, land
from data_platform_tests.warehouse.bigquery.test_publish import (
    NUMBERS,
    failing_at,
    staged,
    warehouse,  # noqa: F401
)

pytestmark = pytest.mark.bigquery
BRONZE, TOTAL = "shop_bronze.sales", "shop_gold.total"
JANUARY, FEBRUARY = date(2024, 1, 1), date(2024, 2, 1)


@pytest.fixture
def shop(workshop, deployment):
    workshop.python("sales", SALES)
    header = "columns: {units: {type: INT64}}\nchecks: {range: {units: {max: 1000}}}"
    workshop.model(TOTAL, header, f"SELECT SUM(units) AS units FROM {BRONZE}")
    deployment.env |= emulators.variables(workshop.settings.bigquery)
    land(workshop, "2024-01", 100)
    land(workshop, "2024-02", 110)
    workshop.run(BRONZE, TOTAL, months="2024-01...2024-02")
    return workshop


def last_run(shop):
    return shop.instance.get_runs(limit=1)[0].run_id


def printed(deployment, *arguments):
    return [json.loads(line) for line in deployment.cli(*arguments, "--json").stdout.splitlines()]


def test_a_rollback_puts_back_a_month_withholds_its_file_and_can_be_undone(shop, deployment):
    def rows():
        return shop.analyst.rows(BRONZE), shop.analyst.rows(TOTAL)

    good = rows()
    land(shop, "2024-01", 104)
    land(shop, "2024-01", 7, "south")
    shop.run(BRONZE, months="2024-01")
    mistake = last_run(shop)
    shop.run(TOTAL)
    bad = rows()
    assert (good[1], bad[1]) == ([(210,)], [(221,)])
    latest = printed(deployment, "log", BRONZE)[0]
    (change,) = latest["changes"]
    assert (latest["run_id"], change["partitions"], change["rows"]) == (mistake, ["2024-01"], 3)

    assert last_run(shop) in deployment.cli("rollback", mistake[:8], ok=False).stderr
    assert rows() == bad
    (undone,) = printed(deployment, "rollback", mistake[:8], "--with-later")
    assert rows() == good
    assert "already" in deployment.cli("rollback", mistake).stdout
    shop.run(BRONZE, TOTAL, months="2024-01")
    assert rows() == good
    deployment.cli("rollback", undone["run_id"])
    assert rows() == bad
    assert "No run 'nonsense'" in deployment.cli("rollback", "nonsense", ok=False).stderr


def test_rejected_rows_are_shown_and_tables_are_exported(shop, deployment, tmp_path):
    assert printed(deployment, "rejected") == []
    land(shop, "2024-03", 900)
    shop.run(BRONZE, TOTAL, months="2024-03", ok=False)
    (refusal,) = printed(deployment, "rejected")
    assert (refusal["table"], refusal["run_id"]) == (TOTAL, last_run(shop))
    assert printed(deployment, "rejected", TOTAL) == [{"failed_check": "range", "units": 1110}]
    deployment.cli("export", "shop.duckdb")
    with duckdb.connect(tmp_path / "shop.duckdb", read_only=True) as exported:
        assert exported.sql(f"FROM {BRONZE} ORDER BY 1").fetchall() == shop.analyst.rows(BRONZE)
        assert exported.sql(f"FROM {TOTAL}").fetchall() == [(210,)]


@pytest.mark.parametrize("words", ["COMMIT TRANSACTION", "SELECT * FROM"])
def test_a_rollback_that_broke_off_is_repeated_and_brings_back_a_column(
    workshop,
    warehouse,  # noqa: F811
    monkeypatch,
    words,
):
    first = {"month": [JANUARY, FEBRUARY], "n": [1, 2], "note": ["a", "b"]}
    change = staged(warehouse, NUMBERS, first, ["2024-01", "2024-02"])
    warehouse.publish(Publication("first", [change]))
    before = warehouse.published()
    change = staged(warehouse, NUMBERS, {"month": [FEBRUARY], "n": [3]}, ["2024-02"])
    warehouse.publish(Publication("second", [change]))
    with monkeypatch.context() as patch, pytest.raises(PlatformError, match="a fault"):
        failing_at(patch, words)
        warehouse.history.rollback("second", False)
    _, is_new = warehouse.history.rollback("second", False)
    assert is_new == (words == "COMMIT TRANSACTION")
    assert workshop.analyst.rows(NUMBERS) == [(JANUARY, 1, "a"), (FEBRUARY, 2, "b")]
    assert warehouse.published() == before


def test_a_first_load_is_taken_out_and_expired_rows_are_refused(workshop, warehouse):  # noqa: F811
    analyst = workshop.analyst
    warehouse.publish(Publication("first", [staged(warehouse, NUMBERS, {"n": [1]})]))
    removal, _ = warehouse.history.rollback("first", False)
    assert analyst.tables("lab") == []
    warehouse.history.rollback(removal.run_id, False)
    assert analyst.rows(NUMBERS) == [(1,)]
    warehouse.publish(Publication("second", [staged(warehouse, NUMBERS, {"n": [2]})]))
    for clone in analyst.tables("data_platform_staging"):
        table = analyst.table(f"data_platform_staging.{clone}")
        assert round((table.expires - table.created).total_seconds() / 86_400) == 14
        analyst.client.delete_table(table)
    with pytest.raises(PlatformError, match="kept for 14 days"):
        warehouse.history.rollback("second", False)
    assert analyst.rows(NUMBERS) == [(2,)]
