"""Writes converted columns to Parquet, or names the first value that did not convert."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from data_platform.errors import PlatformError
from data_platform.landing.reader.layout import Field, Layout
from data_platform.polars_types import dtype_of

# The column that says where a row stands in its file.
PLACE = "#place"


@dataclass(frozen=True)
class Origin:
    """What is known about a file that helps to read its values and to point at them."""

    # Completed by a row's number, as in "orders.csv, line".
    place: str
    month: str | None = None
    # Empty unless the file is text.
    separator: str = ""


@dataclass(frozen=True)
class Conversion:
    label: str
    found: pl.Expr
    # Null wherever `found` cannot be converted exactly.
    value: pl.Expr
    expected: str

    @property
    def failed(self) -> pl.Expr:
        return self.found.is_not_null() & self.value.is_null()


def cell(position: int) -> pl.Expr:
    """A file's columns go by position, so that no name in it is ever taken for a pattern."""
    return pl.col(f"#{position}")


def scan(source: Path | list[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(source, glob=False, hive_partitioning=False)


def refuse_bad_values(rows: pl.LazyFrame, columns: Collection[Conversion], origin: Origin) -> None:
    if not columns:
        return
    failed = pl.any_horizontal(column.failed for column in columns)
    first = rows.filter(failed).head(1).collect(engine="streaming")
    for column in columns:
        if first.height and first.select(column.failed).item():
            found = first.select(column.found).to_series()
            value = found.cast(pl.String)[0] if found.dtype.is_temporal() else found.to_list()[0]
            raise PlatformError(
                f'{origin.place} {first[PLACE].item()}: {column.label} is "{str(value)[:80]}", '
                f"not {column.expected}. Correct the file and land it again."
            )


def laid_out(rows: pl.LazyFrame, values: Mapping[Field, pl.Expr], layout: Layout) -> pl.LazyFrame:
    columns = {f.name: values.get(f, pl.lit(None, dtype_of(f.type))) for f in layout.fields}
    if layout.row_number:
        rows = rows.with_row_index("#row", 1)
        columns[layout.row_number] = pl.col("#row").cast(pl.Int64)
    return rows.with_columns(**columns).select(list(columns))


def write(
    rows: pl.LazyFrame, values: Mapping[Field, pl.Expr], layout: Layout, scratch: Path
) -> Path:
    target = scratch / "table.parquet"
    laid_out(rows, values, layout).sink_parquet(
        target,
        compression="snappy",
        # Polars notices a CSV row with too many fields only while it reads every column.
        optimizations=pl.QueryOptFlags(projection_pushdown=False),
    )
    return target
