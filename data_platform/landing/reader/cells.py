"""Rows of text, for a source that works out the shape of its table itself."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from data_platform.errors import PlatformError
from data_platform.landing.reader.conversion import PLACE, Origin, cell, refuse_bad_values
from data_platform.landing.reader.layout import Field, Row
from data_platform.landing.reader.values import text_conversions


@dataclass(frozen=True)
class Cells:
    # Blank rows too. The rows of a sheet all have the same length; those of a CSV file may not.
    rows: Sequence[Row]
    origin: Origin

    def parse(self, rows: Sequence[Row], fields: Mapping[int, Field]) -> pl.DataFrame:
        """Reads the chosen rows as read_table would; `fields` are by position, from 0."""
        width = max(max(fields) + 1, len(rows[0].cells) if rows else 0)
        for row in rows:
            if len(row.cells) != width:
                raise wrong_width(row, width, self.origin)
        frame = cell_frame(rows, fields).lazy()
        texts = {field: (field.name, cell(at)) for at, field in fields.items()}
        columns = text_conversions(frame, texts, self.origin)
        refuse_bad_values(frame, columns.values(), self.origin)
        return frame.select(**{field.name: each.value for field, each in columns.items()}).collect()


def cell_frame(rows: Sequence[Row], positions: Iterable[int]) -> pl.DataFrame:
    """The chosen cells, with null for the empty ones."""
    texts = [pl.Series(f"#{at}", [r.cells[at] for r in rows], pl.String) for at in set(positions)]
    lines = pl.Series(PLACE, [row.line for row in rows], pl.Int64)
    return pl.DataFrame([lines, *texts]).with_columns(pl.col(pl.String).replace("", None))


def wrong_width(row: Row, width: int, origin: Origin) -> PlatformError:
    cause = (
        "The file is cut off or damaged"
        if len(row.cells) < width
        else f"A value that holds {origin.separator!r} needs quotes around it"
    )
    return PlatformError(
        f"{origin.place} {row.line}: {len(row.cells)} fields where {width} are expected, in "
        f'"{origin.separator.join(row.cells)[:80]}". {cause}. Correct it and land it again.'
    )
