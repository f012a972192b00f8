"""Tells Dagster of what was published without a run: a merge, a rollback or a forget."""

from collections.abc import Iterator

import dagster as dg

from data_platform.tables.dagster.keys import asset_key
from data_platform.tables.dagster.metadata import version_metadata
from data_platform.warehouse.history import Entry, TableChange
from data_platform.warehouse.records import StoredTable, Tables


def announce(instance: dg.DagsterInstance, entry: Entry, published: Tables, branch: str) -> None:
    """Reports the entry's tables as they are now, so doing it again or late does no harm."""
    for change in entry.changes:
        key, table = asset_key(change.table, branch), published.get(change.table)
        for materialization in _materializations(key, entry, change, table):
            instance.report_runless_asset_event(materialization)
        for evaluation in _checks(key, table):
            instance.report_runless_asset_event(evaluation)


def _materializations(
    key: dg.AssetKey, entry: Entry, change: TableChange, table: StoredTable | None
) -> Iterator[dg.AssetMaterialization]:
    for partition in change.partitions:
        version = table.versions.get(partition) if table else None
        if version:
            metadata = version_metadata(version, partition, reused=True)
        else:
            # Dagster cannot take a materialization back, short of wiping the asset's history.
            rows = "dagster/partition_row_count" if partition else "dagster/row_count"
            metadata = {rows: 0, "removed": True}
        yield dg.AssetMaterialization(
            key,
            description=f"{'Published' if version else 'Removed'} by a {entry.action}.",
            partition=partition or None,
            metadata=metadata | {entry.action: entry.note, "snapshot": entry.id},
            tags={
                "dagster/data_version": version.id if version else entry.run_id,
                "dagster/data_version_is_user_provided": "true",
            },
        )


def _checks(key: dg.AssetKey, table: StoredTable | None) -> Iterator[dg.AssetCheckEvaluation]:
    """Each check's result for the newest version, unless it warns of another."""
    versions = sorted(table.versions.values(), key=lambda version: version.time) if table else []
    for name, newest in versions[-1].outcomes.items() if versions else ():
        outcomes = (version.outcomes.get(name, newest) for version in reversed(versions))
        shown = next((outcome for outcome in outcomes if not outcome.passed), newest)
        yield dg.AssetCheckEvaluation(
            key,
            name,
            shown.passed,
            metadata={"result": shown.summary},
            # A version that failed a blocking check would not have been published.
            severity=dg.AssetCheckSeverity.WARN,
        )
