"""The DuckDB SQL that reads a stored table."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from data_platform.columns import PLAIN_TYPES, Column, decimal_digits
from data_platform.warehouse.records import DataFile, StoredTable, Tables

_TYPES = {
    "INT64": "BIGINT",
    "FLOAT64": "DOUBLE",
    "STRING": "VARCHAR",
    "BOOL": "BOOLEAN",
    "DATE": "DATE",
    "DATETIME": "TIMESTAMP",
    "TIMESTAMP": "TIMESTAMP WITH TIME ZONE",
    "TIME": "TIME",
    "BYTES": "BLOB",
    "GEOGRAPHY": "GEOMETRY",
}


def duckdb_type(column_type: str) -> str:
    digits = decimal_digits(column_type)
    return f"DECIMAL({digits[0]},{digits[1]})" if digits else _TYPES[column_type]


def column_type(duckdb_name: str) -> str:
    """The column type for a DuckDB type, or DuckDB's own name where contracts have none."""
    if duckdb_name.endswith(("INT", "INTEGER")):
        return "INT64"
    if duckdb_name.startswith("DECIMAL("):
        return duckdb_name.replace("DECIMAL", "NUMERIC").replace(",", ", ")
    if duckdb_name == "FLOAT":
        return "FLOAT64"
    return next((name for name, known in _TYPES.items() if known == duckdb_name), duckdb_name)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def qualified(table_name: str) -> str:
    return ".".join(identifier(part) for part in table_name.split(".", 1))


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def cast(expression: str, column: Column) -> str:
    if column.type in PLAIN_TYPES or decimal_digits(column.type):
        expression = f"CAST({expression} AS {duckdb_type(column.type)})"
    return f"{expression} AS {identifier(column.name)}"


def same_layout(files: Iterable[DataFile]) -> list[list[DataFile]]:
    """Groups files that one scan can read. Unlike union_by_name, this opens no file."""
    groups: dict[object, list[DataFile]] = {}
    for file in files:
        layout = (file.physical_schema, *file.types.items(), *file.stored_as.items())
        groups.setdefault(layout, []).append(file)
    return list(groups.values())


def read_parquet(*paths: Path) -> str:
    listed = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{listed}], hive_partitioning = false)"


def select_files(table: StoredTable, root: Path) -> str:
    selects = []
    for files in same_layout(table.files):
        first = files[0]
        columns = ", ".join(
            cast(identifier(first.stored_as.get(c.name, c.name)), c)
            if c.name in first.types
            else cast("NULL", c)
            for c in table.columns
        )
        source = read_parquet(*(root / file.location for file in files))
        selects.append(f"SELECT {columns} FROM {source}")
    nothing = f"SELECT {', '.join(cast('NULL', c) for c in table.columns)} WHERE false"
    return " UNION ALL ".join(selects) or nothing


def select_view(view: StoredTable, tables: Tables) -> str:
    columns = ", ".join(cast(identifier(column.name), column) for column in view.columns)
    return f"SELECT {columns} FROM ({translated(view.view, {n: tables[n] for n in view.needs})})"


def with_tables(sql: str, selects: Mapping[str, str]) -> str:
    """Says what each table name in a translated query stands for."""
    if not selects:
        return sql
    named = ", ".join(
        f"{identifier(name)} AS NOT MATERIALIZED ({select})" for name, select in selects.items()
    )
    return f"WITH {named} SELECT * FROM ({sql})"


def over_files(sql: str, tables: Tables, root: Path) -> str:
    """A translated query that needs no catalog, so staged tables can stand in for published."""
    return with_tables(
        sql,
        {
            name: select_view(table, tables) if table.view else select_files(table, root)
            for name, table in tables.items()
        },
    )


def translated(sql: str, tables: Tables, parameter_types: Sequence[tuple[str, str]] = ()) -> str:
    schemas = tuple((name, tuple(table.columns)) for name, table in tables.items())
    return _translated(sql, schemas, tuple(parameter_types))


@lru_cache(maxsize=1024)
def _translated(
    sql: str,
    schemas: tuple[tuple[str, tuple[Column, ...]], ...],
    parameter_types: tuple[tuple[str, str], ...],
) -> str:
    # Commands that read no view start faster without SQLGlot.
    from data_platform.warehouse.duckdb.translate import to_duckdb

    return to_duckdb(sql, dict(schemas), dict(parameter_types))
