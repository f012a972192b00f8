"""The files in a domain's landing folder, zip members included."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from data_platform.errors import PlatformError
from data_platform.landing import zips

SYNTHETIC_FOLDER = "synthetic"
SYNTHETIC_NOTICE = "SYNTHETIC.txt"
_LITTER = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|thumbs\.db$|desktop\.ini$)"
    r"|(~|\.(part|partial|crdownload|download|tmp|swp|bak))$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class LandedFile:
    # Its path under the domain's folder. A zip member's goes on from its archive's.
    name: str
    path: Path
    # Changes whenever the content may have: size, both file times and the inode.
    stamp: str
    changed_at: float
    member: str | None = None

    @property
    def file_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def synthetic(self) -> bool:
        return self.name.startswith(f"{SYNTHETIC_FOLDER}/")

    @property
    def address(self) -> str:
        return str(self.path)

    @contextmanager
    def opened(self) -> Iterator[Path]:
        """A local file with this content. Fails if the file changed since it was listed."""
        with self._whole_file() as path:
            if self.member is None:
                yield path
            else:
                with tempfile.TemporaryDirectory() as folder:
                    unpacked = Path(folder, "member")
                    zips.unpack(path, self.member, unpacked)
                    yield unpacked

    @contextmanager
    def _whole_file(self) -> Iterator[Path]:
        if (shown := self.name.encode(errors="replace").decode()) != self.name:
            raise PlatformError(f"The name of {shown} is not UTF-8 text. Rename the file.")
        self._require_unchanged()
        try:
            yield self.path
        finally:
            self._require_unchanged()

    def _require_unchanged(self) -> None:
        if not self.path.exists() or _stamp(self.path.stat()) != self.stamp:
            raise self._changed()

    def _changed(self) -> PlatformError:
        return PlatformError(
            f"{self.name} was changed or removed while it was being read. Run again."
        )


@dataclass(frozen=True)
class Unusable:
    """A file that seems meant for a source, but cannot be taken."""

    name: str
    reason: str


@dataclass(frozen=True)
class Listing:
    folder: str
    files: list[LandedFile]
    unusable: list[Unusable]
    # Partial downloads, and what editors and operating systems leave behind.
    litter: list[str]

    def add(self, file: LandedFile, list_members: Callable[[], list[zips.Member]]) -> None:
        if is_litter(file.name):
            self.litter.append(file.name)
        elif not file.name.lower().endswith(".zip"):
            self.files.append(file)
        else:
            try:
                members = list_members()
            except PlatformError as error:
                self.unusable.append(Unusable(file.name, str(error)))
                return
            self.files.extend(
                replace(file, name=f"{file.name}/{inner}", member=member.name)
                for member in members
                if not is_litter(inner := member.name.replace("\\", "/").removeprefix("./"))
            )


def is_litter(name: str) -> bool:
    return bool(_LITTER.search(name))


def list_folder(folder: Path) -> Listing:
    listing = Listing(str(folder), [], [], [])
    for name, path, status in _walk(folder, "", set()):
        stamp = _stamp(status)
        listing.add(LandedFile(name, path, stamp, status.st_ctime), partial(_members, path, stamp))
    return listing


@lru_cache(maxsize=8192)
def _members(path: Path, stamp: str) -> list[zips.Member]:
    """Remembered by stamp, so that a sensor with nothing to do opens no zip."""
    return zips.list_members(path)


def _walk(
    folder: Path, prefix: str, visited: set[Path]
) -> Iterator[tuple[str, Path, os.stat_result]]:
    if not folder.is_dir() or folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        try:
            if entry.is_dir():
                yield from _walk(Path(entry), f"{prefix}{entry.name}/", visited)
            elif entry.is_file():
                yield prefix + entry.name, Path(entry), entry.stat()
        except FileNotFoundError:
            continue  # A download's temporary file, renamed since the folder was listed.


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
