"""Chooses how to read a file by its name."""

import re
from pathlib import Path

from data_platform.errors import PlatformError
from data_platform.landing.reader import delimited, duckdb_files, parquet
from data_platform.landing.reader.header import missing_fields
from data_platform.landing.reader.layout import Layout, Reading

_FILE_NAME = re.compile(r"(?P<stem>.+?)(?: ?\(\d+\))?\.(?P<format>csv|tbl|parquet|duckdb|ddb|db)")
_DATABASES = ("duckdb", "ddb", "db")


def table_stem(file_name: str) -> str | None:
    """ "orders" for "Orders (1).CSV.gz"; None when the extension is no table format."""
    parts = _FILE_NAME.fullmatch(Path(file_name).name.lower())
    return parts["stem"].strip() if parts else None


def read_table(
    path: Path, layout: Layout, scratch: Path, *, name: str, month: str | None = None
) -> Reading:
    form = _format_of(name)
    if path.stat().st_size == 0:
        raise PlatformError(f"{name} is empty. Land the whole file again.")
    if form == "parquet":
        return parquet.read(path, layout, scratch, name)
    if form in _DATABASES:
        return duckdb_files.read(path, layout, scratch, name)
    return delimited.read(path, layout, scratch, name, headless=form == "tbl")


def has_fields(path: Path, layout: Layout) -> bool:
    form = _format_of(path.name)
    if form == "parquet":
        return not missing_fields(parquet.column_names(path, path.name), layout)
    return form == "csv" and not missing_fields(delimited.first_row(path, ","), layout)


def _format_of(name: str) -> str:
    parts = _FILE_NAME.fullmatch(Path(name).name.lower())
    if not parts:
        raise PlatformError(f"{name} is in no known format. Land it as CSV or Parquet.")
    return parts["format"]
