"""The GoogleSQL that reads a stored table, whether its rows are published, staged or both.

A DataFile here is some rows of a BigQuery table: those of one partition and part. Its location
is <state>/<staging table>/<number>, and publishing changes only the state."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

import sqlglot
from msgspec.structs import replace
from sqlglot import exp

from data_platform.columns import Column
from data_platform.warehouse.bigquery.names import Names, identifier, literal, path
from data_platform.warehouse.bigquery.shape import PARTITION_KEY, stored_columns, stored_type
from data_platform.warehouse.records import WHOLE, DataFile, StoredTable, Tables

LOADED, COMPUTED, CLONED, PUBLISHED = "loaded", "computed", "cloned", "published"
# A load job would take a clockwise ring for the rest of the globe, and the emulator loads no bytes.
LOADED_AS_TEXT = {"GEOGRAPHY": "ST_GEOGFROMTEXT", "BYTES": "FROM_BASE64"}
# Files by partition.
Files = Mapping[str, list[DataFile]]


def state_of(file: DataFile) -> str:
    return file.location.partition("/")[0]


def staging_table(file: DataFile) -> str:
    return file.location.split("/")[1]


def map_files(table: StoredTable, change: Callable[[DataFile], DataFile]) -> StoredTable:
    return table.with_versions(
        {p: replace(v, files=list(map(change, v.files))) for p, v in table.versions.items()}
    )


def holders(table: StoredTable, names: Names) -> dict[str, Files]:
    """The table's files, by the id of the BigQuery table that holds their rows."""
    found: dict[str, dict[str, list[DataFile]]] = defaultdict(lambda: defaultdict(list))
    for partition, version in table.versions.items():
        for file in version.files:
            published = state_of(file) == PUBLISHED
            holder = names.of(table.name) if published else names.staged(staging_table(file))
            found[holder][partition].append(file)
    return dict(found)


def held_columns(files: Files) -> set[str]:
    held = {n for own in files.values() for f in own for n, t in f.types.items() if t != "Null"}
    return held if WHOLE in files else held | {PARTITION_KEY}


def row_filter(table: StoredTable, files: Files) -> str:
    by_parts = defaultdict(list)
    for partition, own in files.items():
        by_parts[frozenset(file.part for file in own)].append(partition)
    return " OR ".join(
        f"({in_partitions(table, partitions)} AND {in_parts(table, parts)})"
        for parts, partitions in by_parts.items()
    )


def in_partitions(table: StoredTable, partitions: Collection[str]) -> str:
    if WHOLE in partitions:
        return "TRUE"
    if not table.has_contract:
        return f"{PARTITION_KEY} IN ({', '.join(map(literal, sorted(partitions)))})"
    days = (f"DATE {literal(f'{month}-01')}" for month in sorted(partitions))
    return f"`month` IN ({', '.join(days)})"


def in_parts(table: StoredTable, parts: Collection[str]) -> str:
    if not table.part_column:
        return "TRUE"
    values = ", ".join(map(literal, sorted(parts)))
    return f"COALESCE(CAST({identifier(table.part_column)} AS STRING), '') IN ({values})"


def select_rows(table: StoredTable, held: Mapping[str, Files], columns: Iterable[Column]) -> str:
    columns = list(columns)
    selects = [
        # The alias keeps a column that is named like its table from standing for the whole row.
        f"SELECT {', '.join(_column(column, files) for column in columns)} "
        f"FROM {path(holder)} AS _stored WHERE {row_filter(table, files)}"
        for holder, files in held.items()
    ]
    nothing = f"SELECT {', '.join(_column(column, {WHOLE: []}) for column in columns)} LIMIT 0"
    return "\nUNION ALL ".join(selects) or nothing


def select_stored(table: StoredTable, names: Names) -> str:
    return select_rows(table, holders(table, names), stored_columns(table))


def _column(column: Column, files: Files) -> str:
    name = identifier(column.name)
    if column.name not in held_columns(files):
        return typed("NULL", column)
    is_text = any(state_of(file) == LOADED for own in files.values() for file in own)
    if column.type in LOADED_AS_TEXT and is_text:
        return f"{LOADED_AS_TEXT[column.type]}({name}) AS {name}"
    return typed(name, column)


def typed(value: str, column: Column) -> str:
    if column.type != "GEOGRAPHY" or value == "NULL":
        value = f"CAST({value} AS {stored_type(column.type)})"
    return f"{value} AS {identifier(column.name)}"


def select_view(view: StoredTable, query: str) -> str:
    columns = ", ".join(typed(identifier(column.name), column) for column in view.columns)
    return f"SELECT {columns} FROM (\n{query}\n) AS _view"


def over_published(sql: str, known: Collection[str], names: Names) -> str:
    return _with_tables(sql, known, lambda name: path(names.of(name)))


def over_tables(sql: str, tables: Tables, names: Names) -> str:
    """The query as written, with each table name standing for exactly the given rows."""

    def rows(name: str) -> str:
        table = tables[name]
        if table.view:
            return f"({select_view(table, over_tables(table.view, tables, names))})"
        return f"({select_rows(table, holders(table, names), table.columns)})"

    return _with_tables(sql, tables, rows)


def _with_tables(sql: str, known: Collection[str], replacement: Callable[[str], str]) -> str:
    """Edits the text in place, so that nothing else of it passes through a SQL generator."""
    edits = set()
    for table in sqlglot.parse_one(sql, "bigquery").find_all(exp.Table):
        name = f"{table.db}.{table.name}"
        if name in known and not table.catalog:
            text = replacement(name) + ("" if table.alias else f" AS {identifier(table.name)}")
            edits.add((table.parts[0].meta["start"], table.parts[-1].meta["end"] + 1, text))
    for start, end, text in sorted(edits, reverse=True):
        sql = f"{sql[:start]} {text} {sql[end:]}"
    return sql
