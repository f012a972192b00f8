"""GoogleSQL's types, casts and arithmetic, as DuckDB text.

The text does not depend on a connection's time zone, and uses nothing newer than DuckDB 1.5.
"""

from functools import cache

from sqlglot import exp
from sqlglot.errors import ErrorLevel

from data_platform.columns import decimal_digits
from data_platform.errors import PlatformError
from data_platform.warehouse.duckdb.statements import duckdb_type

UTC = "'UTC'"
# Each GoogleSQL type, and what SQLGlot calls it.
_TYPES = {
    "INT64": "BIGINT INT SMALLINT TINYINT",
    "FLOAT64": "DOUBLE",
    "NUMERIC": "DECIMAL",
    "STRING": "TEXT VARCHAR",
    "BOOL": "BOOLEAN",
    "DATE": "DATE",
    "DATETIME": "TIMESTAMP DATETIME",
    "TIMESTAMP": "TIMESTAMPTZ",
    "TIME": "TIME",
    "BYTES": "BINARY VARBINARY",
    "GEOGRAPHY": "GEOGRAPHY",
}
_KINDS = {exp.DType[name]: kind for kind, names in _TYPES.items() for name in names.split()}
# DuckDB also reads '1.5' as an integer, 'yes' as true and '2024/01/31' as a date.
_DATE_TEXT = r"\d{4}-\d\d?-\d\d?"
_TIME_TEXT = r"[ Tt]\d\d?:\d\d?:\d\d?(\.\d+)?"
_READABLE_TEXT = {
    "INT64": r"\s*[-+]?(\d+|0[xX][[:xdigit:]]+)\s*",
    "FLOAT64": "[^_]*",
    "NUMERIC": "[^_]*",
    "BOOL": "(?i)true|false",
    "DATE": _DATE_TEXT,
    "DATETIME": f"{_DATE_TEXT}({_TIME_TEXT})?",
}


@cache
def sqlglot_type(column_type: str) -> exp.DType:
    known = _TYPES.get("NUMERIC" if decimal_digits(column_type) else column_type)
    return exp.DType[known.split()[0]] if known else exp.DType.UNKNOWN


def kind(node: exp.Expr) -> str:
    """The GoogleSQL type of an annotated node; empty if it is unknown or not a scalar."""
    return _KINDS.get(node.type.this, "") if node.type else ""


def text(node: exp.Expr) -> str:
    """The node in DuckDB's SQL, safe to use as an operand."""
    if isinstance(node, exp.Var):
        return node.name
    sql = node.sql("duckdb", comments=False, unsupported_level=ErrorLevel.RAISE)
    bare = isinstance(node, exp.Column | exp.Literal | exp.Paren | exp.Distinct)
    return sql if bare else f"({sql})"


def refusal(what: str, instead: str = "") -> PlatformError:
    advice = instead or "docs/sql.md lists what is supported."
    return PlatformError(f"{what} would not give the same rows on DuckDB and BigQuery. {advice}")


def fail_if(condition: str, message: str, otherwise: str) -> str:
    """Fails by a cast: DuckDB forbids error() in places, such as a window's ORDER BY."""
    failure = f"CAST(CASE WHEN {condition} THEN '{message}' END AS BOOLEAN)"
    return f"CASE WHEN {failure} IS NULL THEN {otherwise} END"


def wall_clock(node: exp.Expr, zone: str = UTC) -> str:
    """A date or time as a DATETIME; an instant is read in the given zone."""
    if kind(node) not in ("TIMESTAMP", "STRING"):
        return f"CAST({text(node)} AS TIMESTAMP)"
    if zone == UTC:
        return f"make_timestamp(epoch_us({instant(node)}))"  # much faster than timezone()
    return f"timezone({zone}, {instant(node)})"


def instant(node: exp.Expr, zone: str = UTC, verb: str = "CAST") -> str:
    """A date, time or text as a TIMESTAMP, in the given zone unless it names its own."""
    value = text(node)
    if kind(node) == "TIMESTAMP":
        return value
    local = f"timezone({zone}, {verb}({value} AS TIMESTAMP))"
    if kind(node) != "STRING":
        return local
    has_zone = rf"regexp_matches({value}, ':[\d.]+ *[-+A-Za-z]')"
    zoned = rf"regexp_replace({value}, ' +([-+])', '\1')"
    return f"CASE WHEN {has_zone} THEN {verb}({zoned} AS TIMESTAMPTZ) ELSE {local} END"


