"""TPC-H's raw files, ways to alter them, and the right answer worked out apart from the product."""

import shutil
from decimal import ROUND_HALF_UP, Decimal

import duckdb

from data_platform.samples.tpch import TABLES, write

OUTREACH = "tpch_gold.customer_outreach_metrics"


def generate(folder, scale, form="parquet"):
    folder.mkdir(parents=True, exist_ok=True)
    if form != "duckdb":
        write(folder, scale, form=form)
        return folder
    write(folder, scale)
    with duckdb.connect(folder / "delivery.duckdb") as database:
        for table in TABLES:
            database.execute(f"CREATE TABLE {table} AS FROM '{folder / table}.parquet'")
            (folder / f"{table}.parquet").unlink()
    return folder


def rewrite(folder, table, query, form="parquet"):
    """Replaces a table's Parquet file with the result of a query over all five."""
    with duckdb.connect() as database:
        for path in folder.glob("*.parquet"):
            database.execute(f"CREATE TABLE {path.stem} AS FROM '{path}'")
        (folder / f"{table}.parquet").unlink()
        database.execute(f"COPY ({query}) TO '{folder / table}.{form}'")
    return folder / f"{table}.{form}"


def restore(folder, original):
    shutil.rmtree(folder)
    shutil.copytree(original, folder)


def right_answer(folder):
    rows = duckdb.sql(f"""
        SELECT c_custkey, c_name, min(o_totalprice), max(o_totalprice),
               sum(o_totalprice), sum(items), count(*)
        FROM '{folder}/orders.parquet'
        JOIN '{folder}/customer.parquet' ON o_custkey = c_custkey
        JOIN (SELECT l_orderkey, count(*) AS items FROM '{folder}/lineitem.parquet' GROUP BY 1)
          ON l_orderkey = o_orderkey
        GROUP BY ALL ORDER BY 1
    """).fetchall()
    return [
        (*same, (total / orders).quantize(Decimal("1e-9"), ROUND_HALF_UP), items / orders)
        for *same, total, items, orders in rows
    ]


def outreach(deployment):
    return deployment.sql(f"FROM {OUTREACH} ORDER BY customer_key")
