"""What each run set out to do, and what a branch's runs have left undone.

A run's work is written down as undone before it starts, so that a kill leaves the same trace as
any other failure."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from data_platform import durable
from data_platform.digest import digest
from data_platform.settings import MAIN
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.records import Record

# The partitions of each table or check.
Work = Mapping[str, Collection[str]]


class RunRecord(Record, frozen=True, kw_only=True):
    id: str
    branch: str
    # The branch's head when it started.
    snapshot: str
    # The partitions of each table.
    tables: dict[str, list[str]]
    config: dict[str, Any] = {}
    partition_tags: dict[str, str] = {}


def record_path(store: Store, run_id: str) -> Path:
    """Named so that the start of an id finds it, while no id can name another folder."""
    return store.root / "runs" / f"{digest(run_id[:8])}-{digest(run_id)}.json"


def begin(store: Store, run: RunRecord, work: Work) -> None:
    """Has no effect for a run that is known, since each of its processes calls this."""
    with store.lock():
        if record_path(store, run.id).exists():
            return
        if run.branch != MAIN:
            own = {name: sorted(partitions) for name, partitions in work.items()}
            _write_undone(store, run.branch, undone(store, run.branch) | {run.id: own})
        durable.write_atomically(record_path(store, run.id), msgspec.json.encode(run))


def settle(store: Store, branch: str, run_id: str, done: Work) -> None:
    """What a run has done is done for the earlier runs that failed at it, too."""
    with store.lock():
        runs = undone(store, branch)
        if run_id not in runs:
            return
        for earlier in list(runs)[: list(runs).index(run_id) + 1]:
            left = {
                name: [p for p in partitions if p not in done.get(name, ())]
                for name, partitions in runs[earlier].items()
            }
            runs[earlier] = {name: partitions for name, partitions in left.items() if partitions}
        _write_undone(store, branch, runs)


def abandon(store: Store, branch: str, run_ids: Collection[str]) -> None:
    """The caller holds the store's lock."""
    runs = undone(store, branch)
    if runs.keys() & run_ids:
        _write_undone(store, branch, {run: runs[run] for run in runs if run not in run_ids})


def undone(store: Store, branch: str) -> dict[str, dict[str, list[str]]]:
    """By run, the earliest first."""
    with suppress(FileNotFoundError):
        content = store.of_branch("undone", branch).read_bytes()
        return msgspec.json.decode(content, type=dict[str, dict[str, list[str]]])
    return {}


def find(store: Store, start: str) -> list[RunRecord]:
    """The runs whose ids start like this, given at least eight characters."""
    paths = (store.root / "runs").glob(f"{digest(start[:8])}-*.json")
    found = (msgspec.json.decode(path.read_bytes(), type=RunRecord) for path in paths)
    return [run for run in found if run.id.startswith(start)]


def _write_undone(store: Store, branch: str, runs: Mapping[str, Work]) -> None:
    content = msgspec.json.encode({run: work for run, work in runs.items() if work})
    durable.write_atomically(store.of_branch("undone", branch), content)
