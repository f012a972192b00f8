import click

from data_platform import samples
from data_platform.cli._options import valid_month
from data_platform.cli._output import warn
from data_platform.landing.folder import Landing
from data_platform.months import last_ended_month, month_range
from data_platform.settings import Settings
from data_platform.warehouse.connect import open_warehouse


@click.command("sample")
@click.argument("domains", nargs=-1, type=click.Choice(samples.domains()))
@click.option(
    "--scale",
    type=click.FloatRange(0, min_open=True),
    help="1 is real size; for tpch, the scale factor. Small by default.",
)
@click.option("--from", "first", callback=valid_month, help="First month. Default: the last three.")
@click.option("--to", "last", callback=valid_month, help="Last month.")
@click.option("--remove", is_flag=True, help="Remove the sample and the tables built from it.")
def command(
    domains: tuple[str, ...], scale: float | None, first: str | None, last: str | None, remove: bool
) -> None:
    """Land synthetic data for some domains, or all.

    It goes to landing/<domain>/synthetic/. A domain that holds real data is refused."""
    settings = Settings.from_environment()
    landing = Landing(settings)
    last = last or last_ended_month()
    months = month_range(first, last) if first else month_range(settings.first_month, last)[-3:]
    if not months:
        raise click.UsageError(f"There is no month from {first or settings.first_month} to {last}.")
    chosen = domains or samples.domains()
    with open_warehouse(settings, warn) as warehouse:
        if remove:
            for domain in chosen:
                dropped = samples.remove(domain, landing, warehouse)
                click.echo(f"Removed the {domain} sample and {len(dropped)} tables built from it.")
            # Imported here so that --help stays quick.
            from data_platform.reports.site import refresh_existing

            refresh_existing(warehouse, settings)
            return
        for domain in chosen:
            samples.require_no_real_data(domain, landing, warehouse)
    for domain in chosen:
        click.echo(
            f"Wrote synthetic {domain} data to {samples.land(domain, landing, scale, months)}"
        )
