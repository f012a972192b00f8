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
    refuse_bad_values,
    scan,
    write,
)
from data_platform.landing.reader.header import match_header
from data_platform.landing.reader.layout import Field, Layout, Reading
from data_platform.landing.reader.values import plain_value, without_null_values
from data_platform.polars_types import dtype_of, type_of


def read(path: Path, layout: Layout, scratch: Path, name: str) -> Reading:
    # What is checked must be what is stored, even if the landed file is overwritten meanwhile.
    copy = scratch / "landed.parquet"
    shutil.copyfile(path, copy)
    return read_own(copy, layout, scratch, name)


def read_own(path: Path, layout: Layout, scratch: Path, name: str) -> Reading:
    """Reads a file that lies in the scratch folder already."""
    header = match_header(column_names(path, name), layout, name)
    with _refusing_damage(name):
        schema = scan(path).collect_schema()
        for _ in scan(path).collect_batches(maintain_order=False):
            pass
    rows = scan(path).select(pl.nth(at).alias(f"#{at}") for at in header.positions.values())
    values, doubtful, stored_as = {}, {}, {}
    for field in layout.fields:
        if (at := header.positions.get(field.name)) is None:
            continue
        label, column = header.names[at], pl.col(f"#{at}")
        if _widens(schema[label], field):
            values[field.name] = column.cast(dtype_of(field.type))
            stored_as[field.name] = label
        else:
            doubtful[field.name] = _conversion(label, column, schema[label], field)
            values[field.name] = doubtful[field.name].value
    if len(stored_as) == len(layout.fields) == len(schema):
        renamed = {own: stored for own, stored in stored_as.items() if own != stored}
        return Reading(rows.select(**values), parquet=path, stored_as=renamed)
    refuse_bad_values(rows.with_row_index(PLACE, 1), doubtful, f"{name}, row")
    converted = write(rows, values, layout, scratch)
    return Reading(scan(converted), header.extra_columns, converted)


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
    if type_of(dtype) == "STRING" and field.null_values:
        return False
    return widens(type_of(dtype), field.type)


def _conversion(label: str, column: pl.Expr, dtype: pl.DataType, field: Field) -> Conversion:
    target = dtype_of(field.type)
    kinds = {type_of(dtype), field.type}
    if type_of(dtype) == "STRING":
        column = without_null_values(column.cast(pl.String), field)
        value = plain_value(column, field)
    elif (
        (dtype.is_numeric() and target.is_numeric())
        or kinds <= {"DATE", "DATETIME"}
        or kinds == {"TIMESTAMP"}
    ):
        cast = column.cast(target, strict=False)
        value = pl.when(cast.cast(dtype, strict=False) == column).then(cast)
    else:
        # A column of any type will do as long as it holds only nulls.
        value = pl.when(column.is_null()).then(pl.lit(None, target))
    return Conversion(label, column, value, f"exactly a value of type {field.type}")
