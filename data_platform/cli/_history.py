"""What the commands on branches and history share."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import asdict

from data_platform.cli._output import print_records, print_table, warn
from data_platform.errors import PlatformError
from data_platform.months import describe_months
from data_platform.reports.location import report_folder
from data_platform.settings import MONTH_PATTERN, Settings
from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse
from data_platform.warehouse.history import Entry, TableChange
from data_platform.warehouse.interface import Warehouse

if TYPE_CHECKING:
    import dagster as dg

json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")


def open_snapshots(settings: Settings, what: str) -> AbstractContextManager[DuckDBWarehouse]:
    if settings.warehouse != "duckdb":
        raise PlatformError(
            f"{what} works on the DuckDB warehouse only. On BigQuery, try changes in datasets of "
            "their own, by setting the dataset prefix DATA_PLATFORM_DATASET_PREFIX."
        )
    return closing(DuckDBWarehouse(settings.home, settings.branch, warn))


def instance_folder(settings: Settings) -> Path | None:
    """The one that DAGSTER_HOME names, or else the one that `init` made."""
    if named := os.environ.get("DAGSTER_HOME"):
        return Path(named).expanduser()
    made = settings.home / "dagster"
    return made if (made / "dagster.yaml").exists() else None


@contextmanager
def open_instance(settings: Settings) -> Iterator["dg.DagsterInstance"]:
    import dagster as dg

    folder = instance_folder(settings)
    if folder and not folder.is_dir():
        raise PlatformError(f"DAGSTER_HOME is {folder}, which is not a folder.")
    instance = dg.DagsterInstance
    with instance.from_config(str(folder)) if folder else instance.ephemeral() as opened:
        yield opened


def conclude(
    entry: Entry, headline: str, warehouse: Warehouse, settings: Settings, as_json: bool
) -> None:
    """Prints what a command has published, and brings Dagster and the dashboard up to date."""
    if as_json:
        print_records([entry_record(entry)])
    else:
        click.echo(headline)
        if entry.changes:
            print_table(CHANGE_COLUMNS, map(change_row, entry.changes))
        click.echo(f"To undo it: data-platform rollback {entry.run_id}")
    if not entry.changes:
        return
    remedy = "Materialize its tables" if entry.action == "forget" else "Repeat the command"
    failures = []
    for what, update in (("Dagster", _announce), ("the dashboard", _refresh_dashboard)):
        try:
            update(entry, warehouse, settings)
        except Exception as error:
            failures.append(f"{what} could not be updated: {error}")
    if failures:
        raise PlatformError(f"The {entry.action} is done, but {'; '.join(failures)}\n{remedy}.")


def _announce(entry: Entry, warehouse: Warehouse, settings: Settings) -> None:
    if instance_folder(settings):
        from data_platform.tables.announce import announce

        with open_instance(settings) as instance:
            announce(instance, entry, warehouse.published(), settings.branch)


def _refresh_dashboard(entry: Entry, warehouse: Warehouse, settings: Settings) -> None:
    if report_folder(settings).exists():
        from data_platform.reports.site import refresh_existing

        refresh_existing(warehouse, settings)


def remove_dashboard(settings: Settings, branch: str) -> None:
    """A branch's pages hold names from its rows."""
    if (folder := report_folder(replace(settings, branch=branch))).exists():
        shutil.rmtree(folder)


CHANGE_COLUMNS = ["table", "months", "rows", "change", "accepted"]


def change_row(change: TableChange) -> list[object]:
    moved = (change.rows or 0) - (change.rows_before or 0)
    shown = "dropped" if change.rows is None else "new" if change.rows_before is None else None
    return [
        change.table,
        partitions_text(change.partitions),
        change.rows or 0,
        shown or f"{moved:+,}",
        change.accepted_change,
    ]


def partitions_text(partitions: list[str]) -> str:
    monthly = all(re.fullmatch(MONTH_PATTERN, key) for key in partitions)
    return describe_months(partitions) if monthly else ", ".join(partitions)


def entry_record(entry: Entry) -> dict[str, object]:
    return {
        "snapshot": entry.id,
        "time": entry.time.isoformat(),
        "action": entry.action,
        "run_id": entry.run_id,
        "note": entry.note,
        "changes": [
            asdict(change) | {"partitions": [key for key in change.partitions if key]}
            for change in entry.changes
        ],
    }
