"""TPC-H: cold builds against the peers, and runs with little or nothing to do."""

import math
import shutil
import time
from pathlib import Path

import duckdb

from benchmarks import sides
from benchmarks.timing import WORK, Cost, in_turns, report, report_ratio
from benchmarks.unchanged import compare_unchanged
from data_platform.samples.tpch import write

OUTREACH = """
    SELECT customer_key, customer_name, min_order_value, max_order_value,
           avg_order_value::DOUBLE, avg_num_items_per_order
    FROM {}.customer_outreach_metrics ORDER BY 1
"""
GOLD_QUERIES = {
    "revenue by nation and month": """
        SELECT nation_name, date_trunc('month', order_date), sum(total_price)
        FROM tpch_gold.wide_orders GROUP BY ALL""",
    "the top 100 of the outreach list": """
        FROM tpch_gold.customer_outreach_metrics ORDER BY avg_order_value DESC LIMIT 100""",
}


def landed(scale: float, form: str = "parquet") -> Path:
    return sides.landed(f"tpch-{scale:g}-{form}", "tpch", lambda to: write(to, scale, form=form))


def cold(scale: float, runs: int) -> None:
    home = sides.Home("tpch", landed(scale))
    files = {"TPCH_DIR": home.landing / "tpch"}
    builds = {
        "ours": lambda: home.empty().materialize("tpch"),
        "dbt-duckdb": lambda: sides.dbt("dbt_tpch", **files),
        "SQLMesh": lambda: sides.sqlmesh(**files),
    }
    targets = {"dbt-duckdb": 0.5, "SQLMesh": 0.5}
    if scale <= 1:
        light, stock = "dbt-duckdb checking only the last table", "stock Dagster"
        program = sides.environment("stock_dagster") / "dagster"
        builds[light] = lambda: sides.dbt("dbt_tpch", "--exclude", "tag:source_checks", **files)
        builds[stock] = lambda: sides.dagster(program, "stock_dagster", **files)
        targets |= {light: 0.6, stock: 0.2}
    costs = in_turns(builds, runs, warm_up=scale <= 1)
    ours = sides.rows(home.folder, OUTREACH.format("tpch_gold"))
    for project in ["dbt_tpch", "sqlmesh_tpch", *(["stock_dagster"] if scale <= 1 else [])]:
        theirs = sides.rows(WORK / project, OUTREACH.format("gold"))
        if not all(map(_same_row, ours, theirs)) or len(ours) != len(theirs):
            raise SystemExit(f"The outreach list of {project} differs from ours.")
    for peer, target in targets.items():
        report_ratio(f"TPC-H cold, scale {scale:g}", costs["ours"], peer, costs[peer], target)
    if scale > 1:
        least = min(targets, key=lambda peer: costs[peer].megabytes)
        share = costs["ours"].megabytes / costs[least].megabytes
        verdict = f"0.5 {'met' if share <= 0.5 else 'MISSED'}"
        report(
            "its peak memory", costs["ours"], f"{least}: {costs[least]}", f"{share:.2f}", verdict
        )
        limited = home.empty().materialize("tpch", DATA_PLATFORM_MEMORY_LIMIT="2GB")
        report(
            f"TPC-H cold, scale {scale:g}, engine limited to 2 GB (one run)", limited, "", "", ""
        )


def _same_row(ours: tuple, theirs: tuple) -> bool:
    # The peers average in floating point.
    close = (math.isclose(a, b, rel_tol=1e-9) for a, b in zip(ours[4:], theirs[4:], strict=True))
    return ours[:4] == theirs[:4] and all(close)


def unchanged(scale: float, runs: int) -> None:
    compare_unchanged(f"TPC-H, nothing changed, scale {scale:g}", "tpch", landed(scale), "", runs)


def customer_changed(scale: float) -> None:
    home = sides.Home("tpch", WORK / "landing" / "changing")
    shutil.rmtree(home.landing, ignore_errors=True)
    shutil.copytree(landed(scale), home.landing)
    whole = home.empty().materialize("tpch")
    home.materialize("tpch")
    source, target = (folder / "tpch/customer.parquet" for folder in (landed(scale), home.landing))
    duckdb.sql(
        "SELECT * REPLACE (upper(c_name) AS c_name) FROM read_parquet(?)", params=[str(source)]
    ).write_parquet(str(target))
    work = f"TPC-H, only customer changed, scale {scale:g} (one run)"
    report_ratio(work, home.materialize("tpch"), "cold", whole, None)
    shutil.rmtree(home.landing)


def gold_queries(scale: float, runs: int) -> None:
    home = sides.Home("tpch", landed(scale)).empty()
    home.materialize("tpch")
    native = sides.without_database("native")
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{home.folder}/warehouse.duckdb' AS ours (READ_ONLY)")
        connection.execute(
            f"ATTACH '{native}/warehouse.duckdb' AS copy; CREATE SCHEMA copy.tpch_gold"
        )
        for table in ("tpch_gold.wide_orders", "tpch_gold.customer_outreach_metrics"):
            connection.execute(f"CREATE TABLE copy.{table} AS FROM ours.{table}")

    def connect_and_ask(folder: Path, query: str) -> Cost:
        started = time.perf_counter()
        sides.rows(folder, query)
        return Cost(time.perf_counter() - started)

    for name, query in GOLD_QUERIES.items():
        folders = {"ours": home.folder, "native": native}
        asks = {side: lambda f=f, q=query: connect_and_ask(f, q) for side, f in folders.items()}
        costs = in_turns(asks, runs * 3)
        work = f"connect and query {name}, scale {scale:g}"
        report_ratio(work, costs["ours"], "native tables", costs["native"], 1.5)
