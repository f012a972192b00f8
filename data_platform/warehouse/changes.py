"""How two states of a table differ."""

from collections.abc import Collection

from msgspec.structs import replace

from data_platform.months import describe_months
from data_platform.warehouse.history import TableChange
from data_platform.warehouse.records import WHOLE, StoredTable, Version


def versions(table: StoredTable | None) -> dict[str, Version]:
    return table.versions if table else {}


def ids(table: StoredTable | None) -> dict[str, str]:
    return {partition: version.id for partition, version in versions(table).items()}


def definition(table: StoredTable | None) -> StoredTable | None:
    return replace(table, versions={}) if table else None


def shape(table: StoredTable | None) -> object:
    """What rows and views that were written for a table rely on."""
    return (table.columns, table.monthly, bool(table.view)) if table else None


def changed_partitions(old: StoredTable | None, new: StoredTable | None) -> list[str]:
    before, after = ids(old), ids(new)
    return sorted(p for p in before.keys() | after.keys() if before.get(p) != after.get(p))


def bear_on(changed: Collection[str], partition: str, both_monthly: bool) -> bool:
    """Whether a change to these partitions of one table concerns this partition of its reader."""
    return partition in changed if both_monthly else bool(changed)


def table_change(name: str, old: StoredTable | None, new: StoredTable | None) -> TableChange | None:
    partitions = changed_partitions(old, new)
    if not partitions and definition(old) == definition(new):
        return None
    reasons = {v.accepted_change for p, v in versions(new).items() if p in partitions}
    return TableChange(
        table=name,
        partitions=partitions,
        rows_before=row_count(old),
        rows=row_count(new),
        accepted_change="; ".join(sorted(reasons - {""})),
    )


def row_count(table: StoredTable | None) -> int | None:
    return table.rows if table else None


def named(table: StoredTable, partitions: Collection[str]) -> str:
    keys = sorted(set(partitions) - {WHOLE})
    return f"{table.name} {describe_months(keys) if table.monthly else ', '.join(keys)}".strip()
