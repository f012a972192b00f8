"""Parquet and DuckDB files: drift reads as one type, and no value changes."""

import io
import random
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import duckdb
import polars as pl
import pytest

from data_platform.errors import PlatformError
from data_platform.landing.reader import Field, Layout, has_fields, tables_in
from data_platform.polars_types import dtype_of
from data_platform_tests.landing.reader.shapes import layout_of, rows_of

MONEY = "NUMERIC(15, 2)"
NOON = datetime(2024, 1, 2, 12)


def parquet(**columns):
    content = io.BytesIO()
    pl.DataFrame(columns).write_parquet(content)
    return content.getvalue()


def test_a_fitting_file_is_copied_as_it_is(folder, read):
    landed = folder / "t.parquet"
    landed.write_bytes(parquet(b=["x"], T_A=pl.Series([1], dtype=pl.Int32)))
    layout = Layout(
        [Field(name="a", type="INT64", headers=("t_a",)), Field(name="b", type="STRING")]
    )
    reading = read(landed, layout)
    assert reading.parquet.read_bytes() == landed.read_bytes()
    assert reading.stored_as == {"a": "T_A"}
    assert has_fields(landed, layout)
    assert not has_fields(landed, layout_of(c="INT64"))
    landed.write_bytes(b"overwritten in place")
    assert rows_of(reading) == [(1, "x")]


def test_extra_columns_are_reported_and_not_stored_and_optional_ones_are_null(read):
    fields = [Field(name="a", type="INT64"), Field(name="fee", type=MONEY, optional=True)]
    reading = read(
        parquet(**{"*": [0, 0], "a": [7, 8]}), Layout(fields, row_number="n"), "t.parquet"
    )
    assert reading.extra_columns == ["*"]
    stored = reading.frame.collect()
    assert stored.to_dict(as_series=False) == {"a": [7, 8], "fee": [None, None], "n": [1, 2]}


@pytest.mark.parametrize(
    ("kind", "column", "value"),
    [
        ("INT64", pl.Series([5], dtype=pl.UInt64), 5),
        ("INT64", [5.0], 5),
        ("INT64", ["1,234"], 1234),
        (MONEY, [5], Decimal(5)),
        (MONEY, [Decimal("1.250")], Decimal("1.25")),
        ("FLOAT64", [None], None),
        ("FLOAT64", [Decimal("0.10")], 0.1),
        ("STRING", pl.Series([None], dtype=pl.Float64), None),
        ("STRING", pl.Series(["x"], dtype=pl.Categorical), "x"),
        ("DATETIME", pl.Series([NOON], dtype=pl.Datetime("ns")), NOON),
        ("DATETIME", pl.Series([NOON], dtype=pl.Datetime("ms")), NOON),
        ("DATE", [datetime(2024, 1, 2)], date(2024, 1, 2)),
    ],
)
def test_a_drifted_type_reads_as_the_declared_one(kind, column, value, read):
    frame = read(parquet(v=column), layout_of(v=kind), "t.parquet").frame.collect()
    assert (frame.dtypes, frame.rows()) == ([dtype_of(kind)], [(value,)])


def test_doubles_that_hold_exact_cents_become_those_cents(read):
    rng = random.Random(1)
    cents = [rng.randint(-(10**6), 10 ** rng.randint(1, 14)) for _ in range(20_000)]
    reading = read(parquet(v=[each / 100 for each in cents]), layout_of(v=MONEY), "t.parquet")
    assert rows_of(reading) == [(Decimal(each) / 100,) for each in cents]


@pytest.mark.parametrize(
    ("kind", "column", "shown"),
    [
        ("INT64", [None, 1.5], "1.5"),
        ("INT64", ["1", "many"], "many"),
        ("INT64", [None, True], "True"),
        ("INT64", [None, [1]], r"\[1\]"),
        ("INT64", pl.Series([1, 2**63], dtype=pl.UInt64), str(2**63)),
        ("FLOAT64", [1, 2**53 + 1], str(2**53 + 1)),
        (MONEY, [1.0, 1.005], "1.005"),
        (MONEY, [1.0, float("nan")], "nan"),
        (MONEY, [None, Decimal("1.005")], "1.005"),
        ("STRING", [None, 201.0], "201.0"),
        ("DATE", [None, NOON], "2024-01-02 12:00"),
        ("TIMESTAMP", [None, NOON], "2024-01-02 12:00"),
        ("DATETIME", pl.Series([0, 1]).cast(pl.Datetime("ns")), "1970-01-01 00:00:00.000000001"),
    ],
)
def test_a_value_that_would_change_is_refused(kind, column, shown, read):
    with pytest.raises(PlatformError, match=rf't\.parquet, row 2: v is "{shown}'):
        read(parquet(v=column), layout_of(v=kind), "t.parquet")


def test_a_cut_off_or_damaged_parquet_file_is_refused(read):
    whole = parquet(v=[f"row {n}" for n in range(50_000)])
    middle = len(whole) // 2
    for content in (whole[:-9], whole[:middle] + b"\xff" * 2000 + whole[middle + 2000 :], b"v\n1"):
        with pytest.raises(PlatformError, match="cut off, damaged or not a Parquet file"):
            read(content, layout_of(v="STRING"), "t.parquet")


def test_whichever_byte_is_damaged_an_accepted_file_can_be_read(read):
    content = io.BytesIO()
    pl.DataFrame({"v": ["x", None] * 25}).write_parquet(content, compression="uncompressed")
    whole, refused = content.getvalue(), 0
    for at in range(len(whole) // 2):
        try:
            reading = read(
                whole[:at] + b"\x7e" + whole[at + 1 :], layout_of(v="STRING"), "t.parquet"
            )
        except PlatformError:
            refused += 1
        else:
            assert reading.frame.collect().width == 1
    assert refused > 20


def test_a_duckdb_table_is_read_from_any_schema_and_the_file_is_untouched(folder, read):
    path = folder / "tpch.db"
    with duckdb.connect(path) as connection:
        connection.execute("""
            CREATE SCHEMA "my ""raw"" data";
            CREATE TABLE "my ""raw"" data".Orders AS SELECT 9007199254740993::HUGEINT AS "A";
            CREATE TABLE twice (a INT);
            CREATE TABLE "my ""raw"" data".twice (a INT);
        """)
    before, fields = path.read_bytes(), layout_of(a="INT64").fields
    assert tables_in(path) == ["orders", "twice"]
    assert rows_of(read(path, Layout(fields, "orders"))) == [(9007199254740993,)]
    for table in ("twice", "absent"):
        with pytest.raises(PlatformError, match=f"exactly one table {table}"):
            read(path, Layout(fields, table))
    with pytest.raises(PlatformError, match="cannot be read as a DuckDB file"):
        read(before[:5000], Layout(fields, "orders"), "tpch.duckdb")
    assert path.read_bytes() == before


def test_parquet_and_csv_are_read_without_heavy_imports(tmp_path):
    (tmp_path / "t.parquet").write_bytes(parquet(a=[1.0]))
    (tmp_path / "t.csv").write_text('a\n"1,000"\n')
    script = """
import sys
from pathlib import Path
from data_platform.landing.reader import Field, Layout, read_table
for name in ("t.parquet", "t.csv"):
    read_table(Path(name), Layout([Field(name="a", type="INT64")]), Path(), name=name)
print(sorted({"pyarrow", "pandas", "openpyxl", "bs4"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"[]\n"
