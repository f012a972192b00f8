"""The publishers' own files, against Python's csv module and published totals."""

import csv
from datetime import date

import pytest

from data_platform.landing.reader import Field, Layout, read_cells
from data_platform_tests.landing.reader.shapes import STREET, layout_of, rows_of


@pytest.mark.parametrize(
    "pattern",
    [
        "crime/other/*.csv",
        "crime/download_2023/*/*.csv",
        "crime/geography/*.csv",
        "life_expectancy/*.csv",
        "taxi/*.csv",
    ],
)
def test_every_cell_of_a_real_file_is_read_as_written(real_data, pattern, read):
    paths = sorted(real_data.glob(pattern))
    assert paths
    for path in paths:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        reading = read(path, layout_of(**dict.fromkeys(header, "STRING")))
        assert rows_of(reading) == [tuple(cell or None for cell in row) for row in rows]


def test_a_street_file_has_its_month_and_row_numbers(real_data, read):
    path = real_data / "crime/download_2025/2024-01/2024-01-city-of-london-street.csv"
    frame = read(path, STREET, month="2024-01").frame.collect()
    assert frame["source_row"].to_list() == list(range(1, 735))
    assert (set(frame["month"]), frame["longitude"].null_count()) == ({date(2024, 1, 1)}, 77)


def test_the_census_sheet_adds_up_to_london(real_data, read):
    layout = Layout(layout_of(lsoa_code="STRING", all_usual_residents="INT64").fields, "2021")
    reading = read(real_data / "crime/geography/lsoa_census_population.xlsx", layout)
    assert sum(residents for _, residents in rows_of(reading)) == 8_799_882


def test_the_gdp_sheet_is_read_cell_by_cell(real_data):
    cells = read_cells(real_data / "life_expectancy/lagdp1221.xlsx")
    column = cells.rows[3].cells.index("2018")
    vermont = [row for row in cells.rows if row.cells[0] == "Vermont"]
    assert cells.parse(vermont, {column: Field(name="gdp", type="INT64")}).item() == 29_616_357
