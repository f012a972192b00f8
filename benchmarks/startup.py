"""What is paid without any work to do: loading the definitions, and a sensor's tick."""

import shutil
import sys
from pathlib import Path
from string import ascii_lowercase

from benchmarks import sides
from benchmarks.timing import CHECKOUT, LAST_OUTPUT, WORK, Cost, in_turns, report, timed
from data_platform.months import month_range

LOAD = "from data_platform.definitions import defs; defs.get_repository_def()"
TICK = """
import time
import dagster as dg
from data_platform.definitions import defs
context = dg.build_sensor_context(dg.DagsterInstance.get(), definitions=defs)
sensor = defs.resolve_sensor_def("crime_files")
sensor.evaluate_tick(context)
started = time.perf_counter()
sensor.evaluate_tick(context)
print(time.perf_counter() - started)
"""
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


def idle_sensor(runs: int) -> None:
    """The files are empty. That a tick opens none of them is one of the sensor's tests."""

    def write_names(folder: Path) -> None:
        for month in month_range("2011-01", "2026-09"):
            (folder / month).mkdir()
            for force in ("metropolitan", *ascii_lowercase):
                (folder / month / f"{month}-{force}-street.csv").touch()

    home = sides.Home("idle", sides.landed("many-files", "crime", write_names)).empty()

    def tick() -> Cost:
        timed(sys.executable, "-c", TICK, **home.variables)
        return Cost(float(LAST_OUTPUT.read_text().split()[-1]))

    cost = in_turns({"tick": tick}, runs)["tick"]
    files = sum(1 for _ in home.landing.rglob("*.csv"))
    verdict = f"0.5 s {'met' if cost.seconds < 0.5 else 'MISSED'}"
    report(f"an idle sensor tick over {files:,} files", cost, "", "", verdict)
