"""Runs the checks that need a query of their own, and finds the rows that fail any check."""

from collections.abc import Sequence

from data_platform.digest import digest
from data_platform.tables.auditing.checks import Check
from data_platform.tables.googlesql import quoted
from data_platform.tables.table import Run, Table, version_ids
from data_platform.warehouse.interface import Query
from data_platform.warehouse.records import Tables, visible


def is_left_to_owner(check: Check, run: Run, candidate: Tables) -> bool:
    """Another table's check does not run against rows that this run is about to replace."""
    if check.owner is None:
        return False
    if not all(name in candidate for name in check.reads):
        return True
    months = candidate[check.owner].versions.keys()
    replaced = not candidate[check.owner].monthly or months <= set(run.months)
    return check.owner in run.selected and replaced


def other_versions(check: Check, table: Table, partition: str, candidate: Tables) -> str:
    """Stands for what a check reads besides its own table."""
    if not check.reads or check.owner:
        return ""
    months = [partition] if table.monthly else None
    return digest(version_ids(visible(candidate, check.reads, months)))


def count_failing(
    check: Check, table: Table, partitions: Sequence[str], run: Run, candidate: Tables
) -> dict[str, dict[str, int]]:
    """For each partition: what is wrong, and with how many rows."""
    tables = _tables(check, table, partitions, run, candidate)
    counts: dict[str, dict[str, int]] = {partition: {} for partition in partitions}
    if check.claim and run.warehouse.proves(check.claim, tables):
        return counts
    by_month = table.monthly and not check.owner
    for what, sql in check.queries.items():
        month, group = ("month, ", " GROUP BY month") if by_month else ("", "")
        counting = f"SELECT {month}COUNT(*) AS failing FROM ({sql}) AS found{group}"
        for row in run.warehouse.rows(Query(counting, tables)):
            # A date or text. A row that names none of these months counts against all of them.
            named = str(row.get("month"))[: len("2024-01")]
            for partition in [named] if named in counts else partitions:
                counts[partition][what] = counts[partition].get(what, 0) + row["failing"]
    return counts


def failing_rows(
    check: Check, table: Table, partitions: Sequence[str], run: Run, candidate: Tables
) -> Query:
    selects = [f"SELECT * FROM ({sql}) AS found" for sql in check.queries.values()]
    if check.conditions:
        failing = " OR ".join(f"({condition})" for condition in check.conditions.values())
        selects.append(f"SELECT * FROM {quoted(table.name)} AS checked WHERE {failing}")
    return Query(" UNION ALL ".join(selects), _tables(check, table, partitions, run, candidate))


def _tables(
    check: Check, table: Table, partitions: Sequence[str], run: Run, candidate: Tables
) -> Tables:
    months = partitions if table.monthly and not check.owner else None
    tables = visible(candidate, [table.name, *check.reads], months)
    if check.owner and check.owner in run.selected:
        owner = tables[check.owner]
        tables[check.owner] = owner.only(owner.versions.keys() - set(run.months))
    return tables
