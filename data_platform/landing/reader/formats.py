"""Chooses how to read a file by its name."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from data_platform.errors import PlatformError
from data_platform.landing.reader import delimited, duckdb_files, parquet, workbook
from data_platform.landing.reader.cells import Cells
from data_platform.landing.reader.header import missing_fields
from data_platform.landing.reader.last_row import refuse_trailer
from data_platform.landing.reader.layout import Layout, Reading
from data_platform.landing.reader.text_file import TextFile

_FORMATS = {
    **dict.fromkeys(("csv", "tsv", "txt", "csv.gz", "tsv.gz", "txt.gz"), "csv"),
    **dict.fromkeys(("tbl", "tbl.gz"), "tbl"),
    **dict.fromkeys(("duckdb", "ddb", "db"), "duckdb"),
    "parquet": "parquet",
    "xlsx": "xlsx",
}
_COPY = r"(?: ?\(\d+\))?"  # What a browser adds to the name of a second download.
# Excel's lock files start with ~$, and macOS leaves a ._ file beside each real one.
_FILE_NAME = re.compile(rf"(?!~\$|\._)(.+?){_COPY}\.([a-z]+)(?:{_COPY}(\.gz))?")


def table_stem(file_name: str) -> str | None:
    """Gives "orders" for "Orders (1).CSV.gz", and None when the extension is no table format."""
    stem, extension = _split(file_name)
    return stem if extension in _FORMATS else None


def read_table(
    path: Path, layout: Layout, scratch: Path, *, name: str, month: str | None = None
) -> Reading:
    """Decodes the whole file, or raises a PlatformError that says what is wrong and where.

    `name` gives the format and is what messages call the file. `month`, such as "2024-01",
    settles the order of day and month. The result lies in `scratch`, an empty folder.
    """
    form = _format_of(name)
    if path.stat().st_size == 0:
        raise PlatformError(f"{name} is empty. Land the whole file again.")
    if form == "parquet":
        return parquet.read(path, layout, scratch, name, month)
    if form == "duckdb":
        return duckdb_files.read(path, layout, scratch, name, month)
    if form == "xlsx":
        reading = workbook.read(path, layout, scratch, name, month)
    else:
        text = TextFile.prepare(path, name, scratch)
        reading = delimited.read(text, layout, scratch, month, headless=form == "tbl")
    refuse_trailer(reading, layout, name)
    return reading


def has_fields(path: Path, layout: Layout, *, name: str | None = None) -> bool:
    """Whether the file has this layout's header. Raises a PlatformError if it cannot be opened."""
    name = name or path.name
    form = _FORMATS.get(_split(name)[1])
    if form == "parquet":
        return not missing_fields(parquet.column_names(path, name), layout)
    if form == "xlsx":
        return workbook.has_fields(path, layout, name)
    if form != "csv":
        return False
    with TemporaryDirectory() as scratch:
        _, header = delimited.find_dialect(TextFile.prepare(path, name, Path(scratch)), layout)
    return not missing_fields(header.cells, layout)


def read_cells(path: Path, *, name: str | None = None, sheet: str | None = None) -> Cells:
    """Every row of a small CSV file or sheet as text, for a table that has no plain header."""
    name = name or path.name
    form = _format_of(name)
    if form == "xlsx":
        return workbook.read_cells(path, name, sheet)
    if form != "csv":
        raise PlatformError(f"{name} must be a CSV file or an .xlsx workbook. Save it as one.")
    with TemporaryDirectory() as scratch:
        return delimited.read_cells(TextFile.prepare(path, name, Path(scratch)))


def _split(file_name: str) -> tuple[str, str]:
    parts = _FILE_NAME.fullmatch(Path(file_name).name.lower())
    return (parts[1].strip(), parts[2] + (parts[3] or "")) if parts else ("", "")


def _format_of(name: str) -> str:
    if form := _FORMATS.get(_split(name)[1]):
        return form
    raise PlatformError(f"{name} is in no known format. Save it as CSV, .xlsx or Parquet.")
