"""Bounds on what a file may ask of the reader, all well above real use."""

from data_platform.errors import PlatformError

MIB = 1 << 20
MAX_LINE_BYTES = 4 * MIB
MAX_COLUMNS = 2_000
# The header is looked for in this many rows from the top.
HEADER_ROWS = 100
MAX_WORKBOOK_BYTES = 1024 * MIB
MAX_SHEET_ROWS = 1_048_576
# For read_cells, which holds a whole sheet in memory.
MAX_RAW_CELLS = 20_000_000
# Tables shrink about tenfold when packed. A small file may unpack to any multiple of its size.
MAX_UNPACK_RATIO = 100
SMALL_UNPACKED_BYTES = 64 * MIB


def require_few_columns(count: int, where: str) -> None:
    if count > MAX_COLUMNS:
        raise PlatformError(
            f"{where} has {count:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Remove the columns that are not needed."
        )


def require_sane_unpacking(unpacked: int, packed: int, name: str) -> None:
    if unpacked > max(SMALL_UNPACKED_BYTES, MAX_UNPACK_RATIO * packed):
        raise PlatformError(
            f"{name} unpacks to more than {MAX_UNPACK_RATIO} times its size, which is the limit. "
            "If it is a real table, land it as a plain CSV file."
        )
