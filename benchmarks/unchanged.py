"""A run with nothing to do, against what Dagster takes for as many empty assets."""

from pathlib import Path

from benchmarks import sides
from benchmarks.timing import in_turns, report_ratio


def compare_unchanged(work: str, domain: str, landing: Path, span: str, runs: int) -> None:
    home = sides.Home(domain, landing).empty()
    home.materialize(domain, span)
    months = ("--partition-range", span) if span else ()
    costs = in_turns(
        {
            "ours": lambda: home.materialize(domain, span),
            "empty": lambda: sides.empty_assets(domain, *months),
        },
        runs,
    )
    report_ratio(work, costs["ours"], "as many empty assets", costs["empty"], 1.3)
