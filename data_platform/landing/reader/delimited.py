"""CSV and .tbl files."""

import csv
from pathlib import Path

import polars as pl

from data_platform.errors import PlatformError
from data_platform.landing.reader.conversion import (
    PLACE,
    Conversion,
    refuse_bad_values,
    scan,
    write,
)
from data_platform.landing.reader.header import match_header
from data_platform.landing.reader.layout import Layout, Reading
from data_platform.landing.reader.values import plain_value, without_null_values


def first_row(path: Path, separator: str) -> list[str]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return next(csv.reader(file, delimiter=separator), [])


def read(path: Path, layout: Layout, scratch: Path, name: str, *, headless: bool) -> Reading:
    separator = "|" if headless else ","
    names = first_row(path, separator)
    width = len(names)
    if headless:
        width = len(layout.fields) + (names[-1:] == [""])
        names = [field.name for field in layout.fields]
    header = match_header(names, layout, name)
    rows = pl.scan_csv(
        path,
        has_header=False,
        skip_lines=0 if headless else 1,
        separator=separator,
        quote_char=None if headless else '"',
        schema={f"#{at}": pl.String for at in range(width)},
        null_values="",
        glob=False,
        raise_if_empty=False,
    )
    columns = {}
    for field in layout.fields:
        if (at := header.positions.get(field.name)) is not None:
            text = without_null_values(pl.col(f"#{at}"), field)
            columns[field.name] = Conversion(names[at], text, plain_value(text, field), field.type)
    values = {own: column.value for own, column in columns.items()}
    failed = pl.any_horizontal(
        column.found.is_not_null() & pl.col(own).is_null() for own, column in columns.items()
    )
    checked = rows.with_columns(**values).filter(failed.replace_strict({False: True}))
    try:
        table = write(checked, {own: pl.col(own) for own in values}, layout, scratch)
    except pl.exceptions.PolarsError as error:
        _refuse_ragged_rows(path, name, width, headless)
        refuse_bad_values(rows.with_row_index(PLACE, 2 - headless), columns, f"{name}, line")
        raise PlatformError(f"{name} is damaged ({error}). Land it again.") from error
    last = next((own for own, at in header.positions.items() if at == len(names) - 1), None)
    with path.open("rb") as file:
        file.seek(-1, 2)
        ends_whole = file.read() == b"\n"
    if not (ends_whole and last) or scan(table).select(pl.col(last).null_count()).collect().item():
        _refuse_ragged_rows(path, name, width, headless)
    return Reading(scan(table), header.extra_columns, table)


def _refuse_ragged_rows(path: Path, name: str, width: int, headless: bool) -> None:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = (
            csv.reader(file, delimiter="|", quoting=csv.QUOTE_NONE)
            if headless
            else csv.reader(file, strict=True)
        )
        try:
            for row in rows:
                if len(row) != width:
                    raise csv.Error(f"{len(row)} fields where {width} are expected")
        except (csv.Error, UnicodeError) as error:
            raise PlatformError(
                f"{name}, line {rows.line_num}: {error}. "
                "The file is cut off or damaged. Land it again."
            ) from error
