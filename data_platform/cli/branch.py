import click

from data_platform.cli._history import open_snapshots, remove_dashboard
from data_platform.cli._options import json_option
from data_platform.cli._output import print_json, print_records, print_table
from data_platform.settings import MAIN, Settings
from data_platform.warehouse.duckdb import runs
from data_platform.warehouse.duckdb.branches import branch_names, create_branch, delete_branch


@click.group("branch")
def command() -> None:
    """Create, list and delete branches of the warehouse.

    With DATA_PLATFORM_BRANCH set, runs and commands read and write only that branch."""


@command.command()
@click.argument("name")
@json_option
def create(name: str, as_json: bool) -> None:
    """Start a branch from main as it is now. No data is copied."""
    with open_snapshots(Settings.from_environment(), "A branch") as warehouse:
        snapshot = create_branch(warehouse, name)
        link = warehouse.catalog_of(name).link
    if as_json:
        print_records([{"branch": name, "snapshot": snapshot.id, "file": link}])
    else:
        click.echo(f"Created {name}. Run on it with DATA_PLATFORM_BRANCH={name}, and read {link}.")


@command.command("list")
@json_option
def list_branches(as_json: bool) -> None:
    """Show each branch, how many tables it has changed, and its failed or running runs."""
    rows = []
    with open_snapshots(Settings.from_environment(), "A branch") as warehouse:
        store = warehouse.store
        for name in branch_names(store):
            head = store.head(name)
            base = head if name == MAIN else store.snapshot(head.base)
            changed = {table for table, _ in head.tables.items() ^ base.tables.items()}
            time = head.time.isoformat(timespec="seconds") if head.parent else None
            rows.append([name, head.id, time, len(changed), len(runs.undone(store, name))])
    names = ["branch", "snapshot", "time", "changed_tables", "unfinished_runs"]
    (print_json if as_json else print_table)(names, rows)


@command.command()
@click.argument("name")
@json_option
def delete(name: str, as_json: bool) -> None:
    """Delete a branch, merged or not. gc later frees what only it held."""
    settings = Settings.from_environment()
    with open_snapshots(settings, "A branch") as warehouse:
        delete_branch(warehouse, name)
    remove_dashboard(settings, name)
    if as_json:
        print_records([{"branch": name, "deleted": True}])
    else:
        click.echo(f"Deleted {name}.")
