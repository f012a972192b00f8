"""`make bench`: prints Markdown tables. Name cases to run only those."""

import argparse
import os

from benchmarks import bigquery, crime, growth, history, startup, taxi, tpch
from benchmarks.timing import WORK, heading

TARGETS = {
    "tpch-1": lambda runs: tpch.cold(1, runs),
    "tpch-10": lambda runs: tpch.cold(10, runs),
    "unchanged": lambda runs: tpch.unchanged(1, runs),
    "unchanged-10": lambda runs: tpch.unchanged(10, runs),
    "customer-10": lambda runs: tpch.customer_changed(10),
    "queries": lambda runs: tpch.gold_queries(1, runs),
    "crime-36": lambda runs: crime.cold(36, runs),
    "unchanged-190": lambda runs: crime.unchanged(190, runs),
    "corrected-36": lambda runs: crime.corrected_month(36, runs),
    "corrected-190": lambda runs: crime.corrected_month(190, runs),
    "taxi": taxi.month,
    "definitions": startup.definitions,
    "idle-sensor": startup.idle_sensor,
}
# Each of these prints a table of its own.
SURVEYS = {
    "growth-tpch": lambda runs: growth.tpch(),
    "growth-crime": lambda runs: growth.crime(),
    "growth-taxi": lambda runs: growth.taxi(),
    "growth-life-expectancy": lambda runs: growth.life_expectancy(),
    "history": history.long_history,
    "bigquery-jobs": lambda runs: bigquery.job_counts(),
}
CASES = TARGETS | SURVEYS

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
parser.add_argument("--runs", type=int, default=3)
arguments = parser.parse_args()
if unknown := set(arguments.cases) - CASES.keys():
    parser.error(f"no such case: {', '.join(unknown)}")
chosen = [case for case in CASES if case in (arguments.cases or CASES)]
# Every side gets the same two cores, on any machine.
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
WORK.mkdir(exist_ok=True)
if chosen[0] in TARGETS:
    heading("work", "data-platform", "compared with", "ratio", "target")
for case in chosen:
    CASES[case](arguments.runs)
