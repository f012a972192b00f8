"""The landing folder, with a memory of hashes so that unchanged files are not read again."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from data_platform import durable
from data_platform.digest import file_digest
from data_platform.landing.files import LandedFile, Listing, list_folder
from data_platform.parallel import in_threads
from data_platform.settings import Settings

if TYPE_CHECKING:
    from data_platform.landing.bucket import Bucket

# A second write within a file system's clock tick could leave the stamp as it was.
_SETTLED_SECONDS = 2
# By a file's address: its stamp, and the hash that it had then.
_Hashes = dict[str, tuple[str, str]]


class Landing:
    """A local folder, or gs://bucket/prefix, with a folder for each domain."""

    def __init__(self, settings: Settings) -> None:
        self._address = settings.landing
        self._cache = settings.home / "cache" / "hashes.json"
        self.is_local = not settings.landing.startswith("gs://")

    @cached_property
    def _bucket(self) -> "Bucket":
        # Google's clients take a second to import.
        from data_platform.landing.bucket import Bucket

        return Bucket(self._address, self._cache.parent)

    def address(self, domain: str) -> str:
        if self.is_local:
            return str(Path(self._address).expanduser().resolve() / domain)
        return f"{self._address.rstrip('/')}/{domain}"

    def list(self, domain: str) -> Listing:
        if self.is_local:
            return list_folder(Path(self.address(domain)))
        return self._bucket.listing(domain)

    @contextmanager
    def receiving(self, domain: str) -> Iterator[Path]:
        """A local folder whose files have landed once the block is left, even by an error."""
        if self.is_local:
            yield Path(self.address(domain))
        else:
            with self._bucket.receiving(domain) as folder:
                yield folder

    def hashes(self, files: Sequence[LandedFile]) -> dict[str, str]:
        """The content hash of each file, by its name."""
        known = self._remembered()
        if _unknown(files, known) and not self.is_local:
            shared = _decoded(self._bucket.shared_hashes())
            known |= {_key(f): shared[_key(f)] for f in _unknown(files, known) if _key(f) in shared}
        unknown = _unknown(files, known)
        settled_before = time.time() - _SETTLED_SECONDS
        found = {
            _key(file): (file.stamp, content)
            for file, content in zip(unknown, in_threads(_hash, unknown), strict=True)
        }
        if settled := {_key(f): found[_key(f)] for f in unknown if f.changed_at < settled_before}:
            self._remember(settled)
        known |= found
        return {file.name: known[_key(file)][1] for file in files}

    def _remembered(self) -> _Hashes:
        with suppress(FileNotFoundError):
            return _decoded(self._cache.read_bytes())
        return {}

    def _remember(self, hashes: _Hashes) -> None:
        with durable.lock(self._cache.with_suffix(".lock")):
            durable.write_atomically(self._cache, msgspec.json.encode(self._remembered() | hashes))
            if not self.is_local:
                shared = _decoded(self._bucket.shared_hashes())
                self._bucket.share_hashes(msgspec.json.encode(shared | hashes))


def _decoded(content: bytes) -> _Hashes:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(content, type=_Hashes)
    return {}


def _unknown(files: Sequence[LandedFile], known: _Hashes) -> list[LandedFile]:
    return [file for file in files if known.get(_key(file), ("", ""))[0] != file.stamp]


def _key(file: LandedFile) -> str:
    return f"{file.address}/{file.member or ''}"


def _hash(file: LandedFile) -> str:
    with file.opened() as path:
        return file_digest(path)
