"""The one reader of landed files: any supported form in, the declared columns and types out."""

from data_platform.landing.reader.cells import Cells
from data_platform.landing.reader.duckdb_files import tables_in
from data_platform.landing.reader.formats import has_fields, read_cells, read_table, table_stem
from data_platform.landing.reader.layout import Field, Layout, Reading, Row

__all__ = [
    "Cells",
    "Field",
    "Layout",
    "Reading",
    "Row",
    "has_fields",
    "read_cells",
    "read_table",
    "table_stem",
    "tables_in",
]
