"""How a downloaded file enters the landing folder: whole, in one step, and only if it differs."""

import csv
import os
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from data_platform.digest import file_digest
from data_platform.durable import sync
from data_platform.errors import PlatformError
from data_platform.landing import zips

PARTIAL_PREFIX = ".download-"
ABANDONED_AFTER_SECONDS = 24 * 3600
PARQUET_MARK = b"PAR1"


class Incomplete(PlatformError):
    """What arrived is not the whole file that was asked for."""


@dataclass(frozen=True)
class FileFormat:
    description: str
    is_whole: Callable[[Path], bool]
    marks_its_end: bool = True

    def require(self, path: Path, source: str) -> None:
        if not self.is_whole(path):
            raise Incomplete(f"{source} is an error page or cut off: not {self.description}.")


def _is_whole_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(4) != PARQUET_MARK or path.stat().st_size < 12:
            return False
        file.seek(-4, os.SEEK_END)
        return file.read() == PARQUET_MARK


def _is_whole_zip(path: Path) -> bool:
    try:
        zips.list_members(path)
    except zips.DamagedZip:
        return False
    return True


PARQUET = FileFormat("a whole Parquet file", _is_whole_parquet)
ZIP = FileFormat("a whole zip file", _is_whole_zip)
WORKBOOK = FileFormat("a whole workbook", _is_whole_zip)


def csv_with(column: str) -> FileFormat:
    def is_whole(path: Path) -> bool:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = filter(None, csv.reader(file, strict=True))
            try:
                header = [name.strip().lower() for name in next(rows, [])]
                last = deque(rows, maxlen=1)
            except csv.Error:
                return False
        return column.lower() in header and all(len(row) >= len(header) for row in last)

    return FileFormat(f"a whole CSV file with a {column} column", is_whole, marks_its_end=False)


@contextmanager
def partial_file(target: Path) -> Iterator[Path]:
    """A name beside `target` that sensors ignore and no other download shares."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex}.part")
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def move_into_place(partial: Path, target: Path) -> bool:
    """False, leaving `target` untouched, if it already has this content."""
    if target.exists() and file_digest(target) == file_digest(partial):
        return False
    sync(partial)
    partial.replace(target)
    return True


def remove_abandoned(folder: Path) -> None:
    """Clears the partial files of downloads that were killed."""
    for partial in folder.rglob(f"{PARTIAL_PREFIX}*.part"):
        with suppress(FileNotFoundError):
            if time.time() - partial.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                partial.unlink()
