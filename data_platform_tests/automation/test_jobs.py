import subprocess
import sys

from data_platform_tests.automation.conftest import REVENUE, REVENUE_HEADER


def test_loading_needs_no_ranges_and_records_each_month(shop, workshop):
    assert shop.job("load_landed") == []
    for month, units in {"2024-01": 1, "2024-02": 2, "2024-06": 4}.items():
        shop.sell(month, units)
    assert shop.job("load_landed") == [
        "2024-01...2024-02 prices revenue sales",
        "2024-06 revenue sales total",
    ]
    months = ("2024-01", "2024-02", "2024-03", "2024-06")
    assert [len(workshop.history("shop_silver.revenue", m)) for m in months] == [1, 1, 0, 1]
    assert (shop.job("load_landed"), shop.watch(), shop.total()) == ([], [], 7)


def test_a_bad_month_fails_the_job_once_the_others_are_loaded(shop):
    for month, units in {"2024-01": 1, "2024-02": 2, "2024-03": "many"}.items():
        shop.sell(month, units)
    assert shop.job("load_landed", ok=False)[1:] == ["2024-01...2024-02 revenue sales total"]
    assert "Failed: shop_bronze.sales 2024-03." in shop.said
    assert "2024-03-north.csv" in shop.said
    assert shop.total() == 3


def test_loading_finishes_what_an_earlier_run_left(shop, workshop):
    shop.sell("2024-01", 1)
    shop.job("load_landed")
    shop.sell("2024-01", 2)
    shop.sell("2024-02", 4)
    workshop.run("shop_bronze.sales", months="2024-01...2024-02")
    assert (shop.job("load_landed"), shop.total()) == (["2024-01...2024-02 revenue total"], 6)


def test_a_broken_zip_or_an_unknown_domain_fails_the_job(shop, workshop):
    shop.job("load_landed", {"ops": {"load": {"config": {"domains": ["shpo"]}}}}, ok=False)
    assert "There is no domain shpo. Choose from shop." in shop.said
    workshop.land("shop/broken.zip", "half a download")
    shop.job("load_landed", ok=False)
    assert "broken.zip" in shop.said


def test_accept_change_reaches_the_runs(shop, workshop):
    workshop.model(
        "shop_silver.revenue",
        REVENUE_HEADER + "\nchecks: {max_change: {SUM(revenue): 5%}}",
        REVENUE,
    )
    shop.load_definitions().sell("2024-01", 100)
    shop.job("load_landed")
    shop.sell("2024-01", 50)
    shop.job("load_landed", ok=False)
    assert shop.total() == 100
    shop.job("load_landed", {"resources": {"options": {"config": {"accept_change": "a refund"}}}})
    assert shop.total() == 50


def test_changed_code_and_parameters_are_rebuilt_by_their_job_alone(shop, workshop):
    for month in ("2024-01", "2024-02", "2024-03"):
        shop.sell(month)
    shop.job("load_landed")
    header = REVENUE_HEADER + "\nparameters: {bonus: {type: integer, default: 1, doc: Extra.}}"
    workshop.model("shop_silver.revenue", header, REVENUE.replace("units", "@bonus + units"))
    shop.load_definitions()
    assert (shop.watch(), shop.job("load_landed")) == ([], [])
    assert (shop.job("rebuild_stale"), shop.total()) == (["2024-01...2024-03 revenue total"], 6)
    config = {"ops": {"shop_silver__revenue": {"config": {"bonus": 10}}}}
    workshop.run("shop_silver.revenue", months="2024-03", config=config)
    assert (shop.job("rebuild_stale"), shop.total()) == (["2024-01...2024-02 revenue total"], 33)
    assert shop.job("rebuild_stale") == []


def test_a_changed_view_makes_its_readers_stale(shop, workshop):
    view = "materialize: view\ncolumns: {n: {type: INT64}}"
    workshop.model("shop_silver.seen", view, "SELECT month, 1 AS n FROM shop_bronze.sales")
    workshop.model("shop_gold.copy", "materialize: monthly", "SELECT * FROM shop_silver.seen")
    shop.load_definitions().sell("2024-01")
    shop.job("load_landed")
    workshop.model("shop_silver.seen", view, "SELECT month, 2 AS n FROM shop_bronze.sales")
    assert shop.load_definitions().job("rebuild_stale") == ["2024-01 copy seen"]
    assert workshop.sql("SELECT n FROM shop_gold.copy") == [(2,)]


def test_what_is_due_is_worked_out_without_dagster():
    code = "import sys, data_platform.automation.due; sys.exit('dagster' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
