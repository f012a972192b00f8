"""The history interface, on the store's snapshots."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from data_platform.errors import PlatformError
from data_platform.warehouse.duckdb import rejected
from data_platform.warehouse.duckdb.rollback import rollback
from data_platform.warehouse.duckdb.statements import identifier, over_files, read_parquet
from data_platform.warehouse.history import Entry, History, RejectedLoad
from data_platform.warehouse.records import Tables, visible
from data_platform.warehouse.snapshots import Snapshot
from data_platform.warehouse.withheld import Withheld

if TYPE_CHECKING:
    from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse


class DuckDBHistory(History):
    def __init__(self, warehouse: "DuckDBWarehouse") -> None:
        self._warehouse = warehouse
        self._store = warehouse.store
        self._branch = warehouse.branch

    def entries(self) -> Iterator[Snapshot]:
        return self._store.history(self._store.head(self._branch))

    def tables_at(self, entry: Entry) -> Tables:
        return self._store.tables(self._store.snapshot(entry.id))

    def rejected_loads(self) -> Iterator[RejectedLoad]:
        self._store.head(self._branch)
        return rejected.rejected_loads(self._store, self._branch)

    def rejected_rows(self, load: RejectedLoad, check: str | None, scratch: Path) -> str:
        return f"SELECT * FROM {read_parquet(rejected.rows_file(self._store, load, check))}"

    def table_rows(self, name: str, tables: Tables, scratch: Path) -> str:
        select = f"SELECT * FROM {identifier(name)}"
        return over_files(select, visible(tables, [name]), self._store.root)

    def rollback(self, run_id: str, with_later: bool) -> tuple[Entry, bool]:
        return rollback(self._warehouse, run_id, with_later)

    def withheld(self) -> Sequence[Withheld]:
        return self._store.withheld(self._store.head(self._branch))

    def at(self, when: str) -> Snapshot:
        """A snapshot by its id, or the one that was this branch's head at a time."""
        if self._store.has(when):
            return self._store.snapshot(when)
        try:
            time = datetime.fromisoformat(when)
        except ValueError:
            time = None
        # An id would pass for a time with an offset.
        if time is None or self._store.is_id(when):
            raise PlatformError(
                f"{when!r} is neither a snapshot that `data-platform log` lists, nor a time like "
                "2025-03-01T09:00."
            )
        time = time if time.tzinfo else time.replace(tzinfo=UTC)
        oldest = "Nothing is published yet."
        for snapshot in self.entries():
            if snapshot.time <= time:
                return snapshot
            oldest = f"The oldest is of {snapshot.time.isoformat()}."
        raise PlatformError(f"No snapshot from as early as {time.isoformat()} is kept. {oldest}")
