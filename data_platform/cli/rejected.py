from itertools import islice
from pathlib import Path

import click
from msgspec.structs import asdict

from data_platform.cli._entries import partitions_text
from data_platform.cli._options import json_option
from data_platform.cli._output import print_json, print_line, print_records, print_table, warn
from data_platform.cli._saving import require_free, workspace
from data_platform.errors import PlatformError
from data_platform.settings import Settings
from data_platform.warehouse.connect import open_warehouse
from data_platform.warehouse.duckdb.statements import literal
from data_platform.warehouse.export import WRITERS
from data_platform.warehouse.history import History, RejectedLoad


@click.command("rejected")
@click.argument("table", required=False)
@click.option("--run", "run_id", default="", help="This run's load, in place of the latest.")
@click.option("--check", help="Only the rows that failed this check.")
@click.option("--staged", is_flag=True, help="Every row of the load, failing or not.")
@click.option("--save", type=click.Path(dir_okay=False, path_type=Path), help=".csv or .parquet")
@click.option("--overwrite", is_flag=True, help="Let --save replace a file.")
@click.option("--limit", default=20, show_default=True, type=click.IntRange(0), help="0 for all.")
@json_option
def command(
    table: str | None,
    run_id: str,
    check: str | None,
    staged: bool,
    save: Path | None,
    overwrite: bool,
    limit: int,
    as_json: bool,
) -> None:
    """List the refused loads, or show the failing rows of TABLE's latest.

    --json and --save give every row."""
    if not table and (check or staged or save):
        raise click.UsageError("--check, --staged and --save need a TABLE.")
    if save and save.suffix.lower()[1:] not in WRITERS:
        raise click.UsageError("Give --save a name that ends in .csv or .parquet.")
    settings = Settings.from_environment()
    with open_warehouse(settings, warn) as warehouse:
        history = warehouse.history
        found = (r for r in history.rejected_loads() if r.run_id.startswith(run_id))
        if not table:
            _list(list(found if as_json else islice(found, limit or None)), as_json)
            return
        load = next((one for one in found if one.table == table), None)
        if load is None:
            raise PlatformError(
                f"No such load of {table!r} is kept. `rejected` lists those that are."
            )
        checks: list[str | None] = [None] if staged else _checks(load, check)
        if save:
            require_free(save, settings, overwrite)
            _save(history, load, checks, save)
        else:
            _show(history, load, checks, limit, as_json)


def _list(rejected_loads: list[RejectedLoad], as_json: bool) -> None:
    if as_json:
        print_records(asdict(one) | {"time": one.time.isoformat()} for one in rejected_loads)
    elif not rejected_loads:
        click.echo("No refused load is kept.")
    else:
        rows = (
            [
                f"{r.time:%Y-%m-%d %H:%M:%S}",
                r.run_id[:8],
                r.table,
                partitions_text(r.partitions),
                *f,
            ]
            for r in rejected_loads
            for f in r.failures.items()
        )
        print_table(["time (UTC)", "run", "table", "months", "check", "found"], rows)


def _checks(load: RejectedLoad, check: str | None) -> list[str | None]:
    if check and check not in load.failures:
        raise PlatformError(f"That load failed {', '.join(load.failures)}, but not {check!r}.")
    # A count or a variance is the fault of the whole load.
    return [name for name in load.with_rows if check in (None, name)] or [None]


def _select(history: History, load: RejectedLoad, check: str | None, scratch: Path) -> str:
    rows = history.rejected_rows(load, check, scratch)
    return f"SELECT {literal(check)} AS failed_check, * FROM ({rows})" if check else rows


def _save(history: History, load: RejectedLoad, checks: list[str | None], path: Path) -> None:
    with workspace(path.parent) as (cursor, folder):
        select = " UNION ALL BY NAME ".join(_select(history, load, c, folder) for c in checks)
        WRITERS[path.suffix.lower()[1:]](cursor, select, folder / "draft")
        (folder / "draft").replace(path)
    warn(f"Saved {path}.")


def _show(
    history: History, load: RejectedLoad, checks: list[str | None], limit: int, as_json: bool
) -> None:
    if not as_json:
        print_line(f"{load.table}, refused in run {load.run_id}:")
        for name, summary in load.failures.items():
            print_line(f"  {name}: {summary}")
    with workspace() as (cursor, folder):
        for check in checks:
            cursor.execute(_select(history, load, check, folder))
            names = [column[0] for column in cursor.description]
            rows = (row for batch in iter(lambda: cursor.fetchmany(2048), []) for row in batch)
            if as_json:
                print_json(names, rows)
            else:
                click.echo()
                print_table(names, rows, limit)
