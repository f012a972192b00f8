import csv
import random
from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal

import duckdb
import polars as pl
import pytest

from data_platform.warehouse.duckdb.row_by_row import is_row_by_row
from data_platform.warehouse.export import write_csv
from data_platform_tests.branches.shop import BRONZE, GOLD, SILVER

PEOPLE = """
    people = Source(
        "club_bronze.people", "People.", [Field("id", "INT64"), %s], checks=Checks(key=["id"])
    )
"""


def people(shop, fields, text, **options):
    shop.workshop.python("people", PEOPLE % fields)
    shop.workshop.land("club/people.csv", text)
    shop.run("club_bronze.people", months=None, **options)


def test_diff_finds_columns_and_rows_by_key(shop):
    fields = 'Field("kind", "STRING"), Field("a", "INT64"), Field("old", "INT64")'
    people(shop, fields, "id,kind,a,old\n1,x,1,0\n2,y,2,0\n3,,3,0\n4,,4,0\n")
    shop.cli("branch", "create", "dev")
    with shop.on("dev"):
        fields = 'Field("kind", "STRING"), Field("a", "NUMERIC"), Field("new", "BOOL")'
        people(shop, fields, "id,kind,a,new\n2,y,2.5,true\n3,z,3,true\n4,,4,true\n5,w,5,true\n")
    (diff,) = shop.json("diff", "dev")
    assert (diff["columns_added"], diff["columns_dropped"]) == ({"new": "BOOL"}, {"old": "INT64"})
    assert diff["columns_retyped"] == {"a": ["INT64", "NUMERIC"]}
    assert (diff["added"], diff["removed"], diff["changed"]) == (1, 1, 2)
    assert diff["changed_by_column"] == {"kind": 1, "a": 1}
    assert [diff["samples"][kind][0]["id"] for kind in ("added", "removed")] == [5, 1]
    changed = {"key": {"id": 3}, "column": "kind", "main": None, "branch": "z"}
    assert diff["samples"]["changed"][1] == changed
    assert "some removed rows" in shop.cli("diff", "dev", "club_bronze.people").output
    assert "Neither main nor dev" in shop.refused("diff", "dev", "x; DROP")


def test_diff_goes_by_month_and_shows_metrics_and_keyless_tables(shop):
    shop.cli("branch", "create", "dev")
    shop.land("2024-01", 104)
    with shop.on("dev"):
        shop.run()
    diffs = {diff["table"]: diff for diff in shop.json("diff", "dev")}
    assert (diffs[BRONZE]["partitions"], diffs[BRONZE]["changed"]) == (["2024-01"], 1)
    assert [(m["main"], m["branch"], m["change"]) for m in diffs[BRONZE]["metrics"]] == [
        (100, 104, 0.04)
    ]
    assert diffs[GOLD]["samples"] == {"added": [{"units": 608}], "removed": [{"units": 600}]}


def test_diff_counts_the_copies_of_keyless_rows(shop):
    """Among them are values that DuckDB's hash would not tell apart, swapped ones, and nulls."""
    chance, values = random.Random(1), ["", "0", "-0.000000001", "1", "2"]
    fields = '[Field("a", "NUMERIC"), Field("b", "NUMERIC"), Field("hashed", "STRING")]'
    shop.workshop.python("marks", f'marks = Source("club_bronze.marks", "Marks.", {fields})')

    def land():
        rows = [(*chance.choices(values, k=2), chance.choice("xy")) for _ in range(150)]
        shop.workshop.land("club/marks.csv", "\n".join(map(",".join, [("a,b,hashed",), *rows])))
        shop.run("club_bronze.marks", months=None)
        return Counter(
            (Decimal(a) if a else None, Decimal(b) if b else None, c) for a, b, c in rows
        )

    before = land()
    shop.cli("branch", "create", "dev")
    with shop.on("dev"):
        after = land()
    (diff,) = shop.json("diff", "dev", "--samples", 150)
    for kind, expected in (("added", after - before), ("removed", before - after)):
        assert diff[kind] == expected.total() > 0
        shown = (row.values() for row in diff["samples"][kind])
        assert Counter((a and Decimal(a), b and Decimal(b), c) for a, b, c in shown) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([",x"] * 100, [",x"] * 101, (1, 0, 0)),
        ([",a", ",b", "1,a"], [",c", ",d", ",e", "1,b"], (3, 2, 1)),
    ],
)
def test_diff_counts_rows_whose_unique_column_is_null(shop, before, after, expected):
    source = PEOPLE.replace("key=", "unique=") % 'Field("name", "STRING")'
    shop.workshop.python("people", source)

    def land(rows):
        shop.workshop.land("club/people.csv", "\n".join(["id,name", *rows]))
        shop.run("club_bronze.people", months=None)

    land(before)
    shop.cli("branch", "create", "dev")
    with shop.on("dev"):
        land(after)
    (diff,) = shop.json("diff", "dev")
    assert (diff["added"], diff["removed"], diff["changed"]) == expected


