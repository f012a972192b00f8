"""Tables as Dagster assets."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

import dagster as dg

from data_platform.digest import digest
from data_platform.errors import PlatformError
from data_platform.settings import Settings
from data_platform.tables.auditing.audit import Audited
from data_platform.tables.build import Build, build, explain_problems, recheck
from data_platform.tables.dagster import metadata
from data_platform.tables.dagster.history import recorded_metrics
from data_platform.tables.dagster.keys import asset_key, monthly_partitions, table_name
from data_platform.tables.dagster.step_config import config_schema, run_values
from data_platform.tables.freshness import source_age, source_limits
from data_platform.tables.project import Project
from data_platform.tables.table import Run, Table, versions_of

Event = dg.MaterializeResult[Any] | dg.AssetCheckResult | dg.AssetMaterialization


def table_assets(project: Project, settings: Settings) -> list[dg.AssetsDefinition]:
    return [_step(tables, project, settings) for tables in project.steps()]


def _step(tables: Sequence[Table], project: Project, settings: Settings) -> dg.AssetsDefinition:
    first = tables[0]

    @dg.multi_asset(
        name=first.step,
        config_schema=config_schema(first),
        specs=[_spec(table, tables, project, settings) for table in tables],
        check_specs=[
            dg.AssetCheckSpec(
                check.name,
                asset=asset_key(table.name),
                description=check.description,
                blocking=check.blocking,
            )
            for table in tables
            for check in table.checks
        ],
        backfill_policy=dg.BackfillPolicy.single_run(),
        required_resource_keys={"warehouse", "landing", "options", "ahead"},
        can_subset=True,
        op_tags={"dagster/priority": _priority(first)},
    )
    def step(context: dg.AssetExecutionContext) -> Iterator[Event]:
        try:
            run = _run(context, project, first)
            if not context.selected_asset_keys:
                checked = {table_name(key.asset_key) for key in context.selected_asset_check_keys}
                result = recheck([table for table in tables if table.name in checked], run)
                yield from _check_results(context, result, result.audited)
                return
            # Tables that share a check take turns, or each could pass against the other's old rows.
            owners = {check.owner for table in tables for check in table.checks if check.owner}
            with run.warehouse.writing({table.name for table in tables} | owners):
                result = build(tables, run)
                if result.problems:
                    context.resources.ahead.abandon()
                    yield from _refuse(context, result, run)
                context.resources.ahead.continue_from(result.tables, run)
                if first.freshness and first.kind != "source":
                    _show_source_age(context, project, first, run)
                yield from _materialize(context, result)
        except PlatformError as error:
            context.resources.ahead.abandon()
            raise dg.Failure(f"{error}\nNothing was published.", allow_retries=False) from None

    return step


def _priority(table: Table) -> int:
    """Large loads first and SQL tables last, so that small steps run while those are staged."""
    if table.kind == "sql" and not table.is_view:
        return -1
    return int(table.kind == "source" and table.monthly)


def _spec(
    table: Table, step: Sequence[Table], project: Project, settings: Settings
) -> dg.AssetSpec:
    # A table that only a check reads needs no edge of its own where it is upstream already.
    implied = project.ancestors(table.name) if table.parents - table.needs.keys() else set()
    parents = table.needs.keys() | (table.parents - implied - {other.name for other in step})
    kinds = {table.layer, settings.warehouse, "view" if table.is_view else table.kind}
    # A source's limit is for its content, which Dagster's policy cannot see.
    limit = None if table.kind == "source" else table.freshness
    return dg.AssetSpec(
        asset_key(table.name),
        deps=[asset_key(name) for name in sorted(parents)],
        description=metadata.description(table),
        metadata=metadata.definition_metadata(table),
        group_name=table.domain,
        kinds=kinds - {"source"},
        code_version=table.code_version,
        partitions_def=monthly_partitions(settings.first_month) if table.monthly else None,
        freshness_policy=dg.FreshnessPolicy.time_window(limit, limit * 5 / 6) if limit else None,
        skippable=True,
    ).with_io_manager_key("io_manager")


def _run(context: dg.AssetExecutionContext, project: Project, table: Table) -> Run:
    # Dagster's command line runs every asset when its selection matches none.
    if context.job_name == "__ASSET_JOB" and not (
        context.run.asset_selection or context.run.asset_check_selection
    ):
        raise PlatformError("The selection matches no asset. Check its spelling.")
    options, monthly = context.resources.options, table.monthly
    has_months = monthly and (context.has_partition_key or context.has_partition_key_range)
    if monthly and context.selected_asset_keys and not has_months:
        raise dg.Failure("This table is monthly. Choose a month or a range of months.")
    selected = {table_name(key) for key in context.job_def.asset_layer.selected_asset_keys}
    return Run(
        id=context.run.run_id,
        warehouse=context.resources.warehouse,
        landing=context.resources.landing,
        project=project.tables,
        months=context.partition_keys if has_months else (),
        selected=selected,
        parameters=run_values(
            context, table, (t for t in project.tables.values() if t.name in selected)
        ),
        rebuild=options.rebuild,
        accept_change=options.accept_change.strip(),
        history=partial(recorded_metrics, context.instance),
        warn=context.log.warning,
        staged_ahead=context.resources.ahead.take,
    )


def _show_source_age(
    context: dg.AssetExecutionContext, project: Project, table: Table, run: Run
) -> None:
    """A run on old input counts as a refresh, so it says how old that input is."""
    published, now = run.warehouse.published(), datetime.now(UTC)
    limits = source_limits(project, table.name).items()
    ages = [a for n, limit in limits if (a := source_age(n, versions_of(published, n), limit, now))]
    facts: dict[str, Any] = {}
    if ages:
        facts["source_age_hours"] = round(max(age.age for age in ages).total_seconds() / 3600, 1)
    if late := "\n".join(f"{age.table}: {age.text}" for age in ages if age.is_late):
        facts["late_sources"] = late
        run.warn(f"{table.name} is made from a source that is late.\n{late}")
    context.add_asset_metadata(facts, asset_key=asset_key(table.name))


def _check_results(
    context: dg.AssetExecutionContext, result: Build, audits: Sequence[Audited]
) -> Iterator[dg.AssetCheckResult]:
    """Every check has run and can block; only the selected ones are reported as checks."""
    selected = context.selected_asset_check_keys
    for audited in audits:
        name = audited.table.name
        for check in audited.table.checks:
            if dg.AssetCheckKey(asset_key(name), check.name) in selected:
                sample = result.samples.get((name, check.name), ())
                shown = metadata.check_result(audited, check, sample, result.rejected.get(name, ""))
                if months := sorted(filter(None, audited.failed(check))):
                    shown = shown.with_metadata({**shown.metadata, "failed_months": months})
                yield shown


def _refuse(context: dg.AssetExecutionContext, result: Build, run: Run) -> Iterator[Event]:
    # Dagster would store an output in spite of a failed check, so none is yielded.
    yield from _check_results(context, result, result.audited)
    months = sorted({month for problem in result.problems for month in problem.months})
    raise dg.Failure(
        explain_problems(result, run),
        metadata={"failed_months": months} if months else None,
        allow_retries=False,
    )


def _materialize(context: dg.AssetExecutionContext, result: Build) -> Iterator[Event]:
    selected = {table_name(key) for key in context.selected_asset_keys}
    # The first output carries the whole publication to the IO manager.
    value: dict[str, Any] = {"value": result.publication} if result.publication else {}
    for audited in sorted(result.audited, key=lambda audited: audited.table.name not in selected):
        key = asset_key(audited.table.name)
        by_partition = {
            partition: metadata.version_metadata(version, partition, partition not in audited.new)
            for partition, version in audited.versions.items()
        }
        if audited.table.name not in selected:
            for partition in audited.new:
                yield dg.AssetMaterialization(
                    key, metadata=by_partition[partition], partition=partition or None
                )
            yield from _check_results(context, result, [audited])
            continue
        for partition, entries in by_partition.items():
            context.add_asset_metadata(entries, asset_key=key, partition_key=partition or None)
        ids = [version.id for version in audited.versions.values()]
        yield dg.MaterializeResult(
            asset_key=key,
            data_version=dg.DataVersion(ids[0] if len(ids) == 1 else digest(ids)),
            check_results=list(_check_results(context, result, [audited])),
            **value,
        )
        value = {}
