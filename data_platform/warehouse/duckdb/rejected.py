"""Refused loads: a folder for each, with the staged rows and each check's failing ones."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import msgspec

from data_platform import durable
from data_platform.warehouse.duckdb.engine import Engine
from data_platform.warehouse.duckdb.store import Store
from data_platform.warehouse.history import Refusal
from data_platform.warehouse.interface import Query, Rejection
from data_platform.warehouse.snapshots import timestamped_id


class _Kept(Refusal, frozen=True, kw_only=True):
    branch: str


def keep(store: Store, engine: Engine, branch: str, rejection: Rejection) -> Path:
    table = rejection.table
    queries = {check: query for check, (_, query) in rejection.failures.items() if query}
    kept = _Kept(
        id=timestamped_id(),
        time=datetime.now(UTC),
        table=table.name,
        partitions=list(table.versions),
        run_id=rejection.run_id,
        failures={check: text for check, (text, _) in rejection.failures.items()},
        with_rows=list(queries),
        branch=branch,
    )
    folder = store.root / "rejected" / kept.id
    folder.mkdir(parents=True)
    everything = Query(f"SELECT * FROM `{table.name}`", {table.name: table})
    engine.write_parquet(everything, rows_file(store, kept, None))
    for check, query in queries.items():
        engine.write_parquet(query, rows_file(store, kept, check))
    durable.write_atomically(folder / "rejection.json", msgspec.json.encode(kept))
    return folder


def refusals(store: Store, branch: str) -> Iterator[Refusal]:
    found = []
    for path in store.root.glob("rejected/*/rejection.json"):
        with suppress(FileNotFoundError):  # gc may be at work.
            found.append(msgspec.json.decode(path.read_bytes(), type=_Kept))
    found.sort(key=lambda kept: kept.time, reverse=True)
    return (kept for kept in found if kept.branch == branch)


def rows_file(store: Store, refusal: Refusal, check: str | None) -> Path:
    name = "staged" if check is None else f"failed_{quote(check, safe='')}"
    return store.root / "rejected" / refusal.id / f"{name}.parquet"
