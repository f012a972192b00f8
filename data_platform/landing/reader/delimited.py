"""CSV and .tbl files. Polars reads a clean one; anything in doubt is read again row by row."""

from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

from data_platform.errors import PlatformError
from data_platform.landing.reader.body import Body, read_body, skip_titles
from data_platform.landing.reader.cells import Cells
from data_platform.landing.reader.clean_text import read_clean
from data_platform.landing.reader.conversion import Origin
from data_platform.landing.reader.header import Header, count_fields, find_header, match_header
from data_platform.landing.reader.layout import Layout, Reading, Row
from data_platform.landing.reader.limits import HEADER_ROWS, require_few_columns
from data_platform.landing.reader.text_file import Dialect, TextFile

_DIALECTS = [Dialect(separator) for separator in ",;\t|"]
_TBL = Dialect("|", quoted=False)


def read(
    text: TextFile, layout: Layout, scratch: Path, month: str | None, *, headless: bool
) -> Reading:
    if headless:
        dialect, top = _TBL, Row(0, [field.name for field in layout.fields])
    else:
        dialect, top = find_dialect(text, layout)
    header = match_header(top.cells, layout, text.name)
    origin = Origin(f"{text.name}, line", month, dialect.separator)
    first = _first_row(text, dialect, top)
    if first and _is_spaced(top) and _is_spaced(first):
        dialect = replace(dialect, spaced=True)
        first = _first_row(text, dialect, top)
    if headless and not first:
        raise PlatformError(f"{text.name} is empty. Land the whole file again.")
    rows = text.rows(dialect)
    body = Body(header, origin, skip_titles(rows, top, origin), _width(header, first))
    may_be_clean = first and first.line == top.line + 1 and not (layout.footnotes or dialect.spaced)
    reading = read_clean(text, dialect, top.line, body, layout, scratch) if may_be_clean else None
    reading = reading or read_body(rows, body, layout, scratch)
    if headless and body.width == len(layout.fields):
        _refuse_lost_column(reading, layout, text.name)
    return reading


def find_dialect(text: TextFile, layout: Layout) -> tuple[Dialect, Row]:
    """The separator under which a row near the top names the most fields, and that row."""
    found: list[tuple[Dialect, Row]] = []
    for dialect in _DIALECTS:
        try:
            found.append((dialect, find_header(text.rows(dialect, strict=False), layout)))
        except PlatformError:
            # Under the wrong separator, a quote may seem never to close.
            if dialect is _DIALECTS[-1] and not found:
                raise
        if found and count_fields(found[-1][1].cells, layout) == len(layout.fields):
            break
    return max(found, key=lambda each: count_fields(each[1].cells, layout))


def read_cells(text: TextFile) -> Cells:
    def regularity(dialect: Dialect) -> int:
        rows = islice(text.rows(dialect, strict=False), HEADER_ROWS)
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        return max(widths.values(), default=0)

    # The comma loses a tie, because it also stands inside numbers.
    dialect = max(reversed(_DIALECTS), key=regularity)
    rows = []
    for row in text.rows(dialect):
        require_few_columns(len(row.cells), f"{text.name}, line {row.line}")
        rows.append(row)
    return Cells(rows, Origin(f"{text.name}, line", separator=dialect.separator))


def _first_row(text: TextFile, dialect: Dialect, top: Row) -> Row | None:
    return next((row for row in text.rows(dialect) if row.line > top.line and row.filled), None)


def _is_spaced(row: Row) -> bool:
    return len(row.cells) > 1 and all(cell.startswith(" ") for cell in row.cells[1:] if cell)


def _width(header: Header, first: Row | None) -> int:
    """Some programs end each row with a separator; the first row shows whether this one does."""
    if first and len(first.cells) >= len(header.names) and not any(first.cells[header.width :]):
        return min(len(first.cells), header.width + 1)
    return header.width


def _refuse_lost_column(reading: Reading, layout: Layout, name: str) -> None:
    """Rows with a trailing pipe and one field too few look like rows with an empty last field."""
    last = layout.fields[-1]
    if not last.optional and not reading.frame.select(last.name).count().collect().item():
        raise PlatformError(
            f"{name}: missing column. Every row has {len(layout.fields) - 1} fields where "
            f"{len(layout.fields)} are expected. Land the file again with all its columns."
        )
