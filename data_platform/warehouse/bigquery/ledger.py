"""The records of versions, in two BigQuery tables that change in the transaction of the data.

`catalog` has a row for each published table, and a head row without a name. Every commit must
move the head on from where it found it, so commits happen one after another. `log` only grows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
from google.api_core.exceptions import NotFound
from google.cloud import bigquery

from data_platform.errors import PlatformError
from data_platform.warehouse.bigquery.names import Names, literal, path
from data_platform.warehouse.bigquery.service import Service
from data_platform.warehouse.records import FORMAT, Record, StoredTable, Tables
from data_platform.warehouse.snapshots import EMPTY, Snapshot
from data_platform.warehouse.withheld import Withheld

STAGING_DAYS = 1
OVERTAKEN = "Another run published first"
_CATALOG = [
    bigquery.SchemaField(name, "STRING") for name in ("name", "commit_id", "job_id", "record")
]


class Head(Record, frozen=True, kw_only=True):
    format: int
    snapshot: Snapshot = EMPTY
    withheld: list[Withheld] = []
    # Tables and views that are committed, but whose DDL, which no transaction can hold, may not
    # have run yet. For a table, the staging table that holds all its rows meanwhile.
    unfinished: dict[str, str] = {}


@dataclass(frozen=True)
class State:
    commit_id: str = ""
    # The job that is running the unfinished DDL, or was.
    job_id: str = ""
    head: Head = field(default_factory=lambda: Head(format=FORMAT))
    tables: Tables = field(default_factory=dict)


@dataclass
class Script:
    """Statements that BigQuery runs as one job, which goes on even if this process is killed."""

    statements: list[str] = field(default_factory=list)
    parameters: dict[str, tuple[str, object]] = field(default_factory=dict)

    def add(self, *statements: str) -> None:
        self.statements.extend(statements)

    def json(self, value: object) -> str:
        """A parameter, because records would soon pass the limit on a query's length."""
        name = f"json{len(self.parameters)}"
        self.parameters[name] = ("STRING", msgspec.json.encode(value).decode())
        return f"@{name}"

    @property
    def sql(self) -> str:
        return "\n;\n".join(self.statements)


class Ledger:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._names = Names(service.settings)
        self.catalog = f"{self._names.records}.catalog"
        self.log = f"{self._names.records}.log"
        self._latest = State()

    def create(self) -> None:
        self._service.ensure_dataset(self._names.staging, STAGING_DAYS)
        if self._service.table(self.catalog):
            return
        self._service.ensure_dataset(self._names.records)
        script = Script()
        script.add(
            f"CREATE TABLE IF NOT EXISTS {path(self.log)} (commit_id STRING, time TIMESTAMP, "
            "action STRING, run_id STRING, name STRING, record STRING) CLUSTER BY action, name",
            f"CREATE TABLE IF NOT EXISTS {path(self.catalog)} AS SELECT '' AS name, "
            f"'empty' AS commit_id, '' AS job_id, {script.json(Head(format=FORMAT))} AS record",
        )
        self._service.query(script.sql, script.parameters)

    def read(self) -> State:
        """Listing rows takes no job and bills nothing."""
        heads = [row for row in self._rows(_CATALOG[:3]) if not row["name"]]
        if not heads:
            return State()
        latest = self._latest
        if (heads[0]["commit_id"], heads[0]["job_id"]) == (latest.commit_id, latest.job_id):
            return latest
        rows = {row["name"]: row for row in self._rows(_CATALOG)}
        head = rows.pop("")
        record = msgspec.json.decode(head["record"], type=Head)
        if record.format > FORMAT:
            raise PlatformError(
                f"{self.catalog} has format {record.format}, and this version of data-platform "
                f"reads up to {FORMAT}. Upgrade data-platform."
            )
        tables = {n: msgspec.json.decode(rows[n]["record"], type=StoredTable) for n in sorted(rows)}
        self._latest = state = State(head["commit_id"], head["job_id"], record, tables)
        return state

    def has(self, commit_id: str) -> bool:
        found = f"SELECT 1 AS one FROM {path(self.log)} WHERE commit_id = {literal(commit_id)}"
        return bool(self._service.rows(found))

    def records(self, action: str, name: str | None = None) -> dict[str, str]:
        """The log's records of one kind, by commit."""
        sql = f"SELECT commit_id, record FROM {path(self.log)} WHERE action = {literal(action)}"
        rows = self._service.rows(sql + (f" AND name = {literal(name)}" if name else ""))
        return {row["commit_id"]: row["record"] for row in rows}

    def move_head(self, script: Script, old: str, new: str, head: Head) -> None:
        """Fails the script if the head is no longer at the old commit."""
        job = "@@script.job_id" if head.unfinished else "''"
        script.add(
            f"UPDATE {path(self.catalog)} SET commit_id = IF(commit_id = {literal(old)}, "
            f"{literal(new)}, ERROR({literal(OVERTAKEN)})), job_id = {job}, "
            f"record = {script.json(head)} WHERE name = ''"
        )

    def record(self, script: Script, head: Head, tables: Mapping[str, StoredTable | None]) -> None:
        """None drops a table's record."""
        commit_id = head.snapshot.id
        records = {name: script.json(table) for name, table in tables.items() if table}
        script.add(
            f"DELETE FROM {path(self.catalog)} WHERE name IN ({', '.join(map(literal, tables))})"
        )
        if records:
            rows = (f"({literal(n)}, {literal(commit_id)}, '', {r})" for n, r in records.items())
            script.add(
                f"INSERT INTO {path(self.catalog)} (name, commit_id, job_id, record) "
                f"VALUES {', '.join(rows)}"
            )
        entries = [("publish", name, record) for name, record in records.items()]
        entries.append(("commit", "", script.json(head.snapshot)))
        if head.snapshot.withheld == commit_id:
            entries.append(("withhold", "", script.json(head.withheld)))
        self.append(script, commit_id, head.snapshot.run_id, entries)

    def append(
        self, script: Script, commit_id: str, run_id: str, entries: Sequence[tuple[str, str, str]]
    ) -> None:
        """Each entry is an action, a table's name, and the SQL for its record."""
        rows = (
            f"({literal(commit_id)}, CURRENT_TIMESTAMP(), {literal(action)}, {literal(run_id)}, "
            f"{literal(name)}, {record})"
            for action, name, record in entries
        )
        script.add(
            f"INSERT INTO {path(self.log)} (commit_id, time, action, run_id, name, record) "
            f"VALUES {', '.join(rows)}"
        )

    def _rows(self, fields: Sequence[bigquery.SchemaField]) -> list[Any]:
        with self._service.explained(), suppress(NotFound):
            return list(self._service.client.list_rows(self.catalog, selected_fields=fields))
        return []
