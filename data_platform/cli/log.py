from collections.abc import Iterable, Iterator
from itertools import islice

import click
from msgspec.structs import replace

from data_platform.cli._entries import CHANGE_COLUMNS, change_row, entry_record
from data_platform.cli._options import json_option
from data_platform.cli._output import print_records, print_table, warn
from data_platform.errors import PlatformError
from data_platform.settings import Settings
from data_platform.warehouse.connect import open_warehouse
from data_platform.warehouse.history import Entry


@click.command("log")
@click.argument("table", required=False)
@click.option("--limit", default=20, show_default=True, type=click.IntRange(0), help="0 for all.")
@json_option
def command(table: str | None, limit: int, as_json: bool) -> None:
    """List the snapshots, the latest first, or those that changed TABLE.

    `query --at` takes a snapshot, and `rollback` a run."""
    with open_warehouse(Settings.from_environment(), warn) as warehouse:
        entries = warehouse.history.entries()
        found = list(islice(_of_table(entries, table), limit + 1 if limit else None))
        if table and not found and table not in warehouse.published():
            raise PlatformError(f"No table named {table!r} is published, or in the history.")
    shown = found[: limit or None]
    if as_json:
        print_records(map(entry_record, shown))
    else:
        print_table(["snapshot", "time (UTC)", "run", "action", *CHANGE_COLUMNS], _rows(shown))
    if len(found) > len(shown):
        warn(f"Only the latest {limit:,} are shown. Use --limit 0 for all.")


def _of_table(entries: Iterable[Entry], table: str | None) -> Iterator[Entry]:
    for entry in entries:
        if not table:
            yield entry
        elif changes := [change for change in entry.changes if change.table == table]:
            yield replace(entry, changes=changes)


def _rows(entries: Iterable[Entry]) -> Iterator[list[object]]:
    for entry in entries:
        action = f"{entry.action} {entry.note}".strip()
        lead = [entry.id, f"{entry.time:%Y-%m-%d %H:%M:%S}", entry.run_id[:8], action]
        for row in map(change_row, entry.changes) if entry.changes else [[""] * 5]:
            yield [*lead, *row]
            lead = [""] * len(lead)
