"""The IO manager: dagster-duckdb-polars' conventions, with the warehouse's reads and publishes.

The stock write path deletes and then inserts by position, outside a transaction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg
import polars as pl
from dagster._core.storage.db_io_manager import DbIOManager, DbTypeHandler, TableSlice
from dagster_duckdb.io_manager import DuckDbClient
from dagster_duckdb_polars import DuckDBPolarsIOManager, DuckDBPolarsTypeHandler

from data_platform.warehouse.interface import Publication, Warehouse
from data_platform.warehouse.plain_assets import load_frame, publish_frame


class _Client(DuckDbClient):
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse

    @contextmanager
    def connect(self, context: object, _: TableSlice) -> Iterator[Warehouse]:  # type: ignore[override]
        yield self._warehouse

    @staticmethod
    def ensure_schema_exists(*_: Any, **__: Any) -> None:
        """A publish creates its schema."""

    @staticmethod
    def delete_table_slice(*_: Any, **__: Any) -> None:
        """A publish replaces the old rows in the step that shows the new ones."""


class _FrameHandler(DuckDBPolarsTypeHandler):
    def handle_output(
        self,
        context: dg.OutputContext,
        table_slice: TableSlice,
        obj: pl.DataFrame | pl.LazyFrame,
        connection: Warehouse,
    ) -> None:
        publish_frame(context, table_slice, obj.lazy(), connection)
        _add_usage(context, connection)

    def load_input(
        self, context: dg.InputContext, table_slice: TableSlice, connection: Warehouse
    ) -> Any:
        frame = load_frame(context, table_slice, connection)
        return frame if context.dagster_type.typing_type is pl.LazyFrame else frame.collect()

    @property
    def supported_types(self) -> Sequence[type]:
        return [pl.DataFrame, pl.LazyFrame]


class _PublicationHandler(DbTypeHandler[Publication]):
    def handle_output(
        self,
        context: dg.OutputContext,
        table_slice: TableSlice,
        obj: Publication,
        connection: Warehouse,
    ) -> None:
        connection.publish(obj)
        _add_usage(context, connection)

    def load_input(
        self, context: dg.InputContext, table_slice: TableSlice, connection: Warehouse
    ) -> Publication:
        raise TypeError("Tables load as a Polars DataFrame or LazyFrame.")

    @property
    def supported_types(self) -> Sequence[type]:
        return [Publication]


def _add_usage(context: dg.OutputContext, warehouse: Warehouse) -> None:
    if usage := warehouse.usage():
        context.add_output_metadata(usage)


@dg.io_manager(required_resource_keys={"warehouse"})
def warehouse_io_manager(context: dg.InitResourceContext) -> DbIOManager:
    """Publishes audited tables and Polars frames, and loads tables as Polars frames."""
    return DbIOManager(
        db_client=_Client(context.resources.warehouse),
        database="",
        type_handlers=[_FrameHandler(), _PublicationHandler()],
        default_load_type=DuckDBPolarsIOManager.default_load_type(),
        io_manager_name="warehouse_io_manager",
    )
