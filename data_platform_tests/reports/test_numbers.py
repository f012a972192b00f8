"""The pages' numbers, against the landed files worked through in plain Python."""

import base64
import json
import zlib
from array import array
from collections import Counter, defaultdict
from statistics import mean

import polars as pl
import pytest

from data_platform.warehouse.connect import open_warehouse
from data_platform_tests.assets.crime.street_files import borough_in_name
from data_platform_tests.assets.life_expectancy import expected
from data_platform_tests.reports.dashboard import CITY_ONLY, HOSTILE, MONTHS


def test_outreach_shows_every_order_and_the_top_customers(loaded):
    orders = pl.read_parquet(loaded.landed("tpch", "orders.parquet"))
    prices = defaultdict(list)
    for customer, price in orders.select("o_custkey", "o_totalprice").rows():
        prices[f"{HOSTILE} {customer}"].append(price)
    every = [price for own in prices.values() for price in own]
    page = loaded.page("tpch")

    assert page.headlines() == {
        "Customers to contact": f"{len(prices):,}",
        "Orders": f"{len(every):,}",
        "Average order": f"{mean(every):,.0f}",
        "Largest order": f"{max(every):,.0f}",
    }
    (bars,) = page.chart("spread")
    width = bars["x"][1] - bars["x"][0]
    bands = Counter((float(price) // width + 0.5) * width for price in every)
    assert dict(zip(bars["x"], bars["y"], strict=True)) == bands
    spenders = sorted(prices, key=lambda name: -sum(prices[name]))[:10]
    (bars,) = page.chart("spenders")
    assert bars["customdata"] == spenders
    assert bars["x"] == [float(sum(prices[name])) for name in spenders]
    top = sorted(prices, key=lambda name: -mean(prices[name]))[:15]
    assert [row[:4] for row in page.rows("customers")] == [
        [name, *(f"{measure(prices[name]):,.2f}" for measure in (mean, min, max))] for name in top
    ]


def test_crime_holds_every_report_by_borough_outcome_and_lsoa(loaded):
    page = loaded.page("crime")
    data = page.embedded["page"]

    def unpacked(text):
        return zlib.decompress(base64.b64decode(text))

    def counted(pairs):
        cells = ((name, zip(data["types"], counts, strict=True)) for name, counts in pairs)
        return {(name, kind): n for name, of in cells for kind, n in of if n}

    codes = [area["code"] for area in json.loads(unpacked(data["lsoas"]["areas"]))]
    for month in MONTHS:
        rows = loaded.street(month)
        assert counted(data["places"][month]) == Counter(
            (borough_in_name(row), row["Crime type"]) for row in rows
        )
        assert counted(data["outcomes"][month]) == Counter(
            (row["Last outcome category"] or None, row["Crime type"]) for row in rows
        )
        grid = array("I", unpacked(data["lsoas"]["counts"][month]))
        assert counted((code, grid[i :: len(codes)]) for i, code in enumerate(codes)) == Counter(
            (row["LSOA code"], row["Crime type"])
            for row in rows
            if borough_in_name(row) not in (None, "Epping Forest")
        )
    assert data["forces"][CITY_ONLY] == ["city-of-london"]
    assert "April 2023 to August 2023, without July 2023" in page.text("#dates")


def test_life_expectancy_shows_each_state_region_and_change(loaded):
    merged = expected.merged(loaded.landed("life_expectancy", "*.xlsx")[0].parent)
    years = {(state, period): value for state, period, _, _, value, *_ in merged}
    page = loaded.page("life_expectancy")

    points = {
        state: (trace["name"], gdp, value)
        for trace in page.chart("gdp", "2019")
        for state, gdp, value in zip(trace["customdata"], trace["x"], trace["y"], strict=True)
    }
    assert points == {r[0]: (r[2], r[-1] / 1e6, r[4]) for r in merged if r[1] == "2019"}
    assert "no GDP for 2010-2015, 2021" in page.text("#gdp .note")
    (bars,) = page.chart("change", "2010-2015 to 2021")
    assert dict(zip(bars["customdata"], bars["x"], strict=True)) == pytest.approx(
        {state: years[state, "2021"] - years[state, "2010-2015"] for state, _ in years}
    )
    south = [row for row in merged if row[1:3] == ("2018", "South")]
    figures = [f"{mean(r[4] for r in south):.2f}", f"${sum(r[-1] for r in south) / 1e6:,.0f}"]
    assert ["2018", "South", *figures] in page.rows("regions")


def test_taxi_shows_the_busiest_zones_and_accounts_for_every_prediction(loaded):
    with open_warehouse(loaded.settings, print) as warehouse:
        tables = warehouse.published()
        zones = warehouse.scan("taxi_silver.normalized_taxi_trips", tables).collect()
        tips = warehouse.scan("taxi_gold.tip_predictions", tables).collect()
    pairs = tips.select("predicted_tips", "tips").rows()
    page = loaded.page("taxi")

    queens = Counter(z for b, z in zones["pickup_borough", "pickup_zone"].rows() if b == "Queens")
    (bars,) = page.chart("pickups", "Queens")
    assert bars["x"] == [count for _, count in queens.most_common(15)]
    assert bars["x"] == [queens[zone] for zone in bars["customdata"]]
    error = mean(abs(predicted - actual) for predicted, actual in pairs)
    assert page.headlines()["Average prediction error"] == f"${error:.2f}"
    density = page.chart("tips")[0]
    width, size = 2 * density["x"][0], len(density["x"])
    squares = Counter((actual // width, predicted // width) for predicted, actual in pairs)
    inside = {at: count for at, count in squares.items() if min(at) >= 0 and max(at) < size}
    drawn = {(y, x): n for y, row in enumerate(density["z"]) for x, n in enumerate(row) if n}
    assert drawn == inside
    assert f"Beyond the axes: {len(pairs) - sum(inside.values())}." in page.text("#tips .note")


@pytest.mark.parametrize(
    ("name", "licence"),
    [
        ("index", "public domain"),
        ("crime", "Open Government Licence"),
        ("life_expectancy", "public domain"),
        ("taxi", "terms of use"),
        ("tpch", "no public licence"),
        ("quality", "Open Government Licence"),
    ],
)
def test_each_page_names_its_licence_and_date_and_says_it_is_synthetic(loaded, name, licence):
    page = loaded.page(name)
    assert licence in page.text("footer")
    assert "Last published" in page.text("#dates")
    assert "Synthetic data" in page.text("#synthetic")
    assert not page.html.select("[src], main script, td b")
