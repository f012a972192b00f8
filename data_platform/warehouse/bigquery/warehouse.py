"""The warehouse interface, on BigQuery."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from sqlglot.errors import SqlglotError

from data_platform import durable
from data_platform.columns import Column
from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.settings import BigQuerySettings
from data_platform.warehouse.bigquery import statements
from data_platform.warehouse.bigquery.committer import Committer
from data_platform.warehouse.bigquery.conform import conforming, require_exact_types
from data_platform.warehouse.bigquery.history import REJECTED_DAYS, BigQueryHistory
from data_platform.warehouse.bigquery.ledger import Ledger, Script
from data_platform.warehouse.bigquery.names import Names, expiring, path, unique
from data_platform.warehouse.bigquery.service import Service
from data_platform.warehouse.bigquery.shape import PARTITION_KEY, field_type, schema_of
from data_platform.warehouse.bigquery.statements import COMPUTED, LOADED, PUBLISHED, state_of
from data_platform.warehouse.interface import Publication, Query, Rejection, Warehouse
from data_platform.warehouse.records import WHOLE, DataFile, StoredTable, Tables

if TYPE_CHECKING:
    import polars as pl

# Under BigQuery's limit of 1,024,000 characters for a query.
_MAX_QUERY_LENGTH = 900_000


class BigQueryWarehouse(Warehouse):
    def __init__(self, settings: BigQuerySettings, home: Path, run_id: str = "") -> None:
        self.service = Service(settings, run_id)
        self.names = Names(settings)
        self.ledger = Ledger(self.service)
        self.committer = Committer(self.service, self.ledger)
        self.history = BigQueryHistory(self)
        self._home = home
        self._held = ExitStack()

    def prepare(self) -> None:
        self.ledger.create()

    def published(self) -> Tables:
        return self.committer.settled().tables

    def writing(self, names: Iterable[str]) -> ExitStack:
        """Runs on other machines do not wait, and the later of two is refused when it publishes."""
        names = sorted(names)
        locks = self._held.enter_context(ExitStack())
        for name in names:
            locks.enter_context(durable.lock(self._home / "locks" / digest(self.names.of(name))))
        self.service.work_for(names[0] if len(names) == 1 else names[0].partition(".")[0])
        return locks

    def usage(self) -> dict[str, int]:
        return {"bytes_billed": sum(self.service.bytes_billed)}

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        (self._home / "scratch").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._home / "scratch") as folder:
            yield Path(folder)

    def stage_query(
        self, table: StoredTable, queries: Mapping[str, Query]
    ) -> dict[str, list[DataFile]]:
        first = next(iter(queries.values()))
        found = self._result_types(first)
        selects = {p: conforming(table, found, p, self._text(q)) for p, q in queries.items()}
        types = {column.name: column.type for column in table.columns}
        staged = {}
        for partitions in _fitting_one_query(selects):
            stage = unique("stage")
            union = "\nUNION ALL ".join(selects[partition] for partition in partitions)
            create = f"CREATE OR REPLACE TABLE {path(self.names.staged(stage))} AS {union}"
            self.service.query(create, first.parameters)
            for partition in partitions:
                location = f"{COMPUTED}/{stage}/{partition}"
                staged[partition] = [DataFile(location=location, types=types)]
        self._require_unchanged(*(query.tables for query in queries.values()))
        return staged

    def stage_parquet(
        self, table: StoredTable, files: Mapping[str, Sequence[DataFile]]
    ) -> dict[str, list[DataFile]]:
        # Commands that only query start faster without Polars.
        from data_platform.warehouse.bigquery import uploads

        stage = unique("stage")
        columns = [
            replace(column, type="STRING") if column.type in statements.LOADED_AS_TEXT else column
            for column in table.columns
        ]
        if not table.has_contract and WHOLE not in files:
            columns.append(Column(PARTITION_KEY, "STRING"))
        if any(files.values()):
            with self.scratch() as folder:
                combined = folder / "combined.parquet"
                uploads.combine(table, files, combined)
                self.service.load(combined, self.names.staged(stage), schema_of(columns))
        return {
            partition: [
                DataFile(
                    location=f"{LOADED}/{stage}/{partition}-{number}",
                    types=file.types,
                    physical_schema="" if table.has_contract else uploads.polars_schema(file),
                    part=file.part,
                )
                for number, file in enumerate(own)
            ]
            for partition, own in files.items()
        }

    def verify_view(self, view: StoredTable, tables: Tables) -> None:
        require_exact_types(view, self._result_types(Query(view.view, tables)))

    def rows(self, query: Query) -> list[dict[str, Any]]:
        return self.service.rows(self._text(query), query.parameters)

    def scan(self, name: str, tables: Tables) -> "pl.LazyFrame":
        from data_platform.warehouse.bigquery import frames

        return frames.scan(self.service, name, tables, self._require_unchanged)

    def publish(self, publication: Publication) -> None:
        self.committer.publish(publication)
        self.discard(file for change in publication.changes for file in change.table.files)

    def keep_rejected(self, rejection: Rejection) -> str:
        table, rejection_id = rejection.table, unique("rejected")
        kept = self.names.staged(rejection_id)
        queries = {kept: Query(f"SELECT * FROM `{table.name}` AS _all", {table.name: table})}
        queries |= {f"{kept}_{check}": query for check, query in rejection.failing_rows.items()}
        script = Script()
        for table_id, query in queries.items():
            script.parameters |= query.parameters
            script.add(
                f"CREATE OR REPLACE TABLE {path(table_id)} "
                f"{expiring(REJECTED_DAYS)} AS {self._text(query)}"
            )
        entry = ("reject", table.name, script.json(rejection.record(rejection_id)))
        self.ledger.append(script, rejection_id, rejection.run_id, [entry])
        self.service.query(script.sql, script.parameters)
        return kept

    def discard(self, files: Iterable[DataFile]) -> None:
        for stage in {statements.staging_table(f) for f in files if state_of(f) != PUBLISHED}:
            self.service.delete_staging(self.names.staged(stage))

    @contextmanager
    def ad_hoc(self, sql: str) -> Iterator[tuple[list[str], Iterable[Sequence[Any]]]]:
        # What SQLGlot cannot parse goes as it is, for BigQuery to run or to explain.
        with suppress(SqlglotError):
            sql = statements.over_published(sql, self.ledger.read().tables, self.names)
        if self.service.dry_run(sql).statement_type != "SELECT":
            raise PlatformError("Give one query that only reads. Tables change through runs.")
        with self.service.explained():
            rows = self.service.query(sql).result()
            yield [field.name for field in rows.schema], (row.values() for row in rows)

    def close(self) -> None:
        self._held.close()

    def _text(self, query: Query) -> str:
        return statements.over_tables(query.sql, query.tables, self.names)

    def _result_types(self, query: Query) -> dict[str, str]:
        schema = self.service.dry_run(self._text(query), query.parameters).schema
        return {field.name.lower(): field_type(field) for field in schema or ()}

    def _require_unchanged(self, *inputs: Tables) -> None:
        """A query reads a table's latest rows, which must be those that it is recorded to read."""
        now = {n: {f.location for f in table.files} for n, table in self.published().items()}
        for name, table in (item for tables in inputs for item in tables.items()):
            read = {file.location for file in table.files if state_of(file) == PUBLISHED}
            if not read <= now.get(name, set()):
                raise PlatformError(f"{name} was published again while it was read. Run again.")


def _fitting_one_query(selects: Mapping[str, str]) -> Iterator[list[str]]:
    partitions = list(selects)
    size = max(1, _MAX_QUERY_LENGTH // max(map(len, selects.values())))
    return (partitions[start : start + size] for start in range(0, len(partitions), size))
