"""Short, stable names for values and for file contents."""

import hashlib
from pathlib import Path

import blake3
import msgspec


def digest(*values: object) -> str:
    return blake3.blake3(msgspec.json.encode(values, order="deterministic")).hexdigest(16)


def file_digest(path: Path) -> str:
    """The file's BLAKE3 hash, as `b3sum` prints it."""
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, blake3.blake3).hexdigest()  # type: ignore[type-var]
