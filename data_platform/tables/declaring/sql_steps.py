"""A query's joins, filters and grouping, told in the order in which they apply."""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.optimizer.scope import traverse_scope

from data_platform.tables.googlesql import DIALECT
from data_platform.warehouse.records import Step


def sql_steps(query: exp.Query) -> list[Step]:
    steps = []
    for scope in traverse_scope(query):
        node = scope.expression
        name = node.parent.alias if isinstance(node.parent, exp.CTE | exp.Subquery) else ""
        place = f"in {name or 'a subquery'}: " if node.find_ancestor(exp.CTE, exp.Select) else ""
        steps += [Step(text=place + text) for text in _told(node)]
    return steps


def _told(node: exp.Expr) -> Iterator[str]:
    if isinstance(node, exp.SetOperation):
        kept = "DISTINCT" if node.args.get("distinct") else "ALL"
        yield f"combined two queries with {node.key.upper()} {kept}"
    for join in node.args.get("joins") or ():
        keys = [join.args["on"]] if join.args.get("on") else join.args.get("using") or []
        kind = (join.side or join.kind or ("inner" if keys else "cross")).lower()
        joined = join.this
        name = (joined.alias or "a subquery") if isinstance(joined, exp.Subquery) else _sql(joined)
        yield f"{kind}-joined {name}" + (f" on {_sql(*keys)}" if keys else "")
    if where := node.args.get("where"):
        yield f"kept rows where {_sql(where.this)}"
    if group := node.args.get("group"):
        yield f"grouped by {_sql(group).strip().removeprefix('GROUP BY ')}"
    elif isinstance(node, exp.Select) and any(map(aggregates, node.selects)):
        yield "aggregated all rows into one"
    if having := node.args.get("having"):
        yield f"kept groups where {_sql(having.this)}"
    if qualify := node.args.get("qualify"):
        yield f"kept rows where {_sql(qualify.this)}"
    if isinstance(node, exp.Select) and node.args.get("distinct"):
        yield "kept distinct rows"
    if limit := node.args.get("limit"):
        yield f"kept at most {_sql(limit.expression)} rows"


def aggregates(column: exp.Expr) -> bool:
    own = column.walk(prune=lambda node: isinstance(node, exp.Window | exp.Query))
    return any(isinstance(node, exp.AggFunc) for node in own)


def _sql(*nodes: exp.Expr) -> str:
    return ", ".join(node.sql(DIALECT, comments=False) for node in nodes)
