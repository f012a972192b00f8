"""What SQL and Polars models share: reading published inputs, and reusing unchanged work."""

import uuid
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.months import describe_months
from data_platform.story import landed_behind
from data_platform.tables.code_version import engine_version
from data_platform.tables.table import Run, Staged, Table, version_ids, versions_of
from data_platform.warehouse.records import Tables, Version, visible

# Builds partitions from each one's inputs, and gives their versions with files and steps.
Compute = Callable[[Table, Run, Mapping[str, Tables]], Mapping[str, Version]]


def stage_model(
    compute: Compute, libraries: frozenset[str], table: Table, run: Run, published: Tables
) -> Staged:
    require_columns(table.name, table.needs, visible(published, table.needs))
    current = versions_of(published, table.name)
    stale: dict[str, Tables] = {}
    fingerprints, problems = {}, {}
    for partition in run.partitions(table):
        # A month is built from that month alone, so it is the same in whatever range it is run.
        inputs = visible(published, table.needs, [partition] if table.monthly else None)
        if missing := [name for name, stored in inputs.items() if not stored.versions]:
            problems[partition] = f"{', '.join(missing)} is not published for it."
            continue
        fingerprints[partition] = digest(
            table.code_version,
            engine_version(libraries),
            version_ids(inputs),
            dict(run.parameters),
            uuid.uuid4() if table.volatile else None,
        )
        same = partition in current and current[partition].fingerprint == fingerprints[partition]
        if run.rebuild or not same:
            stale[partition] = inputs
    if problems or not stale:
        return Staged(problems=problems)
    others = {p: v for p, v in current.items() if p not in fingerprints and table.monthly}
    if behind := [p for p, version in others.items() if version.parameters != run.parameters]:
        run.warn(
            f"{table.name}: {describe_months(behind)} was built with other parameter values, "
            "and is stale once this run publishes. Materialize it with the same config."
        )
    ready = run.staged_ahead(table, {p: fingerprints[p] for p in stale})
    versions = ready or compute(table, run, stale)
    return Staged(
        {
            partition: replace(
                version,
                fingerprint=fingerprints[partition],
                code_version=table.code_version,
                inputs=version_ids(stale[partition]),
                rows_in={
                    n: stored.rows for n, stored in stale[partition].items() if not stored.view
                },
                sources=landed_behind(stale[partition]),
                parameters=dict(run.parameters),
                synthetic=any(
                    v.synthetic
                    for stored in stale[partition].values()
                    if not stored.view
                    for v in stored.versions.values()
                ),
            )
            for partition, version in versions.items()
        }
    )


def require_columns(reader: str, needs: Mapping[str, Sequence[str]], tables: Tables) -> None:
    for name, columns in needs.items():
        present = {column.name.lower() for column in tables[name].columns}
        if missing := [column for column in columns if column.lower() not in present]:
            raise PlatformError(
                f"{reader} needs the column {', '.join(missing)}, which the published {name} "
                f"does not have. Materialize {name} first."
            )
