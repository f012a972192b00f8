from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import quote

import click

from data_platform.cli._options import json_option
from data_platform.cli._output import print_json, print_table, warn
from data_platform.cli._saving import require_free, workspace
from data_platform.errors import PlatformError
from data_platform.settings import Settings
from data_platform.warehouse.connect import open_warehouse
from data_platform.warehouse.export import WRITERS, write_database


@click.command("export")
@click.argument("target", type=click.Path(path_type=Path))
@click.argument("selection", nargs=-1)
@click.option(
    "--format",
    "each_as",
    type=click.Choice(list(WRITERS)),
    help="Make TARGET a folder, with a file of this kind for each table.",
)
@click.option("--overwrite", is_flag=True, help="Replace files that exist.")
@json_option
def command(
    target: Path, selection: tuple[str, ...], each_as: str | None, overwrite: bool, as_json: bool
) -> None:
    """Save tables as files that stand on their own.

    TARGET is a .duckdb file, or for one table a .parquet or .csv file. SELECTION is tables,
    schemas, domains or patterns, like tpch_gold or 'crime_*.*'; by default, everything."""
    kind = each_as or target.suffix.lower()[1:]
    if kind not in ("duckdb", *WRITERS):
        raise click.UsageError("Name a .duckdb, .parquet or .csv file, or a folder with --format.")
    settings = Settings.from_environment()
    with open_warehouse(settings, warn) as warehouse:
        history, tables = warehouse.history, warehouse.published()
        names = _selected(tables, selection)
        if kind != "duckdb" and not each_as and len(names) > 1:
            raise PlatformError(
                f"A {kind} file holds one table, but {len(names)} are selected. Select one, or "
                f"name a folder and add --format {kind}."
            )
        paths = {n: target / f"{quote(n, safe='')}.{kind}" if each_as else target for n in names}
        for path in paths.values():
            require_free(path, settings, overwrite)
        parent = target if each_as else target.parent
        parent.mkdir(parents=True, exist_ok=True)
        with workspace(parent) as (cursor, folder):
            drafts = {path: folder / f"draft-{n}" for n, path in enumerate(set(paths.values()))}
            selects = {name: history.table_rows(name, tables, folder) for name in names}
            if kind == "duckdb":
                write_database(cursor, selects, tables, drafts[target])
            for name in names if kind != "duckdb" else ():
                WRITERS[kind](cursor, selects[name], drafts[paths[name]])
            for path, draft in drafts.items():
                draft.replace(path)
    (print_json if as_json else print_table)(["table", "file"], list(paths.items()))


def _selected(names: Collection[str], selection: Sequence[str]) -> list[str]:
    if not names:
        raise PlatformError("Nothing is published yet, so there is nothing to export.")
    found: set[str] = set()
    for given in selection or ["*"]:
        # Dagster's spellings of a group and of a key work too.
        pattern = given.removeprefix("group:").replace("/", ".")
        matching = {
            name
            for name in names
            for schema in [name.partition(".")[0]]
            if any(fnmatchcase(one, pattern) for one in (name, schema, schema.rpartition("_")[0]))
        }
        if not matching:
            schemas = ", ".join(sorted({name.partition(".")[0] for name in names}))
            raise PlatformError(f"{given!r} selects no published table. The schemas are {schemas}.")
        found |= matching
    return sorted(found)
