"""Reads zip files without trusting their member paths or declared sizes."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_platform.errors import PlatformError

MAX_MEMBERS = 100_000
MAX_INDEX_BYTES = 32 * 2**20
MAX_UNPACKED_BYTES = 8 * 2**30
CHUNK_BYTES = 2**20
ENCRYPTED_FLAG = 0x1
# zipfile expands the other methods without a bound on memory.
READABLE_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)

# A zip on disk, or one that is open already and has a `name`.
Archive = Path | io.RawIOBase


class DamagedZip(PlatformError):
    """The zip is cut off or corrupt, so a fresh copy may well work."""


@dataclass(frozen=True)
class Member:
    """A file as the zip's index declares it. `name` is a label, never a path to write to."""

    name: str
    size: int
    crc: int

    @property
    def file_name(self) -> str:
        return self.name.replace("\\", "/").rpartition("/")[2]


def list_members(archive: Archive) -> list[Member]:
    """The files in a zip, from its index alone."""
    with _opened(archive) as opened:
        return [
            Member(entry.filename, entry.file_size, entry.CRC)
            for entry in opened.infolist()
            if not entry.is_dir()
        ]


def unpack(
    archive: Archive, name: str, target: Path, *, max_bytes: int = MAX_UNPACKED_BYTES
) -> None:
    """Writes one member to `target`, which stays as it was unless size and CRC prove right."""
    partial = target.with_name(f"{target.name}.part")
    try:
        with _opened(archive) as opened:
            entry = _readable_entry(opened, _label(archive), name, max_bytes)
            target.parent.mkdir(parents=True, exist_ok=True)
            # zipfile stops at the declared size and checks the CRC, but accepts a shorter member.
            with opened.open(entry) as packed, partial.open("wb") as unpacked:
                while chunk := packed.read(CHUNK_BYTES):
                    unpacked.write(chunk)
                if unpacked.tell() != entry.file_size:
                    raise zipfile.BadZipFile(f"{name!r} is shorter than the index says")
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _readable_entry(
    opened: zipfile.ZipFile, label: str, name: str, max_bytes: int
) -> zipfile.ZipInfo:
    try:
        entry = opened.getinfo(name)
    except KeyError:
        raise PlatformError(f"{label} holds no {name!r}. Was the zip replaced?") from None
    if entry.flag_bits & ENCRYPTED_FLAG:
        raise PlatformError(f"{label}: {name!r} is encrypted. Zip it again without a password.")
    if entry.compress_type not in READABLE_METHODS:
        raise PlatformError(
            f"{label}: {name!r} is not compressed with Deflate. Unzip it, and land the file."
        )
    if entry.file_size > max_bytes:
        raise PlatformError(
            f"{label}: {name!r} unpacks to {entry.file_size:,} bytes, over the limit of "
            f"{max_bytes:,}. If that size is right, unzip it and land the file."
        )
    # Listing a zip needs none of the reader's libraries.
    from data_platform.landing.reader.limits import require_sane_unpacking

    require_sane_unpacking(sum(e.file_size for e in opened.infolist()), opened.start_dir, label)
    return entry


def _label(archive: Archive) -> str:
    return str(archive) if isinstance(archive, Path) else getattr(archive, "name", "The zip")


@dataclass(frozen=True)
class _BoundedReads:
    """zipfile takes the index in one read; refusing that read spares parsing a huge one."""

    file: io.RawIOBase

    def read(self, size: int = -1, /) -> bytes:
        if size > MAX_INDEX_BYTES:
            raise PlatformError(
                f"{_label(self.file)} has an index of over {MAX_INDEX_BYTES:,} bytes. "
                "Zip only the files to load."
            )
        return self.file.read(size) or b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)


@contextmanager
def _opened(archive: Archive) -> Iterator[zipfile.ZipFile]:
    try:
        source = io.FileIO(str(archive)) if isinstance(archive, Path) else nullcontext(archive)
        with source as file, zipfile.ZipFile(_BoundedReads(file)) as opened:
            _require_sound_index(opened.infolist(), _label(archive))
            yield opened
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError, NotImplementedError) as error:
        raise DamagedZip(
            f"{_label(archive)} is damaged or is not a zip file ({error}). "
            "Download or copy it again."
        ) from error


def _require_sound_index(entries: list[zipfile.ZipInfo], label: str) -> None:
    if len(entries) > MAX_MEMBERS:
        raise PlatformError(
            f"{label} has {len(entries):,} members, over the limit of {MAX_MEMBERS:,}. "
            "Zip only the files to load."
        )
    if any(entry.header_offset < 0 or not entry.filename for entry in entries):
        raise zipfile.BadZipFile("its index is corrupt")
    names = Counter(entry.filename for entry in entries if not entry.is_dir())
    for name, count in names.items():
        if count > 1:
            raise PlatformError(
                f"{label} holds {count} members named {name!r}. Zip it again with the right one."
            )
