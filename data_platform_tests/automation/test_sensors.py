import sys
import zipfile
from dataclasses import replace

import dagster as dg
import pytest

from data_platform.automation.sensors import LOST_AFTER_SECONDS
from data_platform.months import add_months, last_ended_month, month_range
from data_platform_tests.automation.conftest import REVENUE, REVENUE_HEADER

DELIVERY = """
    orders = Source("shop_bronze.orders", "Orders.", [Field("id", "INT64")], delivery="shop")
    items = Source("shop_bronze.items", "Items.", [Field("id", "INT64")], delivery="shop")
"""


def test_new_content_starts_its_month_and_all_downstream_once(shop):
    assert shop.watch() == []
    shop.sell("2024-01", 10)
    shop.sell("2024-02", 20)
    assert shop.watch() == ["2024-01...2024-02 prices revenue sales total"]
    shop.sell("2024-02", 20)
    assert shop.watch() == []
    shop.sell("2024-01", 11)
    assert shop.watch() == ["2024-01 revenue sales total"]
    shop.sell("2024-01", 11).unlink()
    shop.cursor = None
    assert (shop.watch(), shop.total()) == ([], 31)


def test_a_growing_file_is_awaited_but_a_growing_log_is_not(shop, workshop):
    for units in (1, 12, 123):
        shop.sell("2024-01", units)
        assert not shop.tick()
        assert "Waiting" in shop.said
    workshop.land("shop/upload.log", "still busy")
    (request,) = shop.tick()
    shop.execute(request)
    assert shop.total() == 123


def test_a_delivery_waits_for_its_other_files(workshop, automated):
    workshop.python("delivery", DELIVERY)
    shop = automated.load_definitions()
    workshop.land("shop/orders.csv", "id\n1\n")
    assert shop.watch(after=3600) == []
    assert "Waiting for shop_bronze.items" in shop.said
    workshop.land("shop/items.csv", "id\n1\n")
    assert shop.watch(ticks=2) == ["items orders"]
    workshop.land("shop/orders.csv", "id\n2\n")
    assert shop.watch(ticks=3) == []
    workshop.land("shop/items.csv", "id\n2\n")
    assert shop.watch(ticks=2) == ["items orders"]
    workshop.land("shop/items.csv", "id\n3\n")
    assert shop.watch(ticks=5) == ["items orders"]
    assert workshop.sql("FROM shop_bronze.orders, shop_bronze.items") == [(2, 3)]


def test_what_is_ignored_is_named_and_stops_nothing(shop, workshop):
    odd = ["2024-02-north.csv.crdownload", ".DS_Store", "~$notes.xlsx", "notes.txt", "broken.zip"]
    odd += [f"{month}-north.csv" for month in ("2024-13", "2001-01")]
    odd += [f"{add_months(last_ended_month(), 1)}-north.csv"]
    shop.sell("2023-12")
    shop.watch()
    for name in odd:
        workshop.land(f"shop/{name}", "anything")
    shop.sell("2024-01")
    assert shop.watch() == ["2024-01 revenue sales total"]
    assert [name for name in odd if name not in shop.said] == []
    assert "has not ended yet" in shop.said


def test_one_bad_month_of_36_holds_back_no_other_and_is_tried_three_times(shop):
    for month in month_range("2022-01", "2024-12"):
        shop.sell(month, "many" if month == "2023-05" else 1)
    assert shop.watch(after=1, ticks=17) == [
        "failed 2022-01...2024-12 prices revenue sales total",
        "2022-01...2023-04 revenue sales",
        "2023-06...2024-12 revenue sales total",
    ]
    assert shop.total() == 35
    assert shop.watch(after=600) == ["failed 2023-05 revenue sales total"] * 2
    shop.sell("2023-05", "many")
    assert shop.watch(after=600) == []
    assert "until the files change: shop_bronze.sales 2023-05" in shop.said
    shop.sell("2023-05", 1)
    assert (shop.watch(), shop.total()) == (["2023-05 revenue sales total"], 36)
    assert "2023-05" not in shop.said


def test_a_month_that_crashes_a_model_without_being_named_is_found(shop, workshop):
    workshop.python(
        "fussy",
        """
        @polars_model(
            "shop_gold.fussy",
            inputs={"sales": Input("shop_bronze.sales", passes_through=True)},
            monthly=True,
        )
        def fussy(sales):
            "Divides by the units."
            1 // sales.collect()["units"][0]
            return sales
        """,
    )
    shop.load_definitions()
    for units, month in enumerate(month_range("2024-01", "2024-04"), -1):
        shop.sell(month, units)
    shop.watch(after=600)
    assert list(workshop.published()["shop_gold.fussy"].versions) == [
        "2024-01",
        "2024-03",
        "2024-04",
    ]


def test_a_changed_look_up_refreshes_every_month_that_reads_it(shop, workshop):
    shop.sell("2024-01", 1)
    shop.sell("2024-03", 2).rename(workshop.folder / "landing/shop/2024-03-south.csv")
    shop.watch()
    workshop.land("shop/prices.csv", "price\n10\n")
    shop.sell("2024-04", 4)
    assert shop.watch() == [
        "2024-01 prices revenue",
        "2024-03 revenue",
        "2024-04 revenue sales total",
    ]
    assert shop.total() == 70


