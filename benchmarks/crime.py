"""Crime at the Metropolitan force's size, without geography, which dbt-duckdb cannot dissolve."""

import shutil
from itertools import count
from pathlib import Path

from benchmarks import sides
from benchmarks.timing import WORK, Cost, in_turns, report_ratio
from benchmarks.unchanged import compare_unchanged
from data_platform.months import add_months, month_range
from data_platform.samples.crime import write

LAST = "2026-09"
GOLD = {
    "lsoa_monthly": "month, lsoa_code, crime_type, crimes",
    "borough_monthly": "month, borough, crime_type, crimes",
    "outcome_monthly": "month, crime_type, last_outcome_category, crimes",
}


def landed(months: int) -> tuple[Path, str]:
    first = add_months(LAST, 1 - months)

    def write_streets(folder: Path) -> None:
        write(folder, 1, month_range(first, LAST))
        shutil.rmtree(folder / "geography")

    return sides.landed(f"crime-{months}", "crime", write_streets), f"{first}...{LAST}"


def cold(months: int, runs: int) -> None:
    landing, span = landed(months)
    home = sides.Home("crime", landing)
    costs = in_turns(
        {
            "ours": lambda: home.empty().materialize("crime", span),
            "dbt": lambda: sides.dbt("dbt_crime", CRIME_DIR=landing / "crime"),
            "empty": lambda: sides.empty_assets("crime", "--partition-range", span),
        },
        runs,
    )
    for table, columns in GOLD.items():
        ours = sides.rows(home.folder, f"SELECT {columns} FROM crime_gold.{table} ORDER BY ALL")
        if ours != sides.rows(WORK / "dbt_crime", f"SELECT {columns} FROM {table} ORDER BY ALL"):
            raise SystemExit(f"dbt's {table} differs from ours.")
    report_ratio(f"crime cold, {months} months", costs["ours"], "dbt-duckdb", costs["dbt"], 0.5)
    report_ratio(
        f"crime cold, {months} months", costs["ours"], "as many empty assets", costs["empty"], None
    )


def unchanged(months: int, runs: int) -> None:
    landing, span = landed(months)
    compare_unchanged(f"crime, nothing changed in {months} months", "crime", landing, span, runs)


def corrected_month(months: int, runs: int) -> None:
    landing, span = landed(months)
    full, first = sides.Home("crime", landing).empty(), sides.Home("crime-first", landed(1)[0])
    full.materialize("crime", span)
    file = next(landing.rglob(f"{LAST}-metropolitan-street.csv"))
    original, corrections = file.read_bytes(), count(1)

    def correct() -> Cost:
        file.write_bytes(original.replace(b",Burglary,", b",Robbery,", next(corrections)))
        return full.materialize("crime", LAST)

    try:
        costs = in_turns(
            {"ours": correct, "first": lambda: first.empty().materialize("crime", LAST)}, runs
        )
    finally:
        file.write_bytes(original)
    work = f"crime, one corrected month among {months}"
    report_ratio(work, costs["ours"], "a first month", costs["first"], 1.2)
