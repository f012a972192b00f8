"""The one reader of landed files: any supported form in, the declared columns and types out."""

from data_platform.landing.reader.duckdb_files import tables_in
from data_platform.landing.reader.formats import has_fields, read_table, table_stem
from data_platform.landing.reader.layout import Field, Layout, Reading

__all__ = ["Field", "Layout", "Reading", "has_fields", "read_table", "table_stem", "tables_in"]
