import click

from data_platform.cli._history import open_snapshots
from data_platform.cli._options import json_option
from data_platform.cli._output import print_json, print_table, warn
from data_platform.settings import Settings
from data_platform.warehouse.duckdb.gc import KEEP_DAYS, READER_HOURS, collect, keep_days


@click.command("gc")
@click.option("--dry-run", is_flag=True, help="Only show what would be freed.")
@click.option(
    "--keep-days",
    "days",
    type=click.IntRange(0),
    help=f"Of history and rejected loads. Default: DATA_PLATFORM_KEEP_DAYS, or {KEEP_DAYS}.",
)
@click.option(
    "--reader-hours",
    default=READER_HOURS,
    show_default=True,
    type=click.IntRange(0),
    help="How long a reader may go on using what it opened.",
)
@json_option
def command(dry_run: bool, days: int | None, reader_hours: int, as_json: bool) -> None:
    """Free old snapshots, rejected loads and leftovers.

    Keeps whatever a branch, a running job or a recent reader needs. The schedule nightly_cleanup
    does the same."""
    with open_snapshots(Settings.from_environment(), "gc") as warehouse:
        days = keep_days() if days is None else days
        result = collect(warehouse.store, days, reader_hours, dry_run)
    rows = [(kind, count, size) for kind, (count, size) in result.freed.items()]
    (print_json if as_json else print_table)(["kind", "count", "bytes"], rows)
    for catalog in result.written_to:
        warn(f"Kept {catalog}, since a client wrote to it. Delete its folder when you are done.")
    if not as_json:
        done = "Would free" if dry_run else "Freed"
        total = sum(size for _, _, size in rows) / 1e6
        click.echo(f"{done} {total:,.1f} MB, keeping {days} days of history.")
