from dataclasses import replace

import click

from data_platform.cli._history import conclude, open_snapshots
from data_platform.cli._options import json_option
from data_platform.cli._output import warn
from data_platform.settings import MAIN, Settings
from data_platform.warehouse.duckdb.merge import merge


@click.command("merge")
@click.argument("branch")
@json_option
def command(branch: str, as_json: bool) -> None:
    """Publish all of a branch's tables on main in one step, recomputing nothing.

    Refuses if main has since changed the same tables and months, or what they were built from,
    or if a run on the branch failed and was not repaired."""
    settings = replace(Settings.from_environment(), branch=MAIN)
    with open_snapshots(settings, "merge") as warehouse:
        snapshot, is_new = merge(warehouse, branch)
        if snapshot is None:
            (warn if as_json else click.echo)(f"{branch} has nothing to merge.")
            return
        headline = f"Merged {branch}." if is_new else f"{branch} has nothing new since this merge:"
        conclude(snapshot, headline, warehouse, settings, as_json)
