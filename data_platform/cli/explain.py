import click

from data_platform.cli._options import valid_month
from data_platform.cli._output import warn
from data_platform.settings import Settings
from data_platform.story import explain
from data_platform.warehouse.connect import open_warehouse


@click.command("explain")
@click.argument("table")
@click.option("--column", help="Follow only the tables that this column comes from.")
@click.option("--month", callback=valid_month, help="One month of a monthly table, like 2024-01.")
def command(table: str, column: str | None, month: str | None) -> None:
    """Tell how a published table was made, back to the landed files."""
    with open_warehouse(Settings.from_environment(), warn) as warehouse:
        click.echo(explain(warehouse.published(), table.replace("/", "."), column, month))
