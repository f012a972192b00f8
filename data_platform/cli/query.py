import click

from data_platform.cli._output import print_json, print_table, warn
from data_platform.settings import Settings
from data_platform.warehouse.connect import open_warehouse


@click.command("query")
@click.argument("sql")
@click.option("--limit", default=100, show_default=True, type=click.IntRange(0), help="0 for all.")
@click.option("--json", "as_json", is_flag=True, help="Every row, as one JSON object a line.")
def command(sql: str, limit: int, as_json: bool) -> None:
    """Run a read-only query, in the warehouse's own SQL dialect.

    It takes no lock, so it works during a run and beside any other client."""
    with (
        open_warehouse(Settings.from_environment(), warn) as warehouse,
        warehouse.ad_hoc(sql) as (names, rows),
    ):
        if as_json:
            print_json(names, rows)
        else:
            print_table(names, rows, limit)
