"""A file that was saved again gives the rows of the clean one."""

import csv
import random
from datetime import date, timedelta
from decimal import Decimal

import pytest

from data_platform.landing.reader import delimited, has_fields, table_stem
from data_platform_tests.landing.reader.forms import FOOTNOTE_FORMS, FORMS, resave
from data_platform_tests.landing.reader.shapes import ORDERS, SHAPES, TRACTS, layout_of, rows_of


def saved_again(shape, folder, *forms):
    name, layout, _, text, _ = SHAPES[shape]
    (folder / name).write_text(text, encoding="utf-8")
    return resave(folder / name, folder / "saved", layout, *forms)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", SHAPES)
def test_each_form_gives_the_rows_of_the_clean_file(shape, form, folder, read):
    name, layout, month, _, rows = SHAPES[shape]
    path = saved_again(shape, folder, form)
    reading = read(path, layout, month=month)
    assert rows_of(reading) == rows
    assert list(reading.extra_columns) == (["Checked"] if form == "extra column" else [])
    assert table_stem(path.name) == name.removesuffix(".csv")
    assert [other for other in SHAPES if has_fields(path, SHAPES[other][1])] == [shape]


@pytest.mark.parametrize("workbook", [(), ("xlsx",)])
@pytest.mark.parametrize("form", FOOTNOTE_FORMS)
def test_rows_that_are_no_data_are_counted_by_reason(form, workbook, folder, read):
    reading = read(saved_again("life_expectancy", folder, "title rows", form, *workbook), TRACTS)
    assert rows_of(reading) == SHAPES["life_expectancy"][-1]
    assert reading.skipped == {"title rows": 2, "blank rows": 2, "footnotes": 2}


@pytest.mark.parametrize(
    "form", ["crlf", "utf-16", "semicolons", "all quoted", "title rows", "gzip"]
)
@pytest.mark.parametrize("shape", ["tpch", "crime"])
def test_a_clean_table_is_never_read_row_by_row(shape, form, folder, read, monkeypatch):
    monkeypatch.delattr(delimited, "read_body")
    _, layout, month, _, rows = SHAPES[shape]
    assert (
        rows_of(read(saved_again(shape, folder, form, "extra column"), layout, month=month)) == rows
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_quote_and_accent_may_come_50000_lines_in(encoding, read):
    text = "n,note\n" + "1,plain text\n" * 50_000 + '2,"café, ""b""\nc"\n'
    rows = rows_of(read(text.encode(encoding), layout_of(n="INT64", note="STRING")))
    assert rows == [(1, "plain text")] * 50_000 + [(2, 'café, "b"\nc')]


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["|\n", "\n", "|\r\n", "|\n\n"])
def test_a_tbl_file_has_no_header_and_no_quoting(start, end, read):
    text = f'{start}1|2.50|1996-01-02|"a, b{end}2|3|1996-01-03|{end}'
    assert rows_of(read(text, ORDERS, "orders.tbl")) == [
        (1, Decimal("2.5"), date(1996, 1, 2), '"a, b'),
        (2, Decimal(3), date(1996, 1, 3), None),
    ]


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("Orders (1).CSV.gz", "orders"),
        ("orders.csv (2).gz", "orders"),
        ("lineitem.3.tbl", "lineitem.3"),
        ("tpch.DuckDB", "tpch"),
        ("orders.csv.crdownload", None),
        ("orders.parquet.gz", None),
        ("~$orders.xlsx", None),
        ("._orders.csv", None),
        ("csv", None),
    ],
)
def test_a_file_name_gives_its_table(name, stem):
    assert table_stem(name) == stem


def random_text(rng):
    pieces = [
        "a",
        "é",
        "\u2019",
        "'",
        '"',
        ",",
        ";",
        "|",
        "\t",
        "\n",
        " ",
        "007",
        "1,5",
        "N/A",
        "#",
    ]
    return "".join(rng.choices(pieces, k=rng.randint(1, 6)))


RANDOM_VALUES = {
    "INT64": lambda rng: rng.randint(-(10 ** rng.randint(0, 14)), 10 ** rng.randint(0, 14)),
    "NUMERIC(15, 3)": lambda rng: Decimal(rng.randint(-(10**4), 10 ** rng.randint(1, 14))) / 1000,
    "FLOAT64": lambda rng: rng.randint(-(10**7), 10**7) / 10 ** rng.randint(0, 4),
    "DATE": lambda rng: date(1950, 1, 1) + timedelta(rng.randrange(40_000)),
    "BOOL": lambda rng: rng.random() < 0.5,
    "STRING": random_text,
}
# At most one of each group is applied, in this order.
FORM_GROUPS = [
    ["reversed columns"],
    ["extra column"],
    ["upper-case header", "spaced header"],
    ["title rows", "padded title rows"],
    ["blank rows", "padded blank rows"],
    ["thousands separators", "decimal commas", "decimal commas and thousands"],
    ["day first", "month first", "month names"],
    ["byte-order mark", "utf-16", "windows-1252"],
    ["semicolons", "tabs", "pipes"],
    ["crlf", "cr"],
    ["all quoted"],
    ["no final line end"],
    ["gzip"],
]


@pytest.mark.parametrize("seed", range(120))
def test_random_tables_in_random_forms_read_back_equal(seed, folder, read):
    rng = random.Random(seed)
    types = rng.choices(list(RANDOM_VALUES), k=rng.randint(1, 6))
    # One row that shows the decimal mark and the order of dates, as any real table has.
    rows = [(date(2024, 1, 31), 0.5, *[None] * len(types))]
    for _ in range(rng.randint(0, 30)):
        values = [RANDOM_VALUES[kind](rng) if rng.random() < 0.85 else None for kind in types]
        rows.append((RANDOM_VALUES["DATE"](rng), None, *values))
    rng.shuffle(rows)
    layout = layout_of(day="DATE", share="FLOAT64", **{f"c_{at}": t for at, t in enumerate(types)})
    with (folder / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[field.name for field in layout.fields], *rows])
    as_workbook = seed % 6 == 0
    groups = FORM_GROUPS[:5] if as_workbook else FORM_GROUPS
    forms = [rng.choice(group) for group in groups if rng.random() < 0.35]
    path = resave(folder / "t.csv", folder / "saved", layout, *forms, *["xlsx"] * as_workbook)
    assert rows_of(read(path, layout)) == rows, forms
