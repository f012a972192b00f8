"""The GoogleSQL functions that a query may call, and DuckDB text for those that differ."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from data_platform.warehouse.duckdb.statements import duckdb_type
from data_platform.warehouse.duckdb.translate_values import (
    UTC,
    billionths,
    cast,
    common_kind,
    divide,
    fail_if,
    instant,
    kind,
    refusal,
    text,
    unless_by_zero,
    wall_clock,
)

# SQLGlot parses these, and translate_syntax corrects its output where needed.
PARSED = frozenset(
    """
    ABS ANY_VALUE ARRAY_AGG ARRAY_LENGTH ARRAY_REVERSE ARRAY_TO_STRING ATAN ATAN2 AVG CAST
    CHAR_LENGTH COALESCE CORR COS COUNT COUNTIF COVAR_POP COVAR_SAMP CUME_DIST DATETIME_ADD
    DATETIME_DIFF DATETIME_SUB DATETIME_TRUNC DATE_ADD DATE_DIFF DATE_SUB DATE_TRUNC DENSE_RANK
    ENDS_WITH EXTRACT FIRST_VALUE FROM_BASE64 FROM_HEX GENERATE_ARRAY GENERATE_DATE_ARRAY
    GENERATE_UUID GREATEST GROUPING IF IFNULL INITCAP IS_INF IS_NAN LAG LAST_DAY LAST_VALUE LEAD
    LEAST LENGTH LOGICAL_AND LOGICAL_OR LOWER LPAD MAX MAX_BY MD5 MIN MIN_BY MOD NTH_VALUE NTILE
    NULLIF OFFSET ORDINAL PERCENTILE_CONT PERCENTILE_DISC PERCENT_RANK RAND RANK REGEXP_CONTAINS
    REGEXP_EXTRACT REGEXP_EXTRACT_ALL REGEXP_REPLACE REPEAT REPLACE ROW_NUMBER RPAD SAFE_CAST
    SAFE_OFFSET SAFE_ORDINAL SHA1 SHA256 SIN SPLIT STARTS_WITH STDDEV STDDEV_POP STDDEV_SAMP
    STRING_AGG STRPOS SUM TAN TIMESTAMP_ADD TIMESTAMP_DIFF TIMESTAMP_SUB TIMESTAMP_TRUNC TO_BASE64
    TO_HEX UPPER VARIANCE VAR_POP VAR_SAMP WEEK
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Function:
    """A result type, and a template over the arguments or a function of their nodes."""

    returns: str | Callable[..., str]
    body: str | Callable[..., str]


def _fractional(*numbers: exp.Expr) -> str:
    common = common_kind(*numbers)
    return "FLOAT64" if common == "INT64" else common


def _rounding(name: str) -> Function:
    def body(number: exp.Expr, places: exp.Expr | None = None) -> str:
        value = cast(number, "FLOAT64") if kind(number) == "INT64" else text(number)
        if places is None:
            return f"{name}({value})"
        if not places.is_int:
            raise refusal(f"{name} to a computed number of places", "Write the number itself.")
        digits = int(places.name)
        plain = f"{name}({value}, {digits})"
        if kind(number) != "FLOAT64" or digits <= 0:
            return plain
        if name == "TRUNC":
            cut = rf"regexp_extract(printf('%.60f', {value}), '^[^.]*\.?\d{{0,{digits}}}')"
            return f"CAST({cut} AS DOUBLE)"
        # The float 1.115 lies below the half, yet 1.115 * 100 comes out as exactly 111.5.
        false_half = f"abs({value} * 1e{digits} % 1) = 0.5 AND {value} * {2 << digits} % 1 <> 0"
        printed = f"CAST(printf('%.{digits}f', {value}) AS DOUBLE)"
        return f"CASE WHEN {false_half} THEN {printed} ELSE {plain} END"

    return Function(lambda number, *_: _fractional(number), body)


def _floating(name: str, template: str) -> Function:
    def body(*numbers: exp.Expr) -> str:
        if common_kind(*numbers) == "NUMERIC":
            raise refusal(f"{name} of a NUMERIC", "Cast the argument to FLOAT64.")
        values = [text(number) for number in numbers]
        result = template.format(*values)
        finite = "".join(f" AND isfinite({value})" for value in values)
        return fail_if(f"NOT isfinite({result}){finite}", f"{name} is out of range", result)

    return Function("FLOAT64", body)


def _whole_quotient(left: exp.Expr, right: exp.Expr) -> str:
    quotient = f"{text(left)} // {text(right)}"
    if common_kind(left, right) == "NUMERIC":
        quotient = f"CAST({billionths(text(left))} // {billionths(text(right))} AS DECIMAL(38,9))"
    return unless_by_zero(left, right, quotient)


