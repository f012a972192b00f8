"""Corrections to SQLGlot's DuckDB text for literals, operators, casts and aggregates."""

import re

from sqlglot import exp

from data_platform.warehouse.duckdb.translate_dates import date_correction
from data_platform.warehouse.duckdb.translate_functions import call
from data_platform.warehouse.duckdb.translate_values import (
    UTC,
    cast,
    common_kind,
    divide,
    exact_quotient,
    fail_if,
    instant,
    kind,
    refusal,
    text,
    unless_by_zero,
    wall_clock,
)

_AGGREGATES = (exp.Sum, exp.Avg, exp.CountIf, exp.Corr)
_REFUSED = (
    *(exp.BitwiseLeftShift, exp.BitwiseRightShift),
    *(exp.Collate, exp.ILike, exp.SafeFunc, exp.TableSample),
)
_TIMES = ("DATE", "DATETIME", "TIMESTAMP")


def correction(node: exp.Expr) -> str | None:
    """DuckDB text for a node whose children are already corrected; None if SQLGlot's will do."""
    match node:
        case exp.Column() | exp.Identifier():
            return None
        case exp.Anonymous():
            return call(node.name, node.expressions)
        case exp.Cast():
            return _cast(node)
        case exp.Div():
            return divide(node.left, node.right)
        case exp.Mod():
            return unless_by_zero(node.left, node.right, f"{text(node.left)} % {text(node.right)}")
        case exp.Add() | exp.Sub() | exp.Mul():
            return _arithmetic(node)
        case exp.DPipe() if kind(node) == "STRING":
            return call("CONCAT", [node.left, node.right])
        case exp.Like() if isinstance(node.right, exp.Any | exp.All):
            raise refusal("LIKE ANY or LIKE ALL", "Join the conditions with OR or AND.")
        case exp.Like() if not node.right.is_string or "\\" in node.right.name:
            like = "NOT LIKE" if node.args.get("negate") else "LIKE"
            return rf"{text(node.left)} {like} {text(node.right)} ESCAPE '\'"
        case exp.Bracket():
            return _element(node)
        case exp.Window() if isinstance(node.this, _AGGREGATES):
            window = node.copy()
            window.set("this", exp.Var(this=""))
            return _aggregate(node.this, text(window)[1:-1])
        case _ if isinstance(node, _AGGREGATES) and not isinstance(node.parent, exp.Window):
            return _aggregate(node, "")
        case exp.ArrayAgg() | exp.IgnoreNulls() if not isinstance(node.parent, exp.IgnoreNulls):
            return _limited_array(node)
        case exp.GroupConcat() if isinstance(node.this, exp.Limit):
            raise refusal("LIMIT in STRING_AGG", "Use ARRAY_TO_STRING over ARRAY_AGG.")
        case exp.PercentileCont() if kind(node.this) == "NUMERIC":
            raise refusal("PERCENTILE_CONT of a NUMERIC", "Cast the argument to FLOAT64.")
        case exp.Split() if not (node.expression.is_string and node.expression.name):
            return f"CASE WHEN {text(node.this)} = '' THEN [''] ELSE {text(node)} END"
        case exp.Pivot():
            raise refusal("PIVOT or UNPIVOT", "Use aggregates over IF(...), or UNION ALL.")
        case exp.Upper() if kind(node) == "STRING":
            return f"upper(replace({text(node.this)}, 'ß', 'SS'))"
        case _ if isinstance(node, _REFUSED):
            raise refusal(node.sql("bigquery").strip())
    return date_correction(node)


def coerce_literal(literal: exp.Literal) -> str | None:
    """A literal takes its type from the values beside it: 1.5 is a FLOAT64 or a NUMERIC."""
    if literal.is_int:
        return None
    peers = _peers(literal)
    if literal.is_string:
        if not any(kind(peer) == "TIMESTAMP" for peer in peers):
            return None
        value = instant(literal)
        literal.type = exp.DType.TIMESTAMPTZ.into_expr()
        return value
    if isinstance(literal.parent, exp.PercentileDisc):
        return f"{float(literal.name):.18f}"  # the float 0.9 lies just past nine rows of ten
    if common_kind(literal, *peers) != "NUMERIC":
        return f"CAST('{literal.name}' AS DOUBLE)"
    literal.type = exp.DType.DECIMAL.into_expr()
    short = re.fullmatch(r"-?\d*\.\d{1,9}", literal.name)
    return literal.name if short else f"CAST('{literal.name}' AS DECIMAL(38,9))"


