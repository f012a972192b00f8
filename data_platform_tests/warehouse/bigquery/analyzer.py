"""ZetaSQL's verdict on the statements that go to BigQuery, which the emulator does not give."""

import re
from dataclasses import replace

from data_platform_tests import zetasql_engine

_TABLE = re.compile(r"`([^`]+)`\.`([^`]+)`\.`([^`]+)`")


def tables_in(sql):
    return {".".join(parts) for parts in _TABLE.findall(sql)}


def type_name(resolved):
    return resolved.type_kind.name.removeprefix("TYPE_").replace("DOUBLE", "FLOAT64")


def analyse(statement, tables, parameters=None):
    """`tables` gives (column, type) pairs by table id. Raises where GoogleSQL would."""
    from zetasql import types

    service, _, options = zetasql_engine._engine()

    def kind(name):
        name = name.partition("(")[0].replace("FLOAT64", "DOUBLE")
        return types.Type(type_kind=types.TypeKind[f"TYPE_{name}"])

    # One flat catalog: each table's three-part path becomes a single name.
    flat = {table_id: f"table_{number}" for number, table_id in enumerate(tables)}
    statement = _TABLE.sub(lambda found: flat.get(".".join(found.groups()), found[0]), statement)
    catalog = types.SimpleCatalog(
        name="project",
        builtin_function_options=types.ZetaSQLBuiltinFunctionOptions(
            language_options=options.language_options
        ),
        table=[
            types.SimpleTable(
                name=flat[table_id],
                column=[
                    types.SimpleColumn(name=name, type=kind(found), is_writable_column=True)
                    for name, found in columns
                ],
            )
            for table_id, columns in tables.items()
        ],
    )
    bound = [
        types.AnalyzerOptions.QueryParameter(name=name, type=kind(found))
        for name, (found, _) in (parameters or {}).items()
    ]
    return service.analyze(
        # A system variable of BigQuery's own.
        sql_statement=statement.replace("@@script.job_id", "'job'"),
        simple_catalog=catalog,
        options=replace(options, query_parameters=bound),
    )
