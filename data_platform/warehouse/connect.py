"""Opens the warehouse that the settings name."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from data_platform.settings import Settings
from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse
from data_platform.warehouse.interface import Warehouse


@contextmanager
def open_warehouse(settings: Settings, warn: Callable[[str], object]) -> Iterator[Warehouse]:
    with closing(DuckDBWarehouse(settings.home, settings.branch, warn)) as warehouse:
        yield warehouse
