"""Snapshots on disk. Every file here is written once; only a branch's head is ever replaced."""

import uuid
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import msgspec

from data_platform import durable
from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.settings import MAIN
from data_platform.warehouse.records import FORMAT, Record, StoredTable


def timestamped_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}"


class Snapshot(Record, frozen=True, kw_only=True):
    format: int
    id: str = msgspec.field(default_factory=timestamped_id)
    time: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))
    parent: str | None = None
    branch: str = MAIN
    run_id: str = ""
    # Each table's record is a file of its own, so a publish writes only those that changed.
    tables: dict[str, str] = {}


class _Header(msgspec.Struct):
    format: int


EMPTY = Snapshot(format=FORMAT, id="empty")


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.root = home / "store"
        self._records: dict[str, StoredTable] = {}

    def head(self, branch: str) -> Snapshot:
        path = self.root / "heads" / branch
        if path.exists():
            return self.snapshot(path.read_text().strip())
        if branch != MAIN:
            raise PlatformError(f"There is no branch named {branch} in {self.home}.")
        return EMPTY

    def snapshot(self, snapshot_id: str) -> Snapshot:
        if snapshot_id == EMPTY.id:
            return EMPTY
        content = (self.root / "snapshots" / f"{snapshot_id}.json").read_bytes()
        found = msgspec.json.decode(content, type=_Header).format
        if found > FORMAT:
            raise PlatformError(
                f"The warehouse in {self.home} has format {found}, and this version of "
                f"data-platform reads up to {FORMAT}. Upgrade data-platform."
            )
        return msgspec.json.decode(content, type=Snapshot)

    def tables(self, snapshot: Snapshot) -> "SnapshotTables":
        return SnapshotTables(self, snapshot)

    def record(self, record_id: str) -> StoredTable:
        if record_id not in self._records:
            content = (self.root / "tables" / f"{record_id}.json").read_bytes()
            self._records[record_id] = msgspec.json.decode(content, type=StoredTable)
        return self._records[record_id]

    def write_record(self, table: StoredTable) -> str:
        content = msgspec.json.encode(table)
        record_id = digest(msgspec.Raw(content))
        durable.write_atomically(self.root / "tables" / f"{record_id}.json", content)
        self._records[record_id] = table
        return record_id

    def advance(self, snapshot: Snapshot) -> None:
        """Makes the snapshot the head of its branch. The caller holds the `heads` lock."""
        path = self.root / "snapshots" / f"{snapshot.id}.json"
        durable.write_atomically(path, msgspec.json.encode(snapshot))
        durable.write_atomically(self.root / "heads" / snapshot.branch, snapshot.id.encode())

    def lock(self, name: str = "heads") -> IO[bytes]:
        return durable.lock(self.root / "locks" / name)


class SnapshotTables(Mapping[str, StoredTable]):
    """A snapshot's tables, each read from disk when it is first asked for."""

    def __init__(self, store: Store, snapshot: Snapshot) -> None:
        self._store = store
        self._record_ids = snapshot.tables

    def __getitem__(self, name: str) -> StoredTable:
        return self._store.record(self._record_ids[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._record_ids)

    def __len__(self) -> int:
        return len(self._record_ids)