def _peers(literal: exp.Expr) -> list[exp.Expr]:
    parent = literal.parent
    match parent:
        case exp.If() if isinstance(parent.parent, exp.Case):
            compared = parent.parent.this if literal.arg_key == "this" else parent.parent
            return [compared] if compared else []
        case exp.Case() | exp.If():
            return [] if literal.arg_key == "this" else [parent]
        case exp.Cast():
            return [parent] if literal.is_number else []
        case exp.Anonymous():
            return parent.expressions if literal.is_number else []
        case exp.Lag() | exp.Lead():
            return [parent.this]
        case exp.DPipe():
            return []
        case exp.Binary() | exp.Between() | exp.In() | exp.Array() | exp.Coalesce():
            return list(parent.iter_expressions())
        case exp.Nullif() | exp.Greatest() | exp.Least() | exp.TimestampDiff():
            return list(parent.iter_expressions())
    return []


def _cast(node: exp.Cast) -> str | None:
    if node.args.get("format"):
        raise refusal("CAST with FORMAT", "Use FORMAT_DATE or PARSE_DATE.")
    if node.to.is_type("array", "struct"):
        return None
    if not kind(node) or node.to.expressions:
        raise refusal(f"The cast to {node.to.sql('bigquery')}", "Use a plain type, as in NUMERIC.")
    if node.this.is_string and kind(node) == "DATE" and re.fullmatch(r"[\d-]+", node.this.name):
        return None
    return cast(node.this, kind(node), "TRY_CAST" if isinstance(node, exp.TryCast) else "CAST")


def _arithmetic(node: exp.Add | exp.Sub | exp.Mul) -> str | None:
    sign = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*"}[type(node)]
    left, right = node.left, node.right
    if sign == "+" and kind(right) in _TIMES:
        left, right = right, left
    if kind(left) in _TIMES and kind(right) in _TIMES:
        raise refusal("Subtracting dates or times", "Use DATE_DIFF or TIMESTAMP_DIFF.")
    if (kind(left), kind(right)) == ("DATE", "INT64"):
        return f"{text(left)} {sign} CAST({text(right)} AS INTEGER)"
    if kind(left) == "TIMESTAMP":
        return f"timezone({UTC}, {wall_clock(left)} {sign} {text(right)})"
    if kind(node) == "INT64":  # DuckDB's literals have 32 bits
        return f"CAST({text(left)} AS BIGINT) {sign} {text(right)}"
    if (kind(node), sign) == ("NUMERIC", "*"):  # DuckDB keeps a product of short decimals short
        return f"CAST(CAST(1 AS DECIMAL(38,0)) * {text(left)} * {text(right)} AS DECIMAL(38,9))"
    return None


def _aggregate(node: exp.Expr, over: str) -> str | None:
    match node, kind(node):
        case exp.CountIf(), _ if isinstance(node.this, exp.Distinct):
            raise refusal("COUNTIF(DISTINCT ...)", "Use COUNT(DISTINCT IF(...)).")
        case exp.CountIf(), _:
            return f"COUNT(CASE WHEN {text(node.this)} THEN 1 END){over}"
        case exp.Corr(), _:
            pair = f"({text(node.this)}, {text(node.expression)}){over}"
            return f"CASE WHEN regr_count{pair} > 1 THEN corr{pair} END"
        case exp.Sum(), "INT64":
            return f"CAST(SUM({text(node.this)}){over} AS BIGINT)"
        case exp.Avg(), "NUMERIC":
            value = text(node.this)
            return exact_quotient(
                f"SUM({value}){over}", f"COUNT({value}){over}", whole_divisor=True
            )
    return None


def _limited_array(node: exp.Expr) -> str | None:
    aggregate = node.this if isinstance(node, exp.IgnoreNulls) else node
    limit = aggregate.this
    if not (isinstance(aggregate, exp.ArrayAgg) and isinstance(limit, exp.Limit)):
        return None
    aggregate.set("this", limit.this)
    return f"list_slice({text(node)}, 1, {text(limit.expression)})"


def _element(node: exp.Bracket) -> str:
    array = text(node.this)
    position = f"({text(node.expressions[0])} + {1 - (node.args.get('offset') or 0)})"
    element = f"{array}[CASE WHEN {position} > 0 THEN {position} END]"
    if node.args.get("safe"):
        return element
    outside = f"{array} IS NOT NULL AND {position} NOT BETWEEN 1 AND len({array})"
    return fail_if(outside, "array index is out of bounds", element)
