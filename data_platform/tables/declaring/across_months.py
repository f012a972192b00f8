"""A month is built from that month's rows alone. SQL that looks at other months would find none
and give wrong numbers in silence, so its usual forms are refused."""

from collections.abc import Iterable, Iterator, Mapping

from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import Scope, traverse_scope

from data_platform.errors import PlatformError
from data_platform.tables.declaring.sql_steps import aggregates
from data_platform.tables.googlesql import DIALECT, parse_query
from data_platform.tables.table import Table


def require_own_month(table: Table, upstream: Mapping[str, Table]) -> None:
    if not table.monthly:
        return
    for scope in _monthly_scopes(table, upstream):
        for what in _looks_at_other_months(scope, upstream):
            raise PlatformError(
                f"a monthly table is built from one month at a time, so {what} would find no "
                "other month. Use materialize: table, which reads them all."
            )
    for view in _views_read(table, upstream):
        for scope in _monthly_scopes(view, upstream):
            for what in (*_looks_at_other_months(scope, upstream), *_merges_months(scope)):
                raise PlatformError(
                    f"a monthly table is built from one month at a time, but the view {view.name} "
                    f"combines months in {what}. Give one of the two materialize: table."
                )


def _views_read(table: Table, upstream: Mapping[str, Table]) -> Iterator[Table]:
    for name in table.needs:
        if name in upstream and upstream[name].is_view:
            yield upstream[name]
            yield from _views_read(upstream[name], upstream)


def _monthly_scopes(table: Table, upstream: Mapping[str, Table]) -> list[Scope]:
    if not table.sql:
        return []
    query = normalize_identifiers(parse_query(table.sql), dialect=DIALECT)
    return [scope for scope in traverse_scope(query) if _is_monthly(scope, upstream)]


def _is_monthly(source: exp.Table | Scope, upstream: Mapping[str, Table]) -> bool:
    if isinstance(source, Scope):
        inner = [own for _, own in source.selected_sources.values()] + source.set_operation_scopes
        return any(_is_monthly(own, upstream) for own in inner)
    table = upstream.get(f"{source.db}.{source.name}")
    if table is None or not table.is_view:
        return table is not None and table.monthly
    read = (name for view in (table, *_views_read(table, upstream)) for name in view.needs)
    return any(name in upstream and upstream[name].monthly for name in read)


def _looks_at_other_months(scope: Scope, upstream: Mapping[str, Table]) -> Iterator[str]:
    for window in scope.find_all(exp.Window):
        order = window.args.get("order")
        ordered_by_month = order and _has_month(order.find_all(exp.Column))
        if ordered_by_month and not _has_month(window.args.get("partition_by") or ()):
            yield window.sql(DIALECT, comments=False)
    outer = scope.parent.sources if scope.parent else {}
    sources = {name.lower(): source for name, source in (outer | scope.sources).items()}
    for test in scope.find_all(exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between):
        sides = {c.table.lower() for c in test.find_all(exp.Column) if c.name == "month"}
        monthly = [s for s in sides if s in sources and _is_monthly(sources[s], upstream)]
        same = isinstance(test, exp.EQ) and _has_month([test.left]) and _has_month([test.right])
        if len(monthly) > 1 and not same:
            yield test.sql(DIALECT, comments=False)


def _merges_months(scope: Scope) -> Iterator[str]:
    """What means "of this month" in a monthly table, but "of all months" in a view."""
    node = scope.expression
    if node.args.get("limit"):
        yield "its LIMIT"
    if not isinstance(node, exp.Select):
        return
    for window in scope.find_all(exp.Window):
        # One that names another window is judged by that one's definition.
        if not window.args.get("alias") and not _has_month(window.args.get("partition_by") or ()):
            yield window.sql(DIALECT, comments=False)
    group = node.args.get("group")
    if group or node.args.get("distinct") or any(map(aggregates, node.selects)):
        grouped = group.expressions if group else []
        # GROUP BY ALL, positions and aliases all group by what is selected.
        if not (_has_month([*grouped, *(s.unalias() for s in node.selects)]) or node.is_star):
            yield "rows that it does not group by month"


def _has_month(nodes: Iterable[exp.Expr]) -> bool:
    return any(isinstance(node, exp.Column) and node.name == "month" for node in nodes)
