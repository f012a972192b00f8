"""Translates a GoogleSQL query into DuckDB SQL that gives the same rows."""

from collections.abc import Mapping, Sequence
from functools import cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema

from data_platform.columns import PLAIN_TYPES, Column, decimal_digits
from data_platform.errors import PlatformError

_DUCKDB_TYPES = {
    "INT64": "BIGINT",
    "FLOAT64": "DOUBLE",
    "STRING": "VARCHAR",
    "BOOL": "BOOLEAN",
    "DATE": "DATE",
    "DATETIME": "TIMESTAMP",
    "TIMESTAMP": "TIMESTAMPTZ",
    "BYTES": "BLOB",
    "GEOGRAPHY": "GEOMETRY",
}


def duckdb_type(column_type: str) -> str:
    if digits := decimal_digits(column_type):
        return "DECIMAL({},{})".format(*digits)
    if column_type not in _DUCKDB_TYPES:
        raise PlatformError(f"{column_type!r} is not a column type that a contract can declare.")
    return _DUCKDB_TYPES[column_type]


def to_duckdb(
    sql: str,
    tables: Mapping[str, Sequence[Column]],
    parameter_types: Mapping[str, str] | None = None,
) -> str:
    """The query for DuckDB, where each table is one identifier such as "tpch_bronze.orders"."""
    try:
        query = sqlglot.parse_one(sql, "bigquery")
        for parameter in list(query.find_all(exp.Parameter)):
            to = _parsed_type((parameter_types or {})[parameter.name]).copy()
            parameter.replace(exp.Cast(this=exp.Placeholder(this=parameter.name), to=to))
        used = {}
        for table in query.find_all(exp.Table):
            if table.db:
                name = f"{table.db}.{table.name}"
                used[name] = {column.name: _parsed_type(column.type) for column in tables[name]}
                table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
                table.set("this", exp.to_identifier(name, quoted=True))
                table.set("db", None)
        schema = MappingSchema(used, dialect="bigquery", normalize=False)
        query = annotate_types(
            qualify(query, schema=schema, dialect="bigquery"), schema=schema, dialect="bigquery"
        )
        for node in reversed(list(query.walk())):
            if isinstance(node, exp.Anonymous):
                raise PlatformError(f"{node.name} is not a known function.")
            if isinstance(node, exp.Cast) and node.to.is_type("decimal"):
                node.set("to", exp.DataType.build("DECIMAL(38,9)"))
            if template := _template(node):
                whole = node.parent if isinstance(node.parent, exp.Window) else node
                if whole is node:
                    text = template.format(call=node.sql("duckdb"), x=node.this.sql("duckdb"))
                    node.replace(sqlglot.parse_one(text, "duckdb"))
        return query.sql("duckdb", copy=False, unsupported_level=ErrorLevel.RAISE)
    except SqlglotError as error:
        raise PlatformError(str(error)) from error


def _template(node: exp.Expr) -> str | None:
    if isinstance(node, exp.Avg) and node.this.is_type("decimal"):
        return (
            "(CAST((CAST(SUM({x}) * 2000000000 AS HUGEINT) + SIGN(SUM({x})) * COUNT({x}))"
            " // (2 * COUNT({x})) AS DECIMAL(38,0)) * 0.000000001)"
        )
    if isinstance(node, exp.Sum) and node.is_type("bigint", "int"):
        return "CAST({call} AS BIGINT)"
    if isinstance(node, exp.CountIf):
        return "COUNT(CASE WHEN {x} THEN 1 END)"
    if isinstance(node, exp.DateTrunc) and node.is_type("date"):
        return "CAST({call} AS DATE)"
    return None


@cache
def _parsed_type(column_type: str) -> exp.DataType:
    if decimal_digits(column_type):
        column_type = "NUMERIC"
    return exp.DataType.build(
        column_type if column_type in PLAIN_TYPES else "UNKNOWN", dialect="bigquery"
    )
