"""Writes down what a run is to do, for `rerun`, and on a branch what it got done, for `merge`."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from data_platform import durable
from data_platform.settings import MAIN
from data_platform.tables.dagster.events import events_of
from data_platform.tables.dagster.keys import table_name
from data_platform.warehouse.duckdb import runs
from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse
from data_platform.warehouse.interface import Warehouse
from data_platform.warehouse.records import WHOLE

_Event = dg.DagsterEventType
_PARTITION_TAGS = ("dagster/partition", "dagster/asset_partition_range_")


@contextmanager
def recording_progress(context: dg.InitResourceContext, warehouse: Warehouse) -> Iterator[None]:
    run, instance = context.run, context.instance
    if not (run and instance and isinstance(warehouse, DuckDBWarehouse)):
        yield
        return
    store, branch = warehouse.store, warehouse.branch
    # By step, the partitions of each table.
    tables: dict[str | None, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for event in events_of(instance, run, _Event.ASSET_MATERIALIZATION_PLANNED):
        planned = event.asset_materialization_planned_data
        tables[event.step_key][table_name(planned.asset_key)].append(planned.partition or WHOLE)
    work = {step: dict(own) for step, own in tables.items()}
    if branch != MAIN and run.execution_plan_snapshot_id:
        # Such as a plain asset's checks, and the ops of a job. A [?] stands for steps to come.
        plan = instance.get_execution_plan_snapshot(run.execution_plan_snapshot_id)
        others = (s for s in plan.step_keys_to_execute if s not in work and "[?]" not in s)
        work |= {step: {f"the step {step}": [WHOLE]} for step in others}
    record = runs.RunRecord(
        id=run.run_id,
        branch=branch,
        snapshot=store.head(branch).id,
        tables={name: keys for own in tables.values() for name, keys in own.items()},
        config=dict(run.run_config),
        partition_tags={tag: v for tag, v in run.tags.items() if tag.startswith(_PARTITION_TAGS)},
    )
    runs.begin(store, record, {name: keys for own in work.values() for name, keys in own.items()})
    with durable.lock(runs.record_path(store, run.run_id), shared=True):
        try:
            yield
        finally:
            if branch != MAIN:
                ended = events_of(instance, run, _Event.STEP_SUCCESS, _Event.STEP_SKIPPED)
                done = {n: keys for e in ended for n, keys in work.get(e.step_key, {}).items()}
                runs.settle(store, branch, run.run_id, done)
