"""Holds a Polars frame to a table's contract."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from data_platform.columns import Column, may_convert, widens
from data_platform.errors import PlatformError
from data_platform.months import first_day
from data_platform.polars_types import dtype_of, type_of
from data_platform.warehouse.parquet import write_parquet
from data_platform.warehouse.records import WHOLE, DataFile


def write_conformed(
    frame: pl.LazyFrame, columns: Sequence[Column], partition: str, path: Path
) -> DataFile:
    """Writes the declared columns in the declared types, refusing to change or misfile a value."""
    found = frame.collect_schema()
    names = [column.name for column in columns]
    if missing := [name for name in names if name not in found]:
        raise PlatformError(f"the result lacks the column {', '.join(missing)}.")
    if extra := [name for name in found if name not in names]:
        raise PlatformError(f"the result has the undeclared column {', '.join(extra)}.")
    conformed = frame.select(_converted(column, found[column.name]) for column in columns)
    try:
        file = write_parquet(conformed, path, columns)
    except PlatformError as error:
        # Polars appends the expression in which it was raised.
        raise PlatformError(str(error).partition("\n\n")[0]) from None
    if partition != WHOLE:
        months = pl.scan_parquet(path, glob=False).select("month")
        others = months.filter(pl.col("month").ne_missing(first_day(partition))).collect()["month"]
        if len(others):
            raise PlatformError(
                f"{len(others):,} rows are of another month than {partition}, such as {others[0]}."
            )
    return file


def _converted(column: Column, dtype: pl.DataType) -> pl.Expr:
    values, target, have = pl.col(column.name), dtype_of(column.type), type_of(dtype)
    if dtype in (target, pl.Null):
        return values.cast(target)
    if not may_convert(have, column.type):
        raise PlatformError(
            f"column {column.name} must be {column.type}, but is {have}. "
            "Cast it, or change the declared type."
        )
    # Nanoseconds and unsigned or 128-bit integers go by a name whose values they can exceed.
    may_not_fit = isinstance(dtype, pl.Datetime | pl.UInt64 | pl.Int128)
    if widens(have, column.type) and not may_not_fit:
        return values.cast(target)

    def convert(batch: pl.Series) -> pl.Series:
        converted = batch.cast(target, strict=False)
        changed = batch.filter(converted.cast(dtype, strict=False).ne_missing(batch))
        if len(changed):
            raise PlatformError(
                f"column {column.name} must be {column.type}, but holds {changed[0]}."
            )
        return converted

    return values.map_batches(convert, return_dtype=target, is_elementwise=True)
