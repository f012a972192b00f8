"""The domain's promises, on the synthetic sample."""

import gzip
import shutil

import pytest

from data_platform.errors import PlatformError
from data_platform_tests.assets.domain import Domain, real_project
from data_platform_tests.assets.life_expectancy import expected
from data_platform_tests.assets.life_expectancy.expected import (
    GDP,
    REGIONS,
    TRACTS,
    read_csv,
    write_csv,
)

YEAR = "life_expectancy_2018.csv"
GDP_CSV = "gdp.csv"
TABLE_OF = {
    TRACTS: "bronze.tracts",
    YEAR: "bronze.states_by_sex",
    REGIONS: "bronze.census_regions",
    GDP: "bronze.county_gdp",
    GDP_CSV: "bronze.county_gdp",
}


def landed(domain, name):
    if name == GDP_CSV:
        write_csv(domain.landing / GDP_CSV, expected.read_sheet(domain.landing / GDP))
        (domain.landing / GDP).unlink()
    return domain.landing / name


def edit(path, change):
    write_csv(path, change(read_csv(path)))


def replacing(old, new):
    return lambda rows: [[new if cell == old else cell for cell in row] for row in rows]


def test_another_year_adds_a_period_and_a_tidied_one_stays(domain, sample):
    (domain.landing / "life_expectancy_2020.csv").unlink()
    domain.build()
    expected.assert_gold_matches(domain.sql, domain.landing)

    for path in domain.landing.iterdir():
        path.unlink()
    shutil.copy(sample / "life_expectancy_2020.csv", domain.landing / "CDC 2020_20240131.csv")
    assert domain.build() == []
    expected.assert_gold_matches(domain.sql, sample)


def test_a_corrected_year_replaces_only_itself(domain):
    domain.build()
    path = domain.landing / YEAR
    edit(path, lambda rows: [[*r[:2], "77.7", *r[3:]] if r[0] == "Ohio" else r for r in rows])
    domain.build()
    expected.assert_gold_matches(domain.sql, domain.landing)


def test_a_failed_load_leaves_the_old_tables(domain):
    domain.build()
    published = domain.rows()
    write_csv(domain.landing / "2022.csv", read_csv(domain.landing / YEAR)[:80])
    with pytest.raises(PlatformError, match=r"(?s)every_year_has_all_states.*2022"):
        domain.build()
    assert domain.rows() == published


@pytest.mark.parametrize("name", ["states.csv", "2018 and 2019.csv", "2018/states.csv"])
def test_a_name_without_exactly_one_year_is_refused(name, domain):
    (domain.landing / "2018").mkdir()
    (domain.landing / YEAR).rename(domain.landing / name)
    with pytest.raises(PlatformError, match=f"{name} must have exactly one year"):
        domain.build(TABLE_OF[YEAR])


def test_files_are_recognised_by_their_columns_and_others_are_left_alone(domain, sample):
    for name, misleading in {TRACTS: "regions.csv", REGIONS: "gdp.csv", GDP: "tracts.xlsx"}.items():
        (domain.landing / name).rename(domain.landing / misleading)
    (domain.landing / "life expectancy notes.txt").write_text("Ask about 2022")
    (domain.landing / "people 2020.csv").write_text("State,Sex,Residents\nOhio,Total,11799448\n")
    domain.build()
    expected.assert_gold_matches(domain.sql, sample)


DAMAGE = {
    "empty": lambda content: b"",
    "cut in the header": lambda content: content[:8],
    "only the first line": lambda content: content.partition(b"\n")[0] + b"\n",
    "cut in half": lambda content: content[: len(content) // 2],
    "cut at a line end": lambda content: content[: content.index(b"\n", len(content) // 2) + 1],
    "no header": lambda content: content.partition(b"Alabama")[2],
    "an error page": lambda content: b"<html>\n<body>Too many requests</body>\n</html>\n",
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", TABLE_OF)
def test_a_damaged_file_is_an_error(name, damage, domain):
    path = landed(domain, name)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    with pytest.raises(PlatformError) as raised:
        domain.build(TABLE_OF[name])
    assert name in str(raised.value) or "the check" in str(raised.value)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("2022.csv", b"State,Se"),
        ("2022.csv", b"State,Sex,SE,Quartile\nOhio,Total,0.1,*\n"),
        ("2022.csv.gz", gzip.compress(b"State,Sex,LEB,SE,Quartile\n")[:-9]),
        ("life expectancy 2022.xls", b"\xd0\xcf\x11\xe0"),
    ],
    ids=["cut off", "lost column", "cut-off gzip", "old Excel"],
)
def test_a_damaged_new_year_is_not_passed_over(name, content, domain):
    (domain.landing / name).write_bytes(content)
    with pytest.raises(PlatformError, match=name):
        domain.build(TABLE_OF[YEAR])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:-6], "ends before the last county of Wyoming"),
        (lambda rows: rows[:5], "ends before its first state"),
        (lambda rows: [row[1:] for row in rows], "line 5 names no area"),
        (lambda rows: rows[:6] + rows[7:], 'line 7: the county "Washington" comes before any'),
    ],
)
def test_a_gdp_table_that_lost_its_structure_is_an_error(change, message, domain):
    edit(landed(domain, GDP_CSV), change)
    with pytest.raises(PlatformError, match=message):
        domain.build(TABLE_OF[GDP])


