"""The files in a domain's landing folder, zip members included."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from data_platform.errors import PlatformError
from data_platform.landing import zips

SYNTHETIC_FOLDER = "synthetic"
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

    @contextmanager
    def opened(self) -> Iterator[Path]:
        """A local file with this content. Fails if the file changed since it was listed."""
        self._require_unchanged()
        try:
            if self.member is None:
                yield self.path
            else:
                with tempfile.TemporaryDirectory() as folder:
                    unpacked = Path(folder, "member")
                    zips.unpack(self.path, self.member, unpacked)
                    yield unpacked
        finally:
            self._require_unchanged()

    def _require_unchanged(self) -> None:
        if not self.path.exists() or _stamp(self.path.stat()) != self.stamp:
            raise PlatformError(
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


def list_folder(folder: Path) -> Listing:
    listing = Listing(str(folder), [], [], [])
    for name, path, status in _walk(folder, "", set()):
        stamp = _stamp(status)
        if _LITTER.search(name):
            listing.litter.append(name)
        elif not name.lower().endswith(".zip"):
            listing.files.append(LandedFile(name, path, stamp, status.st_ctime))
        else:
            try:
                members = zips.list_members(path)
            except PlatformError as error:
                listing.unusable.append(Unusable(name, str(error)))
                continue
            listing.files.extend(
                LandedFile(f"{name}/{inner}", path, stamp, status.st_ctime, member.name)
                for member in members
                if not _LITTER.search(inner := member.name.replace("\\", "/").removeprefix("./"))
            )
    return listing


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
