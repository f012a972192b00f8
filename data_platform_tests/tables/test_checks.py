import json
import random

import dagster as dg
import polars as pl
import pytest

from data_platform.columns import Column
from data_platform.warehouse.interface import IsKey, Refers
from data_platform.warehouse.parquet import write_parquet
from data_platform.warehouse.records import WHOLE, StoredTable, Version

COPY = "shop_silver.copy"
EVERYTHING = "SELECT * FROM shop_bronze.items"
TWICE = f"{EVERYTHING} UNION ALL {EVERYTHING} WHERE colour = 'red'"
SHIFTED = "SELECT * REPLACE (item_id + 1 AS item_id) FROM shop_bronze.items"
# Name, a declaration that holds, one that does not, what it says, and the items that it shows.
CHECKS = [
    ("not_null", "[item_id]", "[price, colour]", "1 row with a null colour", ["3"]),
    ("key", "[item_id]", "[colour]", "1 row with a null colour", ["3"]),
    (
        "accepted_values",
        "{colour: [red, blue]}",
        '{colour: [red, "it\'s\\\\"]}',
        "1 row with an unexpected colour",
        ["2"],
    ),
    (
        "range",
        "{price: {min: 10, max: 60}}",
        "{price: {min: 10.5, max: 59}}",
        "1 row with price below 10.5; 1 row with price above 59",
        ["1", "3"],
    ),
    ("min_rows", "3", "4", "3 rows, where at least 4 are required", []),
]


def sampled(check):
    sample = check.metadata.get("sample")
    return sorted(row.data["item_id"] for row in sample.records) if sample else []


@pytest.mark.parametrize("name, holds, fails, says, rows", CHECKS, ids=[c[0] for c in CHECKS])
def test_a_check_blocks_or_warns_with_its_rows(shop, name, holds, fails, says, rows):
    shop.model(COPY, f"checks: {{{name}: {fails}}}", EVERYTHING)
    check = shop.run(ok=False).checks[COPY, name]
    assert (check.passed, check.metadata["result"].value, sampled(check)) == (False, says, rows)
    assert COPY not in shop.published()
    assert len(list(shop.folder.glob("home/store/data/*"))) == 1

    shop.model(COPY, f"checks: {{{name}: {holds}}}\nwarnings: {{{name}: {fails}}}", EVERYTHING)
    checks = shop.run(COPY).checks
    assert checks[COPY, name].passed
    warning = checks[COPY, f"{name}_warning"]
    assert (warning.passed, warning.severity) == (False, dg.AssetCheckSeverity.WARN)
    assert shop.sql(f"SELECT count(*) FROM {COPY}") == [(3,)]


@pytest.mark.parametrize(
    "declared, query, name, rows",
    [
        ("unique: [colour]", TWICE, "unique", ["1", "1"]),
        ("unique: [item_id, price]", TWICE, "unique", ["1", "1"]),
        ("relationship: {item_id: shop_bronze.items.item_id}", SHIFTED, "item_id_in_items", ["4"]),
        (
            f"failing_rows: {{cheap: SELECT * FROM {COPY} WHERE item_id > 3}}",
            SHIFTED,
            "cheap",
            ["4"],
        ),
    ],
)
def test_a_check_with_a_query_keeps_the_published_table(shop, declared, query, name, rows):
    header = f"columns: {{item_id: {{type: INT64}}}}\nchecks:\n  {declared}"
    shop.model(COPY, header, EVERYTHING)
    assert shop.run().checks[COPY, name].passed
    shop.model(COPY, header, query)
    assert sampled(shop.run(COPY, ok=False).checks[COPY, name]) == rows
    assert shop.sql(f"SELECT item_id FROM {COPY} ORDER BY 1") == [(1,), (2,), (3,)]


@pytest.mark.parametrize(
    "ending", ["; -- the dear ones", ";\n-- a; b", " -- a;", "; /* a */", " AND colour != '; --'"]
)
def test_a_query_may_end_in_a_semicolon_and_a_comment(shop, ending):
    dear = json.dumps(f"SELECT * FROM {COPY} WHERE price > 50{ending}")
    # In JSON's other spelling, so that a comment does not close the header.
    header = "warnings: {failing_rows: {dear: " + dear.replace("*/", "*\\/") + "}}"
    shop.model(COPY, header, f"{EVERYTHING} WHERE TRUE{ending}")
    assert sampled(shop.run().checks[COPY, "dear"]) == ["1"]


