"""What a table promises, in the words of a SQL header and of Python alike."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date

import msgspec

from data_platform.columns import Column, require_known_type
from data_platform.errors import PlatformError

LAYERS = ("bronze", "silver", "gold")
NAME = r"[a-z][a-z0-9_]*"
_TABLE_NAME = re.compile(rf"({NAME})_({'|'.join(LAYERS)})\.({NAME})")


class Strict(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Bounds(Strict, frozen=True, kw_only=True):
    """Both ends are allowed values."""

    min: int | float | date | None = None
    max: int | float | date | None = None


class Checks(Strict, frozen=True, kw_only=True):
    # Unique together and never null. Also how rows are told apart between versions.
    key: list[str] = []
    unique: list[str] = []
    not_null: list[str] = []
    accepted_values: dict[str, list[str | int | bool]] = {}
    range: dict[str, Bounds] = {}
    # Column -> "schema.table.column" that must hold each of its values.
    relationship: dict[str, str] = {}
    min_rows: int | None = None
    # Check name -> a query that returns the failing rows.
    failing_rows: dict[str, str] = {}
    # Aggregate -> limit, such as {"COUNT(*)": "5%"}, against the published version.
    max_change: dict[str, str] = {}
    # The same, against the latest earlier month.
    max_monthly_change: dict[str, str] = {}
    # A column: both kinds of change are then measured for each of its values.
    per: str | None = None


def split_name(name: str) -> tuple[str, str, str]:
    """A table's domain, layer and own name."""
    parts = _TABLE_NAME.fullmatch(name)
    if parts is None:
        raise PlatformError(
            f"{name} is not named <domain>_<bronze, silver or gold>.<table>, in snake_case."
        )
    return parts[1], parts[2], parts[3]


def validate_columns(columns: Sequence[Column], monthly: bool) -> None:
    for column in columns:
        if not re.fullmatch(NAME, column.name):
            raise PlatformError(f"column {column.name!r} needs a snake_case name.")
        require_known_type(column)
    if twice := [name for name, count in Counter(c.name for c in columns).items() if count > 1]:
        raise PlatformError(f"column {twice[0]} appears twice.")
    if monthly and ("month", "DATE") not in [(column.name, column.type) for column in columns]:
        raise PlatformError("a monthly table needs a DATE column named month.")


def inherit(declared: Column, upstream: Column | None) -> Column:
    """Fills in what a pass-through column leaves unsaid."""
    if not declared.type and upstream is None:
        raise PlatformError(
            f"column {declared.name} does not come unchanged from an input, so declare its type."
        )
    known = upstream or declared
    return Column(declared.name, declared.type or known.type, declared.doc or known.doc)
