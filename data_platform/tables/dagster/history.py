"""Reads metrics back from the materialization history."""

from collections.abc import Mapping

import dagster as dg

from data_platform.tables.dagster.keys import asset_key
from data_platform.tables.table import Metrics
from data_platform.warehouse.records import WHOLE, Version

# The published version is nearly always the latest. Where it is not found, the table is measured.
_LOOK_BACK = 3


def recorded_metrics(
    instance: dg.DagsterInstance, name: str, versions: Mapping[str, Version]
) -> dict[str, Metrics]:
    """The metrics that were recorded with exactly these versions, by partition."""
    partitions = None if WHOLE in versions else list(versions)
    wanted = {version.id: partition for partition, version in versions.items()}
    records = instance.fetch_materializations(
        dg.AssetRecordsFilter(asset_key(name), asset_partitions=partitions),
        limit=_LOOK_BACK * len(versions),
    ).records
    found = {}
    for record in reversed(records):
        entries = record.asset_materialization.metadata if record.asset_materialization else {}
        values = {label: entry.value for label, entry in entries.items()}
        if (partition := wanted.get(str(values.get("version")))) is not None:
            found[partition] = {k: v for k, v in values.items() if isinstance(v, int | float)}
    return found
