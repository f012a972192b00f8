"""Life expectancy against GDP, and its change between periods."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from data_platform.reports.charts import BLUE, GREEN, GREY, ORANGE, PURPLE, ranking
from data_platform.reports.page import (
    Card,
    Chart,
    Content,
    Credit,
    Headline,
    Listing,
    Page,
    Reader,
    Row,
    number,
    span,
)

STATES = "life_expectancy_gold.merged_life_expectancy"
REGIONS = "life_expectancy_gold.region_summary"
COLOURS = {"Midwest": GREEN, "Northeast": BLUE, "South": ORANGE, "West": PURPLE}
NO_REGION = "No region"
# Each state's row, by period.
Periods = Mapping[str, Mapping[str, Row]]


def content(reader: Reader) -> Content:
    periods: dict[str, dict[str, Row]] = {}
    for row in reader.rows(f"""
        SELECT period, state, COALESCE(region, '{NO_REGION}') AS region, life_expectancy,
          gdp_thousands_usd / 1e6 AS gdp_billions
        FROM {STATES} WHERE life_expectancy IS NOT NULL
        ORDER BY period, life_expectancy DESC, state"""):
        periods.setdefault(row["period"], {})[row["state"]] = row
    if not periods:
        return Content(span([]), [], [])
    regions = reader.rows(f"""
        SELECT COALESCE(region, '{NO_REGION}') AS region, period, mean_life_expectancy,
          gdp_thousands_usd / 1e6 AS gdp_billions
        FROM {REGIONS} ORDER BY period DESC, mean_life_expectancy DESC""")
    latest = max(periods)
    states = list(periods[latest].values())
    years = [state["life_expectancy"] for state in states]
    return Content(
        covers=span(list(periods)),
        headlines=[
            Headline("Average state", f"{sum(years) / len(years):.1f}", f"years, in {latest}"),
            Headline("Longest", f"{years[0]:.1f}", states[0]["state"]),
            Headline("Shortest", f"{years[-1]:.1f}", states[-1]["state"]),
            Headline("Gap", f"{years[0] - years[-1]:.1f}", "years from longest to shortest"),
        ],
        cards=[
            _against_gdp(periods),
            _regions_over_time(regions),
            _regions(regions),
            _change(periods),
            _states(latest, states),
        ],
    )


def _colour(region: str) -> str:
    return COLOURS.get(region, GREY)


def _by_region(rows: Sequence[Row]) -> dict[str, list[Row]]:
    names = sorted({row["region"] for row in rows})
    return {name: [row for row in rows if row["region"] == name] for name in names}


def _against_gdp(periods: Periods) -> Card:
    layout = {
        "height": 420,
        "showlegend": True,
        "xaxis": {
            "type": "log",
            "tickvals": [digit * 10**power for power in range(6) for digit in (1, 3)],
            "tickformat": "$,",
            "title": {"text": "Real GDP in billions (log scale)"},
        },
        "yaxis": {"title": {"text": "Life expectancy in years"}},
    }
    charts = {}
    for period in reversed(list(periods)):
        known = [row for row in periods[period].values() if row["gdp_billions"]]
        traces = [
            {
                "name": region,
                "mode": "markers",
                "x": [row["gdp_billions"] for row in rows],
                "y": [row["life_expectancy"] for row in rows],
                "customdata": [row["state"] for row in rows],
                "marker": {"color": _colour(region), "size": 12, "opacity": 0.85},
                "hovertemplate": "%{customdata}<br>%{y:.1f} years<br>%{x:$,.0f} billion",
            }
            for region, rows in _by_region(known).items()
        ]
        if traces:
            charts[period] = Chart(traces, layout)
    note = "One point a state. GDP is the whole state's, in chained dollars, not per head."
    if lacking := [period for period in periods if period not in charts]:
        note += f" There is no GDP for {', '.join(lacking)}."
    return Card("gdp", "Life expectancy against GDP", note, charts, wide=True)


def _regions_over_time(regions: Sequence[Row]) -> Card:
    traces = [
        {
            "name": region,
            "mode": "lines+markers",
            "x": [row["period"] for row in reversed(rows)],
            "y": [row["mean_life_expectancy"] for row in reversed(rows)],
            "line": {"color": _colour(region)},
            "hovertemplate": "%{x}: %{y:.2f} years",
        }
        for region, rows in _by_region(regions).items()
    ]
    layout = {
        "showlegend": True,
        "xaxis": {"type": "category", "categoryorder": "category ascending"},
        "yaxis": {"title": {"text": "Years"}},
    }
    note = "The mean of each region's states, not weighted by population."
    return Card("trend", "Regions over time", note, {"": Chart(traces, layout)})


def _regions(regions: Sequence[Row]) -> Card:
    rows = [
        [
            row["period"],
            row["region"],
            number(row["mean_life_expectancy"], ".2f"),
            number(row["gdp_billions"], unit="$"),
        ]
        for row in regions
    ]
    listing = Listing(["Period", "Region", "Years", "GDP, billions"], rows, text_columns=2)
    return Card("regions", "Life expectancy and GDP by region", listing=listing)


def _change(periods: Periods) -> Card:
    pairs = list(pairwise(periods))[::-1]
    if len(pairs) > 1:
        pairs.append((min(periods), max(periods)))
    charts = {}
    for before, after in pairs:
        old, new = periods[before], periods[after]
        changes = {
            state: round(row["life_expectancy"] - old[state]["life_expectancy"], 2)
            for state, row in new.items()
            if state in old
        }
        states = sorted(changes, key=lambda state: (-changes[state], state))
        charts[f"{before} to {after}"] = ranking(
            states,
            [changes[state] for state in states],
            "+.1f",
            "Change in years",
            [_colour(new[state]["region"]) for state in states],
            row_height=23,
        )
    note = "In years, coloured by region." if charts else "Only one period is loaded."
    return Card("change", "Change between periods", note, charts)


def _states(period: str, states: Sequence[Row]) -> Card:
    rows = [[row["state"], row["region"], f"{row['life_expectancy']:.1f}"] for row in states]
    listing = Listing(["State", "Region", "Years"], rows, text_columns=2)
    return Card("states", f"States in {period}", listing=listing)


page = Page(
    title="Life expectancy",
    summary="How long people live in each US state, beside the size of its economy.",
    reads=[STATES, REGIONS],
    credits=[
        Credit("Life expectancy at birth, National Center for Health Statistics", "public domain"),
        Credit("Real GDP by county, US Bureau of Economic Analysis", "public domain"),
        Credit("Regions and divisions, US Census Bureau", "public domain"),
    ],
    content=content,
)
