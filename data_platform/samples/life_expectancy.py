"""Synthetic US life expectancy and GDP, in the layouts of the CDC and the BEA."""

import csv
import random
import statistics
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from data_platform.samples._workbook import Row, write_workbook

DEFAULT_SCALE = 0.02
TRACTS_PER_STATE_AT_SCALE_1 = 1_430
COUNTIES_PER_STATE_AT_SCALE_1 = 61
CAPITAL = "District of Columbia"
DIVISIONS = {
    ("Northeast", "New England"): (
        "CT Connecticut,ME Maine,MA Massachusetts,NH New Hampshire,RI Rhode Island,VT Vermont"
    ),
    ("Northeast", "Middle Atlantic"): "NJ New Jersey,NY New York,PA Pennsylvania",
    ("Midwest", "East North Central"): "IL Illinois,IN Indiana,MI Michigan,OH Ohio,WI Wisconsin",
    ("Midwest", "West North Central"): (
        "IA Iowa,KS Kansas,MN Minnesota,MO Missouri,NE Nebraska,ND North Dakota,SD South Dakota"
    ),
    ("South", "South Atlantic"): (
        f"DE Delaware,DC {CAPITAL},FL Florida,GA Georgia,MD Maryland,NC North Carolina,"
        "SC South Carolina,VA Virginia,WV West Virginia"
    ),
    ("South", "East South Central"): "AL Alabama,KY Kentucky,MS Mississippi,TN Tennessee",
    ("South", "West South Central"): "AR Arkansas,LA Louisiana,OK Oklahoma,TX Texas",
    ("West", "Mountain"): (
        "AZ Arizona,CO Colorado,ID Idaho,MT Montana,NV Nevada,NM New Mexico,UT Utah,WY Wyoming"
    ),
    ("West", "Pacific"): "AK Alaska,CA California,HI Hawaii,OR Oregon,WA Washington",
}
REGIONS = sorted(
    (state[3:], state[:2], region, division)
    for (region, division), states in DIVISIONS.items()
    for state in states.split(",")
)
STATES = [state for state, *_ in REGIONS]
# Each year's names for the place and the value, and what stands between the ends of a band.
EDITIONS = {
    2018: ("State", "LEB", " - "),
    2019: ("State", "LEB", " - "),
    2020: ("State", "LE", " -"),
    2021: ("Area", "LEB", " - "),
}
GDP_YEARS = (2017, 2018, 2019, 2020)
GDP_HEADER: list[Row] = [
    ["Table 1. Real Gross Domestic Product, by County, 2017\N{EN DASH}2020 (synthetic)"],
    [None, "Real gross domestic product", *[None] * 4, "Percent change from preceding period"],
    [
        *[None, "Thousands of chained (2012) dollars", None, None, None, "Rank in state"],
        *["Percent change", None, None, "Rank in state"],
    ],
    [None, *GDP_YEARS, GDP_YEARS[-1], *GDP_YEARS[1:], GDP_YEARS[-1]],
]
GDP_FOOTNOTES: list[Row] = [
    ["1. This area is new, and has no estimates."],
    ["2. A combination area is a county, together with a city."],
    ["Source. Synthetic sample; every figure is invented."],
]


def write(folder: Path, scale: float, months: Sequence[str]) -> None:
    """These files are not monthly, so `months` changes nothing."""
    chance = random.Random(2010)
    usual = {state: chance.uniform(75, 81.5) for state in STATES}
    _write_csv(
        folder / "us census bureau regions and divisions.csv",
        [("State", "State Code", "Region", "Division"), *REGIONS],
    )
    for year in EDITIONS:
        _write_csv(folder / f"life_expectancy_{year}.csv", _states_by_sex(year, usual))
    counties = max(3, round(COUNTIES_PER_STATE_AT_SCALE_1 * scale))
    _write_csv(
        folder / "U.S._Life_Expectancy_at_Birth_by_State_and_Census_Tract_-_2010-2015.csv",
        _tracts(usual, counties, max(3, round(TRACTS_PER_STATE_AT_SCALE_1 * scale))),
    )
    write_workbook(folder / "lagdp1221.xlsx", {"Table 1": _gdp(counties)})


