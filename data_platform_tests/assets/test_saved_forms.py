"""Each form in which people save a file gives the bronze rows of the clean file."""

from dataclasses import replace

import pytest

from data_platform.landing.reader import Layout
from data_platform.samples import life_expectancy, tpch
from data_platform_tests.assets.domain import Domain, real_project
from data_platform_tests.assets.life_expectancy.expected import (
    GDP,
    REGIONS,
    TRACTS,
    read_csv,
    read_sheet,
    write_csv,
)
from data_platform_tests.landing.reader.forms import FORMS, Saved, _content, resave

ACCENTED = "Doña Ana's, County"


def layout_of(table):
    source = real_project().sources[table]
    return source.layout or Layout(source.columns)


def write_tpch(folder):
    tpch.write(folder, 0.0001, form="csv")
    header, first, *rest = read_csv(folder / "customer.csv")
    write_csv(folder / "customer.csv", [header, [first[0], ACCENTED, *first[2:]], *rest])


def save_tpch(clean, folder, forms):
    for table in tpch.TABLES:
        resave(clean / f"{table}.csv", folder, layout_of(f"tpch_bronze.{table}"), *forms)


def write_life_expectancy(folder):
    life_expectancy.write(folder, 0.001, [])
    header, first, *rest = read_csv(folder / TRACTS)
    write_csv(folder / TRACTS, [header, [first[0], ACCENTED, *first[2:]], *rest])
    write_csv(folder / "gdp.csv", read_sheet(folder / GDP))


def save_life_expectancy(clean, folder, forms):
    for name, table in {
        TRACTS: "tracts",
        REGIONS: "census_regions",
        "life_expectancy_2020.csv": "states_by_sex",
    }.items():
        resave(clean / name, folder, layout_of(f"life_expectancy_bronze.{table}"), *forms)

    # The GDP table has three header rows, in which no number is rewritten.
    title, group, unit, years, *rows = read_csv(clean / "gdp.csv")
    top = Saved("gdp.csv", unit, [title, group, years], ["text"] * 10)
    body = Saved("gdp.csv", unit, rows, ["text", *["number"] * 9])
    for form in forms:
        top, body = FORMS[form](top), FORMS[form](body)
    *titles, years = filter(any, top.rows)
    saved = replace(body, above=(*body.above, *titles), rows=[years, *body.rows])
    (folder / saved.name).write_bytes(_content(saved))


@pytest.fixture(
    scope="module",
    params=[
        ("tpch", write_tpch, save_tpch),
        ("life_expectancy", write_life_expectancy, save_life_expectancy),
    ],
    ids=lambda param: param[0],
)
def published(request, tmp_path_factory):
    """From forms to the rows that a new warehouse gets from files in them; and the clean rows."""
    name, write, save = request.param
    write(clean := tmp_path_factory.mktemp("clean"))

    def rows(*forms):
        domain = Domain(name, tmp_path_factory.mktemp("saved"))
        save(clean, domain.landing / "from my laptop", forms)
        domain.build("bronze")
        return domain.rows("bronze")

    clean_rows = rows()
    assert all(clean_rows.values())
    assert any(ACCENTED in row for table in clean_rows.values() for row in table)
    return rows, clean_rows


@pytest.mark.parametrize(
    "forms",
    [*FORMS, "decimal commas + windows-1252 + title rows + upper-case extension + second download"],
)
def test_every_form_gives_the_same_bronze_rows(forms, published):
    rows, clean_rows = published
    assert rows(*forms.split(" + ")) == clean_rows
