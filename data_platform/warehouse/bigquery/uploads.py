"""Puts a table's local Parquet files into one, so that one load job takes any number of months."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from data_platform.columns import Column
from data_platform.errors import PlatformError
from data_platform.polars_types import dtype_of
from data_platform.warehouse.bigquery.shape import PARTITION_KEY, stored_type
from data_platform.warehouse.records import WHOLE, DataFile, StoredTable


def combine(table: StoredTable, files: Mapping[str, Sequence[DataFile]], target: Path) -> None:
    frames = []
    for partition, own in files.items():
        for file in own:
            frame = _scan(file)
            schema = frame.collect_schema()
            frame = frame.with_columns(
                _stored(column, file.stored_as.get(column.name, column.name), schema)
                for column in table.columns
            ).select(column.name for column in table.columns)
            frame = frame.with_columns(pl.col(pl.Binary).bin.encode("base64"))
            if not table.has_contract:
                _require_round_trip(table, file)
                if partition != WHOLE:
                    frame = frame.with_columns(pl.lit(partition).alias(PARTITION_KEY))
            _require_own_part(table, file, frame)
            frames.append(frame)
    pl.concat(frames).sink_parquet(target, compression="snappy")


def polars_schema(file: DataFile) -> str:
    """A plain asset's exact types, as an empty Arrow stream in text."""
    stream = _scan(file).clear().collect().write_ipc_stream(None)
    return base64.b64encode(stream.getvalue()).decode()


def empty_frame(schema: str) -> pl.DataFrame:
    return pl.read_ipc_stream(io.BytesIO(base64.b64decode(schema)))


def restored(name: str, dtype: pl.DataType) -> pl.Expr:
    """From the stored form back to the Polars type."""
    if dtype.is_nested():
        return pl.col(name).str.json_decode(pl.Struct({"value": dtype})).struct[0].alias(name)
    return pl.lit(None).alias(name) if dtype == pl.Null else pl.col(name).cast(dtype)


def _stored(column: Column, name: str, schema: pl.Schema) -> pl.Expr:
    kind = stored_type(column.type)
    values = pl.col(name) if name in schema else pl.lit(None)
    if name in schema and schema[name].is_nested():
        # BigQuery's arrays can neither be null nor hold a null.
        values = pl.struct(value=values).struct.json_encode()
    return values.cast(pl.Time if kind == "TIME" else dtype_of(kind)).alias(column.name)


def _scan(file: DataFile) -> pl.LazyFrame:
    return pl.scan_parquet(file.location, glob=False, hive_partitioning=False)


def _require_round_trip(table: StoredTable, file: DataFile) -> None:
    schema = _scan(file).collect_schema()
    for column in (column for column in table.columns if column.name in schema):
        values = _scan(file).select(column.name).collect()
        try:
            back = values.with_columns(_stored(column, column.name, schema))
            back = back.with_columns(restored(column.name, schema[column.name]))
            if isinstance(schema[column.name], pl.Time):
                back = back.select((pl.all().cast(pl.Int64) // 1000 * 1000).cast(pl.Time))
            intact = back.equals(values)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            intact = False
        if not intact:
            raise PlatformError(
                f"{table.name}: column {column.name} ({schema[column.name]}) has values that "
                f"BigQuery's {stored_type(column.type)} cannot hold exactly. Round or cast it."
            )


def _require_own_part(table: StoredTable, file: DataFile, frame: pl.LazyFrame) -> None:
    """Rows are carried forward or replaced by this column alone."""
    if not table.part_column and not file.part:
        return
    if table.part_column:
        part = pl.col(table.part_column).cast(pl.String).fill_null("")
        if frame.select((part == file.part).all()).collect().item():
            return
    raise PlatformError(
        f"{table.name} arrives in parts, so on BigQuery its part_column must name a column that "
        f"holds each row's part, here {file.part!r}."
    )
