"""Tables of a landed DuckDB file, which is only ever opened read-only."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from data_platform.errors import PlatformError
from data_platform.landing.reader import parquet
from data_platform.landing.reader.layout import Layout, Reading

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def tables_in(path: Path) -> list[str]:
    """The names of the file's tables, in lower case, whatever their schema."""
    with _opened(path, path.name) as connection:
        return sorted({table.lower() for _, table in _tables(connection)})


def read(path: Path, layout: Layout, scratch: Path, name: str, month: str | None) -> Reading:
    exported = scratch / "exported.parquet"
    with _opened(path, name) as connection:
        connection.execute("SET temp_directory = ?", [str(scratch / "spill")])
        table = _table(connection, layout, name)
        # DuckDB would write 128-bit integers as doubles.
        columns = [
            f"{_quoted(column)}::VARCHAR AS {_quoted(column)}"
            if str(kind).endswith("HUGEINT")
            else _quoted(column)
            for column, kind in zip(table.columns, table.types, strict=True)
        ]
        table.project(", ".join(columns)).write_parquet(str(exported))
    where = f"{name}, table {layout.table}" if layout.table else name
    return parquet.read_own(exported, layout, where, month)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[duckdb.DuckDBPyConnection]:
    # Attached to a database of its own: connections by path share one, with its settings.
    literal = str(path.absolute()).replace("'", "''")
    try:
        with duckdb.connect(config=_SETTINGS) as connection:
            connection.execute(f"ATTACH '{literal}' AS landed (TYPE duckdb, READ_ONLY)")
            yield connection
    except duckdb.Error as error:
        raise PlatformError(
            f"{name} cannot be read as a DuckDB file ({error}). "
            "Close any program that is writing to it, or land it again if it is damaged."
        ) from error


def _tables(connection: duckdb.DuckDBPyConnection) -> list[tuple[str, str]]:
    return connection.sql(
        "SELECT schema_name, table_name FROM duckdb_tables() "
        "WHERE database_name = 'landed' ORDER BY ALL"
    ).fetchall()


def _table(
    connection: duckdb.DuckDBPyConnection, layout: Layout, name: str
) -> duckdb.DuckDBPyRelation:
    tables = _tables(connection)
    found = [t for t in tables if layout.table is None or t[1].lower() == layout.table.lower()]
    if len(found) != 1:
        listed = ", ".join(".".join(table) for table in found or tables) or "none"
        raise PlatformError(
            f"{name} must hold exactly one table {layout.table or 'in all'}, but has: {listed}. "
            "Correct the file and land it again."
        )
    return connection.sql(f"FROM landed.{'.'.join(map(_quoted, found[0]))}")


def _quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'
