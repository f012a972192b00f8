"""TPC-H as Dagster's documentation would have it: Polars assets and the stock IO manager.

It has no views, so the pass-through tables are left out, in its favour."""

import os

import dagster as dg
import polars as pl
from dagster_duckdb_polars import DuckDBPolarsIOManager

KEYS = {
    "customer": ["c_custkey"],
    "orders": ["o_orderkey"],
    "lineitem": ["l_orderkey", "l_linenumber"],
    "nation": ["n_nationkey"],
    "region": ["r_regionkey"],
    "dim_customer": ["c_custkey"],
    "customer_outreach_metrics": ["customer_key"],
}
REFERENCES = [
    ("customer", "c_nationkey", "nation", "n_nationkey"),
    ("nation", "n_regionkey", "region", "r_regionkey"),
    ("orders", "o_custkey", "customer", "c_custkey"),
    ("orders", "o_orderkey", "lineitem", "l_orderkey"),
    ("lineitem", "l_orderkey", "orders", "o_orderkey"),
]


def source(name):
    @dg.asset(name=name)
    def read():
        return pl.read_parquet(f"{os.environ['TPCH_DIR']}/{name}.parquet")

    return read


@dg.asset
def dim_customer(customer, nation, region):
    return customer.join(nation, left_on="c_nationkey", right_on="n_nationkey", how="left").join(
        region, left_on="n_regionkey", right_on="r_regionkey", how="left"
    )


@dg.asset
def wide_orders(orders, dim_customer):
    return orders.join(dim_customer, left_on="o_custkey", right_on="c_custkey", how="left")


@dg.asset(
    ins={
        "lineitem": dg.AssetIn(metadata={"columns": ["l_orderkey"]}),
        "wide_orders": dg.AssetIn(
            metadata={"columns": ["o_orderkey", "o_custkey", "c_name", "o_totalprice"]}
        ),
    }
)
def customer_outreach_metrics(wide_orders, lineitem):
    items = lineitem.group_by("l_orderkey").len()
    price = pl.col("o_totalprice")
    return (
        wide_orders.join(items, left_on="o_orderkey", right_on="l_orderkey", how="left")
        .group_by(customer_key="o_custkey", customer_name="c_name")
        .agg(
            min_order_value=price.min(),
            max_order_value=price.max(),
            avg_order_value=price.cast(pl.Float64).mean(),
            avg_num_items_per_order=pl.col("len").mean(),
        )
    )


def key_check(table, columns):
    @dg.asset_check(asset=table, name="key", blocking=True)
    def check(rows):
        keys = rows.select(columns)
        return dg.AssetCheckResult(passed=keys.drop_nulls().n_unique() == keys.height)

    return check


def reference_check(table, column, parent, parent_column):
    known = {"known": dg.AssetIn(parent, metadata={"columns": [parent_column]})}

    @dg.asset_check(asset=table, name=f"in_{parent}", additional_ins=known)
    def check(rows, known):
        orphans = rows.join(known, left_on=column, right_on=parent_column, how="anti")
        return dg.AssetCheckResult(passed=orphans.is_empty())

    return check


defs = dg.Definitions(
    assets=[*map(source, list(KEYS)[:5]), dim_customer, wide_orders, customer_outreach_metrics],
    asset_checks=[
        *(key_check(table, columns) for table, columns in KEYS.items()),
        *(reference_check(*reference) for reference in REFERENCES),
    ],
    resources={"io_manager": DuckDBPolarsIOManager(database="warehouse.duckdb", schema="gold")},
    executor=dg.in_process_executor,
)
