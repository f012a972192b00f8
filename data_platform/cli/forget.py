import click

from data_platform.cli._history import conclude, open_snapshots, remove_dashboard
from data_platform.cli._options import json_option
from data_platform.cli._output import warn
from data_platform.settings import MAIN, Settings
from data_platform.warehouse.duckdb.branches import branch_names
from data_platform.warehouse.duckdb.forget import forget


@click.command("forget")
@click.argument("file")
@json_option
def command(file: str, as_json: bool) -> None:
    """Take a loaded file's rows out, which deleting it from landing does not.

    FILE is its name, or its path under the landing folder; it need not be there any more. Runs
    pass over the same content from then on, unless given `rebuild`."""
    settings = Settings.from_environment()
    with open_snapshots(settings, "forget") as warehouse:
        snapshot, stale = forget(warehouse, file)
        for branch in set(branch_names(warehouse.store)) - {MAIN, settings.branch}:
            remove_dashboard(settings, branch)
        conclude(snapshot, "Forgot the file.", warehouse, settings, as_json)
    if stale:
        warn(f"These were built from its rows, so materialize them again: {', '.join(stale)}.")
