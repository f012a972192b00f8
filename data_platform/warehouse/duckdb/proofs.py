"""Proves key and relationship checks on whole numbers with bitmaps, not hash tables.

A bitmap has one bit for each possible value. Six million keys take a tenth of the time and
memory of a GROUP BY. Sparse keys, other types and any failure are left to the check's own SQL."""

from collections.abc import Callable, Sequence
from typing import Any

from data_platform.warehouse.duckdb.statements import identifier
from data_platform.warehouse.interface import IsKey, Refers
from data_platform.warehouse.records import Tables

# 64 MB a thread.
_MOST_BITS = 1 << 29

FirstRow = Callable[[str], Sequence[Any]]


def proves(claim: IsKey | Refers, tables: Tables, first_row: FirstRow) -> bool:
    if isinstance(claim, IsKey):
        columns = [(claim.table, column) for column in claim.columns]
    else:
        columns = [(claim.table, claim.column), (claim.target, claim.target_column)]
    types = {(name, c.name): c.type for name, table in tables.items() for c in table.columns}
    if any(types[column] != "INT64" for column in columns):
        return False
    return _is_key(claim, first_row) if isinstance(claim, IsKey) else _refers(claim, first_row)


def _bounds(table: str, columns: Sequence[str], first_row: FirstRow) -> Sequence[Any]:
    pairs = ", ".join(f"[min({identifier(c)}), max({identifier(c)})]" for c in columns)
    return first_row(f"SELECT {pairs} FROM {identifier(table)}")


def _is_key(claim: IsKey, first_row: FirstRow) -> bool:
    position, bits = "", 1
    bounds = _bounds(claim.table, claim.columns, first_row)
    for column, (low, high) in zip(claim.columns, bounds, strict=True):
        if low is None:
            return False
        offset = f"({identifier(column)} - ({low}))"
        position = f"({position}) * {high - low + 1} + {offset}" if position else offset
        bits *= high - low + 1
    if bits > _MOST_BITS:
        return False
    # A null key sets no bit, so it also leaves fewer bits than rows.
    counted = f"bit_count(bitstring_agg({position}, 0, {bits - 1}))"
    return bool(first_row(f"SELECT {counted} = count(*) FROM {identifier(claim.table)}")[0])


def _refers(claim: Refers, first_row: FirstRow) -> bool:
    ((low, high),) = _bounds(claim.table, [claim.column], first_row)
    if low is None or high - low >= _MOST_BITS:
        return False

    def bitmap(table: str, column: str) -> str:
        name = identifier(column)
        return (
            f"(SELECT bitstring_agg({name}, {low}, {high}) FROM {identifier(table)} "
            f"WHERE {name} BETWEEN {low} AND {high})"
        )

    used, known = bitmap(claim.table, claim.column), bitmap(claim.target, claim.target_column)
    return bool(first_row(f"SELECT bit_count({used} & ~{known}) = 0")[0])
