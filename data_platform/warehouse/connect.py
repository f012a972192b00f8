"""Opens the warehouse that the settings name."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from data_platform.settings import Settings
from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse
from data_platform.warehouse.interface import Warehouse
from data_platform.warehouse.records import Tables


@contextmanager
def open_warehouse(
    settings: Settings, warn: Callable[[str], object], run_id: str = ""
) -> Iterator[Warehouse]:
    warehouse: Warehouse
    if settings.warehouse == "bigquery":
        # Google's clients take a second to import.
        from data_platform.warehouse.bigquery.warehouse import BigQueryWarehouse

        warehouse = BigQueryWarehouse(settings.bigquery, settings.home, run_id)
    else:
        warehouse = DuckDBWarehouse(settings.home, settings.branch, warn)
    with closing(warehouse):
        yield warehouse


def read_published(settings: Settings, warn: Callable[[str], object]) -> Tables:
    """The published tables' records, for those who need no rows."""
    with open_warehouse(settings, warn) as warehouse:
        return dict(warehouse.published())
