"""Earlier snapshots and their records, read from the log."""

from collections.abc import Iterator
from functools import cached_property

import msgspec

from data_platform.warehouse.bigquery.ledger import Ledger, State
from data_platform.warehouse.records import StoredTable, Tables
from data_platform.warehouse.snapshots import EMPTY, Snapshot, SnapshotTables
from data_platform.warehouse.withheld import Withheld


class LoggedPast:
    """The history that leads to one state. A record's id is that of the commit that wrote it."""

    def __init__(self, ledger: Ledger, state: State) -> None:
        self._ledger = ledger
        self.state = state
        self._records: dict[str, dict[str, str]] = {}

    @cached_property
    def _snapshots(self) -> dict[str, Snapshot]:
        logged = self._ledger.records("commit").items()
        found = {key: msgspec.json.decode(record, type=Snapshot) for key, record in logged}
        return found | {EMPTY.id: EMPTY}

    def history(self) -> Iterator[Snapshot]:
        snapshot = self.state.head.snapshot
        while snapshot.id != EMPTY.id:
            yield snapshot
            if not self.has(snapshot.parent):
                return
            snapshot = self.snapshot(snapshot.parent)

    def has(self, snapshot_id: str) -> bool:
        return snapshot_id in self._snapshots

    def snapshot(self, snapshot_id: str) -> Snapshot:
        return self._snapshots[snapshot_id]

    def tables(self, snapshot: Snapshot) -> Tables:
        return SnapshotTables(snapshot, self.record)

    def withheld(self, snapshot: Snapshot) -> list[Withheld]:
        if not snapshot.withheld:
            return []
        return msgspec.json.decode(self._logged("withhold")[snapshot.withheld], type=list[Withheld])

    def record(self, name: str, commit_id: str) -> StoredTable:
        if self.state.head.snapshot.tables.get(name) == commit_id:
            return self.state.tables[name]
        return msgspec.json.decode(self._logged("publish", name)[commit_id], type=StoredTable)

    def _logged(self, action: str, name: str = "") -> dict[str, str]:
        """One job fetches all of a table's records."""
        if name not in self._records:
            self._records[name] = self._ledger.records(action, name)
        return self._records[name]
