from collections.abc import Iterator
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click

from data_platform.cli._instance import instance_folder
from data_platform.cli._output import print_line, print_records, print_table, warn
from data_platform.errors import PlatformError
from data_platform.months import describe_months, month_range
from data_platform.settings import Settings
from data_platform.warehouse.connect import read_published
from data_platform.warehouse.records import WHOLE, Tables

if TYPE_CHECKING:
    import dagster as dg

    from data_platform.tables.project import Project

RECENT_RUNS = 50
_COLUMNS = ["table", "published", "rows", "checks", "freshness", "missing", "stale"]


@click.command("status")
@click.argument("domains", nargs=-1)
@click.option("--strict", is_flag=True, help="Exit with 1 on any problem, warnings too.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a table.")
def command(domains: tuple[str, ...], strict: bool, as_json: bool) -> None:
    """Show how each table stands. Exits with 1 if a freshness promise is broken."""
    # Imported here so that --help stays quick.
    import dagster as dg

    from data_platform.definitions import project

    if unknown := set(domains) - set(project.domains):
        known = ", ".join(project.domains)
        raise PlatformError(f"There is no domain {min(unknown)}. Choose from {known}.")
    settings = Settings.from_environment()
    published = read_published(settings, warn)
    folder = instance_folder(settings)
    opened = dg.DagsterInstance.from_config(str(folder)) if folder.is_dir() else nullcontext()
    with opened as instance:
        every = list(standings(project, published, instance, datetime.now(UTC)))
    loaded = {row["domain"] for row in every if row["published"] or row["problems"]}
    rows = [row for row in every if row["domain"] in (domains or loaded)]
    if as_json:
        print_records(rows)
    elif rows:
        cells = ([row[c] if row[c] is not None else "" for c in _COLUMNS] for row in rows)
        print_table(_COLUMNS, cells)
        for problem in dict.fromkeys(problem for row in rows for problem in row["problems"]):
            print_line(problem)
    if not rows:
        warn(f"Nothing is published in the warehouse of {settings.home}.")
    if any(row["broken"] or (strict and row["problems"]) for row in rows):
        raise SystemExit(1)


def standings(
    project: "Project", published: Tables, instance: "dg.DagsterInstance | None", now: datetime
) -> Iterator[dict[str, Any]]:
    from data_platform.automation.due import missing, stale
    from data_platform.automation.freshness import ages

    age_of = {age.table: age for age in ages(project, published, instance, now)}
    unbuilt, outdated = list(missing(project, published)), list(stale(project, published))
    failures = _failures(instance) if instance else {}
    for name in sorted(project.tables, key=lambda name: _place(project, name)):
        table, age = project.tables[name], age_of.get(name)
        versions = published[name].versions if name in published else {}
        months = versions.keys() - {WHOLE}
        gaps = set(month_range(min(months), max(months))) - months if months else set()
        absent = _months(gaps | {due.item.month for due in unbuilt if due.item.table == name})
        behind = [due for due in outdated if due.item.table == name]
        outcomes = [(m, c, o) for m, v in versions.items() for c, o in v.outcomes.items()]
        checks, warned = {c for _, c, _ in outcomes}, {c for _, c, o in outcomes if not o.passed}
        broken = bool(age and age.is_late and table.kind != "source")
        problems = [f"FAILED {text}" for text in failures.get(name, ())]
        if age and age.is_late:
            problems.append(f"{'BROKEN' if broken else 'WARNING'} {name}: {age.text}")
        problems += [
            f"WARNING {name} {month}".strip() + f" check {check}: {outcome.summary}"
            for month, check, outcome in outcomes
            if not outcome.passed
        ]
        problems += [f"MISSING {name}: {absent}"] if absent else []
        problems += sorted({f"STALE {name}: {due.why.value}" for due in behind})
        time = max((version.time for version in versions.values()), default=None)
        summary = f"{len(checks - warned)}/{len(checks)} pass" if checks else ""
        yield {
            "table": name,
            "domain": table.domain,
            "published": time and f"{time:%Y-%m-%d %H:%M}Z",
            "rows": published[name].rows if time and not table.is_view else None,
            "checks": f"{summary}, load failed".lstrip(", ") if name in failures else summary,
            "freshness": f"{'LATE: ' if age.is_late else ''}{age.text}" if age else "",
            "missing": absent,
            "stale": _months({due.item.month for due in behind}),
            "broken": broken,
            "problems": problems,
        }


def _failures(instance: "dg.DagsterInstance") -> dict[str, list[str]]:
    """By table, the recent failures that no later run has put right."""
    import dagster as dg

    from data_platform.automation.alert_findings import ENDED, Trouble, read_run

    trouble = Trouble()
    for run in reversed(instance.get_runs(dg.RunsFilter(statuses=ENDED), limit=RECENT_RUNS)):
        findings, fine = read_run(instance, run)
        trouble.clear(fine)
        for finding in findings:
            trouble.add(finding)
    failures: dict[str, list[str]] = {}
    for finding, left in trouble.open:
        for name in {item.table for item in left}:
            failures.setdefault(name, []).append(finding.text.partition("\n")[0])
    return failures


def _place(project: "Project", name: str) -> tuple[str, int, str]:
    from data_platform.tables.contract import LAYERS

    table = project.tables[name]
    return table.domain, LAYERS.index(table.layer), name


def _months(partitions: set[str]) -> str:
    return "all" if WHOLE in partitions else describe_months(partitions)
