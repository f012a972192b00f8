"""Publishes in one transaction: the rows of every table, and their records.

DDL cannot be part of a transaction. So a table that changes shape is first built in full beside
the old one, and the commit names that copy. The same job then puts it in place, and if that job
fails halfway, whoever next looks at the warehouse finishes the work."""

import time
from collections.abc import Mapping
from contextlib import suppress

import tenacity
from google.api_core.exceptions import Forbidden, NotFound, PreconditionFailed
from google.cloud import bigquery
from msgspec.structs import replace

from data_platform.errors import PlatformError
from data_platform.warehouse.bigquery import statements
from data_platform.warehouse.bigquery.ledger import OVERTAKEN, Ledger, Script, State
from data_platform.warehouse.bigquery.names import Names, expiring, identifier, path, unique
from data_platform.warehouse.bigquery.service import PAUSE, Service
from data_platform.warehouse.bigquery.shape import (
    LABELS,
    Shape,
    create_table,
    describe,
    stored_columns,
)
from data_platform.warehouse.bigquery.statements import PUBLISHED, state_of
from data_platform.warehouse.interface import Publication
from data_platform.warehouse.records import DataFile, StoredTable, Tables, visible

_CONTENDED_ATTEMPTS = 20
_UNSEEN_JOB_SECONDS = 600
# How BigQuery and its emulator say that two transactions met.
_COLLISIONS = (OVERTAKEN, "concurrent update", "Transaction conflict")


class _Overtaken(PlatformError):
    """The head moved, so the work is planned again from where it is now."""


_until_not_overtaken = tenacity.retry(
    retry=tenacity.retry_if_exception_type(_Overtaken),
    stop=tenacity.stop_after_attempt(_CONTENDED_ATTEMPTS),
    wait=PAUSE,
    reraise=True,
)


class Publisher:
    def __init__(self, service: Service, ledger: Ledger) -> None:
        self._service = service
        self._ledger = ledger
        self._names = Names(service.settings)

    @_until_not_overtaken
    def settled(self) -> State:
        """The records, at a moment when the tables are exactly as they say."""
        started = time.monotonic()
        while (state := self._ledger.read()).unfinished:
            if self._is_running(state.job_id, time.monotonic() - started):
                time.sleep(1)
            else:
                self._take_over(state)
        return state

    @_until_not_overtaken
    def publish(self, publication: Publication) -> None:
        state, commit_id = self.settled(), unique("commit")
        changed: dict[str, StoredTable | None] = dict.fromkeys(
            name for name in publication.dropped if name in state.tables
        )
        for change in publication.changes:
            changed[change.table.name] = change.applied_to(state.tables.get(change.table.name))
        if not changed:
            return
        script = None
        try:
            script = self._plan(state, commit_id, publication.run_id, changed)
            self._service.query(script.sql, script.parameters)
        except PlatformError as error:
            # An error does not prove that nothing happened: the answer may have been lost.
            if script is None or not self._ledger.has(commit_id):
                raise self._overtaken_or(error, state) from None
            self.settled()
        self._describe({name: table for name, table in changed.items() if table})

    def _plan(
        self, state: State, commit_id: str, run_id: str, changed: Mapping[str, StoredTable | None]
    ) -> Script:
        found = {name: self._service.table(self._names.of(name)) for name in changed}
        for name, table in changed.items():
            _require_expected(self._names.of(name), found[name], state.tables.get(name), table)
        for schema in {name.partition(".")[0] for name in changed if not found[name]}:
            self._service.ensure_dataset(self._names.of(schema))
        before, writes, unfinished = [], [], {}
        for name, table in changed.items():
            existing, target = found[name], self._names.of(name)
            if table is None or table.view:
                unfinished[name] = ""
            elif existing is None or not _must_replace(existing, table):
                if existing is None:
                    before.append(create_table("CREATE TABLE IF NOT EXISTS", target, table))
                writes += self._writes(state.tables.get(name), table)
            else:
                unfinished[name] = unique("replacement")
                rows = statements.select_stored(table, self._names)
                copy = self._names.staged(unfinished[name])
                # A job that is run again must leave alone a copy that is already committed.
                before.append(create_table("CREATE TABLE IF NOT EXISTS", copy, table, rows))
        records = {name: table and _as_published(table) for name, table in changed.items()}
        script = Script([*before, "BEGIN TRANSACTION"])
        self._ledger.move_head(script, state.commit_id, commit_id, unfinished)
        script.add(*writes)
        self._ledger.record(script, commit_id, run_id, records)
        script.add("COMMIT TRANSACTION")
        if unfinished:
            tables = {name: table for name, table in {**state.tables, **records}.items() if table}
            self._finish(script, commit_id, unfinished, tables)
        return script

    def _writes(self, old: StoredTable | None, new: StoredTable) -> list[str]:
        """Deletes and inserts only in the partitions that changed."""
        target = self._names.of(new.name)
        staged = statements.holders(new, self._names)
        kept = staged.pop(target, {})
        before = {p: version.files for p, version in old.versions.items()} if old else {}
        partitions = [
            partition
            for partition in before.keys() | new.versions.keys()
            if partition not in new.versions
            or _locations(before.get(partition, [])) != _locations(new.versions[partition].files)
        ]
        if not partitions:
            return []
        leaving = statements.in_partitions(new, partitions) if kept else "TRUE"
        if staying := {partition: kept[partition] for partition in partitions if partition in kept}:
            leaving += f" AND NOT ({statements.row_filter(new, staying)})"
        writes = [f"DELETE FROM {path(target)} AS _stored WHERE {leaving}"]
        if staged:
            columns = stored_columns(new)
            writes.append(
                f"INSERT INTO {path(target)} ({', '.join(identifier(c.name) for c in columns)})\n"
                + statements.select_rows(new, staged, columns)
            )
        return writes

    def _finish(
        self, script: Script, commit_id: str, unfinished: Mapping[str, str], tables: Tables
    ) -> None:
        """The DDL, planned from what is there now, so that it can be repeated."""
        copies = {name: path(self._names.staged(c)) for name, c in unfinished.items() if c}
        # From here on a copy may be all that there is of its table.
        script.add(*(f"ALTER TABLE {copy} SET {expiring(3650)}" for copy in copies.values()))
        dropped = [name for name in unfinished if name not in tables]
        remaining = visible(tables, [name for name in unfinished if name in tables])
        for name in [*dropped, *(name for name in remaining if name in unfinished)]:
            target, table = self._names.of(name), tables.get(name)
            found = self._service.table(target)
            if found and not (table and _can_replace_in_one_step(found, table)):
                script.add(f"DROP {'VIEW' if _is_view(found) else 'TABLE'} {path(target)}")
            if table and table.view:
                query = statements.over_published(table.view, table.needs, self._names)
                view = statements.select_view(table, query)
                script.add(f"CREATE OR REPLACE VIEW {path(target)} AS {view}")
            elif table:
                rows = f"SELECT * FROM {copies[name]}"
                script.add(create_table("CREATE OR REPLACE TABLE", target, table, rows))
        self._ledger.move_head(script, commit_id, unique("finished"), {})
        script.add(*(f"DROP TABLE {copy}" for copy in copies.values()))

    def _take_over(self, state: State) -> None:
        claim = unique("takeover")
        script = Script()
        self._ledger.move_head(script, state.commit_id, claim, state.unfinished)
        self._finish(script, claim, state.unfinished, state.tables)
        try:
            # Its tables were built within the limit once already.
            self._service.query(script.sql, script.parameters, limited=False)
        except PlatformError as error:
            if self._ledger.read().commit_id != claim or _is_collision(error):
                raise self._overtaken_or(error, state) from None
            raise PlatformError(
                f"{', '.join(state.unfinished)} is committed, but could not be put in place. "
                f"{error} No rows are lost: put that right, and the next run finishes it."
            ) from None
        self._describe({n: table for n, table in state.tables.items() if n in state.unfinished})

    def _is_running(self, job_id: str, waited: float) -> bool:
        with self._service.explained():
            try:
                return bool(self._service.client.get_job(job_id).state != "DONE")
            except NotFound:
                return False
            except Forbidden:
                # Another account's job, which most likely ends in a moment.
                if waited > _UNSEEN_JOB_SECONDS:
                    raise
                return True

    def _overtaken_or(self, error: PlatformError, state: State) -> PlatformError:
        moved = self._ledger.read().commit_id != state.commit_id
        return _Overtaken(str(error)) if moved or _is_collision(error) else error

    def _describe(self, tables: Tables) -> None:
        for name, table in tables.items():
            # The publish has happened, and the next one makes up for descriptions left out here.
            with suppress(PlatformError), self._service.explained(), suppress(PreconditionFailed):
                found = self._service.client.get_table(self._names.of(name))
                if properties := describe(found, table):
                    self._service.client.update_table(found, properties)


