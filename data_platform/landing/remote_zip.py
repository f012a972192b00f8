"""Opens a zip on a server, transferring only the parts that are read."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from data_platform.landing.download import Client, shown
from data_platform.landing.partial_files import ZIP, Incomplete, partial_file
from data_platform.landing.zips import Archive

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK_BYTES = 2**20
CACHED_BLOCKS = 8


@contextmanager
def open_zip(client: Client, url: str, folder: Path) -> Iterator[Archive]:
    """A server that ignores ranges sends everything, and that gives a path under `folder`."""

    def attempt() -> Archive:
        with client.request("GET", url, headers=_range(0, 0)) as response:
            if size := re.fullmatch(r"bytes 0-0/(\d+)", response.headers.get("Content-Range", "")):
                return _RemoteFile(client, url, int(size[1]))
            client.save(response, whole, ZIP)
            return whole

    with partial_file(folder / "archive.zip") as whole:
        yield client.retrying(attempt)


def _range(first: int, last: int) -> dict[str, str]:
    return {"Range": f"bytes={first}-{last}", "Accept-Encoding": "identity"}


class _RemoteFile(io.RawIOBase):
    def __init__(self, client: Client, url: str, size: int) -> None:
        self.name = shown(url)
        self._client, self._url, self._size = client, url, size
        self._position = 0
        self._block = lru_cache(CACHED_BLOCKS)(self._fetch_block)

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = max(0, (0, self._position, self._size)[whence] + offset)
        return self._position

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        view, filled = memoryview(buffer), 0
        while filled < len(view) and self._position < self._size:
            block, offset = divmod(self._position, BLOCK_BYTES)
            piece = self._block(block)[offset : offset + len(view) - filled]
            view[filled : filled + len(piece)] = piece
            filled += len(piece)
            self._position += len(piece)
        return filled

    def _fetch_block(self, block: int) -> bytes:
        first = block * BLOCK_BYTES
        last = min(first + BLOCK_BYTES, self._size) - 1

        def attempt() -> bytes:
            with self._client.request("GET", self._url, headers=_range(first, last)) as response:
                agreed = response.headers.get("Content-Range") == (
                    f"bytes {first}-{last}/{self._size}"
                )
                if not agreed or len(response.content) != last - first + 1:
                    raise Incomplete(f"{self.name} did not send the part that was asked for.")
                return response.content

        return self._client.retrying(attempt)
