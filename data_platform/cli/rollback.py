import click

from data_platform.cli._history import conclude
from data_platform.cli._options import json_option
from data_platform.cli._output import warn
from data_platform.settings import Settings
from data_platform.warehouse.connect import open_warehouse


@click.command("rollback")
@click.argument("run_id")
@click.option("--with-later", is_flag=True, help="Also roll back later runs that built on it.")
@json_option
def command(run_id: str, with_later: bool, as_json: bool) -> None:
    """Put back what a run replaced.

    RUN_ID, or its first eight characters, is in `log` and in Dagster. A merge, a forget and a
    rollback have one too. No run publishes what was rolled back again, unless given `rebuild`."""
    settings = Settings.from_environment()
    with open_warehouse(settings, warn) as warehouse:
        entry, is_new = warehouse.history.rollback(run_id, with_later)
        headline = f"Rolled back {entry.note}." if is_new else "It was rolled back already:"
        conclude(entry, headline, warehouse, settings, as_json)
