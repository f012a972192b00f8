"""Tables as Polars frames, read as Arrow with only the columns and partitions asked for."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import grpc
import polars as pl
import pyarrow as pa
from google.cloud import bigquery, bigquery_storage
from google.cloud.bigquery_storage_v1.services.big_query_read import transports
from polars.io.plugins import register_io_source
from pyarrow import parquet

from data_platform.polars_types import dtype_of
from data_platform.warehouse.bigquery.names import Names, identifier, path, unique
from data_platform.warehouse.bigquery.service import Service
from data_platform.warehouse.bigquery.statements import (
    held_columns,
    holders,
    in_partitions,
    over_tables,
    row_filter,
)
from data_platform.warehouse.bigquery.uploads import empty_frame, restored
from data_platform.warehouse.records import StoredTable, Tables


def scan(
    service: Service, name: str, tables: Tables, require_unchanged: Callable[[Tables], None]
) -> pl.LazyFrame:
    schema = _schema(tables[name])

    def source(
        columns: list[str] | None, predicate: pl.Expr | None, rows: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        wanted = columns or schema.names()[: None if columns is None else 1]
        for batch in _batches(service, name, tables, wanted, require_unchanged):
            missing = (pl.lit(None, pl.String).alias(c) for c in wanted if c not in batch.columns)
            frame = batch.with_columns(missing)
            frame = frame.with_columns(restored(c, schema[c]) for c in wanted).select(wanted)
            if rows is not None:
                frame = frame.head(rows)
                rows -= frame.height
            yield frame if predicate is None else frame.filter(predicate)
            if rows == 0:
                return

    return register_io_source(source, schema=schema)


def _schema(table: StoredTable) -> pl.Schema:
    if table.has_contract:
        return pl.Schema({column.name: dtype_of(column.type) for column in table.columns})
    written = dict.fromkeys(file.physical_schema for file in table.files)
    frames = [empty_frame(schema) for schema in written] or [pl.DataFrame()]
    return pl.concat(frames, how="diagonal_relaxed").schema


def _batches(
    service: Service,
    name: str,
    tables: Tables,
    columns: Sequence[str],
    require_unchanged: Callable[[Tables], None],
) -> Iterator[pl.DataFrame]:
    names, table = Names(service.settings), tables[name]
    reads = []
    if table.view:
        # The Storage Read API reads tables only.
        result = names.staged(unique("view"))
        select = f"SELECT {', '.join(map(identifier, columns))} FROM `{name}` AS _read"
        service.query(
            f"CREATE OR REPLACE TABLE {path(result)} AS {over_tables(select, tables, names)}"
        )
        reads.append((result, list(columns), ""))
    held_by = holders(table, names)
    for holder, files in held_by.items():
        held = held_columns(files)
        fields = [column for column in columns if column in held] or [table.columns[0].name]
        # Parts need telling apart only where some are staged and some published.
        rows = row_filter(table, files) if len(held_by) > 1 else in_partitions(table, files)
        reads.append((holder, fields, "" if rows == "TRUE" else rows))
    with service.explained(), _read_client(service) as client:
        sessions = [_session(client, service.settings.project, *read) for read in reads]
        # A session reads the table as it was when the session began.
        require_unchanged(tables)
        for session in sessions:
            yield from map(pl.DataFrame, _pages(client, session))


def save_table(service: Service, table_id: str, target: Path) -> None:
    """Writes any BigQuery table to a Parquet file."""
    with service.explained(), _read_client(service) as client:
        pages = _pages(client, _session(client, service.settings.project, table_id, [], ""))
        with parquet.ParquetWriter(target, next(pages).schema) as writer:
            for page in pages:
                writer.write_table(page)


def _pages(client: Any, session: Any) -> Iterator[Any]:
    """Arrow tables, of which the first is empty."""
    schema = pa.ipc.read_schema(pa.py_buffer(session.arrow_schema.serialized_schema))
    # Bare columns, because BigQuery marks DATETIME and GEOGRAPHY as extension types.
    yield pa.table(schema.empty_table().columns, names=schema.names)
    for page in (page for one in session.streams for page in client.read_rows(one.name)):
        content = pa.py_buffer(page.arrow_record_batch.serialized_record_batch)
        yield pa.table(pa.ipc.read_record_batch(content, schema).columns, names=schema.names)


def _read_client(service: Service) -> Any:
    client: Any = bigquery_storage.BigQueryReadClient
    if not service.settings.endpoint:
        return client()
    channel = grpc.insecure_channel(
        service.settings.read_endpoint, [("grpc.max_receive_message_length", -1)]
    )
    return client(transport=transports.BigQueryReadGrpcTransport(channel=channel))


def _session(client: Any, project: str, table_id: str, fields: list[str], rows: str) -> Any:
    return client.create_read_session(
        parent=f"projects/{project}",
        read_session={
            "table": bigquery.TableReference.from_string(table_id).to_bqstorage(),
            "data_format": "ARROW",
            "read_options": {"selected_fields": fields, "row_restriction": rows},
        },
        max_stream_count=1,
    )
