"""What every process pays before it works: loading the definitions, and starting a command."""

import shutil
import sys

from benchmarks import sides
from benchmarks.timing import CHECKOUT, WORK, Cost, in_turns, report, report_ratio, timed
from benchmarks.tpch import landed

LOAD = "from data_platform.definitions import defs; defs.get_repository_def()"
MODEL = """/*
description: Orders above a price.
columns:
  orders: {{type: INT64, doc: How many.}}
checks:
  key: [customer_key]
*/
SELECT o.customer_key, c.nation_name, COUNT(*) AS orders
FROM tpch_silver.fct_orders AS o
JOIN tpch_silver.dim_customer AS c ON c.customer_key = o.customer_key
WHERE o.total_price > {number}
GROUP BY o.customer_key, c.nation_name
"""
COMMANDS = [
    ("query", "SELECT count(*) FROM tpch_gold.wide_orders"),
    ("log",),
    ("explain", "tpch_gold.customer_outreach_metrics"),
    ("rejected",),
    ("gc", "--dry-run"),
]


def definitions(runs: int) -> None:
    larger = WORK / "larger"
    shutil.rmtree(larger, ignore_errors=True)
    for folder in ("data_platform", "sql"):
        shutil.copytree(CHECKOUT / folder, larger / folder)
    for number in range(500):
        (larger / f"sql/tpch/gold/above_{number}.sql").write_text(MODEL.format(number=number))
    costs = in_turns(
        {
            "dagster": lambda: timed(sys.executable, "-c", "import dagster"),
            "all domains": lambda: timed(sys.executable, "-c", LOAD),
            "500 more SQL models": lambda: timed(sys.executable, "-c", LOAD, cwd=larger),
        },
        runs * 2,
    )
    for name, limit in (("all domains", 0.5), ("500 more SQL models", 3)):
        more = costs[name].seconds - costs["dagster"].seconds
        verdict = f"+{limit} s {'met' if more <= limit else 'MISSED'}"
        baseline = f"import dagster: {costs['dagster']}"
        report(f"loading the definitions, {name}", costs[name], baseline, f"+{more:.2f} s", verdict)


def commands(runs: int) -> None:
    home = sides.Home("tpch", landed(1)).empty()
    home.materialize("tpch")

    def import_duckdb() -> Cost:
        return timed(sys.executable, "-c", "import duckdb")

    for words in COMMANDS:
        costs = in_turns({"ours": lambda w=words: home.command(*w), "duckdb": import_duckdb}, runs)
        report_ratio(
            f"data-platform {words[0]}", costs["ours"], "import duckdb", costs["duckdb"], None
        )
