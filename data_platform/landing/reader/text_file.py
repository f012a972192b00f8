"""A landed text file as UTF-8, and its rows."""

import csv
import gzip
import shutil
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

from data_platform.errors import PlatformError
from data_platform.landing.reader.layout import Row
from data_platform.landing.reader.limits import MAX_LINE_BYTES, MIB, require_sane_unpacking

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    # Typed by hand as "a, b, c": the spaces belong to the separator.
    spaced: bool = False


@dataclass(frozen=True)
class TextFile:
    path: Path
    name: str

    @classmethod
    def prepare(cls, path: Path, name: str, scratch: Path) -> Self:
        """Unpacks and decodes into `scratch` where that is needed."""
        if name.lower().endswith(".gz"):
            path = _unpacked(path, name, scratch / "unpacked")
        if (encoding := _encoding(path, name)) != "utf-8":
            path = _decoded(path, name, encoding, scratch / "decoded")
        return cls(path, name)

    def open(self) -> TextIO:
        return self.path.open(encoding="utf-8-sig", newline="")

    def rows(self, dialect: Dialect, *, strict: bool = True) -> Iterator[Row]:
        with self.open() as file:
            reader = csv.reader(
                file,
                delimiter=dialect.separator,
                quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
                skipinitialspace=dialect.spaced,
                strict=strict,
            )
            line = 1
            try:
                for cells in reader:
                    yield Row(line, cells)
                    line = reader.line_num + 1
            except csv.Error as error:
                raise PlatformError(
                    f"{self.name}, line {line}: a quoted value does not end properly ({error}). "
                    "The file is cut off or damaged. Correct it and land it again."
                ) from error
            except UnicodeError as error:
                raise _undecodable(self.name) from error


def _unpacked(path: Path, name: str, target: Path) -> Path:
    packed = path.stat().st_size
    try:
        with gzip.open(path) as source, target.open("wb") as file:
            while block := source.read(MIB):
                file.write(block)
                require_sane_unpacking(file.tell(), packed, name)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise PlatformError(
            f"{name} is cut off, damaged or not a gzip file ({error}). Land it again."
        ) from error
    return target


def _encoding(path: Path, name: str) -> str:
    """The first text beyond ASCII decides. The same pass enforces the limit on line length."""
    sample, line_bytes = b"", 0
    with path.open("rb") as file:
        while block := file.read(MIB // 4):
            if not sample and not block.isascii():
                sample = block + file.readline(MAX_LINE_BYTES)
                file.seek(len(block) - len(sample), 1)
            line_bytes = 0 if b"\n" in block or b"\r" in block else line_bytes + len(block)
            if line_bytes >= MAX_LINE_BYTES:
                raise PlatformError(
                    f"{name} has a line longer than {MAX_LINE_BYTES // MIB} MiB, which is the "
                    "limit. Check that it is a table with one row on each line."
                )
    if not sample:
        return "utf-8"
    from bs4.dammit import UnicodeDammit

    # UTF-16 decodes only in pairs of bytes.
    sample += b"\n" * (len(sample) % 2)
    found = UnicodeDammit(sample, user_encodings=["utf-8", "windows-1252"]).original_encoding
    if found not in ("utf-8", "utf-16le", "utf-16be", "windows-1252"):
        raise _undecodable(name)
    return found


def _decoded(path: Path, name: str, encoding: str, target: Path) -> Path:
    try:
        with (
            path.open(encoding=encoding, newline="") as source,
            target.open("w", encoding="utf-8", newline="") as file,
        ):
            shutil.copyfileobj(source, file)
    except UnicodeError as error:
        raise _undecodable(name) from error
    return target


def _undecodable(name: str) -> PlatformError:
    return PlatformError(
        f"{name} is not UTF-8, UTF-16 or Windows-1252 text throughout. "
        'Save it as "CSV UTF-8" and land it again.'
    )