def test_views_and_plain_assets_follow_for_the_landed_month_only(shop, workshop):
    workshop.model("shop_silver.seen", "materialize: view", "SELECT * FROM shop_bronze.sales")
    workshop.model("shop_gold.copy", "materialize: monthly", "SELECT * FROM shop_silver.seen")
    workshop.python(
        "plain",
        """
        @dg.asset(key_prefix="shop_gold", ins={"copy": dg.AssetIn(["shop_gold", "copy"])})
        def counted(copy: pl.DataFrame) -> pl.DataFrame:
            return copy.select(rows=pl.len())
        """,
    )
    shop.load_definitions().sell("2024-01")
    shop.watch()
    shop.sell("2024-02")
    assert shop.watch() == ["2024-02 copy counted revenue sales seen total"]
    assert workshop.sql("FROM shop_gold.counted") == [(2,)]


def test_a_new_month_keeps_the_published_parameters(shop, workshop):
    header = REVENUE_HEADER + "\nparameters: {bonus: {type: integer, default: 0, doc: Extra.}}"
    workshop.model("shop_silver.revenue", header, REVENUE.replace("units", "@bonus + units"))
    shop.load_definitions().sell("2024-01")
    config = {"ops": {"shop_silver__revenue": {"config": {"bonus": 100}}}}
    workshop.run(months="2024-01", config=config)
    shop.sell("2024-02")
    shop.watch()
    assert shop.total() == 202


def test_a_run_is_awaited_until_it_counts_as_lost_and_a_canceled_one_stays_so(shop):
    def start(request):
        job = shop.defs.resolve_job_def("build_tables")
        tags = {"dagster/run_key": request.run_key}
        return shop.instance.create_run_for_job(job, tags=tags, status=dg.DagsterRunStatus.STARTED)

    shop.sell("2024-01")
    shop.tick()
    start(*shop.tick())
    assert not shop.tick(3600)
    assert not shop.tick(LOST_AFTER_SECONDS)
    shop.instance.report_run_canceled(start(*shop.tick(60)))
    assert shop.watch(after=600) == []


def test_an_idle_tick_over_5000_files_opens_none(shop, workshop):
    for month in month_range("2020-01", "2024-02"):
        for store in range(100):
            path = shop.sell(month, store=f"s{store}")
    with zipfile.ZipFile(path.with_name("more.zip"), "w") as archive:
        archive.writestr("readme.txt", "")
    shop.tick()
    (request,) = shop.tick()
    # Loading them is not what is measured.
    job = shop.defs.resolve_job_def("build_tables")
    tags = {"dagster/run_key": request.run_key}
    shop.instance.create_run_for_job(job, tags=tags, status=dg.DagsterRunStatus.SUCCESS)
    shop.tick()

    opened, listening = [], [True]
    sys.addaudithook(lambda event, given: listening and event == "open" and opened.append(given[0]))
    requests = shop.tick()
    listening.clear()
    assert (requests, shop.said.splitlines()[0]) == ([], "Nothing new has landed.")
    assert [name for name in opened if str(workshop.folder) in str(name)] == []


@pytest.mark.parametrize(("branch", "sensors"), [("main", ["shop_files", "alerts"]), ("trial", [])])
def test_sensors_run_by_default_and_only_on_main(shop, workshop, branch, sensors):
    workshop.settings = replace(workshop.settings, branch=branch)
    found = shop.load_definitions().defs.sensors or []
    running = [one.name for one in found if one.default_status == dg.DefaultSensorStatus.RUNNING]
    assert running == sensors


def test_a_delivery_is_tried_again_once_the_file_that_spoiled_it_is_gone(workshop, automated):
    workshop.python("delivery", DELIVERY)
    shop = automated.load_definitions()
    for name in ("orders.csv", "items.csv"):
        workshop.land(f"shop/{name}", "id\n1\n")
    broken = workshop.land("shop/broken.zip", "half a download")
    assert shop.watch(after=600) == ["failed items orders"] * 3
    broken.unlink()
    assert shop.watch() == ["items orders"]


def test_content_that_was_rolled_back_starts_nothing(shop, workshop):
    for units in (1, 2):
        shop.sell("2024-01", units)
        shop.watch()
    with workshop.warehouse() as warehouse:
        warehouse.history.rollback(shop.instance.get_runs()[0].run_id, with_later=False)
    shop.sell("2024-01", 2)
    assert (shop.watch(), shop.job("load_landed"), shop.total()) == ([], [], 1)
    shop.sell("2024-01", 3)
    assert (shop.watch(), shop.total()) == (["2024-01 revenue sales total"], 3)


def test_a_monthly_plain_asset_that_takes_no_range_gets_a_run_a_month(shop, workshop):
    workshop.python(
        "plain",
        """
        from data_platform.tables.dagster.keys import monthly_partitions

        @dg.asset(deps=[["shop_bronze", "sales"]], partitions_def=monthly_partitions("2010-12"))
        def told(context) -> None:
            context.log.info(context.partition_key)
        """,
    )
    shop.load_definitions().sell("2024-01")
    shop.sell("2024-02")
    assert shop.watch() == ["2024-01 prices revenue sales told", "2024-02 revenue sales told total"]