def test_a_column_among_the_years_and_stray_spaces_change_nothing(domain, sample):
    edit(landed(domain, GDP_CSV), lambda rows: [[*row[:3], "", *row[3:]] for row in rows])
    for name in (GDP_CSV, YEAR):
        edit(domain.landing / name, replacing("New York", "New\N{NO-BREAK SPACE}York "))
    domain.build()
    expected.assert_gold_matches(domain.sql, sample)


def test_states_are_told_from_counties_without_the_blank_rows(domain, sample):
    edit(landed(domain, GDP_CSV), lambda rows: filter(any, rows))
    domain.build()
    expected.assert_gold_matches(domain.sql, sample)
    assert domain.sql(
        "SELECT DISTINCT state, county FROM life_expectancy_bronze.county_gdp"
        " WHERE gdp_thousands_usd IS NULL"
    ) == [("Alaska", "Sample Census Area")]


@pytest.mark.parametrize(
    ("name", "line", "column", "value", "message"),
    [
        (TRACTS, 3, 2, "1,201", 'row 2 below the header .*Census Tract Number is "1,201"'),
        (TRACTS, 3, 1, "", 'row 2 below the header .*"0101.25", not in any county'),
        (TRACTS, 3, 3, "7x.1", 'line 3: Life Expectancy is "7x.1"'),
        (YEAR, 3, 4, "81.8 - 8", 'row 2 below the header .*Quartile is "81.8 - 8"'),
        (YEAR, 3, 1, "Both", 'row 2 below the header .*Sex is "Both"'),
        (GDP_CSV, 7, 2, "(D)", r'line 7: 2018 is "\(D\)"'),
    ],
)
def test_a_bad_value_is_named_with_its_place(name, line, column, value, message, domain):
    rows = read_csv(path := landed(domain, name))
    rows[line - 1][column] = value
    write_csv(path, rows)
    with pytest.raises(PlatformError, match=f"{name}.* {message}"):
        domain.build(TABLE_OF[name])


@pytest.mark.parametrize("mark", [".", ","])
def test_tract_numbers_that_excel_shortened_are_padded_back(mark, domain):
    header, *rows = read_csv(domain.landing / TRACTS)
    saved = [[*r[:2], r[2] and f"{float(r[2]):g}".replace(".", mark), *r[3:]] for r in rows]
    assert [row[2] for row in saved[:3]] == ["101", f"101{mark}25", f"101{mark}5"]
    write_csv(domain.landing / TRACTS, [header, *saved])
    domain.build(TABLE_OF[TRACTS])
    found = domain.sql("SELECT tract_number FROM life_expectancy_bronze.tracts ORDER BY source_row")
    assert found == [(row[2] or None,) for row in rows]


@pytest.mark.parametrize("name", [TRACTS, YEAR, GDP_CSV, REGIONS])
def test_a_state_that_fails_to_join_is_named_and_blocks(name, domain):
    edit(landed(domain, name), replacing("Ohio", "Ohoi"))
    with pytest.raises(PlatformError, match=r"(?s)every_state_joins failed.*Oh(io|oi)"):
        domain.build()


def test_a_place_outside_the_regions_is_kept_with_a_warning(domain):
    edit(domain.landing / YEAR, lambda rows: [*rows, ["Puerto Rico", "Total", "80.2", "*", "*"]])
    assert domain.build() == ["life_expectancy_gold.merged_life_expectancy"]
    assert (None, "2018", 1, 80.2, None) in domain.sql(expected.SUMMARY)


def test_a_region_with_an_unknown_state_has_unknown_gdp(domain):
    edit(
        landed(domain, GDP_CSV),
        lambda rows: [[r[0], *["(NA)"] * 4, *r[5:]] if r[0] == "Ohio" else r for r in rows],
    )
    domain.build()
    summary = domain.sql(expected.SUMMARY)
    assert [row[0] for row in summary if row[1] == "2018" and row[4] is None] == ["Midwest"]


@pytest.mark.zetasql
def test_googlesql_gives_the_same_rows_and_accepts_the_checks(tmp_path, sample):
    from data_platform_tests.zetasql_engine import execute

    domain = Domain("life_expectancy", tmp_path)
    shutil.copytree(sample, domain.landing, ignore=shutil.ignore_patterns("*2019*", "*202*"))
    domain.build()
    tables = real_project().tables
    inputs = {name: (tables[name].columns, rows) for name, rows in domain.rows().items()}
    for name, (_, rows) in inputs.items():
        if sql := tables[name].sql:
            assert sorted(execute(sql, inputs), key=repr) == [pytest.approx(row) for row in rows]
        for check in tables[name].checks:
            for query in check.queries.values():
                assert execute(f"SELECT COUNT(*) AS failing FROM ({query})", inputs) == [(0,)]
