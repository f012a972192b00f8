import os
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import click

from data_platform.cli._history import open_snapshots
from data_platform.cli._instance import open_instance
from data_platform.cli._options import json_option
from data_platform.cli._output import print_records, warn
from data_platform.errors import PlatformError
from data_platform.settings import Settings
from data_platform.warehouse.duckdb.branches import create_branch
from data_platform.warehouse.duckdb.replay import past_run
from data_platform.warehouse.duckdb.runs import RunRecord
from data_platform.warehouse.records import Tables

if TYPE_CHECKING:
    from data_platform.tables.table import Table


@click.command("rerun")
@click.argument("run_id")
@click.option("--branch", required=True, metavar="NAME", help="The new branch to run on.")
@json_option
def command(run_id: str, branch: str, as_json: bool) -> None:
    """Repeat a run on a new branch: its tables, months and parameters, on the bronze data it saw.

    It uses today's code, and says where that has changed. Landing is not read."""
    settings = Settings.from_environment()
    with open_snapshots(settings, "rerun") as warehouse:
        warehouse.store.of_branch("heads", branch)
        past = past_run(warehouse.store, run_id)
        # The definitions read this as they load.
        os.environ["DATA_PLATFORM_BRANCH"] = branch
        from data_platform.definitions import defs, project
        from data_platform.tables.dagster.keys import table_name

        job = defs.resolve_implicit_global_asset_job_def()
        keys = {table_name(key): key for key in job.asset_layer.executable_asset_keys}
        names = [n for n in sorted(past.record.tables) if n in keys and n not in project.sources]
        if not names:
            raise PlatformError(f"{past.record.id} built nothing but bronze tables, if any.")
        models = {name: project.tables[name] for name in names if name in project.tables}
        then = warehouse.store.tables(past.snapshot)
        changed = _changed_code(past.record, models, then)
        if changed:
            warn(f"The code of {', '.join(changed)} has changed since that run.")
        if gone := [name for name in past.record.tables if name not in keys]:
            warn(f"{', '.join(gone)} is no longer defined, and is left as it was.")
        create_branch(warehouse, branch, past.snapshot, past.pinned)
    selection = [keys[name] for name in names]
    steps = {job.asset_layer.get_op_output_handle(key).node_handle.root.name for key in selection}
    with open_instance(settings) as instance:
        result = job.execute_in_process(
            _config(past.record, steps, models, then),
            instance,
            asset_selection=selection,
            tags=past.record.partition_tags,
            raise_on_error=False,
        )
    if as_json:
        outcome = {"run_id": result.run_id, "success": result.success, "code_changed": changed}
        print_records([{"branch": branch, "tables": names, **outcome}])
    if not result.success:
        raise PlatformError(f"The rerun {result.run_id} failed. What it built is on {branch}.")
    if not as_json:
        click.echo(f"Ran it again on {branch}. To compare: data-platform diff {branch}")


def _changed_code(run: RunRecord, models: Mapping[str, "Table"], then: Tables) -> list[str]:
    return [
        name
        for name, table in models.items()
        if name in then
        and any(
            version.code_version != table.code_version
            for version in then[name].only(run.tables[name]).versions.values()
        )
    ]


def _config(
    run: RunRecord, steps: Collection[str], models: Mapping[str, "Table"], then: Tables
) -> dict[str, Any]:
    from data_platform.tables.parameters import published_config

    # The values that the run left to their defaults are recorded only with what it built.
    built = {name: then[name].only(run.tables[name]) for name in models if name in then}
    ops = published_config(models.values(), built).get("ops", {})
    for step, given in run.config.get("ops", {}).items():
        if step in steps and step in ops:
            ops[step] = {"config": ops[step]["config"] | given.get("config", {})}
        elif step in steps:
            ops[step] = given
    resources = run.config.get("resources", {})
    options = resources.get("options", {}).get("config", {}) | {"rebuild": True}
    return {"ops": ops, "resources": resources | {"options": {"config": options}}}
