"""The history interface, on the log and on the clones that a publish leaves."""

import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from data_platform.errors import PlatformError
from data_platform.warehouse import undoing
from data_platform.warehouse.bigquery.ledger import State
from data_platform.warehouse.bigquery.names import unique
from data_platform.warehouse.bigquery.past import LoggedPast
from data_platform.warehouse.bigquery.scripts import REPLACED_DAYS, Commit, clone_name
from data_platform.warehouse.bigquery.statements import CLONED, map_files
from data_platform.warehouse.duckdb.statements import cast, identifier, read_parquet
from data_platform.warehouse.history import Entry, History, RejectedLoad
from data_platform.warehouse.records import DataFile, StoredTable, Tables, visible
from data_platform.warehouse.withheld import Withheld

if TYPE_CHECKING:
    from data_platform.warehouse.bigquery.warehouse import BigQueryWarehouse

REJECTED_DAYS = 30


class BigQueryHistory(History):
    def __init__(self, warehouse: "BigQueryWarehouse") -> None:
        self._warehouse = warehouse
        self._latest: LoggedPast | None = None

    def entries(self) -> Iterator[Entry]:
        return self._past(self._warehouse.committer.settled()).history()

    def tables_at(self, entry: Entry) -> Tables:
        past = self._latest
        if past is None or not past.has(entry.id):
            past = self._past(self._warehouse.committer.settled())
        return past.tables(past.snapshot(entry.id))

    def rejected_loads(self) -> Iterator[RejectedLoad]:
        ledger = self._warehouse.ledger
        logged = ledger.records("reject").values() if ledger.read().commit_id else ()
        found = (msgspec.json.decode(record, type=RejectedLoad) for record in logged)
        kept_since = datetime.now(UTC) - timedelta(days=REJECTED_DAYS)
        kept = (load for load in found if load.time > kept_since)
        return iter(sorted(kept, key=lambda load: load.time, reverse=True))

    def rejected_rows(self, load: RejectedLoad, check: str | None, scratch: Path) -> str:
        from data_platform.warehouse.bigquery import frames

        table_id = self._warehouse.names.staged(f"{load.id}_{check}" if check else load.id)
        path = scratch / unique("rows")
        frames.save_table(self._warehouse.service, table_id, path)
        return f"SELECT * FROM {read_parquet(path)}"

    def table_rows(self, name: str, tables: Tables, scratch: Path) -> str:
        path, table = scratch / unique("rows"), tables[name]
        self._warehouse.scan(name, visible(tables, [name])).sink_parquet(path)
        typed = ", ".join(cast(identifier(column.name), column) for column in table.columns)
        return f"SELECT {typed if table.has_contract else '*'} FROM {read_parquet(path)}"

    def withheld(self) -> Sequence[Withheld]:
        return self._warehouse.ledger.read().head.withheld

    def rollback(self, run_id: str, with_later: bool) -> tuple[Entry, bool]:
        own_id = str(uuid.uuid4())
        entry = self._warehouse.committer.commit(partial(self._undo, run_id, with_later, own_id))
        if entry:
            return entry, True
        history = list(self._past(self._warehouse.committer.settled()).history())
        return undoing.earlier_rollback(history, _full_id(history, run_id)), False

    def _undo(self, start: str, with_later: bool, own_id: str, state: State) -> Commit | None:
        past = self._past(state)
        history = list(past.history())
        run_id = _full_id(history, start)
        restored, run_ids = undoing.plan(past, history, run_id)
        if not restored:
            return None
        if len(run_ids) > 1 and not with_later:
            raise undoing.built_on(history, run_id, run_ids)
        return Commit(
            own_id,
            {name: table and self._with_rows(past, table) for name, table in restored.items()},
            undoing.withheld_after(past, history, run_ids, restored, own_id),
            undoes=sorted(run_ids),
            note=undoing.note(run_id, run_ids),
        )

    def _with_rows(self, past: LoggedPast, table: StoredTable) -> StoredTable:
        """The table, with each file that has left it since pointing to the clone that holds it."""
        now = past.state.tables.get(table.name)
        if now and _column_names(table) - _column_names(now):
            table = _with_dropped_columns(past, table)
        gone = [file for file in table.files if not now or file not in now.files]
        clones: dict[str, str] = {}
        for snapshot in past.history():
            if not gone:
                break
            parent = past.snapshot(snapshot.parent)
            if parent.tables.get(table.name) in (None, snapshot.tables.get(table.name)):
                continue
            held = past.tables(parent)[table.name].files
            clone = clone_name(snapshot.id, table.name)
            clones |= {file.location: clone for file in gone if file in held}
            gone = [file for file in gone if file not in held]
        service, names = self._warehouse.service, self._warehouse.names
        if gone or not all(service.table(names.staged(clone)) for clone in set(clones.values())):
            raise PlatformError(
                f"The earlier rows of {table.name} are gone: they are kept for {REPLACED_DAYS} "
                "days after being replaced. Nothing was changed."
            )

        def located(file: DataFile) -> DataFile:
            if file.location not in clones:
                return file
            return replace(file, location=f"{CLONED}/{clones[file.location]}/{file.location}")

        return map_files(table, located)

    def _past(self, state: State) -> LoggedPast:
        if self._latest is None or self._latest.state.commit_id != state.commit_id:
            self._latest = LoggedPast(self._warehouse.ledger, state)
        return self._latest


def _with_dropped_columns(past: LoggedPast, table: StoredTable) -> StoredTable:
    """Months that stayed lost a column when their table did, so they go back to before that."""
    for snapshot in past.history():
        earlier = past.tables(snapshot).get(table.name)
        if earlier and earlier.columns == table.columns:
            files = {file.location: file for file in earlier.files}
            break
    else:
        return table
    return map_files(table, lambda file: files.get(file.location, file))


def _column_names(table: StoredTable) -> set[str]:
    return {column.name for column in table.columns}


def _full_id(history: Sequence[Entry], start: str) -> str:
    return undoing.full_id({entry.run_id for entry in history}, start, "BigQuery")
