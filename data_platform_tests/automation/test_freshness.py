from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from data_platform.automation.freshness import ages, refresh_cron
from data_platform.errors import PlatformError
from data_platform_tests.automation.test_alerts import stock


def age_of(workshop, name, now):
    found = ages(workshop.project(), workshop.published(), workshop.instance, now)
    return next(age for age in found if age.table == name)


def test_the_domains_make_their_promises():
    from data_platform.definitions import defs

    windows = {
        spec.key.to_user_string(): spec.freshness_policy.fail_window.to_timedelta()
        for spec in defs.resolve_all_asset_specs()
        if spec.freshness_policy
    }
    assert windows["tpch_gold/customer_outreach_metrics"] == timedelta(hours=12)
    assert {"crime_gold/borough_monthly", "taxi_gold/top_pickup_locations"} <= windows.keys()
    schedule = defs.resolve_schedule_def("refresh_tpch_gold__customer_outreach_metrics")
    assert schedule.cron_schedule == "0 */6 * * *"
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING


@pytest.mark.parametrize(
    ("hours", "cron"), [(1, "*/30 * * * *"), (11, "0 */4 * * *"), (1000, "0 0 * * *")]
)
def test_a_table_is_refreshed_twice_within_its_limit(hours, cron):
    assert refresh_cron(timedelta(hours=hours)) == cron


def test_the_schedule_waits_for_a_first_load_and_leaves_nothing_behind(workshop, automated):
    stock(workshop, "freshness: 12 hours")
    workshop.model("shop_gold.other", "", "SELECT units FROM shop_bronze.stock")
    defs = automated.load_definitions().defs

    def requests():
        context = dg.build_schedule_context(
            workshop.instance, repository_def=defs.get_repository_def()
        )
        schedule = defs.resolve_schedule_def("refresh_shop_gold__stock")
        return schedule.evaluate_tick(context).run_requests

    assert not requests()
    workshop.run()
    workshop.land("shop/stock.csv", "units\n7\n")
    (request,) = requests()
    assert automated.execute(request._replace(run_key="refresh")).success
    assert workshop.sql("FROM shop_gold.stock UNION ALL FROM shop_gold.other") == [(7,), (7,)]


@pytest.mark.parametrize("rebuild", [False, True])
def test_a_run_on_old_input_refreshes_the_table_but_not_its_source(workshop, rebuild):
    stock(workshop, "freshness: 12 hours")
    workshop.run()
    later = datetime.now(UTC) + timedelta(hours=12)
    assert age_of(workshop, "shop_gold.stock", later).is_late
    workshop.run(rebuild=rebuild)
    assert not age_of(workshop, "shop_gold.stock", later).is_late
    assert age_of(workshop, "shop_bronze.stock", later).is_late
    workshop.land("shop/stock.csv", "units\n101\n")
    workshop.run()
    assert not age_of(workshop, "shop_bronze.stock", later).is_late


def test_a_run_shows_the_age_of_a_source_whose_months_have_stopped(shop, workshop):
    header = "freshness: 45 days\nmaterialize: monthly"
    workshop.model("shop_gold.units", header, "SELECT month, units FROM shop_bronze.sales")
    shop.sell("2024-01"), shop.sell("2024-02")
    workshop.run(months="2024-01...2024-02")
    shown = workshop.history("shop_gold.units", "2024-02")[0]
    age = datetime.now(UTC) - datetime(2024, 3, 1, tzinfo=UTC)
    assert shown["source_age_hours"] == pytest.approx(age.total_seconds() / 3600, abs=0.2)
    assert f"newest month 2024-02 ended {age.days} days ago" in shown["late_sources"]


@pytest.mark.parametrize("text", ["soon", "0 hours", "12h"])
def test_an_unclear_limit_is_refused_with_its_file(workshop, text):
    stock(workshop, f"freshness: {text}")
    with pytest.raises(PlatformError, match=r"stock\.sql: freshness is .* like 12 hours"):
        workshop.project()
