"""Writes converted columns to Parquet, or names the first value that did not convert."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from data_platform.errors import PlatformError
from data_platform.landing.reader.layout import Layout
from data_platform.polars_types import dtype_of

# The column that says where a row stands in its file.
PLACE = "place"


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


def scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def refuse_bad_values(rows: pl.LazyFrame, columns: Mapping[str, Conversion], where: str) -> None:
    """`where` is completed by the row's place, as in "orders.csv, line"."""
    failures = [column.failed for column in columns.values()]
    first = rows.filter(pl.any_horizontal(False, *failures)).head(1).collect(engine="streaming")
    for column in columns.values():
        if first.height and first.select(column.failed).item():
            value = str(first.select(column.found).to_series().to_list()[0])[:80]
            raise PlatformError(
                f'{where} {first[PLACE].item()}: {column.label} is "{value}", '
                f"not {column.expected}. Correct the file and land it again."
            )


def write(rows: pl.LazyFrame, values: Mapping[str, pl.Expr], layout: Layout, scratch: Path) -> Path:
    target = scratch / "table.parquet"
    columns = {f.name: values.get(f.name, pl.lit(None, dtype_of(f.type))) for f in layout.fields}
    rows.with_columns(**columns).select(pl.col(list(columns))).sink_parquet(
        target,
        compression="snappy",
        # Polars notices a CSV row with too many fields only while it reads every column.
        optimizations=pl.QueryOptFlags(projection_pushdown=False),
    )
    return target
