import shutil
from pathlib import Path

import pytest

from data_platform.assets.crime.street import find_street_files, street
from data_platform.tables import Arrival, LandedFile, Unusable
from data_platform_tests.assets.crime.street_files import read, write
from data_platform_tests.landing.reader.forms import FORMS, resave

BRONZE = "crime_bronze.street"
MAY = "2023-05/2023-05-city-of-london-street.csv"


def find(*names):
    """None of these files exists, so opening one would fail."""
    files = [
        LandedFile(name, Path("absent"), "", 0, name.partition(".zip/")[2] or None)
        for name in names
    ]
    return list(find_street_files(files))


def forces_taken(zip_name, forces):
    return {a.part for a in find(*(f"{zip_name}/2024-01/2024-01-{f}-street.csv" for f in forces))}


@pytest.mark.parametrize(
    "name",
    [
        "2024-01-btp-street.csv",
        "old/2024-01/2024-01-BTP-Street (2).CSV",
        "2024-01-btp-street.xlsx",
        "2024-01-btp-street.csv.gz",
        "2024-01.zip/2024-01/2024-01-btp-street.csv",
    ],
)
def test_a_street_file_is_known_by_its_name(name):
    (found,) = find(name, "2024-01-btp-outcomes.csv", "2024-01-btp-stop-and-search.csv")
    assert isinstance(found, Arrival)
    assert (found.month, found.part) == ("2024-01", "btp")


@pytest.mark.parametrize(
    "name",
    ["2024-13-btp-street.csv", "2024-1-btp-street.csv", "btp-street.csv", "2024-01-btp-street.xls"],
)
def test_a_misnamed_street_file_is_reported(name):
    (found,) = find(name)
    assert isinstance(found, Unusable)
    assert name in found.reason


def test_only_national_archives_are_limited_to_the_configured_forces(monkeypatch):
    few = {"metropolitan", "city-of-london", "kent"}
    many = few | {f"force-{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"}
    assert forces_taken("mine.zip", few) == few
    assert forces_taken("2024-03 (1).zip", few) == few - {"kent"}
    assert forces_taken("renamed.zip", many) == few - {"kent"}
    monkeypatch.setenv("DATA_PLATFORM_CRIME_FORCES", "kent")
    assert forces_taken("latest.zip", many) == {"kent"}


def test_every_saved_form_gives_the_same_bronze_rows(crime, landing, synthetic):
    forces = {form: f"force-{chr(97 + n // 26)}{chr(97 + n % 26)}" for n, form in enumerate(FORMS)}
    shutil.copy(synthetic / MAY, landing)
    for form, force in forces.items():
        clean = shutil.copyfile(synthetic / MAY, crime.folder / f"2023-05-{force}-street.csv")
        resave(clean, landing, street.layout, form)
    crime.run(BRONZE, months="2023-05")
    rows = {}
    query = f"SELECT force, * EXCLUDE (force, source_file) FROM {BRONZE} ORDER BY source_row"
    for force, *row in crime.sql(query):
        rows.setdefault(force, []).append(row)
    assert len(rows["city-of-london"]) == len(read(synthetic / MAY))
    assert [form for form in FORMS if rows.get(forces[form]) != rows["city-of-london"]] == []


def test_a_new_type_a_large_move_and_many_repeated_ids_only_warn(crime, landing, synthetic):
    shutil.copy(synthetic / MAY, landing)
    tables = (BRONZE, "crime_silver.crimes")
    assert all(check.passed for check in crime.run(*tables, months="2023-05").checks.values())

    odd = [row | {"Month": "2023-06", "Crime type": "Piracy"} for row in read(synthetic / MAY)] * 2
    write(landing / "2023-06-city-of-london-street.csv", odd)
    checks = crime.run(*tables, months="2023-06").checks
    assert {name for (_, name), check in checks.items() if not check.passed} == {
        "accepted_values",
        "max_monthly_change",
        "usual_share_of_repeated_ids",
    }
    assert crime.sql("SELECT count(*) FROM crime_silver.crimes WHERE crime_type = 'Piracy'") == [
        (len(odd),)
    ]


def test_a_small_force_cut_short_is_not_hidden_by_a_large_one(crime, landing, synthetic):
    shutil.copytree(synthetic / "2023-05", landing / "2023-05")
    crime.run(BRONZE, months="2023-05")
    write(landing / MAY, read(landing / MAY)[:-5])
    assert "force city-of-london" in crime.run(BRONZE, months="2023-05", ok=False).error


def test_each_gold_table_notices_that_it_no_longer_adds_up(crime, landing, synthetic):
    shutil.copy(synthetic / MAY, landing)
    silver = crime.folder / "sql/crime/silver/crimes.sql"
    silver.write_text(silver.read_text() + "WHERE street.lsoa_code IS NOT NULL\n")
    checks = crime.run(months="2023-05", ok=False).checks
    gold = {name for name in crime.project().tables if name.startswith("crime_gold.")}
    assert {key for key, check in checks.items() if not check.passed} == {
        (name, "adds_up_to_bronze") for name in gold
    }
