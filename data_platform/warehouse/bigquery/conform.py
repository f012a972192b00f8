"""Holds a query's result to a table's contract, inside BigQuery."""

from collections.abc import Mapping

from data_platform.columns import Column, decimal_digits, may_convert, widens
from data_platform.warehouse.bigquery.names import identifier, literal
from data_platform.warehouse.bigquery.shape import stored_type
from data_platform.warehouse.interface import wrong_type
from data_platform.warehouse.records import WHOLE, StoredTable


def conforming(table: StoredTable, found: Mapping[str, str], partition: str, query: str) -> str:
    """The query with the declared types. It raises rather than change or misfile a value."""
    selects = []
    for column in table.columns:
        value = _converted(table, column, found[column.name])
        if column.name == "month" and partition != WHOLE:
            problem = literal(f"{table.name}: the rows of {partition} include one of month ")
            value = (
                f"IF({value} = DATE '{partition}-01', {value}, "
                f"ERROR(CONCAT({problem}, COALESCE(CAST(`month` AS STRING), 'null'))))"
            )
        selects.append(f"{value} AS {identifier(column.name)}")
    return f"SELECT {', '.join(selects)} FROM (\n{query}\n) AS _model"


def require_exact_types(view: StoredTable, found: Mapping[str, str]) -> None:
    """A view is not audited, so it may not rely on its values happening to fit."""
    for column in view.columns:
        have = found[column.name]
        # A query's NUMERIC never tells its digits.
        if have != stored_type(column.type) and not widens(have, column.type):
            raise wrong_type(view.name, column, have)


def _converted(table: StoredTable, column: Column, have: str) -> str:
    name, target = identifier(column.name), stored_type(column.type)
    if have == column.type:
        return name
    if widens(have, column.type):
        return f"CAST({name} AS {target})"
    if not may_convert("NUMERIC" if have == "BIGNUMERIC" else have, column.type):
        if have != "INT64":
            raise wrong_type(table.name, column, have)
        # So is a bare NULL, which fits any column.
        problem = literal(str(wrong_type(table.name, column, have)))
        return f"IF({name} IS NULL, CAST(NULL AS {target}), ERROR({problem}))"
    if column.type == "GEOGRAPHY":
        return f"ST_GEOGFROMTEXT({name})"
    value = f"SAFE_CAST({name} AS {target})"
    fits = f"SAFE_CAST({value} AS {have}) = {name}"
    if digits := decimal_digits(column.type):
        precision, scale = digits
        fits += f" AND ROUND({value}, {scale}) = {value}"
        if precision - scale < 29:
            fits += f" AND ABS({value}) < NUMERIC '{10 ** (precision - scale)}'"
    problem = literal(f"{table.name}: column {column.name} must be {column.type}, but holds ")
    refuse = f"ERROR(CONCAT({problem}, CAST({name} AS STRING)))"
    return f"IF({name} IS NULL OR {fits}, {value}, {refuse})"
