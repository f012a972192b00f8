"""One pass through what people do with a domain, by the interfaces that they use."""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.sides import Home
from benchmarks.timing import WORK, Cost, timed

Timings = Iterator[tuple[str, Cost]]
NOTEBOOK = """
import sys
from data_platform.notebook import read
read(sys.argv[1]).frame.group_by(sys.argv[2]).len().collect(engine="streaming")
"""


@dataclass(frozen=True)
class Domain:
    name: str
    # A table that grows with the data, and a column to group it by.
    table: str
    column: str
    scale: float
    months: Sequence[str] = ()

    @property
    def span(self) -> str:
        return f"{self.months[0]}...{self.months[-1]}" if self.months else ""

    @property
    def month_options(self) -> list[str]:
        return ["--from", self.months[0], "--to", self.months[-1]] if self.months else []


def sample(home: Home, domain: Domain) -> Cost:
    shutil.rmtree(home.landing, ignore_errors=True)
    options = ("--scale", domain.scale, *domain.month_options)
    return home.empty().command("sample", domain.name, *options)


def building_and_reading(home: Home, domain: Domain) -> Timings:
    yield "Dagster CLI, cold", home.empty().materialize(domain.name, domain.span)
    yield "Dagster CLI, nothing changed", home.materialize(domain.name, domain.span)
    query = f"SELECT {domain.column}, count(*) FROM {domain.table} GROUP BY 1"
    yield "`query`", home.command("query", query)
    reader = (sys.executable, "-c", NOTEBOOK, domain.table, domain.column)
    yield "notebook reader", timed(*reader, **home.variables)
    yield "`explain`", home.command("explain", domain.table)
    yield "`status`", home.command("status", "--json")
    yield "`report`", home.command("report")


def exporting(home: Home, domain: Domain) -> Timings:
    for form in ("duckdb", "parquet", "csv"):
        target = home.folder / f"exported.{form}"
        yield f"`export` to .{form}", home.command("export", target, domain.table)
        target.unlink()


def changing(
    home: Home, domain: Domain, file: Path, edit: Callable[[Path, Path, bool], None]
) -> Timings:
    """`edit` makes another version of the landed `file`: a correction, or one that is refused."""
    month = domain.months[-1] if domain.months else ""
    original = file.rename(WORK / file.name)

    def load(refused: bool, **variables: object) -> Cost:
        edit(original, file, refused)
        failure = "The rejected rows of" if refused else ""
        return home.materialize(domain.name, month, failure=failure, **variables)

    yield "`branch create`", home.command("branch", "create", "trial")
    yield "Dagster CLI, a correction on the branch", load(False, DATA_PLATFORM_BRANCH="trial")
    yield "`diff`", home.command("diff", "trial")
    yield "`merge`", home.command("merge", "trial")
    yield "`rollback`", home.command("rollback", home.last_run_id())
    yield "Dagster CLI, a refused load", load(True)
    yield "`rejected`", home.command("rejected")
    yield "`log`", home.command("log")
    yield "`forget`", home.command("forget", file.name)
    home.command("branch", "delete", "trial")
    yield "`gc`", home.command("gc", "--keep-days", 0, "--reader-hours", 0)
    original.replace(file)
