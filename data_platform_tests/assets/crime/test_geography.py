import json
import shutil
from collections import Counter
from itertools import combinations

import openpyxl
import pytest
import shapely

from data_platform.assets.crime.lsoa_boundaries import read_boundaries
from data_platform.errors import PlatformError
from data_platform_tests import zetasql_engine
from data_platform_tests.assets.crime.street_files import assert_tables_hold, read

LOOKUP, CENSUS = "LSOA11_to_LSOA21_to_LAD22.csv", "lsoa_census_population.xlsx"
OLD, NEW = "lsoa_2011", "london_lsoa_2021.geojson"
SQUARE = [[0, 51], [0, 52], [1, 52], [1, 51], [0, 51]]


def land(synthetic, landing, *names):
    (landing / "geography").mkdir(exist_ok=True)
    for name in names:
        source = synthetic / "geography" / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, landing / "geography" / name)


def residents(synthetic):
    totals = Counter()
    _, *rows = openpyxl.load_workbook(synthetic / "geography" / CENSUS)["2021"].values
    for _, borough, _, count in rows:
        totals[borough] += count
    return totals


def collection(ring, kind="Polygon", **properties):
    feature = {"properties": properties, "geometry": {"type": kind, "coordinates": [ring]}}
    return json.dumps({"type": "FeatureCollection", "features": [feature]})


@pytest.mark.parametrize("names", [*combinations([LOOKUP, CENSUS, OLD, NEW], 1), (LOOKUP, OLD)])
def test_any_part_of_the_geography_counts_each_crime_once(crime, landing, synthetic, names):
    shutil.copytree(synthetic / "2023-06", landing / "2023-06")
    land(synthetic, landing, *names)
    (landing / "geography/notes.txt").write_text("Downloaded in May.\n")
    (landing / "geography/metadata.json").write_text("{}")
    crime.run(months="2023-06")
    assert_tables_hold(crime.sql, read(*landing.glob("*/*-street.csv")))
    in_london = "SELECT count(DISTINCT borough) FROM crime_silver.dim_lsoa WHERE is_in_london"
    assert crime.sql(in_london) == [(33,)]
    assert crime.sql(
        "SELECT count(*) FROM crime_gold.crime_map "
        "WHERE (lsoa_polygon IS NULL) != (msoa_polygon IS NULL) OR msoa != lsoa_name[:-2]"
    ) == [(0,)]


def test_a_rate_needs_the_boroughs_own_force_and_counts_all_residents(crime, landing, synthetic):
    land(synthetic, landing, LOOKUP, CENSUS)
    shutil.copytree(synthetic / "2023-05", landing / "2023-05")
    shutil.copy(synthetic / "2023-06/2023-06-city-of-london-street.csv", landing)
    crime.run(months="2023-05...2023-06")
    population = residents(synthetic)
    rows = crime.sql(
        "SELECT month(month), borough, crimes, crimes_per_1000_residents "
        "FROM crime_gold.borough_monthly"
    )
    assert {borough for month, borough, *_ in rows if month == 6} & {"Tower Hamlets", "Camden"}
    for month, borough, crimes, rate in rows:
        known = borough in population and (month == 5 or borough == "City of London")
        assert rate == (pytest.approx(1000 * crimes / population[borough]) if known else None)


def test_dissolved_areas_cover_their_lsoas_in_each_vintage(crime, landing, synthetic):
    land(synthetic, landing, LOOKUP, OLD, NEW)
    shutil.copy(landing / "geography" / NEW, landing / "geography/overlapping.json")
    crime.run(
        *(
            name
            for name, table in crime.project().tables.items()
            if not table.monthly and not table.is_view
        )
    )
    areas, counts = Counter(), Counter()
    for path in [synthetic / "geography" / NEW, *(synthetic / "geography" / OLD).iterdir()]:
        for feature in json.loads(path.read_text())["features"]:
            vintage = 2021 if path.name == NEW else 2011
            name = feature["properties"][f"LSOA{vintage % 100}NM"]
            for key in (("msoa", name[:-1], vintage), ("borough", name[:-5], vintage)):
                areas[key] += shapely.geometry.shape(feature["geometry"]).area
                counts[key] += 1
    rows = crime.sql(
        "SELECT level, name, vintage, lsoas, ST_AsText(polygon) FROM crime_silver.area_boundaries"
    )
    assert {row[:3]: row[3] for row in rows} == counts
    assert {row[:3]: shapely.from_wkt(row[4]).area for row in rows} == pytest.approx(dict(areas))
    assert all(shapely.from_wkt(row[4]).is_valid for row in rows)
    lookup = read(synthetic / "geography" / LOOKUP)
    codes = {row[column] for row in lookup for column in ("LSOA11CD", "LSOA21CD")}
    assert crime.sql("SELECT count(*) FROM crime_silver.dim_lsoa") == [(len(codes),)]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (collection(SQUARE, LSOA21CD="E1")[:-9], "not a whole GeoJSON"),
        (collection(SQUARE, LSOA21CD=None), "feature 1 needs its code"),
        (collection(SQUARE[:1], LSOA21CD="E1"), "readable geometry"),
        (collection(SQUARE, "MultiLineString", LSOA21CD="E1"), "not a polygon"),
        (collection([[x * 1e5, y * 1e3] for x, y in SQUARE], lsoa11cd="E1"), "National Grid"),
    ],
)
def test_bad_boundaries_are_refused(tmp_path, content, complaint):
    (path := tmp_path / "areas.geojson").write_text(content)
    with pytest.raises(PlatformError, match=complaint):
        read_boundaries(path, None, tmp_path, name=path.name)


@pytest.mark.zetasql
def test_models_and_checks_are_valid_googlesql(crime):
    tables = crime.project().tables
    empty = {name: (table.columns, []) for name, table in tables.items()}
    for table in tables.values():
        for check in table.checks:
            for query in check.queries.values():
                assert zetasql_engine.analyse(query.replace("`", ""), empty)
        if table.sql:
            found = zetasql_engine.analyse(table.sql, empty)
            assert [(c.name, c.type) for c in found] == [(c.name, c.type) for c in table.columns]