@pytest.mark.parametrize(
    "total, ok", [("105", True), ("105.01", False), ("95", True), ("94.99", False)]
)
def test_exactly_the_limit_passes(shop, total, ok):
    shop.model(COPY, "checks: {max_change: {SUM(price) / 3: 100%, SUM(price): 5%}}", EVERYTHING)
    assert "no baseline" in shop.run().checks[COPY, "max_change"].metadata["result"].value
    shop.land("shop/items.csv", f"item_id,colour,price\n1,red,{total}\n")
    assert shop.run(ok=ok).checks[COPY, "max_change"].passed == ok


def test_the_baseline_is_the_recorded_metric_of_the_published_version(shop):
    shop.model(COPY, "checks: {max_change: {SUM(price): 5%}}", EVERYTHING)
    shop.run()
    for version, total in ((shop.history(COPY)[0]["version"], 50.0), ("another", 100.0)):
        recorded = dg.AssetMaterialization(
            COPY.split("."), metadata={"version": version, "SUM(price)": total}
        )
        shop.instance.report_runless_asset_event(recorded)
    assert "from 50 to 100.00" in shop.run(COPY, rebuild=True, ok=False).error


def test_a_check_that_is_not_selected_still_blocks(shop):
    shop.model(COPY, "checks: {min_rows: 4}", EVERYTHING)
    result = shop.run(selection=dg.AssetSelection.all().without_checks(), ok=False)
    assert "min_rows" in result.error
    assert COPY not in shop.published()


def test_a_check_can_run_alone_on_what_is_published(shop):
    shop.model(COPY, "warnings: {not_null: [colour]}", EVERYTHING)
    shop.run()
    check = shop.run(selection=dg.AssetSelection.all_asset_checks()).checks[COPY, "not_null"]
    assert sampled(check) == ["3"]
    assert len(shop.history(COPY)) == 1


def test_a_check_across_two_tables_guards_the_other_one_too(shop):
    shop.python(
        "sales",
        """
        sales = Source("shop_bronze.sales", "Sales.", columns=[Field("item_id", "INT64")],
                       checks=Checks(relationship={"item_id": "shop_bronze.items.item_id"}))
        """,
    )
    shop.land("shop/sales.csv", "item_id\n3\n")
    shop.run()
    shop.land("shop/items.csv", "item_id,colour,price\n1,red,60\n")
    assert "not in shop_bronze.items" in shop.run("shop_bronze.items", ok=False).error
    assert "not in shop_bronze.items" in shop.run(ok=False).error
    shop.land("shop/sales.csv", "item_id\n1\n")
    shop.run()
    assert shop.sql("FROM shop_bronze.sales") == [(1,)]


def test_the_bitmap_proof_agrees_with_sets(workshop):
    columns = [Column("a", "INT64"), Column("b", "INT64")]
    chance = random.Random(7)
    proved = []
    with workshop.warehouse() as warehouse:
        for number in range(60):
            low = chance.choice([0, -5, 2**62, -(2**62)])
            values = [None, *range(low, low + chance.choice([2, 30]))]
            rows = [
                (chance.choice(values), chance.choice(values)) for _ in range(chance.randint(1, 6))
            ]
            frame = pl.LazyFrame(rows, schema={"a": pl.Int64, "b": pl.Int64}, orient="row")
            file = write_parquet(frame, workshop.folder / f"{number}.parquet", columns)
            table = StoredTable(
                name="t.t", columns=columns, versions={WHOLE: Version(run_id="", files=[file])}
            )
            is_key = len(set(rows)) == len(rows) and all(None not in row for row in rows)
            used = {a for a, _ in rows} - {None}
            refers = bool(used) and used <= {b for _, b in rows}
            assert warehouse.proves(IsKey("t.t", ("a", "b")), {"t.t": table}) == is_key
            assert warehouse.proves(Refers("t.t", "a", "t.t", "b"), {"t.t": table}) == refers
            proved.append((is_key, refers))
    assert len(set(proved)) == 4
