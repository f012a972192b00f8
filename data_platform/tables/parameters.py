"""Typed values that a run gives to a model, as its step's ordinary Dagster config."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any, Literal

from data_platform.errors import PlatformError
from data_platform.tables.contract import NAME, Strict
from data_platform.warehouse.records import Tables

if TYPE_CHECKING:
    from data_platform.tables.table import Table

# As run config and the records hold a value: dates and timestamps are ISO 8601 text.
Value = bool | int | float | str | None
ParameterType = Literal["text", "integer", "float", "boolean", "date", "timestamp"]

# Each type's GoogleSQL type, its type in run config, and its name in a message.
TYPES: dict[str, tuple[str, type, str]] = {
    "text": ("STRING", str, "text"),
    "integer": ("INT64", int, "a 64-bit whole number"),
    "float": ("FLOAT64", float, "a finite number"),
    "boolean": ("BOOL", bool, "true or false"),
    "date": ("DATE", str, "a date like 2024-01-31"),
    "timestamp": ("TIMESTAMP", str, "a timestamp like 2024-01-31T23:30:00Z"),
}


class Parameter(Strict, frozen=True, kw_only=True):
    type: ParameterType
    # Only a parameter whose default is None may be null.
    default: Any
    doc: str
    choices: Sequence[str] = ()

    def checked(self, name: str, given: object) -> Value:
        """The value in one spelling, so that 200 and 200.0 give the same fingerprint."""
        if given is None and self.default is None:
            return None
        with suppress(ValueError, OverflowError):
            value = _canonical(self.type, given)
            if value is not None and (not self.choices or value in self.choices):
                return value
        expected = " or ".join(self.choices) or TYPES[self.type][2]
        raise PlatformError(f"the parameter {name} is {given!r}, but must be {expected}.")

    def typed(self, value: Value) -> object:
        if value is None or self.type not in ("date", "timestamp"):
            return value
        return (date if self.type == "date" else datetime).fromisoformat(str(value))


def _canonical(kind: str, given: object) -> Value:
    if isinstance(given, bool):
        return given if kind == "boolean" else None
    match kind, given:
        case "text", str(text):
            return text
        case "integer", int(number) if -(2**63) <= number < 2**63:
            return number
        case "float", (int(number) | float(number)) if math.isfinite(number):
            return float(number)
        case "date", str() | date():
            return date.fromisoformat(str(given)).isoformat()
        case "timestamp", str() | date():
            moment = datetime.fromisoformat(str(given))
            # Without an offset it is UTC, as in GoogleSQL, and never the machine's zone.
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat()
    return None


def validate_parameters(declared: Mapping[str, Parameter]) -> None:
    for name, parameter in declared.items():
        if not re.fullmatch(NAME, name):
            raise PlatformError(f"the parameter {name!r} needs a snake_case name.")
        if parameter.type not in TYPES:
            raise PlatformError(f"the type of {name} must be one of {', '.join(TYPES)}.")
        if parameter.choices and parameter.type != "text":
            raise PlatformError(f"{name} is not text, so it cannot have choices.")
        parameter.checked(name, parameter.default)


def values_for(table: "Table", given: Mapping[str, object]) -> dict[str, Value]:
    """A value for each of the table's parameters: the given one, or else its default."""
    try:
        return {
            name: parameter.checked(name, given.get(name, parameter.default))
            for name, parameter in table.parameters.items()
        }
    except PlatformError as error:
        raise PlatformError(f"{table.name}: {error}") from None


def published_values(table: "Table", published: Tables) -> dict[str, Value]:
    """Those of the newest version, as far as today's declarations still accept them."""
    versions = published[table.name].versions.values() if table.name in published else ()
    newest = max(versions, key=lambda version: version.time, default=None)
    values = {}
    for name, value in newest.parameters.items() if newest else ():
        if name in table.parameters:
            with suppress(PlatformError):
                values[name] = table.parameters[name].checked(name, value)
    return values


def published_config(tables: Iterable["Table"], published: Tables) -> dict[str, Any]:
    """The run config that builds these tables with the values they were last published with."""
    steps = {
        table.step: {"config": values}
        for table in tables
        if (values := published_values(table, published))
    }
    return {"ops": steps} if steps else {}


def stale_months(table: "Table", published: Tables) -> list[str]:
    """The months that were built with other values than the newest version."""
    if not table.parameters or table.name not in published:
        return []
    current = values_for(table, published_values(table, published))
    return [p for p, v in published[table.name].versions.items() if v.parameters != current]
