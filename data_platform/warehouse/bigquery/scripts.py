"""The SQL of a commit. One transaction changes the rows of every table, and their records.

DDL cannot be part of a transaction. So a table that changes shape is first built in full beside
the old one, and the commit names that copy. The same job then puts it in place, and if that job
fails halfway, whoever next looks at the warehouse finishes the work."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from google.cloud import bigquery
from msgspec.structs import replace

from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.warehouse.bigquery import statements
from data_platform.warehouse.bigquery.ledger import Head, Ledger, Script, State
from data_platform.warehouse.bigquery.names import Names, expiring, identifier, path, unique
from data_platform.warehouse.bigquery.service import Service
from data_platform.warehouse.bigquery.shape import (
    LABELS,
    Shape,
    create_table,
    stored_columns,
)
from data_platform.warehouse.bigquery.statements import PUBLISHED, state_of
from data_platform.warehouse.changes import table_change
from data_platform.warehouse.records import FORMAT, DataFile, StoredTable, Tables, visible
from data_platform.warehouse.snapshots import Snapshot, timestamped_id
from data_platform.warehouse.withheld import Withheld

REPLACED_DAYS = 14


@dataclass(frozen=True)
class Commit:
    run_id: str
    # None drops a table.
    changed: Mapping[str, StoredTable | None]
    withheld: Sequence[Withheld]
    # The runs that a rollback undoes.
    undoes: Sequence[str] = ()
    note: str = ""


def clone_name(commit_id: str, name: str) -> str:
    """The staging table that holds a table as it was before this commit."""
    return f"before_{digest(commit_id, name)}"


class Scripts:
    def __init__(self, service: Service, ledger: Ledger) -> None:
        self._service = service
        self._ledger = ledger
        self._names = Names(service.settings)

    def committing(self, state: State, commit: Commit) -> tuple[Script, Snapshot]:
        changed, commit_id = commit.changed, timestamped_id()
        found = {name: self._service.table(self._names.of(name)) for name in changed}
        for name, table in changed.items():
            _require_expected(self._names.of(name), found[name], state.tables.get(name), table)
        for schema in {name.partition(".")[0] for name in changed if not found[name]}:
            self._service.ensure_dataset(self._names.of(schema))
        records = {name: table and _as_published(table) for name, table in changed.items()}
        before, writes, unfinished = [], [], {}
        for name, table in changed.items():
            existing, target = found[name], self._names.of(name)
            if existing and _loses_rows(state.tables.get(name), records[name]):
                clone = path(self._names.staged(clone_name(commit_id, name)))
                before.append(f"CREATE TABLE IF NOT EXISTS {clone} CLONE {path(target)}")
                before.append(f"ALTER TABLE {clone} SET {expiring(REPLACED_DAYS)}")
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
        head = replace(_next_head(state, commit, commit_id, records), unfinished=unfinished)
        script = Script([*before, "BEGIN TRANSACTION"])
        self._ledger.move_head(script, state.commit_id, commit_id, head)
        script.add(*writes)
        self._ledger.record(script, head, records)
        script.add("COMMIT TRANSACTION")
        if unfinished:
            tables = {name: table for name, table in {**state.tables, **records}.items() if table}
            self._finish(script, commit_id, head, tables)
        return script, head.snapshot

    def taking_over(self, state: State, claim: str) -> Script:
        script = Script()
        self._ledger.move_head(script, state.commit_id, claim, state.head)
        self._finish(script, claim, state.head, state.tables)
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

    def _finish(self, script: Script, commit_id: str, head: Head, tables: Tables) -> None:
        """The DDL, planned from what is there now, so that it can be repeated."""
        unfinished = head.unfinished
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
        self._ledger.move_head(script, commit_id, unique("finished"), replace(head, unfinished={}))
        script.add(*(f"DROP TABLE {copy}" for copy in copies.values()))


def _next_head(
    state: State, commit: Commit, commit_id: str, records: Mapping[str, StoredTable | None]
) -> Head:
    parent, withheld = state.head.snapshot, list(commit.withheld)
    changes = (table_change(n, state.tables.get(n), records[n]) for n in sorted(records))
    kept = {name: written for name, written in parent.tables.items() if name not in records}
    snapshot = Snapshot(
        format=FORMAT,
        id=commit_id,
        time=datetime.now(UTC),
        action="rollback" if commit.undoes else "run",
        run_id=commit.run_id or str(uuid.uuid4()),
        note=commit.note,
        changes=[change for change in changes if change],
        parent=parent.id,
        tables=kept | {name: commit_id for name, table in records.items() if table},
        withheld=parent.withheld if withheld == state.head.withheld else commit_id,
        undoes=list(commit.undoes),
    )
    return Head(format=FORMAT, snapshot=snapshot, withheld=withheld)


def _loses_rows(old: StoredTable | None, new: StoredTable | None) -> bool:
    """Or loses a column of rows that stay."""
    staying = new.files if new else []
    return bool(old and any(file not in staying for file in old.files))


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
            location="/".join([PUBLISHED, *file.location.split("/")[-2:]]),
            types={name: kind for name, kind in file.types.items() if name in columns},
        )

    return statements.map_files(table, published)
