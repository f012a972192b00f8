"""What a page is made of. Every string in it is shown as text, never as markup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from data_platform.months import first_day
from data_platform.warehouse.interface import Query, Warehouse
from data_platform.warehouse.records import Tables, visible

if TYPE_CHECKING:
    import polars as pl

Row = dict[str, Any]
UNKNOWN = "\N{EN DASH}"


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Chart:
    """Plotly traces, and the layout where it differs from the dashboard's own."""

    traces: Sequence[Mapping[str, Any]]
    layout: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Listing:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    # The columns after these hold numbers.
    text_columns: int = 1


@dataclass(frozen=True)
class Card:
    id: str
    title: str
    note: str = ""
    # By the label that chooses it. The first is shown.
    charts: Mapping[str, Chart] = field(default_factory=dict)
    listing: Listing | None = None
    wide: bool = False


@dataclass(frozen=True)
class Content:
    # The time that the data describes.
    covers: str
    headlines: Sequence[Headline]
    cards: Sequence[Card]
    # For the page's own script, web/<domain>.js.
    data: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Credit:
    source: str
    licence: str


@dataclass(frozen=True)
class Reader:
    """The tables that a page declares, all from one moment."""

    warehouse: Warehouse
    tables: Tables

    def rows(self, sql: str, **parameters: float) -> list[Row]:
        typed = {name: ("FLOAT64", float(value)) for name, value in parameters.items()}
        named = [name for name in self.tables if name in sql]
        return self.warehouse.rows(Query(sql, visible(self.tables, named), typed))

    def scan(self, name: str) -> "pl.LazyFrame":
        return self.warehouse.scan(name, visible(self.tables, [name]))


@dataclass(frozen=True)
class Page:
    title: str
    summary: str
    # The page appears once all of these are published.
    reads: Sequence[str]
    credits: Sequence[Credit]
    content: Callable[[Reader], Content]
    may_read: Sequence[str] = ()


def number(value: Any, form: str = ",.0f", unit: str = "") -> str:
    return UNKNOWN if value is None else f"{unit}{value:{form}}"


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%-d %b %Y, %H:%M} UTC"


def month_name(month: str) -> str:
    return f"{first_day(month):%B %Y}"


def span(labels: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys([*labels[:1], *labels[-1:]])) or "no rows"
