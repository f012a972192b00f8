"""A snapshot: the record of each table, as one step in a warehouse's history left them."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime

from data_platform.settings import MAIN
from data_platform.warehouse.history import Entry
from data_platform.warehouse.records import FORMAT, StoredTable


def timestamped_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}"


class Snapshot(Entry, frozen=True, kw_only=True):
    format: int
    parent: str = ""
    branch: str = MAIN
    # On a branch, the snapshot of main that it has everything of.
    base: str = ""
    # Each table's record is stored on its own, so a publish writes only those that changed.
    tables: dict[str, str] = {}
    # The record of what is withheld.
    withheld: str = ""
    # The runs that a rollback undid.
    undoes: list[str] = []


EMPTY = Snapshot(format=FORMAT, id="empty", time=datetime.fromtimestamp(0, UTC))


class SnapshotTables(Mapping[str, StoredTable]):
    """A snapshot's tables, each read by its name and record id only when it is asked for."""

    def __init__(self, snapshot: Snapshot, read: Callable[[str, str], StoredTable]) -> None:
        self._record_ids = snapshot.tables
        self._read = read

    def __getitem__(self, name: str) -> StoredTable:
        return self._read(name, self._record_ids[name])

    def __contains__(self, name: object) -> bool:
        return name in self._record_ids

    def __iter__(self) -> Iterator[str]:
        return iter(self._record_ids)

    def __len__(self) -> int:
        return len(self._record_ids)
