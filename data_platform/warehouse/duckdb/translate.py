"""Translates a GoogleSQL query into DuckDB SQL that gives the same rows.

SQLGlot parses the query, resolves its names and infers its types. Then, from the leaves up,
each node whose DuckDB meaning differs is replaced by text that means the same.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from sqlglot import TokenType, exp
from sqlglot.dialects.bigquery import BigQuery
from sqlglot.errors import ErrorLevel, OptimizeError, SqlglotError, UnsupportedError
from sqlglot.optimizer.annotate_types import TypeAnnotator, annotate_types
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema

from data_platform.columns import Column
from data_platform.errors import PlatformError
from data_platform.warehouse.duckdb.translate_functions import PARSED, REWRITTEN, result_kind
from data_platform.warehouse.duckdb.translate_syntax import coerce_literal, correction
from data_platform.warehouse.duckdb.translate_values import (
    common_kind,
    kind,
    refusal,
    sqlglot_type,
)

_BIGQUERY = BigQuery()
_OURS = "our:"  # hides a name from SQLGlot, which then leaves the call's arguments as written
_CLOCKS = ("CURRENT_DATE", "CURRENT_DATETIME", "CURRENT_TIMESTAMP")


def to_duckdb(
    sql: str,
    tables: Mapping[str, Sequence[Column]],
    parameter_types: Mapping[str, str] | None = None,
) -> str:
    """The query for DuckDB, where each table is one identifier such as "tpch_bronze.orders"."""
    try:
        query = _parse(sql)
        spellings = _spellings(query, tables)
        _simplify(query, parameter_types or {})
        schema = _bind_tables(query, tables)
        query = qualify(query, schema=schema, dialect=_BIGQUERY)
        _refuse_unresolved_columns(query)
        _annotate(query, schema)
        _correct(query)
        for output in query.selects:
            if isinstance(output, exp.Alias):
                output.args["alias"].set("this", spellings.get(output.alias, output.alias))
                if kind(output) == "INT64" and not isinstance(output.this, exp.Column):
                    output.set("this", exp.Cast(this=output.this, to=exp.DType.BIGINT.into_expr()))
        return query.sql("duckdb", copy=False, comments=False, unsupported_level=ErrorLevel.RAISE)
    except UnsupportedError as error:
        raise refusal(f"The query ({error})") from error
    except OptimizeError as error:
        raise PlatformError(f"{error}. Check the name against the tables it reads.") from error
    except SqlglotError as error:
        plain = str(error).replace("\033[4m", "").replace("\033[0m", "")
        raise PlatformError(f"The query is not valid GoogleSQL: {plain}") from error


def _parse(sql: str) -> exp.Query:
    """Parses the query, and refuses any function that is not known to be equal."""
    tokens = _BIGQUERY.tokenize(sql)
    for token, following in pairwise(tokens):
        if following.token_type != TokenType.L_PAREN:
            continue
        name = token.text.upper()
        if name in REWRITTEN and token.token_type != TokenType.STRING:
            token.token_type, token.text = TokenType.VAR, _OURS + name
        elif token.token_type == TokenType.VAR and name not in PARSED and name not in _CLOCKS:
            raise _unknown_function(name)
    statements = [
        statement
        for statement in _BIGQUERY.parser().parse(tokens, sql)
        if statement and not isinstance(statement, exp.Semicolon)
    ]
    if len(statements) != 1 or not isinstance(statements[0], exp.Query):
        raise PlatformError("Write exactly one query, which starts with SELECT or WITH.")
    return statements[0]


def _unknown_function(name: str) -> PlatformError:
    return PlatformError(
        f"The function {name} is unknown, or has no equal on DuckDB. "
        "docs/sql.md lists what is supported."
    )


def _spellings(query: exp.Query, tables: Mapping[str, Sequence[Column]]) -> dict[str, str]:
    """Names as the user wrote them, by their lower case, which is all that SQLGlot keeps."""
    read = (tables.get(f"{table.db}.{table.name}", ()) for table in query.find_all(exp.Table))
    names = [column.name for columns in read for column in columns]
    names += [alias.alias for alias in query.find_all(exp.Alias)]
    return {name.lower(): name for name in [*names, *query.named_selects]}


def _simplify(query: exp.Query, parameter_types: Mapping[str, str]) -> None:
    """Gives each construct one form, before types are inferred."""
    for node in reversed(list(query.walk())):
        match node:
            case exp.Parameter():
                if node.name not in parameter_types:
                    raise PlatformError(f"The parameter @{node.name} is not declared.")
                to = sqlglot_type(parameter_types[node.name]).into_expr()
                node.replace(exp.Cast(this=exp.Placeholder(this=node.name), to=to))
            case exp.Neg() if isinstance(node.this, exp.Literal) and node.this.name[:1].isdigit():
                node.replace(exp.Literal(this=f"-{node.this.name}", is_string=False))
            case exp.Paren() if isinstance(node.this, exp.Literal) and node.this.name[:1] != "-":
                node.replace(node.this)
            case exp.RawString():
                node.replace(exp.Literal.string(node.name))
            case exp.SafeFunc() | exp.Dot() if isinstance(call := _safe_call(node), exp.Anonymous):
                call.set("this", f"SAFE.{call.name}")
                node.replace(call)
                if call.name not in REWRITTEN:
                    raise _unknown_function(call.name)
            case exp.Anonymous() if node.name.startswith(_OURS):
                node.set("this", node.name.removeprefix(_OURS))
            case exp.Anonymous():
                raise _unknown_function(node.name)
            case exp.Format() | exp.First() | exp.Stuff():  # keywords, which _parse lets through
                raise _unknown_function(node.sql_name())


def _safe_call(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.SafeFunc):
        return node.this  # type: ignore[no-any-return]
    return node.expression if node.this.name.upper() == "SAFE" else None


def _bind_tables(query: exp.Query, tables: Mapping[str, Sequence[Column]]) -> MappingSchema:
    """Renames each table to one identifier, and returns the columns under those names."""
    defined = {cte.alias.lower() for cte in query.find_all(exp.CTE)}
    schema: dict[str, object] = {}
    for table in query.find_all(exp.Table):
        name = ".".join(part.name for part in table.parts)
        if not table.db and name.lower() in defined:
            continue
        if name not in tables:
            raise PlatformError(f"The table {name} is unknown. Name it as dataset.table.")
        if tables[name]:
            schema[name.lower()] = {
                column.name.lower(): sqlglot_type(column.type).into_expr()
                for column in tables[name]
            }
        table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
        table.set("this", exp.to_identifier(name.lower(), quoted=True))
        table.set("db", None)
        table.meta.pop("quoted_table", None)
    return MappingSchema(schema, dialect=_BIGQUERY, normalize=False)


def _refuse_unresolved_columns(query: exp.Query) -> None:
    """SQLGlot lets unknown names through in HAVING and QUALIFY."""
    for clause in query.find_all(exp.Having, exp.Qualify):
        for column in clause.find_all(exp.Column):
            select = column.parent_select
            if select and not column.table and column.name not in select.named_selects:
                raise OptimizeError(f"Column {column.name!r} could not be resolved")


def _annotate(query: exp.Query, schema: MappingSchema) -> None:
    annotate_types(query, schema=schema, dialect=_BIGQUERY, expression_metadata=_TYPE_RULES)
    # In a UNION, 0.5 under a NUMERIC column is a NUMERIC, which changes the types further on.
    for union in query.find_all(exp.SetOperation):
        nodes = union.walk(prune=lambda node: not isinstance(node, exp.SetOperation | exp.Subquery))
        rows = [node.selects for node in nodes if isinstance(node, exp.Select)]
        for column in zip(*rows, strict=False):
            values = [projection.unalias() for projection in column]
            floats = [value for value in values if kind(value) == "FLOAT64"]
            if floats and common_kind(*values) == "NUMERIC":
                for value in floats:
                    value.replace(exp.Cast(this=value.copy(), to=exp.DType.DECIMAL.into_expr()))
                return _annotate(query, schema)


def _correct(query: exp.Query) -> None:
    nodes = list(query.walk())
    # Literals go first, while every one of their neighbours is still as written.
    coerced = {id(node): coerce_literal(node) for node in nodes if isinstance(node, exp.Literal)}
    for node in reversed(nodes):
        if corrected := coerced.get(id(node)) or correction(node):
            replacement = exp.Var(this=f"({corrected})")
            replacement.type = node.type
            node.replace(replacement)


def _infer_type(annotator: TypeAnnotator, node: exp.Expr) -> None:
    """Types that SQLGlot does not know, or knows wrongly."""
    if isinstance(node, exp.Anonymous):
        result = result_kind(node.name, node.expressions)
    elif not (result := common_kind(node.this, node.expression)):
        BigQuery.EXPRESSION_METADATA[type(node)]["annotator"](annotator, node)
        return
    elif isinstance(node, exp.Div) and result == "INT64":
        result = "FLOAT64"
    annotator._set_type(node, exp.DType.NULL if result == "NULL" else sqlglot_type(result))


_TYPE_RULES = BigQuery.EXPRESSION_METADATA | {
    node: {"annotator": _infer_type}
    for node in (exp.Anonymous, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)
}
