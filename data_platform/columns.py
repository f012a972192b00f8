"""Columns and their types, named as in GoogleSQL on every engine."""

import re

import msgspec

from data_platform.errors import PlatformError

PLAIN_TYPES = (
    "INT64",
    "FLOAT64",
    "NUMERIC",
    "STRING",
    "BOOL",
    "DATE",
    "DATETIME",  # wall-clock time, without a zone
    "TIMESTAMP",  # an instant, in UTC
    "BYTES",
    "GEOGRAPHY",  # WKT text in Parquet and Polars
)
_SIZED_NUMERIC = re.compile(r"NUMERIC\((\d+), ?(\d+)\)")


class Column(msgspec.Struct, frozen=True, omit_defaults=True):
    """A column of a table. In a model, an empty type or doc is inherited from upstream."""

    name: str
    type: str = ""
    doc: str = ""


def decimal_digits(column_type: str) -> tuple[int, int] | None:
    """Precision and scale of a NUMERIC type; None for any other type."""
    if column_type == "NUMERIC":
        return 38, 9
    sized = _SIZED_NUMERIC.fullmatch(column_type)
    return (int(sized[1]), int(sized[2])) if sized else None


def require_known_type(column: Column) -> None:
    if column.type in PLAIN_TYPES:
        return
    digits = decimal_digits(column.type)
    # BigQuery's bounds for NUMERIC(precision, scale).
    if digits and digits[1] <= 9 and max(1, digits[1]) <= digits[0] <= digits[1] + 29:
        return
    raise PlatformError(
        f"column {column.name} has the unknown type {column.type!r}. "
        f"Use one of {', '.join(PLAIN_TYPES)} or NUMERIC(precision, scale)."
    )


def widens(found: str, declared: str) -> bool:
    """Whether every value of the found type is exactly a value of the declared one."""
    if found == declared:
        return True
    have = (19, 0) if found == "INT64" else decimal_digits(found)
    room = decimal_digits(declared)
    if have and room:
        return room[1] >= have[1] and room[0] - room[1] >= have[0] - have[1]
    return (found, declared) == ("DATE", "DATETIME")


def may_convert(found: str, declared: str) -> bool:
    """Whether a contract accepts the found type, provided that no value changes on the way."""
    if widens(found, declared):
        return True
    if found == "INT64" or decimal_digits(found):
        exact = declared == "INT64" or decimal_digits(declared) is not None
        return exact or (found, declared) == ("INT64", "FLOAT64")
    return (found, declared) in {("DATETIME", "DATE"), ("STRING", "GEOGRAPHY")}
