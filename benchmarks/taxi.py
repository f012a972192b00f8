"""A month of 20 million trips, from landing to predictions, beside a plain Polars script."""

import shutil
import sys

from benchmarks import sides
from benchmarks.timing import WORK, Cost, in_turns, report_ratio, timed
from data_platform.samples.taxi import write

MONTH = "2025-03"
# What both sides must agree on, besides each table's columns and number of rows.
TOTALS = {
    "taxi_bronze.trips": "sum(tips)",
    "taxi_bronze.zones": "sum(location_id)",
    "taxi_silver.trips_and_zones": "count(*) FILTER (dropoff_borough = 'Queens')",
    "taxi_silver.normalized_taxi_trips": "sum(log_trip_miles)",
    "taxi_gold.top_pickup_locations": "sum(number_of_trips * busiest_rank)",
    "taxi_gold.tip_training_set": "sum(tips) FILTER (split = 'train')",
    "taxi_gold.tip_model": "sum(rmse)",
    "taxi_gold.tip_predictions": "sum(predicted_tips)",
}


def month(runs: int) -> None:
    landing = sides.landed("taxi", "taxi", lambda folder: write(folder, 1, [MONTH]))
    home, plain = sides.Home("taxi", landing), WORK / "taxi_plain"

    def plain_script() -> Cost:
        shutil.rmtree(plain, ignore_errors=True)
        return timed(sys.executable, sides.PEERS / "taxi_plain.py", landing / "taxi", MONTH, plain)

    builds = {"ours": lambda: home.empty().materialize("taxi", MONTH), "plain": plain_script}
    costs = in_turns(builds, runs, warm_up=False)
    for table, total in TOTALS.items():
        for query in (
            "SELECT column_name FROM (DESCRIBE FROM {}) ORDER BY 1",
            f"SELECT count(*), printf('%.8e', {total}::DOUBLE) FROM {{}}",
        ):
            theirs = sides.rows(home.folder, query.format(f"'{plain / table}.parquet'"))
            if sides.rows(home.folder, query.format(table)) != theirs:
                raise SystemExit(f"The plain script's {table} differs from ours.")
    name = "plain Polars, no checks"
    report_ratio("taxi, 20 million trips", costs["ours"], name, costs["plain"], None)
