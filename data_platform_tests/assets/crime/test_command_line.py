"""The crime domain through the real commands, on the publisher's files and on the sample."""

import shutil

import pytest

from data_platform_tests.assets.crime.street_files import (
    assert_tables_hold,
    pack,
    read,
    write,
)

ALL = "group:crime"
THREE_YEARS = "2022-03...2025-02"


def boroughs(deployment, where, *names):
    query = f"SELECT borough, sum(crimes) FROM crime_gold.borough_monthly WHERE {where} GROUP BY 1"
    found = dict(deployment.sql(query))
    return [found[name] for name in names]


def totals(deployment, where):
    flags = "count(*), count_if(is_anti_social), count_if(is_unlocated)"
    return deployment.sql(f"SELECT {flags} FROM crime_silver.crimes WHERE {where}")[0]


def assert_known_city_answers(deployment):
    city, january = "City of London", "month = '2024-01-01'"
    assert totals(deployment, "true") == (27_904, 1_575, 2_372)
    assert boroughs(deployment, "true", city, "Tower Hamlets", "Camden") == [24_347, 418, 211]
    assert totals(deployment, january) == (734, 12, 77)
    assert boroughs(deployment, january, city, "Tower Hamlets") == [623, 15]


def test_real_loose_files_give_the_known_answers_before_and_after_geography(deployment, real_data):
    real, landing = real_data / "crime", deployment.landing("crime")
    shutil.copytree(real / "download_2025", landing, dirs_exist_ok=True)
    rows = read(*landing.glob("*/*-street.csv"))
    deployment.materialize(ALL, THREE_YEARS)
    assert_known_city_answers(deployment)
    assert_tables_hold(deployment.sql, rows)

    shutil.copytree(real / "geography", landing / "geography")
    deployment.materialize(ALL, THREE_YEARS)
    assert_known_city_answers(deployment)
    assert_tables_hold(deployment.sql, rows)
    residents = "SELECT sum(population) FROM crime_silver.dim_lsoa WHERE is_in_london"
    assert deployment.sql(residents) == [(8_799_882,)]
    assert deployment.sql(
        "SELECT borough, max(population), sum(crimes_per_1000_residents) "
        "FROM crime_gold.borough_monthly WHERE month = '2024-01-01' "
        "AND crimes_per_1000_residents IS NOT NULL GROUP BY 1"
    ) == [("City of London", 8_584, pytest.approx(623_000 / 8_584))]
    assert deployment.sql("SELECT count(msoa_polygon) FROM crime_gold.crime_map") == [
        (27_904 - 2_372,)
    ]

    shutil.copy(real / "other/2020-01-btp-street.csv", landing)
    deployment.materialize(ALL, "2020-01")
    assert totals(deployment, "force = 'btp'") == (5_694, 0, 135)
    assert boroughs(deployment, "month = '2020-01-01'", "Westminster", None) == [646, 135]


def test_real_files_in_a_zip_give_the_known_answers(deployment, real_data):
    files = (real_data / "crime/download_2025").glob("*/*.csv")
    pack(deployment.landing("crime") / "9f2c1e.zip", files)
    deployment.materialize(ALL, THREE_YEARS)
    assert_known_city_answers(deployment)


def test_real_corrections_and_a_second_force_update_their_months(deployment, real_data):
    real, landing = real_data / "crime", deployment.landing("crime")
    january = "month = '2023-01-01'"
    outcomes = (
        "SELECT sum(crimes), sum(crimes) FILTER (last_outcome_category = "
        f"'Unable to prosecute suspect') FROM crime_gold.outcome_monthly WHERE {january}"
    )
    for download, unable in (("download_2023", 71), ("download_2025", 92)):
        shutil.copytree(real / download, landing / download)
        deployment.materialize(ALL, "2023-01...2023-03")
        assert deployment.sql(outcomes) == [(719, unable)]
    corrected = read(*(real / "download_2025").glob("2023-0[123]/*-street.csv"))
    assert_tables_hold(deployment.sql, corrected)

    shutil.rmtree(landing / "download_2025")
    excerpt = real / "other/2023-01-metropolitan-street.csv"
    shutil.copy(excerpt, landing)
    deployment.materialize(ALL, "2023-01...2023-03")
    assert totals(deployment, january)[0] == 4_719
    assert totals(deployment, "force = 'metropolitan'") == (4_000, 699, 0)
    assert boroughs(deployment, january, "Barking and Dagenham", "Barnet") == [2_002, 1_992]
    assert_tables_hold(deployment.sql, corrected + read(excerpt))


def test_the_sample_is_loaded_corrected_and_joined_by_a_second_force(deployment, synthetic):
    landing, months = deployment.landing("crime"), "2023-05...2023-06"
    city = sorted(synthetic.glob("2023-0[56]/*-city-of-london-street.csv"))
    pack(landing / "download.zip", synthetic.glob("*/*-city-of-london-*.csv"))
    deployment.materialize(ALL, months)
    assert_tables_hold(deployment.sql, read(*city))

    corrected = [row | {"Last outcome category": "Local resolution"} for row in read(city[0])]
    write(landing / "later" / city[0].name, corrected)
    deployment.materialize(ALL, months)
    assert_tables_hold(deployment.sql, corrected + read(city[1]))
    assert f"later/{city[0].name}" in str(deployment.history("crime_bronze.street", "2023-05")[0])

    (landing / "download.zip").unlink()
    shutil.rmtree(landing / "later")
    metropolitan = [*synthetic.glob("2023-0[56]/*-metropolitan-street.csv")]
    for file in metropolitan:
        shutil.copy(file, landing)
    shutil.copytree(synthetic / "geography", landing / "geography")
    deployment.materialize(ALL, months)
    assert_tables_hold(deployment.sql, corrected + read(city[1], *metropolitan))


@pytest.mark.parametrize("data", ["real", "synthetic"])
def test_cut_and_misfiled_months_are_refused_and_the_published_ones_stay(deployment, request, data):
    if data == "real":
        source = request.getfixturevalue("real_data") / "crime/download_2025"
    else:
        source = request.getfixturevalue("synthetic")
    landing = deployment.landing("crime")
    halved, cut, misfiled = [
        shutil.copyfile(file, landing / file.name)
        for file in sorted(source.glob("2023-0[567]/*-city-of-london-street.csv"))
    ]
    deployment.materialize(ALL, "2023-05...2023-07")
    published = deployment.contents()

    rows = read(halved)
    write(halved, rows[: len(rows) // 2])
    write(misfiled, [row | {"Month": "2023-08"} for row in read(misfiled)])
    content = cut.read_bytes()
    cut.write_bytes(content[: content.rindex(b"City of London Police") + 4])
    output = deployment.materialize(ALL, "2023-05...2023-07", ok=False).output
    assert "2023-05: the check max_change failed" in output
    assert f"force city-of-london went from {len(rows)} to {len(rows) // 2}" in output
    assert f"2023-06: {cut.name}, line {len(content.splitlines())}" in output
    assert "rows are of another month than 2023-07" in output
    assert deployment.contents() == published
