"""The careful path: takes a text file or sheet row by row, and counts the rows that are no data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from data_platform.errors import PlatformError
from data_platform.landing.reader.cells import cell_frame, wrong_width
from data_platform.landing.reader.conversion import Origin, cell, refuse_bad_values, scan, write
from data_platform.landing.reader.header import Header
from data_platform.landing.reader.layout import Layout, Reading, Row
from data_platform.landing.reader.values import text_conversions

_BATCH_CELLS = 200_000
_NUMBER_OR_DATE = re.compile(r"\s*[-+]?\d[\d.,:/\- ]*")


@dataclass(frozen=True)
class Body:
    """What is known about the rows below a header."""

    header: Header
    origin: Origin
    titles: Mapping[str, int]
    # The number of cells in each row. 0 in a sheet, whose rows end at their last value.
    width: int = 0


def skip_titles(rows: Iterator[Row], top: Row, origin: Origin) -> dict[str, int]:
    """Moves past the header row `top`, and counts what stands above it."""
    skipped: Counter[str] = Counter()
    while top.line and (row := next(rows)).line < top.line:
        if row.filled > max(2, top.filled / 2):
            raise PlatformError(
                f"{origin.place} {row.line} looks like data, but the header comes later, at "
                f"{top.line}. Move the header above the data, or remove this row."
            )
        skipped["title rows" if row.filled else "blank rows"] += 1
    return dict(skipped)


def read_body(rows: Iterable[Row], body: Body, layout: Layout, scratch: Path) -> Reading:
    header = body.header
    skipped = Counter(body.titles)
    unnamed: set[int] = set()
    data = _data_rows(rows, body, layout, skipped)
    data = _of_header_width(data, body, unnamed)
    parts: list[Path] = []
    while (batch := list(islice(data, _BATCH_CELLS // len(header.names)))) or not parts:
        parts.append(scratch / f"cells-{len(parts)}.parquet")
        frame = cell_frame(batch, header.positions.values())
        frame.write_parquet(parts[-1], compression="lz4", statistics=False)
    cells = scan(parts)
    texts = {field: (header.names[at], cell(at)) for field, at in header.positions.items()}
    columns = text_conversions(cells, texts, body.origin)
    refuse_bad_values(cells, columns.values(), body.origin)
    table = write(cells, {field: each.value for field, each in columns.items()}, layout, scratch)
    extra = header.extra_columns + [f"column {at + 1}" for at in sorted(unnamed)]
    return Reading(scan(table), extra, table, skipped=dict(skipped))


def _data_rows(
    rows: Iterable[Row], body: Body, layout: Layout, skipped: Counter[str]
) -> Iterator[Row]:
    names = body.header.names
    notes: list[Row] = []
    for row in rows:
        if not any(map(str.strip, row.cells)):
            skipped["blank rows"] += 1
        elif row.cells[0] == names[0] and row.cells[: len(names)] == names and len(names) > 1:
            skipped["repeated headers"] += 1
        elif layout.footnotes and _may_be_note(row, body):
            notes.append(row)
        else:
            # Only what follows the last row of data is a footnote.
            yield from notes
            notes.clear()
            yield row
    if notes:
        skipped["footnotes"] += len(notes)


def _may_be_note(row: Row, body: Body) -> bool:
    """Text in one cell, or a short row, with no value where a number or date belongs."""
    typed = [at for field, at in body.header.positions.items() if field.type != "STRING"]
    if any(at < len(row.cells) and _NUMBER_OR_DATE.fullmatch(row.cells[at]) for at in typed):
        return False
    return row.filled == 1 < len(body.header.names) or len(row.cells) < body.width


def _of_header_width(rows: Iterable[Row], body: Body, unnamed: set[int]) -> Iterator[Row]:
    """Also notes in `unnamed` the columns beyond the last name that hold something."""
    named = len(body.header.names)
    for row in rows:
        cells = row.cells
        if not body.width:
            cells += [""] * (named - len(cells))
        elif len(cells) != body.width:
            raise wrong_width(row, body.width, body.origin)
        if any(cells[named:]):
            if body.width and any(cells[body.header.width :]):
                raise wrong_width(row, body.header.width, body.origin)
            unnamed.update(at for at in range(named, len(cells)) if cells[at])
        yield row
