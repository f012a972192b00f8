"""The pages in Chromium, opened from disk."""

from collections import Counter

import pytest

from data_platform_tests.assets.crime.street_files import borough_in_name
from data_platform_tests.reports.dashboard import CITY_ONLY, HOSTILE

pytestmark = pytest.mark.browser
ALL_DRAWN = """() => !document.querySelector("[aria-busy=true]")
    && [...document.querySelectorAll(".chart")].every((chart) => chart.querySelector("svg"))"""


@pytest.fixture
def visit(tab, loaded):
    def visit(name):
        tab.page.goto((loaded.folder / f"{name}.html").as_uri())
        tab.page.wait_for_function(ALL_DRAWN)
        return tab.page

    yield visit
    assert tab.errors == []
    assert [url for url in tab.requests if not url.startswith("file:")] == []


def choose(page, **filters):
    for name, label in filters.items():
        page.select_option(f"[name={name}]", label=label)
    page.wait_for_function(ALL_DRAWN)


def traces(page, card):
    return page.eval_on_selector(
        f"#{card} .chart", "chart => chart.data.map(({ geojson, ...rest }) => rest)"
    )


def shaded(page):
    (layer,) = [trace for trace in traces(page, "map") if trace["showscale"]]
    return {name: z for (name, _), z in zip(layer["customdata"], layer["z"], strict=True)}


@pytest.mark.parametrize("name", ["index", "crime", "life_expectancy", "taxi", "tpch", "quality"])
def test_a_page_draws_offline_without_errors_and_fits_a_phone(visit, tab, name):
    tab.page.set_viewport_size({"width": 375, "height": 800})
    page = visit(name)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator("nav [aria-current]").inner_text() == page.locator("h1").inner_text()


def test_the_month_and_type_filter_the_map_the_headline_and_the_outcomes(visit, loaded):
    page = visit("crime")
    choose(page, month="May 2023", type="Vehicle crime")
    rows = [row for row in loaded.street("2023-05") if row["Crime type"] == "Vehicle crime"]
    in_london = [row for row in rows if borough_in_name(row) not in (None, "Epping Forest")]

    assert page.locator(".value").first.inner_text() == str(len(rows))
    assert +Counter(shaded(page)) == Counter(map(borough_in_name, in_london))
    outcome, count = Counter(row["Last outcome category"] for row in rows).most_common(1)[0]
    cells = page.locator("#outcomes tbody tr").first.locator("td").all_inner_texts()
    assert cells == [outcome, str(count), f"{count / len(rows):.1%}"]

    choose(page, level="Neighbourhood (LSOA)")
    assert sorted((+Counter(shaded(page))).values()) == sorted(
        Counter(row["LSOA code"] for row in in_london).values()
    )
    assert f"Not shaded: {len(rows) - len(in_london)} " in page.inner_text("#map .note")


def test_a_missing_month_or_force_is_a_gap_and_never_a_low_figure(visit, loaded):
    page = visit("crime")
    months = [loaded.street(month) for month in ("2023-05", "2023-06", "2023-08")]
    nuisance = [sum(r["Crime type"] == "Anti-social behaviour" for r in rows) for rows in months]
    crimes = [len(rows) - count for rows, count in zip(months, nuisance, strict=True)]
    unlocated = [sum(not row["LSOA code"] for row in rows) / len(rows) for rows in months]

    def with_gaps(values):
        return [None, values[0], values[1], None, values[2]]

    crime_line, apart, nuisance_line, _ = traces(page, "trend")
    assert crime_line["y"] == with_gaps(crimes)
    assert nuisance_line["y"] == with_gaps(nuisance)
    assert apart["x"] == [CITY_ONLY]
    assert traces(page, "unlocated")[0]["y"] == with_gaps(unlocated)

    choose(page, month="May 2023")
    assert "no comparable month" in page.inner_text(".headlines")
    choose(page, month="April 2023", measure="Per 1,000 residents")
    assert list(shaded(page)) == ["City of London"]
    city, *others = page.locator("#boroughs td:first-child").all_inner_texts()
    assert city == "City of London"
    assert any(name.endswith(" *") for name in others)


def test_a_choice_of_period_redraws_its_chart(visit):
    page = visit("life_expectancy")
    before = traces(page, "gdp")
    page.select_option("#gdp select", label="2018")
    assert traces(page, "gdp")[0]["y"] != before[0]["y"]


def test_markup_in_data_stays_text_in_tables_labels_and_tooltips(visit):
    page = visit("tpch")
    assert page.locator("#customers td").first.inner_text().startswith(HOSTILE)
    assert page.locator("#spenders .ytick").first.text_content().startswith(HOSTILE[:27])
    page.locator("#spenders .point").first.hover(force=True)
    assert page.locator("#spenders .hovertext").text_content().startswith(HOSTILE)
    assert page.evaluate("typeof x") == "undefined"

    page = visit("crime")
    choose(page, type=HOSTILE)
    assert page.locator("#trend .legendtext").text_content() == HOSTILE
    assert page.locator("#outcomes td").first.inner_text() == HOSTILE
    assert page.locator(".headlines dt").first.inner_text() == HOSTILE
    assert page.locator("main a, main script").count() == 0
