"""Stored Parquet files as Polars frames."""

from pathlib import Path

import polars as pl

from data_platform.polars_types import dtype_of
from data_platform.warehouse.duckdb.statements import same_layout
from data_platform.warehouse.records import DataFile, StoredTable


def scan_files(table: StoredTable, root: Path) -> pl.LazyFrame:
    frames = [_scan(table, files, root) for files in same_layout(table.files)]
    if not table.has_contract:
        return pl.concat(frames, how="diagonal_relaxed") if frames else pl.LazyFrame()
    if not frames:
        return pl.LazyFrame(schema={c.name: dtype_of(c.type) for c in table.columns})
    return pl.concat(frames)


def _scan(table: StoredTable, files: list[DataFile], root: Path) -> pl.LazyFrame:
    paths = [root / file.location for file in files]
    frame = pl.scan_parquet(paths, glob=False, hive_partitioning=False)
    if not table.has_contract:
        return frame
    first = files[0]
    # Unlike pl.col, a rename never takes a publisher's column name for a pattern.
    frame = frame.rename({stored: name for name, stored in first.stored_as.items()})
    return frame.with_columns(
        (pl.col(c.name) if c.name in first.types else pl.lit(None))
        .cast(dtype_of(c.type))
        .alias(c.name)
        for c in table.columns
    ).select(column.name for column in table.columns)
