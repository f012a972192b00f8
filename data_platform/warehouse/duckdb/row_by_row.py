"""Recognizes a view that can be compared in some of a table's months alone."""

from sqlglot import exp, parse_one


def is_row_by_row(googlesql: str, table: str) -> bool:
    """Whether each of the query's rows comes from one row of `table`, whatever its others are."""
    query = parse_one(googlesql, dialect="bigquery")
    if not isinstance(query, exp.Select) or query.find(exp.AggFunc, exp.Window, exp.Anonymous):
        return False
    uses = [t for t in query.find_all(exp.Table) if f"{t.db}.{t.name}".lower() == table.lower()]
    return (
        _has_only(query, "expressions", "from_", "joins", "where")
        and all(join.side in ("", "LEFT") for join in query.args.get("joins") or ())
        and len(uses) == 1
        and uses[0].parent is query.args.get("from_")
        and _has_only(uses[0], "this", "db", "alias")
    )


def _has_only(node: exp.Expr, *parts: str) -> bool:
    return all(name in parts for name, value in node.args.items() if value)
