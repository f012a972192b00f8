"""Reads the BEA's table of GDP by county, which is laid out for people."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import polars as pl

from data_platform.errors import PlatformError
from data_platform.landing.reader import Cells, Field, Layout, Reading, Row, read_cells

_UNIT = re.compile(r"thousands of chained \((\d{4})\) dollars", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")
_FOOTNOTE_MARK = re.compile(r"(?<=[^\d\s])\d$|\s*[¹²³⁴-⁹*]+$")


@dataclass(frozen=True)
class _Header:
    last_line: int
    price_year: int
    # Positions of columns.
    years: dict[int, str]
    rank: int


class _Area(NamedTuple):
    area_type: str
    state: str
    county: str | None = None
    heading: str | None = None


def read_gdp(
    path: Path, layout: Layout, scratch: Path, *, name: str, month: str | None = None
) -> Reading:
    """Gives one row per area and year."""
    cells = _cells(path, name)
    header = _header(cells.rows, name)
    body = [row for row in cells.rows if row.line > header.last_line]
    data = [row for row in body if _has_figures(row, header)]
    areas = list(_areas(body, header, cells.origin.place)) if data else []
    if not any(area.area_type == "state" for area in areas):
        raise PlatformError(f"{name} ends before its first state. Land the whole file again.")
    fields = {at: Field(year, "INT64", null_values=("(NA)",)) for at, year in header.years.items()}
    figures = cells.parse(data, fields)
    _require_last_state_whole(areas, [_cell(row, header.rank) for row in data], name)
    frame = (
        pl.DataFrame(areas, schema=dict.fromkeys(_Area._fields, pl.String), orient="row")
        .with_columns(*figures, source_row=pl.int_range(1, pl.len() + 1))
        .unpivot(
            figures.columns,
            index=[*_Area._fields, "source_row"],
            variable_name="year",
            value_name="gdp_thousands_usd",
        )
        .with_columns(pl.col("year").cast(pl.Int64), price_year=pl.lit(header.price_year, pl.Int64))
    )
    skipped = Counter(
        "title, header and note rows" if row.filled else "blank rows"
        for row in cells.rows
        if row.line <= header.last_line or not _has_figures(row, header)
    )
    return Reading(frame.lazy(), skipped=skipped)


def _cells(path: Path, name: str) -> Cells:
    try:
        return read_cells(path, name=name, sheet="Table 1")
    except PlatformError:
        # The sheet may have been renamed. A damaged file fails again.
        return read_cells(path, name=name)


def _header(rows: Sequence[Row], name: str) -> _Header:
    """The unit's cell spans its years, which stand in the next row, up to a column of ranks."""
    for above, below in pairwise(row for row in rows if row.filled):
        labels = [_cell(above, at).lower() for at in range(len(above.cells))]
        units = [(at, unit) for at, label in enumerate(labels) if (unit := _UNIT.fullmatch(label))]
        if not units or "rank in state" not in labels:
            continue
        start, unit = units[0]
        ranks = [at for at, label in enumerate(labels) if label == "rank in state"]
        first = max((at + 1 for at in ranks if at < start), default=0)
        end = min((at for at in ranks if at > start), default=len(labels))
        years = {at: year for at in range(first, end) if _YEAR.fullmatch(year := _cell(below, at))}
        if years and len(set(years.values())) == len(years):
            return _Header(below.line, int(unit[1]), years, ranks[0])
    raise PlatformError(
        f'{name} lacks the header of the GDP table: a row with "Thousands of chained (2012) '
        'dollars" and "Rank in state", above a row of years. Land the whole table again.'
    )


def _areas(body: Sequence[Row], header: _Header, place: str) -> Iterator[_Area]:
    """One for each row with figures. Names cannot tell a state from a county; the layout does."""
    names = max(
        range(max(len(row.cells) for row in body)),
        key=lambda at: len({text for row in body if (text := _cell(row, at))[:1].isalpha()}),
    )
    latest = max(header.years, key=header.years.__getitem__)
    state = heading = None
    for previous, row in pairwise([Row(0, []), *body]):
        written = _cell(row, names)
        area = _FOOTNOTE_MARK.sub("", written)
        if not _has_figures(row, header):
            heading = area or heading
            continue
        # A state has no rank in itself. Nor has a county without a latest figure, but that one
        # has a footnote, and opens no block.
        unranked = not _cell(row, header.rank)[:1].isdigit()
        opens_block = not previous.filled and area == written
        if not any(map(str.isalpha, area)):
            raise PlatformError(f"{place} {row.line} names no area. Land the table as published.")
        if area.lower() == "united states":
            yield _Area("nation", area)
        elif unranked and (opens_block or _cell(row, latest)[:1].isdigit()):
            state, heading = area, None
            yield _Area("state", state)
        elif state:
            yield _Area("county", state, area, heading)
        else:
            raise PlatformError(
                f'{place} {row.line}: the county "{area}" comes before any state. '
                "Land the table in its published order."
            )


def _require_last_state_whole(areas: Sequence[_Area], ranks: Sequence[str], name: str) -> None:
    """A file that is cut off in an earlier state lacks whole states, which a check finds."""
    state = areas[-1].state
    own = [int(r) for a, r in zip(areas, ranks, strict=True) if a.state == state and r.isdecimal()]
    if max(own, default=1) > len(own) and any(area.county for area in areas):
        raise PlatformError(
            f"{name} is cut off: it ends before the last county of {state}. "
            "Land the whole file again."
        )


def _has_figures(row: Row, header: _Header) -> bool:
    return any(_cell(row, at) for at in (*header.years, header.rank))


def _cell(row: Row, at: int) -> str:
    return " ".join(row.cells[at].split()) if at < len(row.cells) else ""
