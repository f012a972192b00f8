"""Holds a query's result to a table's contract, inside DuckDB."""

from collections.abc import Mapping

from data_platform.columns import Column, decimal_digits, may_convert, widens
from data_platform.warehouse.duckdb.statements import column_type, duckdb_type, identifier, literal
from data_platform.warehouse.interface import wrong_type
from data_platform.warehouse.records import WHOLE, StoredTable

_NULL_TYPE = '"NULL"'


def conforming_columns(table: StoredTable, found: Mapping[str, str], partition: str) -> str:
    """A select list that gives the declared types, and raises rather than change a value."""
    selects = []
    for column in table.columns:
        value = _converted(table, column, found[column.name])
        if column.type == "GEOGRAPHY":
            value = f"CAST({value} AS VARCHAR)"
        if column.name == "month" and partition != WHOLE:
            problem = literal(f"{table.name}: the rows of {partition} include one of month ")
            value = (
                f"CASE WHEN {value} = DATE '{partition}-01' THEN {value} "
                f"ELSE error({problem} || coalesce(CAST(month AS VARCHAR), 'null')) END"
            )
        selects.append(f"{value} AS {identifier(column.name)}")
    return ", ".join(selects)


def require_exact_types(view: StoredTable, found: Mapping[str, str]) -> None:
    """A view is not audited, so it may not rely on its values happening to fit."""
    for column in view.columns:
        have = column_type(found[column.name])
        digits, room = decimal_digits(have), decimal_digits(column.type)
        cannot_round = digits and room and digits[1] <= room[1]
        if not (have == _NULL_TYPE or widens(have, column.type) or cannot_round):
            raise wrong_type(view.name, column, have)


def _converted(table: StoredTable, column: Column, found: str) -> str:
    name, target, have = identifier(column.name), duckdb_type(column.type), column_type(found)
    if found == _NULL_TYPE or widens(have, column.type):
        return f"CAST({name} AS {target})"
    if not may_convert(have, column.type):
        raise wrong_type(table.name, column, have)
    if column.type == "GEOGRAPHY":
        return f"CAST({name} AS {target})"
    problem = literal(f"{table.name}: column {column.name} must be {column.type}, but holds ")
    return (
        f"CASE WHEN TRY_CAST(TRY_CAST({name} AS {target}) AS {found}) IS NOT DISTINCT FROM {name} "
        f"THEN TRY_CAST({name} AS {target}) ELSE error({problem} || CAST({name} AS VARCHAR)) END"
    )
