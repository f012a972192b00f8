"""Times one synthetic month of taxi trips, from landing to predictions, beside a plain script.

    python benchmarks/taxi.py [--rows 20000000] [--repeats 3] [--folder DIR]

The plain script, `taxi_plain.py`, writes the same eight tables with Polars and scikit-learn. It
checks, hashes and records nothing. A full month needs about 6 GB of disk."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import duckdb

MONTH = "2025-03"
SCRIPTS = Path(sysconfig.get_path("scripts"))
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


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float


def measured(command: list[str | Path], home: Path) -> Cost:
    inherited = {
        k: v for k, v in os.environ.items() if not k.startswith(("DATA_PLATFORM_", "DAGSTER_"))
    }
    own = {"DATA_PLATFORM_HOME": str(home), "DAGSTER_DISABLE_TELEMETRY": "1"}
    own["DATA_PLATFORM_LANDING"] = str(home.parent / "landing")
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=home.parent, env=inherited | own, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(log.read())
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e9)


def require_same_tables(home: Path, plain: Path) -> None:
    with duckdb.connect(home / "warehouse.duckdb", read_only=True) as connection:
        for table, total in TOTALS.items():
            ours, theirs = (
                (
                    sorted(connection.sql(f"FROM {source}").columns),
                    connection.sql(
                        f"SELECT count(*), printf('%.8e', {total}::DOUBLE) FROM {source}"
                    ).fetchall(),
                )
                for source in (table, f"'{plain / table}.parquet'")
            )
            if ours != theirs:
                sys.exit(f"{table} differs: {ours} against {theirs}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", help="Where to work. Default: the temporary folder.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        home, plain = Path(folder, "home").resolve(), Path(folder, "plain").resolve()
        sample = ["--from", MONTH, "--to", MONTH, "--scale", str(arguments.rows / 20_000_000)]
        measured([SCRIPTS / "data-platform", "sample", "taxi", *sample], home)
        landed = home.parent / "landing" / "taxi" / "synthetic"
        materialize = ["asset", "materialize", "-m", "data_platform.definitions"]
        script = Path(__file__).resolve().with_name("taxi_plain.py")
        commands: dict[str, list[str | Path]] = {
            "data-platform": [
                SCRIPTS / "dagster",
                *materialize,
                "--select",
                "group:taxi",
                "--partition",
                MONTH,
            ],
            "plain Polars": [sys.executable, script, landed, MONTH, plain],
        }
        costs: dict[str, list[Cost]] = {name: [] for name in commands}
        for _ in range(arguments.repeats):
            for output in (home, plain):
                shutil.rmtree(output, ignore_errors=True)
            for name, command in commands.items():
                costs[name].append(measured(command, home))
        require_same_tables(home, plain)

    print(
        f"{arguments.rows:,} synthetic rows, {os.cpu_count()} cores, median of {arguments.repeats}"
    )
    print(f"{'':15}{'seconds':>10}{'CPU s':>10}{'peak GB':>10}")
    rows = {
        name: [*map(statistics.median, zip(*runs, strict=True))] for name, runs in costs.items()
    }
    rows["ratio"] = [ours / theirs for ours, theirs in zip(*rows.values(), strict=True)]
    for name, figures in rows.items():
        print(f"{name:15}" + "".join(f"{figure:10.2f}" for figure in figures))


if __name__ == "__main__":
    main()