def _write_csv(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def _band(value: float, cuts: Sequence[float], dash: str = " - ") -> str:
    """The band that `value` falls in. `cuts` are where each band starts, then the last end."""
    index = min(bisect(cuts, value), len(cuts) - 1)
    high = cuts[index] if index == len(cuts) - 1 else cuts[index] - 0.1
    return f"{cuts[index - 1]:.1f}{dash}{high:.1f}"


def _states_by_sex(year: int, usual: dict[str, float]) -> Iterator[Row]:
    chance = random.Random(year)
    place, value_name, dash = EDITIONS[year]
    yield place, "Sex", value_name, "SE", "Quartile"
    totals = {state: usual[state] + chance.uniform(-0.4, 0.4) for state in STATES}
    for sex, shift in (("Total", 0), ("Male", -2.5), ("Female", 2.5)):
        values = {state: round(total + shift, 1) for state, total in totals.items()}
        ordered = sorted(values.values())
        cuts = [ordered[index] for index in (0, 13, 26, 39, -1)]
        if year != 2019:
            yield "United States", sex, round(statistics.mean(ordered), 1), None, "*"
        for state, value in values.items():
            error = round(chance.uniform(0.02, 0.25), 3)
            yield state, sex, f"{value:g}", error, _band(value, cuts, dash)


def _tracts(usual: dict[str, float], counties: int, tracts: int) -> Iterator[Row]:
    chance = random.Random(2015)
    cuts = (60.0, 75.3, 77.6, 79.3, 81.2, 95.0)
    measures = ("Life Expectancy", "Life Expectancy Range", "Life Expectancy Standard Error")
    yield "State", "County", "Census Tract Number", *measures
    for state in STATES:
        for tract in range(tracts):
            place = state, f"Sample {tract % counties + 1} County", f"{101 + tract / 4:07.2f}"
            value = round(usual[state] + chance.triangular(-9, 9), 1)
            if chance.random() < 0.1:
                yield *place, None, None, None
            else:
                yield *place, value, _band(value, cuts), round(chance.uniform(0.8, 3.5), 4)
    for state in STATES:
        value, error = round(usual[state], 1), round(chance.uniform(0.01, 0.12), 4)
        yield state, "(blank)", None, value, _band(value, cuts), error


def _gdp(counties: int) -> list[Row]:
    chance = random.Random(2017)
    body: list[Row] = []
    totals = []
    for state in STATES:
        # Counties that share a state's name, some larger than whole states, trap a careless reader.
        names = [state if state in ("New York", "Utah") else "Washington"]
        names += [f"Sample {number}" for number in range(2, counties + 1)]
        size = (6e8 if state == "New York" else chance.lognormvariate(19, 0.9)) / counties
        figures = {name: _growth(chance, size * chance.uniform(0.3, 1.7)) for name in names}
        figures[names[0]] = _growth(chance, size * counties / 3)
        totals.append([sum(year) for year in zip(*figures.values(), strict=True)])
        body += [[], _gdp_row(state, totals[-1], "--")]
        if state == CAPITAL:
            continue
        ranked = sorted(figures, key=lambda name: -figures[name][-1])
        rows = [_gdp_row(name, figures[name], ranked.index(name) + 1) for name in names]
        if state == "Alaska":
            rows.insert(1, ["Sample Census Area1", *["(NA)"] * 4, "--", *["(NA)"] * 3, "--"])
        if state == "Virginia":
            rows.insert(-2, ["Independent cities"])
            rows.insert(-1, ["Combination areas2"])
        body += rows
    nation = _gdp_row("United States", [sum(year) for year in zip(*totals, strict=True)], "--")
    return [*GDP_HEADER, nation, *body, *GDP_FOOTNOTES]


def _growth(chance: random.Random, size: float) -> list[int]:
    return [round(size * (trend + chance.uniform(-0.01, 0.01))) for trend in (1, 1.02, 1.04, 1.01)]


def _gdp_row(name: str, figures: list[int], rank: int | str) -> Row:
    changes = [round(100 * (new / old - 1), 1) for old, new in pairwise(figures)]
    return [name, *figures, rank, *changes, rank]
