"""The warehouse interface, on the store, the engine and the catalog."""

import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from msgspec.structs import replace

from data_platform import durable
from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.parallel import in_threads
from data_platform.warehouse.duckdb import proofs, rejected
from data_platform.warehouse.duckdb.branches import branch_names
from data_platform.warehouse.duckdb.catalog import Catalog, create_views
from data_platform.warehouse.duckdb.conform import conforming_columns, require_exact_types
from data_platform.warehouse.duckdb.engine import Engine
from data_platform.warehouse.duckdb.history import DuckDBHistory
from data_platform.warehouse.duckdb.leases import take_lease
from data_platform.warehouse.duckdb.statements import identifier, over_files
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.interface import (
    IsKey,
    Publication,
    Query,
    Refers,
    Rejection,
    Warehouse,
)
from data_platform.warehouse.records import DataFile, StoredTable, Tables, visible
from data_platform.warehouse.snapshots import EMPTY, Snapshot, timestamped_id

if TYPE_CHECKING:
    import polars as pl


class DuckDBWarehouse(Warehouse):
    def __init__(self, home: Path, branch: str, warn: Callable[[str], object]) -> None:
        self.branch = branch
        self.store = Store(home)
        self.engine = Engine(self.store.root)
        self.history: DuckDBHistory = DuckDBHistory(self)
        self._warn = warn
        self._held = ExitStack()

    def catalog_of(self, branch: str) -> Catalog:
        return Catalog(self.store, branch, self._warn)

    def prepare(self) -> None:
        self.store.head(self.branch)
        (self.store.root / "scratch").mkdir(parents=True, exist_ok=True)
        with self.store.lock():
            # Under the lock, no snapshot is older than the lease but not yet the head.
            self._held.enter_context(take_lease(self.store))
            for branch in branch_names(self.store):
                head, catalog = self.store.head(branch), self.catalog_of(branch)
                if head is not EMPTY and not catalog.shows(head):
                    with self.engine.cursor() as cursor:
                        catalog.point_to(catalog.build(head, cursor))

    def published(self) -> Tables:
        return self.store.tables(self.store.head(self.branch))

    def writing(self, names: Iterable[str]) -> ExitStack:
        # Also released on closing: a step that fails while it publishes never leaves its block.
        locks = self._held.enter_context(ExitStack())
        locks.enter_context(durable.lock(self.store.steps_lock(self.branch), shared=True))
        for name in sorted(names):
            locks.enter_context(self.store.lock(digest(self.branch, name)))
        return locks

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        folder = self.store.root / "scratch" / timestamped_id()
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def stage_query(
        self, table: StoredTable, queries: Mapping[str, Query]
    ) -> dict[str, list[DataFile]]:
        found = self.engine.result_types(next(iter(queries.values())))
        types = {column.name: column.type for column in table.columns}
        with self.scratch() as folder:

            def write(partition: str) -> list[DataFile]:
                path = folder / f"{partition or 'whole'}.parquet"
                columns = conforming_columns(table, found, partition)
                self.engine.write_parquet(queries[partition], path, columns)
                return [DataFile(location=str(path), types=types)]

            written = dict(zip(queries, in_threads(write, queries), strict=True))
            return self.stage_parquet(table, written)

    def stage_parquet(
        self, table: StoredTable, files: Mapping[str, Sequence[DataFile]]
    ) -> dict[str, list[DataFile]]:
        folder = self.store.root / "data"
        folder.mkdir(exist_ok=True)

        def adopt(file: DataFile) -> DataFile:
            location = f"data/{uuid.uuid4().hex}.parquet"
            durable.sync(Path(file.location))
            Path(file.location).rename(self.store.root / location)
            return replace(file, location=location)

        staged = {partition: [adopt(file) for file in files[partition]] for partition in files}
        durable.sync(folder)
        return staged

    def verify_view(self, view: StoredTable, tables: Tables) -> None:
        require_exact_types(view, self.engine.result_types(Query(view.view, tables)))

    def rows(self, query: Query) -> list[dict[str, Any]]:
        return self.engine.rows(query)

    def proves(self, claim: IsKey | Refers, tables: Tables) -> bool:
        return proofs.proves(claim, tables, lambda sql: self.engine.first_row(sql, tables))

    def scan(self, name: str, tables: Tables) -> "pl.LazyFrame":
        # Commands that only query start faster without Polars.
        from data_platform.warehouse.duckdb.frames import scan_files

        table = tables[name]
        if not table.view:
            return scan_files(table, self.store.root)
        columns = ", ".join(
            f"CAST({identifier(c.name)} AS VARCHAR) AS {identifier(c.name)}"
            if c.type == "GEOGRAPHY"
            else identifier(c.name)
            for c in table.columns
        )
        sql = over_files(f"SELECT {columns} FROM {identifier(name)}", tables, self.store.root)
        frame: pl.LazyFrame = self.engine.connection().sql(sql).pl(lazy=True)
        return frame

    def publish(self, publication: Publication) -> None:
        with self.store.lock():
            head = self.store.head(self.branch)
            tables, withheld = publication.applied_to(
                self.store.tables(head), self.store.withheld(head)
            )
            changed = {**dict.fromkeys(publication.dropped), **tables}
            self.commit(self.store.successor(head, changed, withheld, run_id=publication.run_id))

    def commit(self, snapshot: Snapshot) -> None:
        """Makes the snapshot its branch's head. The caller holds the store's lock."""
        catalog = self.catalog_of(snapshot.branch)
        # The catalog comes first, so that a snapshot with an unreadable view is never published.
        with self.engine.cursor() as cursor:
            built = catalog.build(snapshot, cursor)
        self.store.advance(snapshot)
        catalog.point_to(built)

    def keep_rejected(self, rejection: Rejection) -> str:
        return str(rejected.keep(self.store, self.engine, self.branch, rejection))

    def discard(self, files: Iterable[DataFile]) -> None:
        for file in files:
            (self.store.root / file.location).unlink(missing_ok=True)

    @contextmanager
    def ad_hoc(
        self, sql: str, tables: Tables | None = None
    ) -> Iterator[tuple[list[str], Iterable[Sequence[Any]]]]:
        tables = self.published() if tables is None else tables
        with self.engine.cursor() as cursor:
            kinds = [statement.type for statement in cursor.extract_statements(sql)]
            if kinds not in ([duckdb.StatementType.SELECT], [duckdb.StatementType.EXPLAIN]):
                raise PlatformError("Give one query that only reads. Tables change through runs.")
            # Binding a view opens its files, so only the tables that the text may mean are bound.
            named = [name for name in tables if name.split(".")[1].lower() in sql.lower()]
            lists_tables = not named or "information_schema" in sql.lower() or "duckdb_" in sql
            wanted = visible(tables, tables if lists_tables else named)
            create_views(cursor, tables, wanted, self.store.root)
            cursor.execute("SET preserve_insertion_order = true").execute(sql)
            batches = iter(lambda: cursor.fetchmany(10_000), [])
            yield [c[0] for c in cursor.description], (row for batch in batches for row in batch)

    def interrupt(self) -> None:
        self.engine.interrupt()

    def close(self) -> None:
        self._held.close()
        self.engine.close()
