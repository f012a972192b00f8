"""The fast path: one streaming Polars query, which gives up at anything but plain values."""

from codecs import BOM_UTF8
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from data_platform.landing.reader.body import Body
from data_platform.landing.reader.conversion import cell, laid_out, scan, write
from data_platform.landing.reader.layout import Layout, Reading
from data_platform.landing.reader.limits import MAX_LINE_BYTES, MIB
from data_platform.landing.reader.numbers import AMBIGUOUS_POINT, is_number
from data_platform.landing.reader.text_file import Dialect, TextFile
from data_platform.landing.reader.values import plain_value, without_null_values

# A small file is parsed once and written once, after its source's transform.
_MOST_BYTES_IN_MEMORY = 48 * MIB


def read_clean(
    text: TextFile, dialect: Dialect, skip_lines: int, body: Body, layout: Layout, scratch: Path
) -> Reading | None:
    """None when the file needs a closer look, which is not to say that it is wrong."""
    with text.open() as file:
        above = list(islice(file, skip_lines))
    if any(line.endswith("\r") for line in above):
        return None
    # Polars is a quarter faster where it need not look for quotes, nor for "" as an empty value.
    dialect = replace(dialect, quoted=dialect.quoted and _holds_quote(text.path))
    if dialect.quoted and _has_stray_quote(text.path, dialect.separator):
        return None
    cells = pl.scan_csv(
        text.path,
        has_header=False,
        skip_lines=skip_lines,
        separator=dialect.separator,
        quote_char='"' if dialect.quoted else None,
        schema={f"#{at}": pl.String for at in range(body.width)},
        null_values="" if dialect.quoted else None,
        glob=False,
    )
    last_line, blank_lines = _ending(text.path)
    in_memory = text.path.stat().st_size <= _MOST_BYTES_IN_MEMORY
    try:
        if in_memory:
            cells = cells.collect().lazy()
        if blank_lines:
            cells = cells.head(cells.select(pl.len()).collect().item() - blank_lines)
        values = {field: pl.col(field.name) for field in body.header.positions}
        rows = _plain_rows(cells, body)
        spilled = None if in_memory else write(rows, values, layout, scratch)
        table = scan(spilled) if spilled else laid_out(rows, values, layout).collect().lazy()
        if not (
            _last_field_is_filled(table, last_line, body)
            or _separators_add_up(cells, text, dialect, body.width, "".join(above))
        ):
            return None
    except pl.exceptions.PolarsError:
        return None
    skipped = Counter(body.titles) + Counter({"blank rows": blank_lines})
    return Reading(table, body.header.extra_columns, spilled, skipped=dict(skipped))


def _ending(path: Path) -> tuple[bytes, int]:
    """The last bytes that are no line break, and the number of empty lines after them."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1024))
        tail = file.read()
    filled = tail.rstrip(b"\r\n")
    return filled, max(0, tail.count(b"\n", len(filled)) - 1)


def _holds_quote(path: Path) -> bool:
    with path.open("rb") as file:
        return any(b'"' in block for block in iter(partial(file.read, MIB // 4), b""))


def _has_stray_quote(path: Path, separator: str) -> bool:
    """Polars drops the inner quotes of "a "b" c", and after a lone one fills the memory."""
    boundaries = f'"\r\n{separator}'.encode()
    is_open, open_bytes = 0, 0
    with path.open("rb") as file:
        while block := file.read(MIB // 4) + file.readline(MAX_LINE_BYTES):
            if b'"' in block:
                import numpy as np

                data = np.frombuffer(block.removeprefix(BOM_UTF8), np.uint8)
                quotes = np.flatnonzero(data == ord('"'))
                # Before each opening quote and after each closing one, a field must end.
                outside = np.concatenate([quotes[is_open::2] - 1, quotes[1 - is_open :: 2] + 1])
                if data.take(outside, mode="clip").tobytes().translate(None, boundaries):
                    return True
                is_open = (is_open + len(quotes)) % 2
            open_bytes = open_bytes + len(block) if is_open else 0
            if open_bytes > MAX_LINE_BYTES:
                return True
    return bool(is_open)


def _plain_rows(cells: pl.LazyFrame, body: Body) -> pl.LazyFrame:
    """Adds the fields. The query fails at the first row that is in any doubt."""
    header = body.header
    doubts = [
        pl.all_horizontal(cell(at).is_null() for at in range(body.width)),
        cell(0).eq_missing(header.names[0]),
        *(cell(at).is_not_null() for at in range(len(header.names), body.width)),
    ]
    values = {}
    for field, at in header.positions.items():
        found = without_null_values(cell(at), field)
        values[field.name] = plain_value(found, field)
        if field.type != "STRING":
            doubts.append(found.is_not_null() & pl.col(field.name).is_null())
        if body.origin.separator == ";" and is_number(field):
            doubts.append(found.str.contains(AMBIGUOUS_POINT).fill_null(False))
    # replace_strict raises on True, for which it has no replacement.
    guard = pl.any_horizontal(doubts).replace_strict({False: True})
    return cells.with_columns(**values).filter(guard)


def _last_field_is_filled(table: pl.LazyFrame, last_line: bytes, body: Body) -> bool:
    """Polars pads a short row with nulls, so without a null in the last field there is none."""
    named = len(body.header.names)
    last = [field.name for field, at in body.header.positions.items() if at == named - 1]
    if not last or table.select(pl.col(last[0]).null_count()).collect().item():
        return False
    return body.width == named or last_line.endswith(body.origin.separator.encode())


def _separators_add_up(
    cells: pl.LazyFrame, text: TextFile, dialect: Dialect, width: int, above: str
) -> bool:
    """No row is too long, or Polars would have failed, so the right total leaves none short."""
    total = -above.count(dialect.separator)
    with text.path.open("rb") as file:
        while block := file.read(MIB):
            # Twice as fast as bytes.count, and other files are read meanwhile.
            codes = pl.Series([block]).cast(pl.List(pl.UInt8)).explode()
            total += int((codes == ord(dialect.separator)).sum())
    inside = pl.all().str.count_matches(dialect.separator, literal=True).cast(pl.Int64).sum()
    counts = cells.select(pl.len(), *[inside] * dialect.quoted).collect(engine="streaming")
    rows, *within_values = counts.row(0)
    return bool(total - sum(within_values) == rows * (width - 1))
