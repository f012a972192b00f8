"""Keeps the tables' freshness promises, and tells how each one stands."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import dagster as dg

from data_platform.automation.due import Item
from data_platform.automation.plan import Plan
from data_platform.automation.runs import Runs
from data_platform.tables.dagster.keys import asset_key
from data_platform.tables.freshness import Age, source_age, source_limits
from data_platform.tables.project import Project
from data_platform.tables.table import versions_of
from data_platform.warehouse.connect import read_published
from data_platform.warehouse.records import Tables


def ages(
    project: Project, published: Tables, instance: dg.DagsterInstance | None, now: datetime
) -> Iterator[Age]:
    """Of every published source, and every published model that makes a promise."""
    limits: dict[str, timedelta] = {}
    for name, table in project.tables.items():
        versions = versions_of(published, name)
        if table.kind == "source" or not table.freshness or not versions:
            continue
        for source, limit in source_limits(project, name).items():
            limits[source] = min(limit, limits.get(source, limit))
        # A run that finds nothing changed publishes nothing, so only Dagster knows of it.
        times = [(version.time, version.run_id) for version in versions.values()]
        if event := instance and instance.get_latest_materialization_event(asset_key(name)):
            times.append((datetime.fromtimestamp(event.timestamp, UTC), event.run_id))
        time, run_id = max(times)
        yield Age(name, "refreshed", now - time, table.freshness, run_id)
    for name in project.sources:
        own = project.tables[name].freshness or limits.get(name)
        if age := source_age(name, versions_of(published, name), own, now):
            yield age


def refresh_schedules(runs: Runs) -> Iterator[dg.ScheduleDefinition]:
    """What is made from months is refreshed by a new month, and not by the clock."""
    tables = runs.project.tables
    for name, table in tables.items():
        if table.freshness and table.kind != "source":
            upstream = {name, *runs.project.ancestors(name)} & tables.keys()
            if not any(tables[other].monthly for other in upstream):
                yield _refresh_schedule(name, upstream, refresh_cron(table.freshness), runs)


def refresh_cron(limit: timedelta) -> str:
    """At least twice within the limit."""
    if limit < timedelta(hours=2):
        return "*/30 * * * *"
    hours = max(step for step in (1, 2, 3, 4, 6, 8, 12, 24) if timedelta(hours=2 * step) <= limit)
    return "0 0 * * *" if hours == 24 else f"0 */{hours} * * *"


def _refresh_schedule(
    name: str, upstream: set[str], cron: str, runs: Runs
) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=f"refresh_{name.replace('.', '__')}",
        job=runs.job,
        cron_schedule=cron,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description=f"Keeps {name} fresh from the landed files. It downloads nothing.",
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        published = read_published(runs.settings, context.log.warning)
        if name not in published:
            return dg.SkipReason(f"{name} has never been published.")
        # With what else reads these sources: the file sensor starts nothing for a loaded file.
        run = Plan(runs.nodes, published).next_run([Item(other) for other in upstream])
        return runs.request(run, published)

    return schedule
