"""Google's own GoogleSQL analyzer and reference engine, as a stand-in for BigQuery's semantics.

Tables are {"dataset.table": (columns, rows)} and parameters are {"name": (type, value)}.
A query that GoogleSQL rejects, or that fails while running, raises `zetasql.core.ServerError`.
"""

from datetime import date, datetime
from decimal import Decimal
from functools import cache
from unittest import mock

import sqlglot
from sqlglot import exp

from data_platform.columns import Column

_FROM_TEXT = {
    "INT64": int,
    "FLOAT64": float,
    "NUMERIC": Decimal,
    "STRING": str,
    "BOOL": lambda text: text == "true",
    "DATE": date.fromisoformat,
    "DATETIME": datetime.fromisoformat,
    "TIMESTAMP": datetime.fromisoformat,
    "BYTES": str.encode,
}


def analyse(sql, tables=None, parameters=None):
    """The query's output columns."""
    service, catalog, options = _engine()
    statement = service.analyze(
        sql_statement=_with_inputs(sql, tables or {}, parameters or {}),
        registered_catalog_id=catalog,
        options=options,
    ).resolved_statement
    kinds = [(out.name, out.column.type.type_kind.name) for out in statement.output_column_list]
    return [
        Column(name, kind.removeprefix("TYPE_").replace("DOUBLE", "FLOAT64"))
        for name, kind in kinds
    ]


def execute(sql, tables=None, parameters=None):
    """The query's rows, in no particular order. Output columns must be named scalars."""
    service, catalog, options = _engine()
    columns = analyse(sql, tables, parameters)
    # Values travel as text, because returning a TIMESTAMP crashes this build.
    as_text = ", ".join(f"CAST(`{column.name}` AS STRING)" for column in columns)
    response = service.evaluate_query(
        sql=_with_inputs(f"SELECT {as_text} FROM ({sql}\n)", tables or {}, parameters or {}),
        registered_catalog_id=catalog,
        options=options,
    )
    return [
        tuple(
            None if cell.string_value is None else _FROM_TEXT[column.type](cell.string_value)
            for column, cell in zip(columns, row.cell, strict=True)
        )
        for row in (response.content.table_data.row if response.content.table_data else [])
    ]


def _with_inputs(sql, tables, parameters):
    """The text as written, with literal rows in place of tables and values of parameters."""
    edits = []
    for node in sqlglot.parse_one(sql, "bigquery").find_all(exp.Table, exp.Parameter):
        if isinstance(node, exp.Parameter):
            sql_name = f"@{node.name}"
            start = -1
            while (start := sql.find(sql_name, start + 1)) >= 0:
                end = start + len(sql_name)
                if not f"a{sql[end : end + 1] or ' '}".isidentifier():
                    edits.append((start, end, _literal(*parameters[node.name])))
        elif node.db:
            rows = _literal_table(*tables[f"{node.db}.{node.name}"])
            text = rows if node.alias else f"{rows} AS `{node.name}`"
            edits.append((node.parts[0].meta["start"], node.parts[-1].meta["end"] + 1, text))
    for start, end, text in sorted(set(edits), reverse=True):
        sql = sql[:start] + text + sql[end:]
    return sql


def _literal_table(columns, rows):
    fields = ", ".join(f"`{column.name}` {column.type.partition('(')[0]}" for column in columns)
    structs = ", ".join(
        f"STRUCT({', '.join(_literal(c.type, v) for c, v in zip(columns, row, strict=True))})"
        for row in rows
    )
    return f"(SELECT * FROM UNNEST(ARRAY<STRUCT<{fields}>>[{structs}]))"


def _literal(column_type, value):
    text = "NULL" if value is None else repr(value if isinstance(value, bytes) else str(value))
    return f"CAST({text} AS {column_type.partition('(')[0]})"


@cache
def _engine():
    import wasmtime
    from zetasql import types
    from zetasql.core import ZetaSqlLocalService, wasm_client

    config = wasmtime.Config()
    config.cache = True  # compiling takes 20 s the first time
    with mock.patch.object(wasm_client, "Config", lambda: config):
        service = ZetaSqlLocalService()
    language = types.LanguageOptions.maximum_features()
    language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
    language.reserved_keywords = ["QUALIFY"]
    functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
    catalog = types.SimpleCatalog(name="builtins", builtin_function_options=functions)
    options = types.AnalyzerOptions(language_options=language, default_timezone="UTC")
    return service, service.register_catalog(simple_catalog=catalog).registered_id, options
