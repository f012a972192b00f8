"""Published tables for notebooks and scripts, without Dagster."""

import warnings
from pathlib import Path
from typing import NamedTuple

import polars as pl
from dotenv import load_dotenv

from data_platform.settings import Settings
from data_platform.story import explain, select
from data_platform.warehouse.connect import open_warehouse


class Published(NamedTuple):
    frame: pl.LazyFrame
    # What `data-platform explain` prints for exactly these rows.
    story: str


def read(table: str, month: str | None = None) -> Published:
    """The table, or one month of it, as it is published now. Later runs do not change it."""
    # As Dagster and the command line do, so that all three see the same home.
    load_dotenv(Path(".env"), override=True)
    with open_warehouse(Settings.from_environment(), warnings.warn) as warehouse:
        tables = warehouse.published()
        frame = warehouse.scan(table, select(tables, table, month))
        return Published(frame, explain(tables, table, month=month))
