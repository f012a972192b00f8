"""The resources that a table's step uses."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import dagster as dg
from pydantic import Field

from data_platform.landing.folder import Landing
from data_platform.settings import Settings, setting
from data_platform.tables.ahead import Ahead
from data_platform.tables.dagster.progress import recording_progress
from data_platform.warehouse.connect import open_warehouse
from data_platform.warehouse.interface import Warehouse
from data_platform.warehouse.io_manager import warehouse_io_manager


class Options(dg.ConfigurableResource["Options"]):
    """Choices for one run."""

    accept_change: str = Field(
        default="",
        description="Why a change past its limit is real. Lets this run through variance only.",
    )
    rebuild: bool = Field(default=False, description="Build again, even where nothing changed.")


def resources(settings: Settings) -> dict[str, object]:
    @dg.resource(description="Where tables are staged, audited and published.")
    def warehouse(context: dg.InitResourceContext) -> Iterator[Warehouse]:
        warn = context.log.warning if context.log else print
        run_id = context.run.run_id if context.run else ""
        with (
            open_warehouse(settings, warn, run_id=run_id) as opened,
            recording_progress(context, opened),
        ):
            opened.prepare()
            yield opened

    @dg.resource(required_resource_keys={"warehouse"}, description="Stages the next SQL models.")
    def ahead(context: dg.InitResourceContext) -> Iterator[Ahead]:
        execution: Any = context.run.run_config.get("execution", {}) if context.run else {}
        # Another process could not take the work over, and BigQuery would bill for what is wasted.
        one_process = "multiprocess" not in execution.get("config", {})
        # Under a memory limit, it would take from what a step's checks need.
        enabled = one_process and settings.warehouse == "duckdb" and not setting("MEMORY_LIMIT")
        with closing(Ahead(context.resources.warehouse, enabled)) as staging:
            yield staging

    return {
        "ahead": ahead,
        "warehouse": warehouse,
        "io_manager": warehouse_io_manager,
        "landing": Landing(settings),
        "options": Options.configure_at_launch(),
    }
