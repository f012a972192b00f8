"""Planned runs in Dagster's terms: how to ask for one, and how it went."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import dagster as dg

from data_platform.automation.backlog import Ended
from data_platform.automation.due import Item, inputs_of
from data_platform.automation.plan import Node
from data_platform.settings import Settings
from data_platform.tables.dagster.events import events_of
from data_platform.tables.dagster.keys import monthly_partitions, table_name
from data_platform.tables.parameters import published_config
from data_platform.tables.project import Project
from data_platform.warehouse.records import WHOLE, Tables

_Type = dg.DagsterEventType
INTERRUPTION = "The run was interrupted."
STARTED_BY = "data_platform/started_by"


def error_text(failure: dg.DagsterEvent) -> str:
    error, details = failure.step_failure_data.error, failure.step_failure_data.user_failure_data
    if details or not error:
        return (details and details.description) or f"{failure.step_key} failed."
    if "ExecutionInterrupted" in error.message:
        return INTERRUPTION
    return f"{failure.step_key}: {(error.cause or error).message.strip()}"


@dataclass(frozen=True)
class Runs:
    """Automation builds tables in ordinary asset runs, each a selection of one job."""

    definitions: dg.Definitions
    project: Project
    settings: Settings

    @cached_property
    def _assets(self) -> dict[str, tuple[dg.AssetSpec, dg.AssetsDefinition]]:
        """A plain asset with partitions of its own cannot share a run, so it is left out."""
        usable = (None, monthly_partitions(self.settings.first_month))
        return {
            table_name(spec.key): (spec, asset)
            for asset in self.definitions.assets or ()
            if isinstance(asset, dg.AssetsDefinition) and asset.is_materializable
            for spec in asset.specs
            if spec.partitions_def in usable
        }

    @cached_property
    def job(self) -> Any:
        return dg.define_asset_job(
            "build_tables",
            [spec.key for spec, _ in self._assets.values()],
            description="The runs that sensors and the other jobs start, each of some tables.",
        )

    @cached_property
    def resolved_job(self) -> dg.JobDefinition:
        with_job = dg.Definitions.merge(self.definitions, dg.Definitions(jobs=[self.job]))
        return with_job.resolve_job_def(self.job.name)

    @cached_property
    def nodes(self) -> dict[str, Node]:
        nodes = {}
        for name, (spec, asset) in self._assets.items():
            table = self.project.tables.get(name)
            together = asset.keys if table or not asset.can_subset else ()
            nodes[name] = Node(
                inputs=inputs_of(table, self.project) if table else self._plain_inputs(spec),
                monthly=spec.partitions_def is not None,
                is_view=bool(table and table.is_view),
                is_plain=table is None,
                takes_ranges=asset.backfill_policy == dg.BackfillPolicy.single_run(),
                arrives_with=[table_name(key) for key in together],
            )
        return nodes

    def _plain_inputs(self, spec: dg.AssetSpec) -> set[str]:
        names = {table_name(dep.asset_key) for dep in spec.deps} - {table_name(spec.key)}
        tables = [table for name, table in self.project.tables.items() if name in names]
        return names.union(*(inputs_of(table, self.project) for table in tables if table.is_view))

    def request(self, run: Collection[Item], published: Tables) -> dg.RunRequest:
        names = sorted({item.table for item in run})
        months = sorted({item.month for item in run} - {WHOLE})
        tables = [self.project.tables[name] for name in names if name in self.project.tables]
        tags = {}
        if len(months) > 1:
            tags["dagster/asset_partition_range_start"] = months[0]
            tags["dagster/asset_partition_range_end"] = months[-1]
        elif months:
            tags["dagster/partition"] = months[0]
        return dg.RunRequest(
            asset_selection=[self._assets[name][0].key for name in names],
            run_config=published_config(tables, published),
            tags=tags,
        )

    def ended(self, instance: dg.DagsterInstance, run: dg.DagsterRun, items: set[Item]) -> Ended:
        if run.is_success:
            return Ended(built=items)
        built, errors = set(), []
        blamed: dict[str, Sequence[str]] = {}
        for event in events_of(instance, run, _Type.ASSET_MATERIALIZATION, _Type.STEP_FAILURE):
            if event.asset_key:
                built.add(Item(table_name(event.asset_key), event.partition or WHOLE))
                continue
            errors.append(error_text(event))
            if details := event.step_failure_data.user_failure_data:
                blamed |= self._blamed(event.step_key, details.metadata)
        return Ended(built & items, blamed, errors, run.status == dg.DagsterRunStatus.CANCELED)

    def _blamed(self, step: str | None, metadata: Mapping[str, Any]) -> dict[str, Sequence[str]]:
        if "failed_months" not in metadata:
            return {}
        names = [name for name, (_, asset) in self._assets.items() if asset.node_def.name == step]
        return dict.fromkeys(names, metadata["failed_months"].value)
