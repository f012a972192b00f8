"""Locks that say what is in use. The kernel drops them when their process dies."""

import fcntl
from contextlib import suppress
from pathlib import Path
from typing import IO

from data_platform import durable
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.snapshots import timestamped_id


def is_held(path: Path) -> bool:
    with suppress(FileNotFoundError), path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def take_lease(store: Store) -> IO[bytes]:
    """Until it is closed, gc frees nothing that is published now or written from now on."""
    draft = store.root / "leases" / f".{timestamped_id()}"
    file = durable.lock(draft, shared=True)
    # Named only once it is held, so that gc never takes it for a dead one.
    draft.rename(draft.with_name(draft.name[1:]))
    return file
