"""What a source tells the reader about its files, and what it gets back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from data_platform.columns import Column


class Field(Column, frozen=True, kw_only=True):
    """A column as a landed file holds it."""

    # Its names in the publisher's header. The column's own name is always accepted too.
    headers: tuple[str, ...] = ()
    # What the publisher writes for "no value", besides an empty cell.
    null_values: tuple[str, ...] = ()
    # A file may lack the column; it is then null.
    optional: bool = False
    # A DATE that stands for a month: 2024-01, Jan-24 and 01/01/2024 are all its first day.
    is_month: bool = False


@dataclass(frozen=True)
class Layout:
    # In the order of a file that has no header (.tbl).
    fields: Sequence[Field]
    # The table inside a DuckDB file, or the sheet of a workbook.
    table: str | None = None
    # Whether notes may follow the last row. Elsewhere a short row is a cut-off file.
    footnotes: bool = False
    # The name of an INT64 column to add after the fields, which numbers the rows of data from 1.
    row_number: str | None = None


@dataclass(frozen=True)
class Reading:
    """A file that was decoded in full and meets its layout."""

    # The layout's fields, by their own names and with their declared types, in file order.
    frame: pl.LazyFrame
    extra_columns: Sequence[str] = ()
    # Set where the rows lie in a Parquet file in the scratch folder, to be stored as it is.
    # Each field is there, under the name in `stored_as` or else its own, in a type that widens.
    parquet: Path | None = None
    stored_as: Mapping[str, str] = field(default_factory=dict)
    # Lines that hold no row of data, counted by reason, such as {"blank rows": 2}.
    skipped: Mapping[str, int] = field(default_factory=dict)


class Row(NamedTuple):
    """A row of a text file or sheet, with the number that an editor shows beside it."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())
