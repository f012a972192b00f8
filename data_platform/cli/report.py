import click

from data_platform.cli._output import warn
from data_platform.errors import PlatformError
from data_platform.reports.site import write_project_site
from data_platform.settings import Settings
from data_platform.warehouse.connect import open_warehouse


@click.command("report")
@click.option("--open", "launch", is_flag=True, help="Open it in the browser.")
def command(launch: bool) -> None:
    """Write the dashboard from the published tables, and print its path."""
    settings = Settings.from_environment()
    with open_warehouse(settings, warn) as warehouse:
        site = write_project_site(warehouse, settings)
    index = site.folder / "index.html"
    click.echo(index)
    if site.problems:
        raise PlatformError("\n".join(site.problems.values()))
    if not site.shown:
        warn("No domain's gold tables are published yet. Materialize one first.")
    if launch:
        click.launch(index.as_uri())
