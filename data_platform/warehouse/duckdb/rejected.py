"""Refused loads: a folder for each, with the staged rows and each check's failing ones."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import msgspec

from data_platform import durable
from data_platform.warehouse.duckdb.engine import Engine
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.history import RejectedLoad
from data_platform.warehouse.interface import Query, Rejection
from data_platform.warehouse.snapshots import timestamped_id


class _Kept(RejectedLoad, frozen=True, kw_only=True):
    branch: str


def keep(store: Store, engine: Engine, branch: str, rejection: Rejection) -> Path:
    table = rejection.table
    kept = _Kept(**msgspec.structs.asdict(rejection.record(timestamped_id())), branch=branch)
    folder = store.root / "rejected" / kept.id
    folder.mkdir(parents=True)
    everything = Query(f"SELECT * FROM `{table.name}`", {table.name: table})
    engine.write_parquet(everything, rows_file(store, kept, None))
    for check, query in rejection.failing_rows.items():
        engine.write_parquet(query, rows_file(store, kept, check))
    durable.write_atomically(folder / "rejection.json", msgspec.json.encode(kept))
    return folder


def rejected_loads(store: Store, branch: str) -> Iterator[RejectedLoad]:
    found = []
    for path in store.root.glob("rejected/*/rejection.json"):
        with suppress(FileNotFoundError):  # gc may be at work.
            found.append(msgspec.json.decode(path.read_bytes(), type=_Kept))
    found.sort(key=lambda kept: kept.time, reverse=True)
    return (kept for kept in found if kept.branch == branch)


def rows_file(store: Store, load: RejectedLoad, check: str | None) -> Path:
    name = "staged" if check is None else f"failed_{quote(check, safe='')}"
    return store.root / "rejected" / load.id / f"{name}.parquet"
