"""An in-memory DuckDB that runs GoogleSQL over the store's Parquet files."""

import re
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

import duckdb

from data_platform.errors import PlatformError
from data_platform.settings import setting
from data_platform.warehouse.duckdb.statements import literal, over_files, translated
from data_platform.warehouse.interface import Query
from data_platform.warehouse.records import Tables

# Measured on TPC-H's wide orders: giving up early on dictionaries that will not pay off, and on
# Bloom filters, takes a third off the write.
_PARQUET_OPTIONS = (
    "FORMAT parquet, PARQUET_VERSION v2, COMPRESSION snappy, ROW_GROUP_SIZE 65536, "
    "DICTIONARY_SIZE_LIMIT 2048, WRITE_BLOOM_FILTER false, USE_TMP_FILE false"
)
# How the translation raises "division by zero" and the like.
_RAISED_BY_CAST = re.compile(r"^Conversion Error: Could not convert string '(.*)' to BOOL.*")


class Engine:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._database: duckdb.DuckDBPyConnection | None = None
        self._lock = threading.Lock()
        self._in_use: WeakSet[duckdb.DuckDBPyConnection] = WeakSet()

    def connection(self) -> duckdb.DuckDBPyConnection:
        with self._lock:
            if self._database is None:
                self._database = self._open()
            return self._database.cursor()

    @contextmanager
    def cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        try:
            with self.connection() as cursor:
                with self._lock:
                    self._in_use.add(cursor)
                yield cursor
        except duckdb.Error as error:
            message = str(error).split("\n\nLINE ")[0].removeprefix("Invalid Input Error: ")
            raise PlatformError(_RAISED_BY_CAST.sub(r"\1", message)) from None

    def text(self, query: Query) -> str:
        types = [(name, kind) for name, (kind, _) in query.parameters.items()]
        return over_files(translated(query.sql, query.tables, types), query.tables, self._root)

    def result_types(self, query: Query) -> dict[str, str]:
        with self.cursor() as cursor:
            cursor.execute(f"DESCRIBE {self.text(query)}", _values(query))
            return {name.lower(): kind for name, kind, *_ in cursor.fetchall()}

    def rows(self, query: Query) -> list[dict[str, Any]]:
        with self.cursor() as cursor:
            cursor.execute(self.text(query), _values(query))
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def first_row(self, duckdb_sql: str, tables: Tables) -> Sequence[Any]:
        with self.cursor() as cursor:
            return cursor.execute(over_files(duckdb_sql, tables, self._root)).fetchall()[0]

    def write_parquet(self, query: Query, path: Path, columns: str = "*") -> None:
        select = f"SELECT {columns} FROM ({self.text(query)})"
        with self.cursor() as cursor:
            target = literal(str(path))
            cursor.execute(f"COPY ({select}) TO {target} ({_PARQUET_OPTIONS})", _values(query))

    def interrupt(self) -> None:
        with self._lock:
            cursors = list(self._in_use)
        for cursor in cursors:
            with suppress(duckdb.ConnectionException):
                cursor.interrupt()

    def close(self) -> None:
        # After Ctrl-C, workers may still be in a query.
        self.interrupt()
        # Lazy frames over views may still hold cursors, so the database closes with the last.
        self._database = None

    def _open(self) -> duckdb.DuckDBPyConnection:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,
            "preserve_insertion_order": False,
            "python_enable_replacements": False,
            "temp_directory": str(self._root / "scratch" / f"spill-{uuid.uuid4().hex}"),
        }
        if limit := setting("MEMORY_LIMIT"):
            config["memory_limit"] = limit
        database = duckdb.connect(config=config)
        database.execute(
            "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL parquet_metadata_cache = true;"
            "SET enable_progress_bar = false"
        )
        return database


def _values(query: Query) -> dict[str, object] | None:
    return {name: value for name, (_, value) in query.parameters.items()} or None
