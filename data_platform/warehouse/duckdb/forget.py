"""Takes a loaded file's rows out of the warehouse."""

import uuid
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from msgspec.structs import replace

from data_platform.errors import PlatformError
from data_platform.warehouse.interface import Query
from data_platform.warehouse.records import WHOLE, Step, StoredTable, Tables, Version
from data_platform.warehouse.snapshots import Snapshot
from data_platform.warehouse.withheld import Withheld, contents

if TYPE_CHECKING:
    from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse


def forget(warehouse: "DuckDBWarehouse", file: str) -> tuple[Snapshot, list[str]]:
    """Also gives the tables that hold what was made of those rows, until they are run again."""
    store = warehouse.store
    warehouse.prepare()
    with store.between_steps(warehouse.branch), store.lock():
        head = store.head(warehouse.branch)
        tables = store.tables(head)
        domain, name, members = _loaded(tables, file)
        own_id = str(uuid.uuid4())
        changed: dict[str, StoredTable] = {}
        withheld = list(store.withheld(head))
        for table in (t for t in tables.values() if _domain(t) == domain):
            for partition, version in table.versions.items():
                held = [
                    Withheld(content=content, by=own_id, file_name=loaded, forgotten=True)
                    for content, loaded in contents(table.name, partition, version)
                    if loaded in members
                ]
                if held:
                    withheld += held
                    rest = _without(warehouse, table, version, members, own_id)
                    current = changed.get(table.name, table)
                    changed[table.name] = current.with_versions({partition: rest})
        changed |= _without_empty_months({**tables, **changed}, changed)
        snapshot = store.successor(
            head, changed, withheld, action="forget", run_id=own_id, note=f"{domain}/{name}"
        )
        warehouse.commit(snapshot)
    return snapshot, _stale(store.tables(snapshot), snapshot)


def _domain(table: StoredTable) -> str:
    return table.name.partition(".")[0].rpartition("_")[0]


def _loaded(tables: Tables, file: str) -> tuple[str, str, set[str]]:
    """The domain and name that the user means, and the loaded files: a zip may hold several.

    The text is only compared with the recorded names, so the file need not exist any more."""
    given = PurePosixPath(file).parts
    found: dict[tuple[str, ...], set[str]] = {}
    for table in tables.values():
        for version in table.versions.values():
            for name in version.hashes:
                for path in _paths((_domain(table), *name.split("/"))):
                    shared = min(len(given), len(path))
                    if shared and given[-shared:] == path[-shared:]:
                        found.setdefault(path, set()).add(name)
    if not found:
        raise PlatformError(
            f"No published table was loaded from {file!r}. Give its path under the landing "
            "folder, like crime/2024-01.zip, or its name alone."
        )
    if len(found) > 1:
        names = ", ".join(sorted("/".join(path) for path in found))
        raise PlatformError(f"{file!r} could be any of {names}. Give more of its path.")
    ((domain, *rest), members), *_ = found.items()
    return domain, "/".join(rest), members


def _paths(parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    yield parts
    yield from (parts[:n] for n in range(2, len(parts)) if parts[n - 1].lower().endswith(".zip"))


def _without(
    warehouse: "DuckDBWarehouse",
    table: StoredTable,
    version: Version,
    names: Collection[str],
    run_id: str,
) -> Version:
    landed, files = {}, []
    for part, one in version.landed.items():
        own = [file for file in version.files if file.part == part]
        hashes = {name: content for name, content in one.hashes.items() if name not in names}
        if hashes == one.hashes:
            landed[part] = one
            files += own
        elif hashes:
            # Each landed file became one data file, in the same order.
            files += [f for name, f in zip(one.hashes, own, strict=True) if name in hashes]
            landed[part] = replace(one, hashes=hashes, fingerprint="")
    # Without a fingerprint, the next run audits what is left.
    rest = replace(
        version,
        id=uuid.uuid4().hex,
        time=datetime.now(UTC),
        run_id=run_id,
        fingerprint="",
        files=files,
        landed=landed,
        metrics={},
        accepted_change="",
        absent=not landed,
    )
    left = {table.name: replace(table, versions={WHOLE: rest})}
    rows = warehouse.rows(Query(f"SELECT COUNT(*) AS n FROM `{table.name}`", left))[0]["n"]
    step = Step(text=f"forgot {version.rows - rows:,} rows", values={"rows": version.rows - rows})
    return replace(rest, rows=rows, steps=[*version.steps, step])


def _without_empty_months(tables: Tables, sources: Tables) -> dict[str, StoredTable]:
    """No run could replace the months built from one that is gone, so they go along with it."""
    gone = {
        (name, partition)
        for name, table in sources.items()
        for partition, version in table.versions.items()
        if table.monthly and version.absent and not version.fingerprint
    }
    while built_on := {
        (name, month)
        for name, table in tables.items()
        if table.monthly and not table.view
        for month, version in table.versions.items()
        if (name, month) not in gone and any((other, month) in gone for other in version.inputs)
    }:
        gone |= built_on
    return {
        name: tables[name].only([p for p in tables[name].versions if (name, p) not in gone])
        for name, _ in gone
    }


def _stale(tables: Tables, snapshot: Snapshot) -> list[str]:
    moved = {(change.table, p) for change in snapshot.changes for p in change.partitions}
    stale: set[tuple[str, str]] = set()
    while more := {
        (name, partition)
        for name, table in tables.items()
        if not table.view
        for partition, version in table.versions.items()
        if (name, partition) not in stale
        and any((other, p) in moved for other, read in version.inputs.items() for p in read)
    }:
        stale |= more
        moved |= more
    return sorted({name for name, _ in stale})
