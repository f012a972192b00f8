"""The gold tables, worked out from landed files with the csv module and openpyxl alone."""

import csv
import re
from itertools import pairwise
from statistics import mean

import pytest
from openpyxl import load_workbook

MERGED = (
    "SELECT state, period, region, division, life_expectancy, standard_error, band_low, band_high,"
    " gdp_thousands_usd FROM life_expectancy_gold.merged_life_expectancy ORDER BY state, period"
)
SUMMARY = (
    "SELECT region, period, states, mean_life_expectancy, gdp_thousands_usd"
    " FROM life_expectancy_gold.region_summary ORDER BY region, period"
)
REGIONS = "us census bureau regions and divisions.csv"
TRACTS = "U.S._Life_Expectancy_at_Birth_by_State_and_Census_Tract_-_2010-2015.csv"
GDP = "lagdp1221.xlsx"


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def read_sheet(path):
    with path.open("rb") as file:
        rows = list(load_workbook(file, read_only=True)["Table 1"].values)
    return [[*row, *[None] * (10 - len(row))] for row in rows]


def merged(folder):
    regions = {state: rest for state, _, *rest in read_csv(folder / REGIONS)}
    sheet = read_sheet(folder / GDP)
    gdp = {
        (row[0], str(year)): figure
        for above, row in pairwise(sheet)
        if not any(above)
        for year, figure in zip(sheet[3][1:5], row[1:5], strict=True)
    }
    totals = [
        (state, "2010-2015", value, error, band)
        for state, _, tract, value, band, error in read_csv(folder / TRACTS)
        if not tract
    ]
    for path in folder.glob("life_expectancy_*.csv"):
        totals += [
            (state, path.stem[-4:], *measures)
            for state, sex, *measures in read_csv(path)
            if sex == "Total" and state != "United States"
        ]
    return sorted(
        (
            *(state, period, *regions[state]),
            *map(float, [value, error, *re.split(" *- *", band)]),
            gdp.get((state, period)),
        )
        for state, period, value, error, band in totals
    )


def summary(merged_rows):
    groups = {}
    for _, period, region, _, value, *_, gdp in merged_rows:
        groups.setdefault((region, period), []).append((value, gdp))
    rows = []
    for key, states in sorted(groups.items()):
        values, gdps = zip(*states, strict=True)
        total = None if None in gdps else sum(gdps)
        rows.append((*key, len(states), pytest.approx(mean(values)), total))
    return rows


def assert_gold_matches(sql, folder):
    rows = merged(folder)
    assert sql(MERGED) == rows
    assert sql(SUMMARY) == summary(rows)
