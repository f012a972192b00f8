from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from data_platform import definitions
from data_platform.cli import main, status
from data_platform_tests.automation.conftest import SALES
from data_platform_tests.automation.test_alerts import stock


@pytest.fixture
def run_status(workshop, monkeypatch):
    def run(*arguments, hours=0):
        class Later(datetime):
            @classmethod
            def now(cls, zone):
                return datetime.now(zone) + timedelta(hours=hours)

        monkeypatch.setenv("DATA_PLATFORM_HOME", str(workshop.settings.home))
        monkeypatch.delenv("DAGSTER_HOME", raising=False)
        monkeypatch.setattr(definitions, "project", workshop.project())
        monkeypatch.setattr(status, "datetime", Later)
        return CliRunner().invoke(main, ["status", *arguments], catch_exceptions=False)

    return run


def test_it_exits_with_an_error_once_a_promise_is_broken(workshop, run_status):
    stock(workshop, "freshness: 12 hours", "freshness='2 hours'")
    assert "Nothing is published" in run_status().output
    workshop.run()
    assert run_status("--strict").exit_code == 0
    warned, broken = run_status(hours=11), run_status(hours=13)
    assert warned.exit_code == 0 and "WARNING shop_bronze.stock" in warned.output
    assert run_status("--strict", hours=11).exit_code == 1
    assert broken.exit_code == 1
    assert "BROKEN shop_gold.stock: refreshed 13 hours ago (limit 12 hours)" in broken.output
    assert "Choose from shop" in run_status("shoe").output


def test_it_shows_rows_checks_failures_and_missing_and_stale_months(workshop):
    workshop.python("sales", SALES)
    header = "materialize: monthly\nwarnings: {range: {units: {max: 5}}, not_null: [units]}"
    workshop.model("shop_gold.units", header, "SELECT month, units FROM shop_bronze.sales")

    def load(month, units, *tables, ok=True):
        workshop.land(f"shop/{month}-north.csv", f"month,units\n{month}-01,{units}\n")
        workshop.run(*tables, months=month, ok=ok)

    load("2024-01", 1), load("2024-03", 9)
    load("2024-01", 2, "shop_bronze.sales"), load("2024-04", 1, "shop_bronze.sales")
    load("2024-02", "many", ok=False)
    sales, units = status.standings(
        workshop.project(), workshop.published(), workshop.instance, datetime.now(UTC)
    )
    assert (sales["rows"], sales["missing"], sales["checks"]) == (3, "2024-02", "load failed")
    assert sales["problems"][0].startswith("FAILED shop_bronze.sales 2024-02")
    assert (units["rows"], units["checks"]) == (2, "1/2 pass")
    assert (units["missing"], units["stale"]) == ("2024-02, 2024-04", "2024-01")
