"""Landing in Cloud Storage. An object is downloaded only when its content is needed."""

import base64
import io
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

import google_crc32c
import msgspec
from dagster_gcp import GCSResource
from google.api_core.exceptions import Forbidden, NotFound, PreconditionFailed
from google.cloud import storage

from data_platform import durable
from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.google_errors import explained
from data_platform.landing import zips
from data_platform.landing.files import SYNTHETIC_FOLDER, LandedFile, Listing, is_litter
from data_platform.landing.partial_files import partial_file

_UNUSED_COPY_SECONDS = 24 * 3600
_HASHES = ".data-platform/hashes.json"


@dataclass(frozen=True, kw_only=True)
class LandedObject(LandedFile):
    """`path` is where its local copy goes, and is another for every content."""

    blob: storage.Blob

    @property
    def address(self) -> str:
        return _address(self.blob)

    @contextmanager
    def _whole_file(self) -> Iterator[Path]:
        if not self.path.exists():
            with _explained(self.address), partial_file(self.path) as draft:
                try:
                    # A listed blob names its generation, so this is the content that was listed.
                    self.blob.download_to_filename(str(draft))
                except NotFound:
                    raise self._changed() from None
                draft.replace(self.path)
        self.path.parent.touch()
        yield self.path


class Bucket:
    def __init__(self, address: str, cache: Path) -> None:
        self._address = address.rstrip("/")
        self._name, _, prefix = self._address.removeprefix("gs://").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        self._cache = cache

    @cached_property
    def _bucket(self) -> storage.Bucket:
        # Without a project the client looks for none, and is anonymous towards an emulator.
        return GCSResource().get_client().bucket(self._name)

    def listing(self, domain: str) -> Listing:
        self._remove_unused_copies()
        listing = Listing(f"{self._address}/{domain}", [], [], [])
        for name, blob in self._objects(domain).items():
            stamp = f"{blob.size}:{blob.md5_hash or blob.generation}"
            copy = self._cache / "objects" / digest(_address(blob), stamp) / "content"
            file = LandedObject(name, copy.with_suffix(Path(name).suffix), stamp, 0, blob=blob)
            listing.add(file, partial(self._members, file))
        return listing

    @contextmanager
    def receiving(self, domain: str) -> Iterator[Path]:
        """A folder with an empty stand-in for each object. What is written there is uploaded."""
        objects = {n: blob for n, blob in self._objects(domain).items() if not is_litter(n)}
        with tempfile.TemporaryDirectory(prefix="data-platform-") as temporary:
            folder = Path(temporary)
            for name in objects:
                # In a bucket, one name can be both an object and a folder.
                with suppress(FileExistsError, NotADirectoryError):
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).touch()
            try:
                yield folder
            finally:
                with _explained(self._address):
                    self._upload(folder, domain, objects)

    def shared_hashes(self) -> bytes:
        """The memory of hashes that spares a new machine from downloading everything."""
        with _explained(self._address), suppress(NotFound):
            return cast(bytes, self._bucket.blob(self._prefix + _HASHES).download_as_bytes())
        return b"{}"

    def share_hashes(self, content: bytes) -> None:
        # An account that may only read still has the memory in its home.
        with suppress(PlatformError), _explained(self._address), suppress(Forbidden):
            self._bucket.blob(self._prefix + _HASHES).upload_from_string(content)

    def _objects(self, domain: str) -> dict[str, storage.Blob]:
        prefix = f"{self._prefix}{domain}/"
        with _explained(self._address):
            try:
                blobs = list(self._bucket.list_blobs(prefix=prefix))
            except NotFound:
                raise PlatformError(
                    f"There is no bucket {self._name}. Create it, or correct DATA_PLATFORM_LANDING."
                ) from None
        named = {blob.name.removeprefix(prefix).lstrip("/"): blob for blob in blobs}
        return {name: named[name] for name in sorted(named) if name and not name.endswith("/")}

    def _members(self, file: LandedObject) -> list[zips.Member]:
        index = self._cache / "zips" / f"{file.path.parent.name}.json"
        if not index.exists():
            with _explained(file.address), file.blob.open("rb", chunk_size=2**20) as remote:
                remote.name = file.address
                members = zips.list_members(cast(io.RawIOBase, remote))
            durable.write_atomically(index, msgspec.json.encode(members))
        return msgspec.json.decode(index.read_bytes(), type=list[zips.Member])

    def _upload(self, folder: Path, domain: str, before: Mapping[str, storage.Blob]) -> None:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder).as_posix()
            if is_litter(name) or not path.is_file() or not path.stat().st_size:
                continue
            old = before.get(name)
            if old and (old.size, old.crc32c) == (path.stat().st_size, _crc32c(path)):
                continue
            try:
                self._bucket.blob(f"{self._prefix}{domain}/{name}").upload_from_filename(
                    str(path), if_generation_match=old.generation if old else 0
                )
            except PreconditionFailed:
                continue  # Landed meanwhile by someone else, or by this upload's first attempt.
        for name, blob in before.items():
            # Only a sample is ever deleted.
            if name.startswith(f"{SYNTHETIC_FOLDER}/") and not (folder / name).exists():
                blob.delete()

    def _remove_unused_copies(self) -> None:
        for folder in self._cache.glob("objects/*"):
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > _UNUSED_COPY_SECONDS:
                    shutil.rmtree(folder)


def _address(blob: storage.Blob) -> str:
    return f"gs://{blob.bucket.name}/{blob.name}"


def _crc32c(path: Path) -> str:
    checksum: Any = google_crc32c.Checksum()  # type: ignore[no-untyped-call]
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum.update(block)
    return base64.b64encode(checksum.digest()).decode()


def _explained(address: str) -> AbstractContextManager[None]:
    return explained(address, "roles/storage.objectUser on the bucket")
