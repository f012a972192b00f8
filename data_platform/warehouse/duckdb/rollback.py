"""Puts back what a run replaced, in a new snapshot that names the old files."""

import uuid
from collections.abc import Collection
from typing import TYPE_CHECKING

from data_platform.errors import PlatformError
from data_platform.warehouse import undoing
from data_platform.warehouse.duckdb import runs
from data_platform.warehouse.duckdb.leases import is_held
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.snapshots import Snapshot

if TYPE_CHECKING:
    from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse


def rollback(warehouse: "DuckDBWarehouse", start: str, with_later: bool) -> tuple[Snapshot, bool]:
    store, branch = warehouse.store, warehouse.branch
    warehouse.prepare()
    with store.lock("gc"), store.between_steps(branch), store.lock():
        head = store.head(branch)
        history = list(store.history(head))
        unfinished = runs.undone(store, branch).keys()
        run_id = undoing.full_id({one.run_id for one in history} | unfinished, start, branch)
        restored, run_ids = undoing.plan(store, history, run_id)
        _require_undoable(store, run_ids)
        if not restored and not run_ids & unfinished:
            return undoing.earlier_rollback(history, run_id), False
        if len(run_ids) > 1 and not with_later:
            raise undoing.built_on(history, run_id, run_ids)
        own_id = str(uuid.uuid4())
        snapshot = store.successor(
            head,
            restored,
            undoing.withheld_after(store, history, run_ids, restored, own_id),
            action="rollback",
            run_id=own_id,
            undoes=sorted(run_ids),
            note=undoing.note(run_id, run_ids),
        )
        warehouse.commit(snapshot)
        runs.abandon(store, branch, run_ids)
        return snapshot, True


def _require_undoable(store: Store, run_ids: Collection[str]) -> None:
    for run_id in run_ids:
        if is_held(runs.record_path(store, run_id)):
            raise PlatformError(f"The run {run_id} is still going. Let it end, or stop it, first.")
        started = [run.snapshot for run in runs.find(store, run_id)]
        if not all(map(store.has, started)):
            raise undoing.too_old(run_id)
