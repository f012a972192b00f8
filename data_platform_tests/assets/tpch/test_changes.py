from data_platform_tests.assets.tpch import raw

TABLES = [
    "tpch_bronze.customer",
    "tpch_bronze.orders",
    "tpch_bronze.lineitem",
    "tpch_silver.dim_customer",
    "tpch_gold.wide_orders",
    "tpch_gold.wide_lineitem",
    raw.OUTREACH,
]
SEGMENTS = '''
import polars as pl

from data_platform.assets.tpch.labels import label
from data_platform.tables import Column, Input, polars_model


@polars_model(
    "tpch_gold.segments",
    inputs={"customers": Input("tpch_silver.dim_customer", ["market_segment"])},
    columns=[Column("market_segment")],
)
def segments(customers):
    """The segments."""
    return customers.unique().select(label(pl.col("market_segment")))
'''


def rebuilt(deployment, tables=TABLES):
    return {t.partition(".")[2] for t in tables if not deployment.history(t)[0]["reused"]}


def stored_files(deployment):
    return {
        path: path.stat().st_mtime_ns for path in (deployment.home / "store").rglob("*.parquet")
    }


def test_only_what_depends_on_a_change_is_built_again(loaded):
    before = stored_files(loaded)
    loaded.materialize("group:tpch")
    assert rebuilt(loaded) == set()
    assert stored_files(loaded) == before

    renamed = "SELECT * REPLACE (upper(c_name) AS c_name) FROM customer"
    raw.rewrite(loaded.landing("tpch"), "customer", renamed)
    loaded.materialize("group:tpch")
    assert rebuilt(loaded) == {
        "customer",
        "dim_customer",
        "wide_orders",
        "customer_outreach_metrics",
    }
    assert raw.outreach(loaded) == raw.right_answer(loaded.landing("tpch"))

    view = "sql/tpch/silver/fct_lineitem.sql"
    loaded.edit(view, "bronze.lineitem", "bronze.lineitem WHERE order_key != 1 OR line_number = 1")
    loaded.materialize("group:tpch")
    assert rebuilt(loaded) == {"wide_lineitem", "customer_outreach_metrics"}

    loaded.materialize("group:tpch", rebuild=True)
    assert len(rebuilt(loaded)) == len(TABLES)


def test_changing_a_helper_rebuilds_the_model_that_calls_it(loaded):
    helper = "data_platform/assets/tpch/labels.py"
    loaded.write(helper, "def label(text):\n    return text.str.to_lowercase()\n")
    loaded.write("data_platform/assets/tpch/segments.py", SEGMENTS)
    loaded.materialize("tpch_gold/segments")
    assert loaded.sql("SELECT min(market_segment) FROM tpch_gold.segments") == [("automobile",)]
    loaded.edit(helper, "to_lowercase()", "to_titlecase()  ")
    loaded.materialize("group:tpch")
    assert loaded.sql("SELECT min(market_segment) FROM tpch_gold.segments") == [("Automobile",)]
    assert rebuilt(loaded, [*TABLES, "tpch_gold.segments"]) == {"segments"}


def test_one_sql_file_is_a_checked_table_whose_columns_can_change(loaded):
    def publish(columns, select):
        header = f"description: By region.\ncolumns: {{{columns}}}\nchecks: {{key: [region_name]}}"
        query = f"SELECT region_name, {select} FROM tpch_gold.wide_orders GROUP BY region_name"
        loaded.write("sql/tpch/gold/regions.sql", f"/*\n{header}\n*/\n{query}")
        loaded.materialize("tpch_gold/regions")
        return [(name, kind) for name, kind, *_ in loaded.sql("DESCRIBE tpch_gold.regions")][1:]

    assert publish("orders: {type: INT64}", "COUNT(*) AS orders") == [("orders", "BIGINT")]
    assert loaded.checks("tpch_gold.regions")["key"].passed
    assert publish(
        "latest: {type: DATE}, orders: {type: STRING}",
        "MAX(order_date) AS latest, CAST(COUNT(*) AS STRING) AS orders",
    ) == [("latest", "DATE"), ("orders", "VARCHAR")]
    assert publish("orders: {type: INT64}", "COUNT(*) AS orders") == [("orders", "BIGINT")]
    assert loaded.sql("SELECT count(*), sum(orders) FROM tpch_gold.regions") == [(5, 3000)]


def test_a_mistyped_selection_builds_nothing(loaded):
    assert "matches no asset" in loaded.materialize("group:tcph", rebuild=True, ok=False).output
    assert len(loaded.history("tpch_bronze.orders")) == 1
