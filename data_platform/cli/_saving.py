"""Saves files outside the warehouse, whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb

from data_platform.errors import PlatformError
from data_platform.settings import Settings
from data_platform.warehouse.duckdb.engine import Engine


@contextmanager
def workspace(parent: Path | None = None) -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """A DuckDB of its own, and a hidden folder for its drafts."""
    with tempfile.TemporaryDirectory(dir=parent, prefix=".data-platform-") as name:
        folder = Path(name).resolve()
        (folder / "scratch").mkdir()
        with closing(Engine(folder)) as engine, engine.cursor() as cursor:
            yield cursor, folder


def require_free(path: Path, settings: Settings, overwrite: bool) -> None:
    place = path.parent.resolve() / path.name
    own = [settings.home / name for name in ("warehouse.duckdb", "branches", "store")]
    if any(place.is_relative_to(part) for part in own):
        raise PlatformError(f"{path} belongs to the warehouse. Save somewhere else.")
    if path.exists() and not overwrite:
        raise PlatformError(f"{path} exists. Choose another name, or add --overwrite.")
    if (log := path.with_name(f"{path.name}.wal")).exists():
        raise PlatformError(f"{log} holds a client's unsaved changes. Choose another name.")
