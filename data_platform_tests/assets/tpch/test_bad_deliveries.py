import re
from pathlib import Path

import duckdb
import pytest

from data_platform_tests.assets.tpch import raw

MORE_ORDERS = """
    FROM orders UNION ALL
    SELECT * REPLACE (o_orderkey + 1000000 AS o_orderkey) FROM orders WHERE o_orderkey % 33 = 0
"""


def rewritten(table, query, form="parquet"):
    return lambda landing: raw.rewrite(landing, table, query, form)


def altered(table, change, form="parquet"):
    def alter(landing):
        path = raw.rewrite(landing, table, f"FROM {table}", form)
        path.write_bytes(change(path.read_bytes()))

    return alter


BAD = {
    "a duplicated customer": (
        rewritten("customer", "FROM customer UNION ALL FROM customer WHERE c_custkey = 7"),
        "2 rows with a duplicated customer_key",
    ),
    "a null key": (
        rewritten("customer", "SELECT * REPLACE (nullif(c_custkey, 3) AS c_custkey) FROM customer"),
        "1 row with a null customer_key",
    ),
    "half the orders missing": (
        rewritten("orders", "FROM orders LIMIT 1500"),
        r"COUNT\(\*\) went from 3,000 to 1,500 \(-50.00%, limit 5%\)",
    ),
    "a tenth of the prices times 100": (
        rewritten(
            "orders",
            "SELECT * REPLACE (o_totalprice * if(o_orderkey % 10 = 0, 100, 1) AS o_totalprice) "
            "FROM orders",
        ),
        r"SUM\(total_price\) went from",
    ),
    "an order without a customer": (
        rewritten(
            "orders",
            "SELECT * REPLACE (if(o_orderkey = 1, 999999, o_custkey) AS o_custkey) FROM orders",
        ),
        "1 row whose customer_key is not in tpch_bronze.customer",
    ),
    "more orders with the old line items": (
        rewritten("orders", MORE_ORDERS),
        "rows whose order_key is not in tpch_bronze.lineitem",
    ),
    "customers removed with the orders unchanged": (
        rewritten("customer", "FROM customer WHERE c_custkey > 9"),
        "rows whose customer_key is not in tpch_bronze.customer",
    ),
    "a missing column": (
        rewritten("orders", "SELECT * EXCLUDE (o_totalprice) FROM orders"),
        "orders.parquet.*total_price",
    ),
    "text in a number column": (
        rewritten(
            "orders",
            "SELECT * REPLACE (if(o_orderkey = 3, '12,3x', o_totalprice::TEXT) AS o_totalprice) "
            "FROM orders",
            "csv",
        ),
        'orders.csv, line 4: o_totalprice is "12,3x"',
    ),
    "a cut-off text file": (
        altered("lineitem", lambda content: content[: content.rindex(b"\n", 0, -1) + 20], "csv"),
        "lineitem.csv.*cut",
    ),
    "a cut-off Parquet file": (
        altered("lineitem", lambda content: content[:-5000]),
        "lineitem.parquet.*(cut|damaged)",
    ),
    "a damaged Parquet file": (
        altered("lineitem", lambda content: content[:-60000] + b"\xff" * 20000 + content[-40000:]),
        "lineitem.parquet.*damaged",
    ),
    "an empty file": (altered("orders", lambda content: b""), "orders.parquet.*empty"),
    "a file with only a header": (
        rewritten("region", "FROM region LIMIT 0", "csv"),
        "region.csv.*no rows",
    ),
    "two forms of one table": (
        lambda landing: (landing / "region.tbl").write_text("0|AFRICA|x|\n"),
        "two forms: region.parquet and region.tbl",
    ),
}


@pytest.mark.parametrize("spoil, cause", BAD.values(), ids=BAD)
def test_a_bad_delivery_is_named_and_changes_nothing(loaded, first_load, spoil, cause):
    spoil(loaded.landing("tpch"))
    assert re.search(cause, loaded.materialize("group:tpch", ok=False).output)
    assert loaded.contents() == first_load.contents()
    loaded.materialize("tpch_gold/customer_outreach_metrics", rebuild=True)
    assert loaded.contents() == first_load.contents()


def test_no_file_on_a_first_load_publishes_none_of_the_delivery(deployment, original):
    raw.restore(deployment.landing("tpch"), original)
    (deployment.landing("tpch") / "orders.parquet").unlink()
    ran = deployment.materialize("group:tpch", ok=False)
    assert "tpch_bronze.orders: no file for it has landed" in ran.output
    ran = deployment.materialize("tpch_gold/customer_outreach_metrics", ok=False)
    assert "is not published yet" in ran.output
    assert deployment.contents() == {}


def test_a_check_across_tables_runs_when_only_one_is_selected(loaded, first_load):
    spoil, cause = BAD["customers removed with the orders unchanged"]
    spoil(loaded.landing("tpch"))
    assert cause in loaded.materialize("tpch_bronze/customer", ok=False).output
    assert loaded.contents() == first_load.contents()


def test_a_failed_check_shows_its_rows_and_keeps_the_rejected_ones(loaded):
    BAD["a duplicated customer"][0](loaded.landing("tpch"))
    loaded.materialize("group:tpch", ok=False, accept_change="does not excuse a duplicate")
    check = loaded.checks("tpch_bronze.customer")["key"]
    assert not check.passed
    assert check.metadata["failing_rows"].value == 2
    assert [row.data["customer_key"] for row in check.metadata["sample"].records] == ["7", "7"]
    kept = Path(check.metadata["rejected_rows"].value)
    counts = {f.name: duckdb.sql(f"FROM '{f}'").shape[0] for f in kept.glob("*.parquet")}
    assert counts == {"staged.parquet": 301, "failed_key.parquet": 2}
