"""Runs gc every night, so that the disk does not fill."""

import dagster as dg

from data_platform.months import TIMEZONE
from data_platform.settings import MAIN, Settings
from data_platform.warehouse.duckdb.gc import collect, keep_days
from data_platform.warehouse.duckdb.store import Store


def cleanup_definitions(settings: Settings) -> dg.Definitions:
    # Main's job cleans up for every branch, and BigQuery lets its own leftovers expire.
    if settings.branch != MAIN or settings.warehouse != "duckdb":
        return dg.Definitions()

    @dg.op
    def collect_garbage(context: dg.OpExecutionContext) -> None:
        result = collect(Store(settings.home), keep_days())
        context.add_output_metadata(
            {kind: count for kind, (count, _) in result.freed.items()}
            | {"bytes": sum(size for _, size in result.freed.values())}
        )
        for catalog in result.written_to:
            context.log.warning(f"Kept {catalog}, since a client wrote to it.")

    @dg.job(
        description="Frees snapshots, rejected loads and leftovers that are past their retention.",
        executor_def=dg.in_process_executor,
    )
    def cleanup() -> None:
        collect_garbage()

    nightly = dg.ScheduleDefinition(
        name="nightly_cleanup",
        job=cleanup,
        cron_schedule="30 3 * * *",
        execution_timezone=TIMEZONE,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Runs the clean-up every night, so that the disk does not fill.",
    )
    return dg.Definitions(jobs=[cleanup], schedules=[nightly])
