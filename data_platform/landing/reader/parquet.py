"""Parquet files: kept as they are where the types allow, and otherwise converted exactly."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from data_platform.columns import widens
from data_platform.errors import PlatformError
from data_platform.landing.reader.conversion import (
    PLACE,
    Conversion,
    Origin,
    cell,
    laid_out,
    refuse_bad_values,
    scan,
)
from data_platform.landing.reader.header import match_header
from data_platform.landing.reader.layout import Field, Layout, Reading
from data_platform.landing.reader.values import text_conversions
from data_platform.polars_types import dtype_of, type_of


def read(path: Path, layout: Layout, scratch: Path, name: str, month: str | None) -> Reading:
    # What is checked must be what is stored, even if the landed file is overwritten meanwhile.
    copy = scratch / "landed.parquet"
    shutil.copyfile(path, copy)
    return read_own(copy, layout, name, month)


def read_own(path: Path, layout: Layout, name: str, month: str | None) -> Reading:
    """Reads a file that lies in the scratch folder already."""
    names = column_names(path, name)
    header = match_header(names, layout, name)
    with _refusing_damage(name):
        dtypes = scan(path).collect_schema().dtypes()
        # Handing every batch to Python leaves the optimiser nothing to skip. Not collect_batches,
        # which ends as if all were well when damage makes Polars panic.
        scan(path).sink_batches(lambda _: None, maintain_order=False)
    rows = scan(path).select(pl.nth(at).alias(f"#{at}") for at in set(header.positions.values()))
    values, texts, doubtful = {}, {}, {}
    for field, at in header.positions.items():
        if _widens(dtypes[at], field):
            values[field] = cell(at).cast(dtype_of(field.type))
        elif type_of(dtypes[at]) == "STRING":
            texts[field] = names[at], cell(at).cast(pl.String)
        else:
            doubtful[field] = _conversion(names[at], cell(at), dtypes[at], field)
    if len(values) == len(layout.fields) == len(names) and not layout.row_number:
        frame = rows.select(**{field.name: value for field, value in values.items()})
        stored_as = {f.name: names[at] for f, at in header.positions.items() if f.name != names[at]}
        return Reading(frame, parquet=path, stored_as=stored_as)
    origin = Origin(f"{name}, row", month)
    doubtful |= text_conversions(rows, texts, origin)
    refuse_bad_values(rows.with_row_index(PLACE, 1), doubtful.values(), origin)
    values |= {field: conversion.value for field, conversion in doubtful.items()}
    # Left lazy: the source writes the rows once, after its transform.
    return Reading(laid_out(rows, values, layout), header.extra_columns)


def column_names(path: Path, name: str) -> list[str]:
    with _refusing_damage(name):
        return scan(path).collect_schema().names()


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise PlatformError(
            f"{name} is cut off, damaged or not a Parquet file ({reason}). Land it again."
        ) from error


def _widens(dtype: pl.DataType, field: Field) -> bool:
    if dtype in (pl.UInt64, pl.Int128, pl.Float16) or getattr(dtype, "time_unit", None) == "ns":
        return False
    if field.is_month or (type_of(dtype) == "STRING" and field.null_values):
        return False
    return widens(type_of(dtype), field.type)


def _conversion(label: str, column: pl.Expr, dtype: pl.DataType, field: Field) -> Conversion:
    target = dtype_of(field.type)
    kinds = {type_of(dtype), field.type}
    if dtype.is_integer() and field.type == "STRING":
        value = column.cast(target)
    elif (
        (dtype.is_numeric() and target.is_numeric())
        or kinds <= {"DATE", "DATETIME"}
        or kinds == {"TIMESTAMP"}
    ):
        cast = column.cast(target, strict=False)
        unchanged = cast.cast(dtype, strict=False) == column
        value = pl.when(unchanged & (cast.dt.day() == 1) if field.is_month else unchanged).then(
            cast
        )
    else:
        # A column of any type will do as long as it holds only nulls.
        value = pl.when(column.is_null()).then(pl.lit(None, target))
    expected = "the first day of a month" if field.is_month else f"exactly a value of {field.type}"
    return Conversion(label, column, value, f"{expected} (the column is {type_of(dtype)})")