def _require_expected(
    table_id: str, found: bigquery.Table | None, old: StoredTable | None, new: StoredTable | None
) -> None:
    # An empty table with our label is what a first publish that failed leaves behind.
    if found and not old and (found.num_rows or not LABELS.items() <= found.labels.items()):
        raise PlatformError(
            f"{table_id} exists, but the platform has no record of it and will not replace it. "
            "Rename or drop it, or set DATA_PLATFORM_DATASET_PREFIX."
        )
    if not found and new and any(state_of(file) == PUBLISHED for file in new.files):
        raise PlatformError(
            f"{table_id} was deleted outside the platform. Restore it by time travel, or "
            "materialize all its months in one run with the option rebuild."
        )


def _is_collision(error: PlatformError) -> bool:
    return any(words in str(error) for words in _COLLISIONS)


def _is_view(found: bigquery.Table) -> bool:
    return bool(found.table_type == "VIEW")


def _must_replace(found: bigquery.Table, table: StoredTable) -> bool:
    return _is_view(found) or Shape.found(found) != Shape.wanted(table)


def _can_replace_in_one_step(found: bigquery.Table, table: StoredTable) -> bool:
    """CREATE OR REPLACE refuses another kind of object, partitioning or clustering."""
    if _is_view(found) or table.view:
        return _is_view(found) and bool(table.view)
    have, want = Shape.found(found), Shape.wanted(table)
    return (have.partitioning, have.clustering) == (want.partitioning, want.clustering)


def _locations(files: list[DataFile]) -> set[str]:
    return {file.location for file in files}


def _as_published(table: StoredTable) -> StoredTable:
    columns = {column.name for column in table.columns}

    def published(file: DataFile) -> DataFile:
        return replace(
            file,
            location=f"{PUBLISHED}/{file.location.partition('/')[2]}",
            types={name: kind for name, kind in file.types.items() if name in columns},
        )

    return table.with_versions(
        {p: replace(v, files=list(map(published, v.files))) for p, v in table.versions.items()}
    )
