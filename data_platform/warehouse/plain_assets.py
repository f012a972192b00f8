"""Stores and loads the frames of ordinary Dagster assets, which have no contract."""

import re
from collections.abc import Iterator, Mapping

import dagster as dg
import polars as pl
from dagster._core.storage.db_io_manager import TableSlice

from data_platform.columns import Column
from data_platform.errors import PlatformError
from data_platform.polars_types import type_of
from data_platform.settings import MONTH_PATTERN
from data_platform.warehouse.interface import Change, Publication, Warehouse
from data_platform.warehouse.parquet import write_parquet
from data_platform.warehouse.records import WHOLE, StoredTable, Version, visible


def publish_frame(
    context: dg.OutputContext, where: TableSlice, frame: pl.LazyFrame, warehouse: Warehouse
) -> None:
    name = f"{where.schema}.{where.table}"
    schema = frame.collect_schema()
    columns = [Column(column, type_of(dtype)) for column, dtype in schema.items()]
    if len({column.lower() for column in schema}) < max(1, len(schema)):
        raise PlatformError(f"{name} needs columns whose names differ by more than letter case.")
    parts = _by_partition(context, name, frame) if where.partition_dimensions else {WHOLE: frame}
    with warehouse.writing([name]), warehouse.scratch() as folder:
        published = warehouse.published()
        table = StoredTable(
            name=name,
            columns=_with_kept_columns(columns, published.get(name), parts),
            monthly=all(re.fullmatch(MONTH_PATTERN, key) for key in parts),
            has_contract=False,
        )
        files = {
            key: [write_parquet(part, folder / f"{number}.parquet", columns)]
            for number, (key, part) in enumerate(parts.items())
        }
        rows = {
            key: pl.scan_parquet(file.location, glob=False).select(pl.len()).collect().item()
            for key, (file,) in files.items()
        }
        versions = {
            key: Version(run_id=context.run_id, files=staged, rows=rows[key])
            for key, staged in warehouse.stage_parquet(table, files).items()
        }
        warehouse.publish(Publication(context.run_id, [Change(table.with_versions(versions))]))
    shown = dg.TableSchema([dg.TableColumn(column.name, column.type) for column in columns])
    count = "dagster/row_count" if WHOLE in parts else "dagster/partition_row_count"
    context.add_output_metadata({"dagster/column_schema": shown})
    if len(rows) == 1:
        context.add_output_metadata({count: sum(rows.values())})


def load_frame(context: dg.InputContext, where: TableSlice, warehouse: Warehouse) -> pl.LazyFrame:
    name = f"{where.schema}.{where.table}"
    tables = visible(warehouse.published(), [name])
    table = tables[name]
    if where.partition_dimensions:
        wanted = context.asset_partition_keys
        missing = [key for key in wanted if key not in table.versions]
        # An asset without partitions takes whatever is published; one with them needs its own.
        if context.has_partition_key and wanted and len(missing) == len(wanted):
            raise PlatformError(f"{name} is not published for {', '.join(missing)}.")
        tables[name] = table.only(wanted)
    frame = warehouse.scan(name, tables)
    if not tables[name].versions and not table.has_contract:
        frame = warehouse.scan(name, {name: table}).clear()
    return frame.select(where.columns) if where.columns else frame


def _with_kept_columns(
    columns: list[Column], published: StoredTable | None, replaced: Mapping[str, object]
) -> list[Column]:
    """Partitions that stay keep their columns, so they must agree with the new ones on types."""
    if published is None or WHOLE in replaced:
        return columns
    kept = published.only(published.versions.keys() - replaced.keys() - {WHOLE})
    merged = {column.name: column.type for column in columns}
    for file in kept.files:
        for name, stored in file.types.items():
            if merged.get(name, "Null") == "Null":
                merged[name] = stored
            elif stored not in (merged[name], "Null"):
                raise PlatformError(
                    f"{published.name}: column {name} is {merged[name]} here, but {stored} in "
                    "other partitions. Cast it, or materialize all partitions in one run."
                )
    return [Column(name, kind) for name, kind in merged.items()]


def _by_partition(
    context: dg.OutputContext, name: str, frame: pl.LazyFrame
) -> dict[str, pl.LazyFrame]:
    rows = frame.collect()
    parts = {
        key: rows.filter(*_conditions(context, key, rows)) for key in context.asset_partition_keys
    }
    if outside := rows.height - sum(part.height for part in parts.values()):
        raise PlatformError(f"{name}: {outside:,} rows lie outside the partitions of this run.")
    return {key: part.lazy() for key, part in parts.items()}


def _conditions(context: dg.OutputContext, key: str, rows: pl.DataFrame) -> Iterator[pl.Expr]:
    expression = context.definition_metadata["partition_expr"]
    partitions = context.asset_partitions_def
    if isinstance(partitions, dg.MultiPartitionsDefinition):
        keys = partitions.get_partition_key_from_str(key).keys_by_dimension
        dimensions = [
            (d.partitions_def, expression[d.name], keys[d.name]) for d in partitions.partitions_defs
        ]
    else:
        dimensions = [(partitions, expression, key)]
    for definition, sql, value in dimensions:
        column = pl.col(sql) if sql in rows.columns else pl.sql_expr(sql)
        dtype = rows.head(0).select(column).dtypes[0]
        if not isinstance(definition, dg.TimeWindowPartitionsDefinition):
            yield column.cast(pl.String) == value
            continue
        window = definition.time_window_for_partition_key(value)
        start, end = window.start.replace(tzinfo=None), window.end.replace(tzinfo=None)
        if dtype == pl.String:
            # ISO dates sort as text, once midnight is left off.
            first, last = (pl.lit(str(t).removesuffix(" 00:00:00")) for t in (start, end))
            yield (column == value) | column.is_between(first, last, closed="left")
            continue
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:
            column = column.dt.convert_time_zone(definition.timezone).dt.replace_time_zone(None)
        yield column.cast(pl.Datetime("us")).is_between(start, end, closed="left")
