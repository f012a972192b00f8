"""Frees what no branch, run or recent reader needs."""

import fcntl
import os
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from data_platform.settings import setting
from data_platform.warehouse.duckdb.branches import branch_names
from data_platform.warehouse.duckdb.catalog import was_written_to
from data_platform.warehouse.duckdb.leases import is_held
from data_platform.warehouse.duckdb.runs import record_path
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.snapshots import Snapshot

KEEP_DAYS = 14
READER_HOURS = 24


def keep_days() -> int:
    return int(setting("KEEP_DAYS", str(KEEP_DAYS), pattern=r"\d{1,5}", expected="a whole number"))


@dataclass
class Collected:
    # By kind: how many, and their bytes.
    freed: dict[str, tuple[int, int]] = field(default_factory=dict)
    # Catalogs that a client wrote to. They are never freed.
    written_to: list[Path] = field(default_factory=list)


class _File(msgspec.Struct):
    location: str


class _Files(msgspec.Struct):
    files: list[_File] = []


class _Record(msgspec.Struct):
    """Only the files of a table's record, which decode many times faster than all of it."""

    versions: dict[str, _Files] = {}


def collect(
    store: Store, days: float, reader_hours: float = READER_HOURS, dry_run: bool = False
) -> Collected:
    """Runs beside publishes: those name only what a head holds, or what is newer than `recent`."""
    result = Collected()
    if not store.root.is_dir():
        return result
    with store.lock("gc"):
        now = time.time()
        leases = _entries(store, "leases")
        live = [path for path in leases if not path.name.startswith(".") and is_held(path)]
        recent = min([now - reader_hours * 3600, *map(_changed, live)])
        retained = min(recent, now - days * 86400)

        def free(kind: str, paths: Iterable[Path], before: float = recent) -> None:
            count, size = result.freed.get(kind, (0, 0))
            for path in paths:
                if _changed(path) < before:
                    count, size = count + 1, size + _remove(path, dry_run)
            result.freed[kind] = count, size

        # Under the lock, no catalog is between being built and being linked.
        with store.lock():
            links = [store.home / "warehouse.duckdb", *store.home.glob("branches/*.duckdb")]
            linked = {link.resolve().parent for link in links}
            heads = [store.head(branch) for branch in branch_names(store)]
        deleted = [path for path in _entries(store, "deleted") if _changed(path) >= recent]
        heads += [store.snapshot(path.name) for path in deleted if store.has(path.name)]
        kept = _superseded_since(store, heads, retained)
        being_read = _superseded_since(store, heads, recent).keys()
        catalogs, shown = _sort_catalogs(store, linked, being_read, recent, result)
        young = [p.stem for p in _entries(store, "snapshots") if _changed(p) >= recent]
        wanted = {*shown, *young, *(head.base for head in heads)} - kept.keys()
        kept |= {one: store.snapshot(one) for one in wanted if store.has(one)}
        records = {record for snapshot in kept.values() for record in snapshot.tables.values()}
        files = set(_data_files(store, records))
        records |= {snapshot.withheld for snapshot in kept.values()}
        runs = {record_path(store, snapshot.run_id) for snapshot in kept.values()}

        # Whatever names a file goes before the file, so an interruption breaks nothing.
        free("catalogs", catalogs)
        free("snapshots", (p for p in _entries(store, "snapshots") if p.stem not in kept))
        for path in (p for p in _entries(store, "tables") if p.stem not in records):
            with store.lock():  # A publish may be writing the same record again.
                free("table records", [path])
        free("data files", (p for p in _entries(store, "data") if p.name not in files))
        free("rejected loads", _entries(store, "rejected"), retained)
        free("run records", (p for p in _entries(store, "runs") if p not in runs), retained)
        drafts = [*store.root.glob("heads/.*"), *store.root.glob("undone/.*")]
        dead = [path for path in leases if path not in live]
        free("leftovers", [*_entries(store, "scratch"), *_entries(store, "deleted"), *drafts])
        for path in dead if not dry_run else ():
            if not path.name.startswith(".") or _changed(path) < now - 3600:
                path.unlink(missing_ok=True)
    return result


def _superseded_since(store: Store, heads: list[Snapshot], since: float) -> dict[str, Snapshot]:
    """The snapshots that were the head of a branch at some time since then."""
    found: dict[str, Snapshot] = {}
    for head in heads:
        for snapshot in store.history(head):
            known = snapshot.id in found
            found[snapshot.id] = snapshot
            if known or snapshot.time.timestamp() < since:
                break
    return found


def _sort_catalogs(
    store: Store, linked: set[Path], being_read: Collection[str], recent: float, result: Collected
) -> tuple[list[Path], set[str]]:
    """The catalogs that can go, and the snapshots that clients may be reading through others."""
    unused, shown = [], set()
    for folder in _entries(store, "catalogs"):
        snapshot_id, *finished = folder.name.split("_")
        if snapshot_id in being_read or _changed(folder) >= recent:
            shown.add(snapshot_id)
            continue
        files = list(folder.glob("*.duckdb")) if finished else []
        if folder.resolve() in linked or any(map(_is_open, files)):
            shown.add(snapshot_id)
        elif written := [file for file in files if was_written_to(file)]:
            result.written_to += written
        else:
            unused.append(folder)
    return unused, shown


def _is_open(catalog: Path) -> bool:
    """DuckDB holds a lock on a file for as long as a client has it open."""
    with catalog.open("r+b") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
    return False


def _data_files(store: Store, records: Iterable[str]) -> Iterator[str]:
    for record_id in records:
        content = (store.root / "tables" / f"{record_id}.json").read_bytes()
        for version in msgspec.json.decode(content, type=_Record).versions.values():
            yield from (file.location.rpartition("/")[2] for file in version.files)


def _entries(store: Store, folder: str) -> list[Path]:
    path = store.root / folder
    return [path / name for name in sorted(os.listdir(path))] if path.is_dir() else []  # noqa: PTH208


def _changed(path: Path) -> float:
    """Unlike the modification time, this is set by a rename too, and no copy carries it over."""
    with suppress(FileNotFoundError):
        return path.lstat().st_ctime
    return float("inf")


def _remove(path: Path, dry_run: bool) -> int:
    if path.is_dir() and not path.is_symlink():
        size = sum(file.lstat().st_size for file in path.rglob("*") if file.is_file())
        if not dry_run:
            shutil.rmtree(path)
        return size
    size = path.lstat().st_size
    if not dry_run:
        path.unlink()
    return size
