"""Describes a local Parquet file to the warehouse that will take it over."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from data_platform.columns import Column
from data_platform.digest import digest
from data_platform.warehouse.records import DataFile


def write_parquet(frame: pl.LazyFrame, path: Path, columns: Sequence[Column]) -> DataFile:
    frame.sink_parquet(path, compression="snappy")
    return parquet_file(path, columns)


def parquet_file(
    path: Path, columns: Sequence[Column], stored_as: Mapping[str, str] | None = None
) -> DataFile:
    schema = pl.scan_parquet(path, glob=False, hive_partitioning=False).collect_schema()
    return DataFile(
        location=str(path),
        types={column.name: column.type for column in columns},
        stored_as={name: stored for name, stored in (stored_as or {}).items() if name != stored},
        physical_schema=digest(str(schema))[:8],
    )
