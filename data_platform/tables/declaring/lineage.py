"""Follows each column of a query back to the tables that it reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

from data_platform.columns import Column
from data_platform.errors import PlatformError
from data_platform.tables.googlesql import DIALECT

Origin = tuple[str, str]


@dataclass(frozen=True)
class Traced:
    origins: frozenset[Origin] = frozenset()
    # Whether every value is one of the origins' own, so that their type and doc still hold.
    unchanged: bool = False


@dataclass(frozen=True)
class Lineage:
    outputs: Sequence[tuple[str, Traced]]
    needs: Mapping[str, Sequence[str]]


def trace(query: exp.Query, inputs: Mapping[str, Sequence[Column] | None]) -> Lineage:
    """An input without columns is a plain asset, of which only a run can know them."""
    schema: dict[str, dict[str, dict[str, str]]] = {}
    for name, columns in inputs.items():
        dataset, table = name.split(".")
        names = [c.name for c in columns] if columns else _plain_columns(query, name, inputs)
        schema.setdefault(dataset, {})[table] = dict.fromkeys(names, "UNKNOWN")
    try:
        resolved = qualify(
            query.copy(),
            dialect=DIALECT,
            schema=dict(schema),
            quote_identifiers=False,
        )
    except SqlglotError as error:
        raise PlatformError(f"{error} (it reads {', '.join(inputs) or 'no table'}).") from None

    needs: dict[str, dict[str, None]] = {name: {} for name in inputs}
    outputs: dict[int, list[tuple[str, Traced]]] = {}

    def origin_of(column: exp.Column, scope: Scope | None) -> Traced:
        while scope and column.table not in scope.sources:
            scope = scope.parent
        source = scope.sources[column.table] if scope else None
        if isinstance(source, exp.Table):
            return Traced(frozenset([(f"{source.db}.{source.name}", column.name)]), unchanged=True)
        found = dict(outputs.get(id(source.expression), [])) if source else {}
        return found.get(column.name, Traced())

    def traced(select: exp.Expr, scope: Scope) -> Traced:
        value = select.unalias()
        if isinstance(value, exp.Column):
            return origin_of(value, scope)
        origins = [origin_of(column, scope).origins for column in value.find_all(exp.Column)]
        origins += [
            inner.origins for s in value.find_all(exp.Select) for _, inner in outputs.get(id(s), [])
        ]
        return Traced(frozenset().union(*origins), unchanged=_is_merged_join_key(value))

    # Inner scopes come first, so what a scope selects from is already traced.
    scopes = traverse_scope(resolved)
    for scope in scopes:
        for column in scope.columns:
            source = scope.sources.get(column.table)
            if isinstance(source, exp.Table) and source.db:
                needs[f"{source.db}.{source.name}"][column.name] = None
        node = scope.expression
        if isinstance(node, exp.SetOperation):
            left, right = (outputs.get(id(side.unnest()), []) for side in (node.left, node.right))
            if node.args.get("by_name"):
                right = [(name, dict(right).get(name, Traced())) for name, _ in left]
            elif left and right and len(left) != len(right):
                raise PlatformError(
                    f"the sides of a {node.key.upper()} have {len(left)} and {len(right)} columns."
                )
            outputs[id(node)] = [
                (name, Traced(a.origins | b.origins, a.unchanged and b.unchanged))
                for (name, a), (_, b) in zip(left, right, strict=False)
            ]
        elif isinstance(node, exp.Select):
            outputs[id(node)] = [(s.alias_or_name, traced(s, scope)) for s in node.selects]
    return Lineage(outputs[id(resolved.unnest())], {n: list(used) for n, used in needs.items()})


def _plain_columns(
    query: exp.Query, name: str, inputs: Mapping[str, Sequence[Column] | None]
) -> list[str]:
    """The columns that the query must mean to be this plain asset's."""
    names: dict[str, None] = {}
    known = {column.name for columns in inputs.values() for column in columns or ()}
    for table in query.find_all(exp.Table):
        if f"{table.db}.{table.name}" != name or not (select := table.parent_select):
            continue
        if select.is_star:
            raise PlatformError(f"name the columns of {name}; * needs a contract to expand.")
        aliases = {item.alias for item in select.selects}
        for column in select.find_all(exp.Column):
            is_alias = column.name in aliases and column.find_ancestor(
                exp.Group, exp.Having, exp.Order, exp.Qualify
            )
            unclaimed = not column.table and column.name not in known and not is_alias
            if unclaimed or column.table == table.alias_or_name:
                names[column.name] = None
        for join in select.args.get("joins") or ():
            names |= dict.fromkeys(key.name for key in join.args.get("using") or ())
    return list(names) or ["_"]  # SQLGlot takes no table without columns.


def _is_merged_join_key(value: exp.Expr) -> bool:
    """SQLGlot writes the column of JOIN ... USING as a COALESCE of both sides."""
    return isinstance(value, exp.Coalesce) and all(
        isinstance(part, exp.Column) for part in value.iter_expressions()
    )
