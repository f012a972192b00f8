"""Parsing and quoting GoogleSQL."""

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from data_platform.errors import PlatformError

DIALECT = "bigquery"


def parse(sql: str) -> exp.Expr:
    try:
        statements = [s for s in sqlglot.parse(sql, DIALECT) if not isinstance(s, exp.Semicolon)]
    except ParseError as error:
        found = error.errors[0]
        raise PlatformError(
            f"line {found['line']}, near {found['highlight']!r}: {found['description']}"
        ) from None
    except SqlglotError as error:
        raise PlatformError(str(error)) from None
    if len(statements) != 1 or statements[0] is None:
        raise PlatformError("expected exactly one query.")
    return statements[0]


def parse_query(sql: str) -> exp.Query:
    query = parse(sql)
    if not isinstance(query, exp.Query):
        raise PlatformError("expected a SELECT query.")
    return query


def without_semicolon(sql: str) -> str:
    """A query that `parse` accepts, fit to stand in brackets, also if it ends in a comment."""
    if (
        ";" in sql
        and (last := sqlglot.tokenize(sql, DIALECT)[-1]).token_type == TokenType.SEMICOLON
    ):
        sql = sql[: last.start]
    return sql.strip() + "\n"


def tables_read(query: exp.Query) -> list[str]:
    own = {cte.alias.lower() for cte in query.find_all(exp.CTE)}
    names = []
    for table in query.find_all(exp.Table):
        if table.db and not table.catalog:
            names.append(f"{table.db}.{table.name}")
        elif table.catalog or table.name.lower() not in own:
            raise PlatformError(f"write {table.name} as <domain>_<layer>.<table>.")
    return sorted(set(names))


def quoted(name: str) -> str:
    """A table or column name from a contract, which holds only letters, digits and _."""
    return ".".join(f"`{part}`" for part in name.split("."))


def literal(value: object) -> str:
    return exp.convert(value).sql(DIALECT)