def _substring(string: exp.Expr, position: exp.Expr, length: exp.Expr | None = None) -> str:
    value, start = text(string), text(position)
    if not (position.is_int and int(position.name) > 0):
        from_end = f"greatest(length({value}) + {start} + 1, 1)"
        start = f"CASE WHEN {start} < 0 THEN {from_end} WHEN {start} = 0 THEN 1 ELSE {start} END"
    return f"substring({value}, {start}{f', {_length(length)}' if length else ''})"


def _length(count: exp.Expr) -> str:
    if count.is_int and int(count.name) >= 0:
        return count.name
    return fail_if(f"{text(count)} < 0", "a length must not be negative", text(count))


def _concat(*parts: exp.Expr) -> str:
    return " || ".join(
        text(part) if kind(part) in ("STRING", "BYTES") else cast(part, "STRING") for part in parts
    )


def _format(pattern: exp.Expr, elements: str) -> str:
    """A literal date format for DuckDB, provided that it has only the given elements."""
    if not pattern.is_string:
        raise refusal("A computed date format", "Write the format as a literal.")
    spelled = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%E4Y": "%Y"}
    expanded = re.sub("%E4Y|%.", lambda found: spelled.get(found[0], found[0]), pattern.name)
    for element in re.findall("%(.?)", expanded):
        if element not in set(elements):
            raise refusal(f"%{element} in the date format {pattern.name!r}")
    return text(exp.Literal.string(expanded))


def _format_time(pattern: exp.Expr, value: exp.Expr, zone: exp.Expr | None = None) -> str:
    clock = wall_clock(value, text(zone) if zone else UTC)
    return f"strftime({clock}, {_format(pattern, 'aAbBdGHIjmMpSuUVwWyY%')})"


def _parse_time(target: str, function: str) -> Function:
    def body(pattern: exp.Expr, value: exp.Expr) -> str:
        form, string = _format(pattern, "bBdHImMpSyY%"), text(value)
        if not re.search("%[yY]", form):
            form, string = f"'%Y ' || {form}", f"'1970 ' || {string}"  # DuckDB assumes 1900
        clock = f"{function}({string}, {form})"
        if target == "TIMESTAMP":
            return f"timezone({UTC}, {clock})"
        return f"CAST({clock} AS {duckdb_type(target)})"

    return Function(target, body)


def _datetime(value: exp.Expr, second: exp.Expr | None = None) -> str:
    if second and kind(second) == "TIME":
        return f"{text(value)} + {text(second)}"
    return wall_clock(value, text(second) if second else UTC)


def _since_1970(size: int) -> Function:
    floored = f"({{0}} - ({{0}} % {size} + {size}) % {size}) // {size}"
    return Function("INT64", lambda value: floored.format(f"epoch_us({instant(value)})"))


def _point(longitude: exp.Expr, latitude: exp.Expr) -> str:
    x, y = cast(longitude, "FLOAT64"), cast(latitude, "FLOAT64")
    wrapped = f"CASE WHEN abs({x}) <= 180 THEN {x} ELSE {x} - 360 * round({x} / 360) END"
    point = f"CAST('POINT(' || {wrapped} || ' ' || {y} || ')' AS GEOMETRY)"
    return fail_if(f"abs({y}) > 90", "latitude must be between -90 and 90", point)


def _coordinate(group: int) -> Function:
    found = rf"regexp_extract(ST_AsText({{0}}), '^POINT \((\S+) (\S+)\)$', {group})"
    return Function("FLOAT64", f"CAST({found} AS DOUBLE)")


# Unicode's white space. DuckDB trims only spaces unless it is told which characters to trim.
_BLANKS = "'{}'".format("".join(filter(str.isspace, map(chr, [*range(9, 14), *range(32, 0x3001)]))))
_MICROSECONDS = {"SECONDS": 1_000_000, "MILLIS": 1000, "MICROS": 1}

