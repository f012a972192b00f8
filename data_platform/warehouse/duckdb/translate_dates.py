"""DuckDB text for the functions that take a date part, such as MONTH."""

from sqlglot import exp

from data_platform.errors import PlatformError
from data_platform.warehouse.duckdb.translate_values import (
    UTC,
    instant,
    kind,
    refusal,
    text,
    wall_clock,
)

_DAYS_UNTIL_MONDAY = ("MONDAY", "SUNDAY", "SATURDAY", "FRIDAY", "THURSDAY", "WEDNESDAY", "TUESDAY")
_MICROSECONDS = {
    "MICROSECOND": 1,
    "MILLISECOND": 1000,
    "SECOND": 10**6,
    "MINUTE": 60 * 10**6,
    "HOUR": 3600 * 10**6,
    "DAY": 86400 * 10**6,
}
_PARTS = {
    **{
        part: part + "({0})"
        for part in ("YEAR", "QUARTER", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "DAYOFYEAR")
    },
    "ISOYEAR": "isoyear({0})",
    "ISOWEEK": "week({0})",
    "WEEK": "CAST(strftime({0}, '%U') AS BIGINT)",
    "WEEK(SUNDAY)": "CAST(strftime({0}, '%U') AS BIGINT)",
    "WEEK(MONDAY)": "CAST(strftime({0}, '%W') AS BIGINT)",
    "DAYOFWEEK": "dayofweek({0}) + 1",
    "MILLISECOND": "millisecond({0}) % 1000",
    "MICROSECOND": "microsecond({0}) % 1000000",
    "DATE": "CAST({0} AS DATE)",
    "TIME": "CAST({0} AS TIME)",
    "DATETIME": "{0}",
}


def date_correction(node: exp.Expr) -> str | None:
    match node:
        case exp.Extract():
            return _extract(node.this.sql("bigquery").upper(), node.expression)
        case exp.DayOfWeek():
            return _extract("DAYOFWEEK", node.this)
        case exp.DateAdd() | exp.DatetimeAdd() | exp.TimestampAdd():
            return _shift(node, "+", f"INTERVAL ({text(node.expression)}) {_unit(node)}")
        case exp.DateSub() | exp.DatetimeSub() | exp.TimestampSub():
            return _shift(node, "-", f"INTERVAL ({text(node.expression)}) {_unit(node)}")
        case exp.DateDiff() | exp.DatetimeDiff() | exp.TimestampDiff():
            return _difference(node)
        case exp.DateTrunc() | exp.DatetimeTrunc() | exp.TimestampTrunc():
            return _truncate(node)
        case exp.CurrentDate():
            return f"CAST(timezone({text(node.this) if node.this else UTC}, now()) AS DATE)"
    return None


def _extract(part: str, value: exp.Expr) -> str:
    if part not in _PARTS:
        raise refusal(f"EXTRACT({part} ...)")
    if isinstance(value, exp.AtTimeZone):
        return _PARTS[part].format(wall_clock(value.this, text(value.args["zone"])))
    return _PARTS[part].format(
        text(value) if kind(value) in ("DATE", "TIME") else wall_clock(value)
    )


def _unit(node: exp.Expr) -> str:
    unit = node.text("unit").upper()
    if unit not in (*_MICROSECONDS, "WEEK", "MONTH", "QUARTER", "YEAR"):
        raise PlatformError(f"{unit!r} is not a date part that {node.key.upper()} accepts.")
    return unit


def _from_wall_clock(clock: str, target: str, zone: str = UTC) -> str:
    if target == "TIMESTAMP":
        return f"timezone({zone}, {clock})"
    return f"CAST({clock} AS DATE)" if target == "DATE" else clock


def _shift(node: exp.Expr, sign: str, interval: str) -> str:
    return _from_wall_clock(f"{wall_clock(node.this)} {sign} {interval}", kind(node))


def _difference(node: exp.Expr) -> str:
    """Instants differ by whole elapsed units; dates and clocks by the boundaries between them."""
    end, start = node.this, node.expression
    if "TIMESTAMP" in (kind(end), kind(start)):
        if _unit(node) not in _MICROSECONDS:
            raise PlatformError(f"TIMESTAMP_DIFF cannot count in {_unit(node)}. Use DATE_DIFF.")
        elapsed = f"epoch_us({instant(end)}) - epoch_us({instant(start)})"
        return f"({elapsed}) // {_MICROSECONDS[_unit(node)]}"
    unit = node.args["unit"]
    first, last = _start_of(unit, wall_clock(start)), _start_of(unit, wall_clock(end))
    if isinstance(unit, exp.WeekStart) or unit.name.upper() == "ISOWEEK":
        return f"date_diff('DAY', {first}, {last}) // 7"
    return f"date_diff('{unit.name}', {first}, {last})"


def _start_of(unit: exp.Expr, clock: str) -> str:
    name = unit.name.upper()
    if isinstance(unit, exp.WeekStart):
        shift = f"INTERVAL {_DAYS_UNTIL_MONDAY.index(name)} DAY"
        return f"(date_trunc('WEEK', {clock} + {shift}) - {shift})"
    if name not in (*_MICROSECONDS, "ISOWEEK", "MONTH", "QUARTER", "YEAR", "ISOYEAR"):
        raise PlatformError(f"{name!r} is not a date part.")
    return f"date_trunc('{name.replace('ISOWEEK', 'WEEK')}', {clock})"


def _truncate(node: exp.Expr) -> str:
    zone = text(node.args["zone"]) if node.args.get("zone") else UTC
    start = _start_of(node.args["unit"], wall_clock(node.this, zone))
    return _from_wall_clock(start, kind(node), zone)
