from dataclasses import asdict

import click

from data_platform.cli._entries import partitions_text
from data_platform.cli._history import open_snapshots
from data_platform.cli._options import json_option
from data_platform.cli._output import print_line, print_records, print_table
from data_platform.errors import PlatformError
from data_platform.settings import MAIN, Settings
from data_platform.warehouse.duckdb.diff import TableDiff, diff_table, differing


@click.command("diff")
@click.argument("branch")
@click.argument("table", required=False)
@click.option("--samples", default=3, show_default=True, type=click.IntRange(0, 10_000))
@json_option
def command(branch: str, table: str | None, samples: int, as_json: bool) -> None:
    """Compare a branch with main: columns, rows by their key, and metrics.

    Shows the tables that differ. With TABLE, also samples of its rows."""
    with open_snapshots(Settings.from_environment(), "diff") as warehouse:
        store = warehouse.store
        main, own = store.tables(store.head(MAIN)), store.tables(store.head(branch))
        if table and table not in main and table not in own:
            raise PlatformError(f"Neither main nor {branch} has a table named {table!r}.")
        names = [name for name in differing(main, own) if table in (None, name)]
        with warehouse.engine.cursor() as cursor:
            diffs = [diff_table(cursor, store.root, name, main, own, samples) for name in names]
    if as_json:
        print_records(map(asdict, diffs))
    elif not diffs:
        print_line(f"{table or 'Every table'} is the same on {branch} and main.")
    else:
        print_table(
            ["table", "status", "months", "on main", "on branch", "added", "removed", "changed"],
            map(_summary, diffs),
        )
        for diff in diffs:
            _print_details(diff, with_samples=bool(table))


def _summary(diff: TableDiff) -> list[object]:
    same = not (diff.added or diff.removed or diff.changed or _columns(diff))
    status = "same rows" if same and diff.status == "changed" else diff.status
    counts = [diff.rows_on_main, diff.rows_on_branch, diff.added, diff.removed, diff.changed]
    return [diff.table, status, partitions_text(diff.partitions), *(n or 0 for n in counts)]


def _columns(diff: TableDiff) -> list[tuple[str, str]]:
    return [
        *((column, f"added, {kind}") for column, kind in diff.columns_added.items()),
        *((column, f"dropped, {kind}") for column, kind in diff.columns_dropped.items()),
        *((column, f"retyped, {a} to {b}") for column, (a, b) in diff.columns_retyped.items()),
        *(
            (column, f"differs in {n:,} of the rows")
            for column, n in diff.changed_by_column.items()
        ),
    ]


def _print_details(diff: TableDiff, with_samples: bool) -> None:
    def section(title: str, names: list[str], rows: list[list[object]]) -> None:
        if rows:
            click.echo()
            print_line(f"{diff.table}: {title}")
            print_table(names, rows)

    section("columns", ["column", "change"], [list(row) for row in _columns(diff)])
    section(
        "metrics",
        ["metric", "month", "main", "branch", "change"],
        [
            [*list(m.values())[:-1], "" if m["change"] is None else f"{m['change']:+.2%}"]
            for m in diff.metrics
        ],
    )
    for kind, rows in diff.samples.items() if with_samples else ():
        if kind == "changed":
            cells = [[*r["key"].values(), r["column"], r["main"], r["branch"]] for r in rows]
            section("some changed rows", [*diff.key, "column", "main", "branch"], cells)
        elif rows:
            section(f"some {kind} rows", list(rows[0]), [list(row.values()) for row in rows])
