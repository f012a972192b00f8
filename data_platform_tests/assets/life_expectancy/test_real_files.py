"""The publishers' own files, through the real commands."""

import shutil

import pytest

from data_platform_tests.assets.life_expectancy import expected
from data_platform_tests.assets.life_expectancy.expected import GDP, TRACTS, read_csv, write_csv


def as_published(landing):
    pass


def other_edition_and_gdp_as_csv(landing):
    """That edition has (blank) for a total's county, and each total before its state's tracts."""
    header, *rows = read_csv(landing / TRACTS)
    rows = sorted([state, county or "(blank)", *rest] for state, county, *rest in rows)
    write_csv(landing / "rows.csv", [header, *rows])
    write_csv(landing / "Table 1.csv", expected.read_sheet(landing / GDP))
    (landing / TRACTS).unlink()
    (landing / GDP).unlink()


@pytest.mark.parametrize("rewrite", [as_published, other_edition_and_gdp_as_csv])
def test_the_right_answers_hold(rewrite, real_data, deployment):
    real, landing = real_data / "life_expectancy", deployment.landing("life_expectancy")
    for path in real.iterdir():
        shutil.copyfile(path, landing / path.name)
    rewrite(landing)
    deployment.materialize("group:life_expectancy")

    expected.assert_gold_matches(deployment.sql, real)
    rows = {row[:2]: row[4:] for row in deployment.sql(expected.MERGED)}
    assert sorted(period for _, period in rows) == ["2010-2015"] * 51 + ["2018"] * 51
    assert rows["New York", "2018"][::4] == (80.5, 1_457_995_753)
    assert rows["Vermont", "2018"][::4] == (79.3, 29_616_357)
    assert rows["Hawaii", "2010-2015"] == (82.0, 0.067, 81.6, 97.5, None)
    regions = [row for row in deployment.sql(expected.SUMMARY) if row[1] == "2018"]
    assert sum(row[4] for row in regions) == 18_449_395_346
    means = {row[0]: round(row[3], 2) for row in regions}
    assert means == {"South": 76.66, "Midwest": 78.42, "West": 79.13, "Northeast": 79.52}
    assert deployment.sql(
        "SELECT count(*), count(*) - count(life_expectancy), min(tract_number) FILTER"
        " (county = 'Autauga County') FROM life_expectancy_bronze.tracts"
    ) == [(73_109, 7_396, "0201.00")]
    assert deployment.sql(
        "SELECT count(*) FROM life_expectancy_bronze.county_gdp WHERE year = 2018"
        " AND county IN (SELECT state FROM life_expectancy_bronze.census_regions)"
    ) == [(59,)]
