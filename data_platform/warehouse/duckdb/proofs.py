"""Proves key and relationship checks on whole numbers with bitmaps, not hash tables.

A bitmap has one bit for each possible value. Six million keys take a tenth of the time and
memory of a GROUP BY. Sparse keys, other types and any failure are left to the check's own SQL."""

from collections.abc import Callable, Sequence
from typing import Any

from data_platform.warehouse.duckdb.statements import identifier, literal
from data_platform.warehouse.interface import IsKey, Refers
from data_platform.warehouse.records import StoredTable, Tables

# 64 MB a thread.
_MOST_BITS = 1 << 29

FirstRow = Callable[[str], Sequence[Any]]


def proves(claim: IsKey | Refers, tables: Tables, first_row: FirstRow) -> bool:
    table = tables[claim.table]
    if isinstance(claim, IsKey):
        numbers = [_as_number(table, column) for column in claim.columns]
        return all(numbers) and _is_key(table.name, numbers, first_row)
    sides = [(table, claim.column), (tables[claim.target], claim.target_column)]
    return all(_is_whole(*side) for side in sides) and _refers(claim, first_row)


def _is_whole(table: StoredTable, name: str) -> bool:
    return (name, "INT64") in [(column.name, column.type) for column in table.columns]


def _as_number(table: StoredTable, name: str) -> str:
    """SQL for a whole number that is equal wherever the column is; empty if there is none."""
    column = identifier(name)
    if _is_whole(table, name):
        return column
    if name == "month" and table.monthly and table.has_contract:
        return f"({column} - DATE '1970-01-01') // 28"
    if name == table.part_column and table.files:
        parts = enumerate(sorted({file.part for file in table.files}))
        cases = " ".join(f"WHEN {literal(part)} THEN {number}" for number, part in parts)
        return f"CASE CAST({column} AS VARCHAR) {cases} END"
    return ""


def _bounds(table: str, numbers: Sequence[str], first_row: FirstRow) -> Sequence[Any]:
    pairs = ", ".join(f"[min({number}), max({number})]" for number in numbers)
    return first_row(f"SELECT {pairs} FROM {identifier(table)}")


def _is_key(table: str, numbers: Sequence[str], first_row: FirstRow) -> bool:
    position, bits = "", 1
    for number, (low, high) in zip(numbers, _bounds(table, numbers, first_row), strict=True):
        if low is None:
            return False
        offset = f"(CAST({number} AS BIGINT) - ({low}))"
        position = f"({position}) * {high - low + 1} + {offset}" if position else offset
        bits *= high - low + 1
    if bits > _MOST_BITS:
        return False
    # A null key sets no bit, so it also leaves fewer bits than rows.
    counted = f"bit_count(bitstring_agg({position}, 0, {bits - 1}))"
    return bool(first_row(f"SELECT {counted} = count(*) FROM {identifier(table)}")[0])


def _refers(claim: Refers, first_row: FirstRow) -> bool:
    ((low, high),) = _bounds(claim.table, [identifier(claim.column)], first_row)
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