@pytest.mark.parametrize(
    ("query", "reads_february"),
    [
        ("SELECT units + 1 AS n FROM {0} WHERE units > 0", False),
        ("SELECT units + more AS n FROM {0} AS s LEFT JOIN (SELECT 1 AS more) ON true", False),
        ("SELECT SUM(units) AS n FROM {0}", True),
        ("SELECT SUM(units) OVER (ORDER BY month) AS n FROM {0}", True),
        ("SELECT DISTINCT DIV(units, 200) AS n FROM {0}", True),
        ("SELECT DIV(units, 200) AS n FROM {0} GROUP BY 1", True),
        ("SELECT units AS n FROM {0} ORDER BY month DESC LIMIT 1", True),
        ("SELECT a.units * b.units AS n FROM {0} AS a CROSS JOIN {0} AS b", True),
        ("SELECT n FROM (SELECT 1 AS n) LEFT JOIN {0} ON units >= 200", True),
        ("SELECT n FROM {0} RIGHT JOIN (SELECT 1 AS n) ON units >= 200", True),
        ("SELECT n FROM (SELECT 1 AS n) WHERE EXISTS (SELECT 1 FROM {0} WHERE units >= 200)", True),
    ],
)
def test_diff_of_a_view_is_that_of_all_its_rows(shop, query, reads_february):
    view = "shop_gold.seen"
    shop.workshop.model(
        view, "materialize: view\ncolumns: {n: {type: INT64}}", query.format(BRONZE)
    )
    shop.run(view, months=None)
    before = Counter(row["n"] for row in shop.json("query", f"FROM {view}"))
    shop.cli("branch", "create", "dev")
    shop.land("2024-01", 204)
    with shop.on("dev"):
        shop.run(BRONZE, accept_change="a recount")
        after = Counter(row["n"] for row in shop.json("query", f"FROM {view}"))
    assert shop.workshop.sql(f"SELECT max(units) FROM {BRONZE}") == [(200,)]
    (diff,) = shop.json("diff", "dev", view)
    assert (diff["rows_on_main"], diff["rows_on_branch"]) == (before.total(), after.total())
    for kind, expected in (("added", after - before), ("removed", before - after)):
        assert diff[kind] == expected.total()
        assert Counter(row["n"] for row in diff["samples"].get(kind, [])) == expected
    assert is_row_by_row(query.format(BRONZE), BRONZE) != reads_february


def test_the_past_is_read_by_snapshot_or_time(shop):
    first = shop.json("log")[0]
    shop.land("2024-01", 101)
    shop.run()
    for when in (first["snapshot"], first["time"]):
        assert shop.json("query", f"FROM {GOLD}", "--at", when) == [{"units": 600}]
    early = datetime.fromisoformat(first["time"]) - timedelta(days=1)
    assert "as early as" in shop.refused("query", "SELECT 1", "--at", early.isoformat())
    for when in ("../heads/main", "20240101T000000-00000000", "yesterday"):
        assert "neither a snapshot" in shop.refused("query", "SELECT 1", "--at", when)
    assert [len(entry["changes"]) for entry in shop.json("log", SILVER)] == [1, 1]


def test_rejected_rows_are_shown_and_saved_for_their_own_branch(shop):
    people(shop, 'Field("name", "STRING")', "id,name\n1,a\n1,=b\n2,c\n", ok=False)
    shown = shop.json("rejected", "club_bronze.people")
    assert sorted(row["name"] for row in shown) == ["=b", "a"]
    shop.cli("rejected", "club_bronze.people", "--staged", "--save", "all.parquet")
    assert pl.read_parquet("all.parquet").height == 3
    shop.cli("branch", "create", "dev")
    with shop.on("dev"):
        assert shop.json("rejected") == []


def test_text_stays_text_in_a_csv_and_as_it_is_elsewhere(shop):
    risky = ["=1+1", "+1", "-x", "@a", " =b", "007", "1E5", "1-2", "MAR1", "TRUE", "'q", "5%"]
    harmless = ["Zoë", "a=b", "1-URGENT", 'say "hi", twice', "Marks 4"]
    texts = pl.DataFrame({"id": range(-17, 0), "name": risky + harmless})
    shop.workshop.python("people", PEOPLE % 'Field("name", "STRING")')
    texts.write_parquet(shop.workshop.land("club/people.parquet", ""))
    shop.run("club_bronze.people", months=None)
    shop.cli("export", "it's.csv", "club")
    with (shop.workshop.folder / "it's.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["\ufeffid", "name"]
    rows.sort(key=lambda row: int(row[0]))
    assert [name for _, name in rows] == [f"'{text}" for text in risky] + harmless
    shop.cli("export", "all", "--format", "parquet")
    assert pl.read_parquet("all/club_bronze.people.parquet").sort("id").equals(texts)


@pytest.mark.parametrize("count", [0, 1, 300_000])
def test_a_csv_holds_its_header_once_and_each_row_once(tmp_path, count):
    names = ['say "hi", it\'s', "two\nlines", "=sum"]
    frame = pl.DataFrame({name: range(count) for name in names}, dict.fromkeys(names, pl.Int64))
    frame.write_parquet(tmp_path / "rows.parquet", row_group_size=10_000)
    with duckdb.connect(config={"preserve_insertion_order": False}) as cursor:
        write_csv(cursor, f"FROM '{tmp_path}/rows.parquet'", tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == [*names[:2], "'=sum"]
    assert sorted(rows) == sorted([str(n)] * 3 for n in range(count))


def test_export_overwrites_nothing_unasked_and_never_the_warehouse(shop):
    shop.cli("export", "out.duckdb", "shop_gold")
    assert "exists" in shop.refused("export", "out.duckdb")
    assert "belongs to" in shop.refused("export", shop.home / "warehouse.duckdb", "--overwrite")
    assert "selects no" in shop.refused("export", "out.duckdb", "nope", "--overwrite")
    assert "holds one table" in shop.refused("export", "out.csv")
    with duckdb.connect("out.duckdb", read_only=True) as exported:
        assert exported.sql("SELECT table_name FROM duckdb_tables()").fetchall() == [("total",)]
