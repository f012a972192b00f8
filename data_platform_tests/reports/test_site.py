"""Which pages are written, where and when, on a small project with a page of its own."""

from dataclasses import replace

import dagster as dg
import pytest

from data_platform.errors import PlatformError
from data_platform.reports import assets, site
from data_platform.reports.location import report_folder, report_url
from data_platform.reports.page import Content, Headline, Page
from data_platform.settings import BigQuerySettings
from data_platform.tables.dagster.resources import resources
from data_platform.warehouse.interface import Publication
from data_platform_tests.assets.crime.street_files import read
from data_platform_tests.reports.dashboard import Written

SALES = """
    sales = Source(
        "shop_bronze.sales",
        "Sales.",
        [Field("units", "INT64")],
        checks=Checks(max_change={"SUM(units)": "10%"}),
        warnings=Checks(range={"units": Bounds(max=150)}),
    )
"""
METRIC = "shop_bronze.sales.max_change"


class Shop:
    def __init__(self, workshop):
        self.workshop = workshop
        self.folder = workshop.settings.home / "reports"
        self.sql = "SELECT SUM(units) AS units FROM shop_bronze.sales"
        self.queries = 0
        workshop.python("sales", SALES)

    def content(self, reader):
        self.queries += 1
        return Content("today", [Headline("Units", str(reader.rows(self.sql)[0]["units"]))], [])

    def sell(self, units, **options):
        self.workshop.land("shop/sales.csv", f"units\n{units}\n")
        self.workshop.run(**options)

    def write(self):
        with self.workshop.warehouse() as warehouse:
            return site.write_site(
                warehouse, self.workshop.settings, self.workshop.project().tables
            )

    def page(self, name):
        return Written(self.folder / f"{name}.html")


@pytest.fixture
def shop(workshop, monkeypatch):
    shop = Shop(workshop)
    pages = {
        "shop": Page("Shop", "Sales.", ["shop_bronze.sales"], [], shop.content),
        "farm": Page("Farm", "Crops.", ["farm_gold.crops"], [], shop.content),
    }
    for module in (site, assets):
        monkeypatch.setattr(module, "domain_pages", lambda: pages)
    return shop


def test_only_loaded_domains_are_shown_and_a_dropped_one_goes(shop):
    shop.write()
    assert "Nothing is published" in shop.page("index").text("main")

    shop.sell(100)
    shop.write()
    index = shop.page("index")
    assert [link.text for link in index.html.select("nav a")] == ["Overview", "Shop", "Quality"]
    assert index.headlines()["Units"] == "100"
    assert not index.html.select("#synthetic")

    with shop.workshop.warehouse() as warehouse:
        warehouse.publish(Publication("removal", dropped=["shop_bronze.sales"]))
    shop.write()
    assert sorted(path.name for path in shop.folder.glob("*.html")) == [
        "index.html",
        "quality.html",
    ]


def test_a_page_is_made_again_only_when_its_tables_change_or_it_is_gone(shop):
    shop.sell(100)
    shop.write()
    shop.write()
    assert shop.queries == 1
    shop.sell(101)
    shop.write()
    assert shop.page("shop").headlines() == {"Units": "101"}
    (shop.folder / "shop.html").unlink()
    shop.write()
    assert shop.page("shop").headlines() == {"Units": "101"}


def test_a_page_that_fails_says_so_in_place_of_old_numbers_and_spares_the_rest(shop):
    shop.sell(100)
    shop.write()
    shop.sell(101)
    shop.sql = "SELECT gone AS units FROM shop_bronze.sales"
    assert "gone" in shop.write().problems["shop"]
    assert "could not be made" in shop.page("shop").text("main")
    assert shop.page("quality").chart(METRIC)[1]["y"] == [100, 101]


def test_quality_shows_each_load_with_the_range_that_it_had_to_be_in(shop):
    shop.sell(100)
    shop.sell(110)
    shop.sell(500, ok=False)
    shop.sell(200, accept_change="a <b>new</b> store")
    shop.write()
    page = shop.page("quality")

    allowed, measured = page.chart(METRIC)
    assert (measured["x"], measured["y"]) == ([1, 2, 3], [100, 110, 200])
    assert allowed["x"] == [2, 3, 4]
    assert allowed["customdata"] == [[90, 110], [99, 121], [180, 220]]
    first, at_limit, beyond = measured["marker"]["color"]
    assert first == at_limit != beyond
    assert "+81.82%, accepted: a <b>new</b> store" in measured["customdata"][2]
    assert "from 110 to 500" in page.rows("refused")[0][2]
    assert [page.headlines()[label] for label in ("Checks passed", "Warnings")] == ["1", "1"]
    assert "range" in page.text("li:has(.warning)")


def test_a_rollback_is_a_point_without_a_limit_and_moves_the_next_range_back(shop):
    shop.sell(100)
    shop.sell(200, accept_change="by mistake")
    with shop.workshop.warehouse() as warehouse:
        history = warehouse.history
        history.rollback(next(history.entries()).run_id, with_later=False)
    shop.write()
    allowed, measured = shop.page("quality").chart(METRIC)
    assert measured["y"] == [100, 200, 100]
    assert (allowed["x"], allowed["customdata"]) == ([2, 4], [[90, 110], [90, 110]])


def test_a_month_is_shown_against_the_last_one_that_its_force_reported(loaded):
    files = loaded.landed("crime", "*-metropolitan-street.csv")
    counts = [len(read(file)) for file in files]
    allowed, measured = loaded.page("quality").chart(
        "crime_bronze.street.max_monthly_change", "±30%: COUNT(*) for force metropolitan"
    )
    assert (measured["x"], measured["y"]) == (["2023-05", "2023-06", "2023-08"], counts)
    assert allowed["base"] == pytest.approx([0.7 * count for count in counts[:-1]])


def test_the_asset_links_to_the_served_page_and_stores_no_table(shop, monkeypatch):
    monkeypatch.setenv("DATA_PLATFORM_REPORTS_URL", "http://127.0.0.1:8000/reports/")
    shop.sell(100)
    settings = shop.workshop.settings
    reports = assets.report_assets(shop.workshop.project(), settings)
    result = dg.materialize(reports, resources=resources(settings))
    (event,) = result.asset_materializations_for_node("reports__shop")
    assert event.metadata["page"].value == "http://127.0.0.1:8000/reports/shop.html"
    assert event.metadata["path"].value == str(shop.folder / "index.html")
    assert shop.page("shop").headlines() == {"Units": "100"}
    assert list(shop.workshop.published()) == ["shop_bronze.sales"]


def test_own_datasets_get_a_folder_and_an_address_of_their_own(workshop, monkeypatch):
    settings = replace(workshop.settings, bigquery=BigQuerySettings(prefix="dev_"))
    monkeypatch.setenv("DATA_PLATFORM_REPORTS_URL", "http://127.0.0.1")
    assert report_folder(settings) == settings.home / "reports/datasets/dev_"
    assert report_url(settings) == "http://127.0.0.1/datasets/dev_/"
    monkeypatch.setenv("DATA_PLATFORM_REPORTS_URL", "file:///reports")
    with pytest.raises(PlatformError, match="DATA_PLATFORM_REPORTS_URL"):
        report_url(settings)