def cast(node: exp.Expr, target: str, verb: str = "CAST") -> str:
    value = text(node)
    match kind(node), target:
        case _, "TIMESTAMP":
            return instant(node, verb=verb)
        case "TIMESTAMP" | "DATETIME", "STRING":
            clock = f"strftime({wall_clock(node)}, '%Y-%m-%d %H:%M:%S.%f')"
            zone = " || '+00'" if kind(node) == "TIMESTAMP" else ""
            return rf"(regexp_replace({clock}, '(\.000)?000$', ''){zone})"
        case "TIMESTAMP", _:
            value = wall_clock(node)
        case "FLOAT64", "INT64":
            value = f"round({value})"  # a cast alone rounds halves to even
        case "FLOAT64", "NUMERIC":
            value = f"printf('%.30f', {value})"  # a cast alone multiplies inexactly
        case "FLOAT64", "STRING":
            short, full = f"printf('%.15g', {value})", f"printf('%.17g', {value})"
            return f"CASE WHEN CAST({short} AS DOUBLE) = {value} THEN {short} ELSE {full} END"
        case "NUMERIC", "STRING":
            return rf"regexp_replace(CAST(CAST({value} AS DECIMAL(38,9)) AS VARCHAR), '\.?0+$', '')"
        case "STRING", "BYTES":
            return f"encode({value})"
        case "BYTES", "STRING":
            return f"decode({value})" if verb == "CAST" else f"TRY(decode({value}))"
        case "STRING", _ if target in _READABLE_TEXT:
            readable = f"regexp_full_match({value}, '{_READABLE_TEXT[target]}')"
            value = f"CASE WHEN {readable} THEN {value} ELSE 'bad {target}: ' || {value} END"
    return f"{verb}({value} AS {duckdb_type(target)})"


def common_kind(*operands: exp.Expr) -> str:
    """The type of arithmetic on the operands. Beside a NUMERIC, a literal like 1.5 is one too."""
    kinds = {kind(operand) for operand in operands}
    computed = {kind(operand) for operand in operands if not isinstance(operand, exp.Literal)}
    if "NUMERIC" in kinds and "FLOAT64" not in computed:
        return "NUMERIC"
    return "FLOAT64" if "FLOAT64" in kinds else "INT64" if kinds == {"INT64"} else ""


def billionths(number: str) -> str:
    return f"CAST(CAST({number} AS DECIMAL(38,9)) * 1000000000 AS HUGEINT)"


def exact_quotient(dividend: str, divisor: str, *, whole_divisor: bool) -> str:
    """NUMERIC division, rounded half away from zero to nine places.

    Dividing 128-bit integers is slow, so a float answers wherever its error (under 1e-15 of the
    value) cannot reach a half. The lambda names the operands, so each is computed once.
    """
    a, b = "_pair['a']", "_pair['b']"
    top, bottom = (a, b) if whole_divisor else (billionths(a), billionths(b))
    # Cut off at ten places, the quotient still rounds correctly to nine.
    cut = f"CAST({top} * CAST(10000000000 AS DECIMAL(38,0)) AS HUGEINT) // {bottom}"
    exact = f"CAST(CAST({cut} AS DECIMAL(38,0)) * 0.0000000001 AS DECIMAL(38,9))"
    near = f"(CAST({a} AS DOUBLE) / CAST({b} AS DOUBLE) * 1e9)"
    quotient = (
        f"CASE WHEN 0.5 - abs({near} - round({near})) > abs({near}) * 1e-15"
        f" THEN CAST(CAST({near} AS BIGINT) AS DECIMAL(38,0)) * 0.000000001 ELSE {exact} END"
    )
    result = fail_if(f"{b} = 0 AND {a} IS NOT NULL", "division by zero", quotient)
    return f"list_transform([{{'a': {dividend}, 'b': {divisor}}}], lambda _pair: {result})[1]"


def divide(left: exp.Expr, right: exp.Expr, *, safe: bool = False) -> str:
    divisor = f"NULLIF({text(right)}, 0)" if safe else text(right)
    if common_kind(left, right) == "NUMERIC":
        return exact_quotient(text(left), divisor, whole_divisor=kind(right) == "INT64")
    quotient = f"{text(left)} / {divisor}"
    return quotient if safe else unless_by_zero(left, right, quotient)


def unless_by_zero(left: exp.Expr, right: exp.Expr, result: str) -> str:
    if isinstance(right, exp.Literal) and right.name.strip("-0."):
        return result
    return fail_if(f"{text(right)} = 0 AND {text(left)} IS NOT NULL", "division by zero", result)
