"""Finds the state of the warehouse that a past run worked on."""

from dataclasses import dataclass

from data_platform.errors import PlatformError
from data_platform.warehouse.changes import ids
from data_platform.warehouse.duckdb import runs
from data_platform.warehouse.duckdb.branches import branch_names
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.records import StoredTable
from data_platform.warehouse.snapshots import Snapshot


@dataclass(frozen=True)
class PastRun:
    record: runs.RunRecord
    # Its last snapshot, or if it published nothing, the one that it started from.
    snapshot: Snapshot
    # Inputs that another run replaced before that snapshot, as this run had read them.
    pinned: dict[str, StoredTable]


def past_run(store: Store, start: str) -> PastRun:
    found = runs.find(store, start)
    if len(found) != 1:
        raise PlatformError(
            f"{'Several runs start with' if found else 'No run is known as'} {start!r}. Give a "
            "run's id, or its first eight characters, from `data-platform log` or Dagster."
        )
    (record,) = found
    if record.branch not in branch_names(store) or not store.has(record.snapshot):
        raise PlatformError(f"The data that {record.id} saw is no longer kept.")
    # From its last snapshot back to its start.
    during: list[Snapshot] = []
    for snapshot in store.history(store.head(record.branch)):
        if snapshot.id == record.snapshot:
            break
        if during or snapshot.run_id == record.id:
            during.append(snapshot)
    during.append(store.snapshot(record.snapshot))
    return PastRun(record, during[0], _pinned(store, record, during))


def _pinned(store: Store, run: runs.RunRecord, during: list[Snapshot]) -> dict[str, StoredTable]:
    last = store.tables(during[0])
    built = (v for name in run.tables if name in last for v in last[name].versions.values())
    read = {
        (name, partition, version_id)
        for version in built
        if version.run_id == run.id
        for name, by_partition in version.inputs.items()
        for partition, version_id in by_partition.items()
    }
    pinned: dict[str, StoredTable] = {}
    for name, partition, version_id in sorted(read):
        states = (store.tables(snapshot).get(name) for snapshot in during)
        seen = next((t for t in states if t and ids(t).get(partition) == version_id), None)
        if seen and ids(last.get(name)).get(partition) != version_id:
            table = pinned.get(name) or last.get(name) or seen
            pinned[name] = table.with_versions(seen.only([partition]).versions)
    return pinned
