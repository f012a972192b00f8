import csv
import json
from collections import Counter, defaultdict

import openpyxl
import pytest
import shapely

from data_platform.samples import crime

MONTHS = ["2011-01", "2023-05", "2023-06", "2023-07"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crime")
    crime.write(folder, crime.DEFAULT_SCALE, MONTHS)
    return folder


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def street(folder, month, force="metropolitan"):
    return rows_of(folder / month / f"{month}-{force}-street.csv")


def polygons(folder, pattern, code):
    return {
        feature["properties"][code]: shapely.geometry.shape(feature["geometry"])
        for path in (folder / "geography").glob(pattern)
        for feature in json.loads(path.read_text())["features"]
    }


def lookup(folder):
    return rows_of(folder / "geography" / "LSOA11_to_LSOA21_to_LAD22.csv")


def test_months_are_near_the_scaled_size(folder):
    assert all(920 < len(street(folder, month)) < 980 for month in MONTHS)


def test_rows_have_the_quirks_of_real_ones(folder):
    rows = street(folder, "2023-07")
    assert all((row["Crime type"] == crime.ANTI_SOCIAL) == (not row["Crime ID"]) for row in rows)
    assert max(Counter(row["Crime ID"] for row in rows if row["Crime ID"]).values()) == 2
    assert len({tuple(row.values()) for row in rows}) < len(rows)
    city = street(folder, "2023-07", "city-of-london")
    assert sum(not row["LSOA code"] for row in city) / len(city) == pytest.approx(0.08, abs=0.01)
    assert len({row["Crime type"] for row in street(folder, "2011-01")}) == 6


def test_each_crime_lies_inside_its_lsoa(folder):
    shapes = polygons(folder, "*.geojson", "LSOA21CD") | polygons(folder, "*/*.json", "LSOA11CD")
    for row in street(folder, "2023-05") + street(folder, "2023-06"):
        if row["LSOA code"] and not row["LSOA name"].startswith("Epping Forest"):
            point = shapely.Point(float(row["Longitude"]), float(row["Latitude"]))
            assert shapes[row["LSOA code"]].contains(point)


@pytest.mark.parametrize("files", [("*.geojson", "LSOA21CD"), ("*/*.json", "LSOA11CD")])
def test_polygons_tile_without_gap_or_overlap(folder, files):
    shapes = list(polygons(folder, *files).values())
    whole = shapely.union_all(shapes)
    assert all(shape.is_valid for shape in shapes)
    assert (whole.geom_type, len(whole.interiors)) == ("Polygon", 0)
    assert whole.area == pytest.approx(sum(shape.area for shape in shapes))


def test_the_lookup_has_split_merged_and_shared_codes(folder):
    rows = lookup(folder)
    assert {row["CHGIND"] for row in rows} == {"U", "S", "M", "X"}
    districts = defaultdict(set)
    for row in rows:
        districts[row["LSOA11CD"]].add(row["LAD22NM"])
    assert sum(len(names) > 1 for names in districts.values()) == 1


def test_the_census_covers_the_2021_areas_of_all_33_boroughs(folder):
    workbook = openpyxl.load_workbook(folder / "geography" / "lsoa_census_population.xlsx")
    _, *rows = workbook["2021"].values
    london = {row["LSOA21CD"] for row in lookup(folder) if row["LAD22CD"].startswith("E09")}
    assert sorted(row[0] for row in rows) == sorted(london)
    assert len({row[1] for row in rows}) == 33
