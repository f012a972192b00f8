"""The resources that a table's step uses."""

from collections.abc import Iterator

import dagster as dg
from pydantic import Field

from data_platform.landing.folder import Landing
from data_platform.settings import Settings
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

    return {
        "warehouse": warehouse,
        "io_manager": warehouse_io_manager,
        "landing": Landing(settings),
        "options": Options.configure_at_launch(),
    }
