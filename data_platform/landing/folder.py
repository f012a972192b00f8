"""The landing folder, with a memory of hashes so that unchanged files are not read again."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from data_platform import durable
from data_platform.digest import file_digest
from data_platform.landing.files import LandedFile, Listing, list_folder
from data_platform.parallel import in_threads
from data_platform.settings import Settings

# A second write within a file system's clock tick could leave the stamp as it was.
_SETTLED_SECONDS = 2


class Landing:
    def __init__(self, settings: Settings) -> None:
        self._root = Path(settings.landing).expanduser().resolve()
        self._cache = settings.home / "cache" / "hashes.json"

    def folder(self, domain: str) -> Path:
        return self._root / domain

    def list(self, domain: str) -> Listing:
        return list_folder(self.folder(domain))

    def hashes(self, files: Sequence[LandedFile]) -> dict[str, str]:
        """The content hash of each file, by its name."""
        known = self._remembered()
        unknown = [file for file in files if known.get(_key(file), ("", ""))[0] != file.stamp]
        settled_before = time.time() - _SETTLED_SECONDS
        found = {
            _key(file): (file.stamp, content)
            for file, content in zip(unknown, in_threads(_hash, unknown), strict=True)
        }
        if settled := {_key(f): found[_key(f)] for f in unknown if f.changed_at < settled_before}:
            with durable.lock(self._cache.with_suffix(".lock")):
                merged = self._remembered() | settled
                durable.write_atomically(self._cache, msgspec.json.encode(merged))
        known |= found
        return {file.name: known[_key(file)][1] for file in files}

    def _remembered(self) -> dict[str, tuple[str, str]]:
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(self._cache.read_bytes(), type=dict[str, tuple[str, str]])
        return {}


def _key(file: LandedFile) -> str:
    return f"{file.path}/{file.member or ''}"


def _hash(file: LandedFile) -> str:
    with file.opened() as path:
        return file_digest(path)
