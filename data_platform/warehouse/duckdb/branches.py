"""Creates, lists and deletes branches. A branch is a head and a catalog; it copies no data."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from data_platform import durable
from data_platform.errors import PlatformError
from data_platform.settings import MAIN
from data_platform.warehouse.duckdb import runs
from data_platform.warehouse.duckdb.leases import is_held
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.records import StoredTable
from data_platform.warehouse.snapshots import Snapshot

if TYPE_CHECKING:
    from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse


def branch_names(store: Store) -> list[str]:
    return [MAIN, *sorted({path.name for path in store.root.glob("heads/[!.]*")} - {MAIN})]


def create_branch(
    warehouse: "DuckDBWarehouse",
    name: str,
    start: Snapshot | None = None,
    pinned: Mapping[str, StoredTable] = {},
) -> Snapshot:
    """From main as it is, or from an earlier snapshot with some tables pinned."""
    store = warehouse.store
    head_file = store.of_branch("heads", name)
    with store.lock("gc"), store.lock():
        if name == MAIN or head_file.exists():
            raise PlatformError(f"The branch {name} exists already. Delete it, or use a new name.")
        start = start or store.head(MAIN)
        base = start.base or start.id
        if not (store.has(start.id) and store.has(base)):
            raise PlatformError(f"The snapshot {start.id} is past its retention.")
        store.of_branch("undone", name).unlink(missing_ok=True)
        snapshot = store.successor(
            start, pinned, action="branch", branch=name, base=base, note=name
        )
        warehouse.commit(snapshot)
    return snapshot


def delete_branch(warehouse: "DuckDBWarehouse", name: str) -> None:
    store = warehouse.store
    if name == MAIN:
        raise PlatformError("main cannot be deleted.")
    with store.lock():
        head = store.head(name)
        if going := [r for r in runs.undone(store, name) if is_held(runs.record_path(store, r))]:
            raise PlatformError(f"The run {going[0]} is still going on {name}. Let it end first.")
        # Tells gc since when the branch is gone, for the sake of those who still read it.
        durable.write_atomically(store.root / "deleted" / head.id, b"")
        warehouse.catalog_of(name).unlink()
        store.of_branch("heads", name).unlink()
        durable.sync(store.root / "heads")
        store.of_branch("undone", name).unlink(missing_ok=True)
