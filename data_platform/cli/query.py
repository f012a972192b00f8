from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from data_platform.cli._history import open_snapshots
from data_platform.cli._output import print_json, print_table, warn
from data_platform.settings import Settings
from data_platform.warehouse.connect import open_warehouse


@click.command("query")
@click.argument("sql")
@click.option("--at", metavar="SNAPSHOT|TIME", help="Read the past. A time without a zone is UTC.")
@click.option("--limit", default=100, show_default=True, type=click.IntRange(0), help="0 for all.")
@click.option("--json", "as_json", is_flag=True, help="Every row, as one JSON object a line.")
def command(sql: str, at: str | None, limit: int, as_json: bool) -> None:
    """Run a read-only query, in the warehouse's own SQL dialect.

    It takes no lock, so it works during a run and beside any other client."""
    with _result(Settings.from_environment(), sql, at) as (names, rows):
        if as_json:
            print_json(names, rows)
        else:
            print_table(names, rows, limit)


@contextmanager
def _result(
    settings: Settings, sql: str, at: str | None
) -> Iterator[tuple[list[str], Iterable[Sequence[Any]]]]:
    if at is None:
        with open_warehouse(settings, warn) as warehouse, warehouse.ad_hoc(sql) as result:
            yield result
        return
    with open_snapshots(settings, "query --at") as snapshots:
        then = snapshots.store.tables(snapshots.history.at(at))
        with snapshots.ad_hoc(sql, then) as result:
            yield result
