import csv
from itertools import pairwise

import openpyxl
import pytest

from data_platform.samples import life_expectancy


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("life_expectancy")
    life_expectancy.write(folder, life_expectancy.DEFAULT_SCALE, [])
    return folder


def rows_of(folder, pattern):
    return [
        row for path in folder.glob(pattern) for row in csv.reader(path.read_text().splitlines())
    ]


def test_every_source_names_the_same_51_states(folder):
    states = {row[0] for row in rows_of(folder, "us census*")[1:]}
    assert len(states) == 51
    assert {row[0] for row in rows_of(folder, "U.S.*") if row[1] == "(blank)"} == states
    assert {row[0] for row in rows_of(folder, "*_2019.csv")[1:]} == states
    sheet = list(openpyxl.load_workbook(folder / "lagdp1221.xlsx")["Table 1"].values)
    after_a_blank = [row for above, row in pairwise(sheet) if not any(above)]
    assert {row[0] for row in after_a_blank} == states
    assert sum(row[2] for row in after_a_blank) == sheet[4][2]
    assert [row[0] for row in sheet].count("New York") == 2


def test_each_value_falls_in_its_band(folder):
    yearly = [(row[2], row[4]) for row in rows_of(folder, "life_expectancy_*")]
    tracts = [(row[3], row[4]) for row in rows_of(folder, "U.S.*")]
    banded = [(value, band.split("-")) for value, band in yearly + tracts if "-" in band]
    assert len(banded) > 4 * 3 * 51
    assert all(float(low) <= float(value) <= float(high) for value, (low, high) in banded)