# Keyed by the name and the numbers of arguments that it takes.
_REWRITES: dict[tuple[str, tuple[int, ...]], Function] = {
    ("SAFE_DIVIDE", (2,)): Function(_fractional, lambda a, b: divide(a, b, safe=True)),
    ("IEEE_DIVIDE", (2,)): Function("FLOAT64", "CAST({0} AS DOUBLE) / {1}"),
    ("DIV", (2,)): Function(common_kind, _whole_quotient),
    ("SIGN", (1,)): Function(kind, lambda x: f"CAST(sign({text(x)}) AS {_own_type(x)})"),
    **{(name, (1, 2)): _rounding(name) for name in ("ROUND", "TRUNC")},
    **{(name, (1,)): _rounding(name) for name in ("FLOOR", "CEIL", "CEILING")},
    **{(name, (1,)): _floating(name, name + "({0})") for name in ("SQRT", "EXP", "LN", "LOG10")},
    **{(name, (1,)): _floating(name, name + "({0})") for name in ("ASIN", "ACOS")},
    **{(name, (2,)): _floating(name, "pow({0}, {1})") for name in ("POW", "POWER")},
    ("LOG", (1,)): _floating("LOG", "ln({0})"),
    ("LOG", (2,)): _floating("LOG", "ln({0}) / ln({1})"),
    ("CONCAT", tuple(range(1, 100))): Function(
        lambda first, *_: "BYTES" if kind(first) == "BYTES" else "STRING", _concat
    ),
    **{(name, (2, 3)): Function("STRING", _substring) for name in ("SUBSTR", "SUBSTRING")},
    ("LEFT", (2,)): Function("STRING", lambda s, n: f"left({text(s)}, {_length(n)})"),
    ("RIGHT", (2,)): Function("STRING", lambda s, n: f"right({text(s)}, {_length(n)})"),
    ("INSTR", (2,)): Function("INT64", "strpos({0}, {1})"),
    **{(f, (1,)): Function("STRING", f"{f}({{0}}, {_BLANKS})") for f in ("TRIM", "LTRIM", "RTRIM")},
    **{(f, (2,)): Function("STRING", f + "({0}, {1})") for f in ("TRIM", "LTRIM", "RTRIM")},
    ("DATE", (1, 2)): Function("DATE", lambda *args: f"CAST({_datetime(*args)} AS DATE)"),
    ("DATE", (3,)): Function("DATE", "make_date({0}, {1}, {2})"),
    ("DATETIME", (1, 2)): Function("DATETIME", _datetime),
    ("DATETIME", (6,)): Function("DATETIME", "make_timestamp({0}, {1}, {2}, {3}, {4}, {5})"),
    ("TIME", (1, 2)): Function("TIME", lambda *args: f"CAST({_datetime(*args)} AS TIME)"),
    ("TIME", (3,)): Function("TIME", "make_time({0}, {1}, {2})"),
    ("TIMESTAMP", (1,)): Function("TIMESTAMP", instant),
    ("TIMESTAMP", (2,)): Function("TIMESTAMP", lambda value, zone: instant(value, text(zone))),
    ("UNIX_DATE", (1,)): Function("INT64", "{0} - DATE '1970-01-01'"),
    **{(f"UNIX_{unit}", (1,)): _since_1970(size) for unit, size in _MICROSECONDS.items()},
    **{
        (f"TIMESTAMP_{unit}", (1,)): Function(
            "TIMESTAMP", f"timezone({UTC}, make_timestamp(CAST({{0}} AS BIGINT) * {size}))"
        )
        for unit, size in _MICROSECONDS.items()
    },
    **{(f"FORMAT_{to}", (2,)): Function("STRING", _format_time) for to in ("DATE", "DATETIME")},
    ("FORMAT_TIMESTAMP", (2, 3)): Function("STRING", _format_time),
    **{
        (f"{prefix}PARSE_{to}", (2,)): _parse_time(to, function)
        for prefix, function in (("", "strptime"), ("SAFE.", "try_strptime"))
        for to in ("DATE", "DATETIME", "TIMESTAMP")
    },
    ("ST_GEOGPOINT", (2,)): Function("GEOGRAPHY", _point),
    ("ST_GEOGFROMTEXT", (1,)): Function("GEOGRAPHY", "CAST({0} AS GEOMETRY)"),
    ("ST_ASTEXT", (1,)): Function(
        "STRING", r"regexp_replace(ST_AsText({0}), '([A-Z]) \(', '\1(', 'g')"
    ),
    ("ST_ASGEOJSON", (1,)): Function("STRING", "CAST(ST_AsGeoJSON({0}) AS VARCHAR)"),
    ("ST_X", (1,)): _coordinate(1),
    ("ST_Y", (1,)): _coordinate(2),
    ("ERROR", (1,)): Function("NULL", "error({0})"),
}
_BY_CALL = {(name, n): function for (name, counts), function in _REWRITES.items() for n in counts}
REWRITTEN = frozenset(name for name, _ in _REWRITES)


def _own_type(number: exp.Expr) -> str:
    return duckdb_type(kind(number) or "INT64")


def result_kind(name: str, arguments: list[exp.Expr]) -> str:
    if (name, len(arguments)) not in _BY_CALL:
        raise refusal(f"{name} with {len(arguments)} arguments")
    returns = _BY_CALL[name, len(arguments)].returns
    return returns if isinstance(returns, str) else returns(*arguments)


def call(name: str, arguments: list[exp.Expr]) -> str:
    body = _BY_CALL[name, len(arguments)].body
    return body.format(*map(text, arguments)) if isinstance(body, str) else body(*arguments)
