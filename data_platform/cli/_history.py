"""What the commands on branches and history share."""

import shutil
from contextlib import AbstractContextManager, closing
from dataclasses import replace

import click

from data_platform.cli._entries import CHANGE_COLUMNS, change_row, entry_record
from data_platform.cli._instance import has_instance, open_instance
from data_platform.cli._output import print_records, print_table, warn
from data_platform.errors import PlatformError
from data_platform.reports.location import report_folder
from data_platform.settings import Settings
from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse
from data_platform.warehouse.history import Entry
from data_platform.warehouse.interface import Warehouse


def open_snapshots(settings: Settings, what: str) -> AbstractContextManager[DuckDBWarehouse]:
    if settings.warehouse != "duckdb":
        raise PlatformError(
            f"{what} works on the DuckDB warehouse only. On BigQuery, try changes in datasets of "
            "their own, by setting the dataset prefix DATA_PLATFORM_DATASET_PREFIX."
        )
    return closing(DuckDBWarehouse(settings.home, settings.branch, warn))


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
    if has_instance(settings):
        from data_platform.tables.dagster.announce import announce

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
