"""`data-platform fetch`: downloads a domain's files into its landing folder."""

from importlib import import_module
from pathlib import Path

import click

from data_platform import assets
from data_platform.cli._options import valid_month
from data_platform.errors import PlatformError
from data_platform.landing.folder import Landing
from data_platform.landing.publisher import Publisher
from data_platform.months import month_range
from data_platform.settings import Settings


@click.command("fetch")
@click.argument("domain")
@click.option("--from", "first", metavar="YYYY-MM", callback=valid_month, help="The first month.")
@click.option(
    "--to",
    "last",
    metavar="YYYY-MM",
    callback=valid_month,
    help="The last month. Default: the latest.",
)
def command(domain: str, first: str | None, last: str | None) -> None:
    """Download DOMAIN's files from their publisher into the landing folder."""
    publisher = _publisher_of(domain)
    months = _months(publisher, first, last)
    landing = Landing(Settings.from_environment())
    with landing.receiving(domain) as folder:
        fetched = publisher.fetch(folder, months, click.echo)
    click.echo(f"{landing.address(domain)}: {fetched}.")


def _publisher_of(domain: str) -> Publisher:
    domains = sorted(
        path.parent.name for root in assets.__path__ for path in Path(root).glob("*/download.py")
    )
    if domain not in domains:
        raise PlatformError(f"{domain!r} has no downloads. Choose from {', '.join(domains)}.")
    publisher: Publisher = import_module(f"{assets.__name__}.{domain}.download").publisher
    return publisher


def _months(publisher: Publisher, first: str | None, last: str | None) -> list[str]:
    if not publisher.monthly:
        if first or last:
            raise PlatformError(f"{publisher.domain} is not monthly. Leave out --from and --to.")
        return []
    if first is None:
        raise PlatformError(
            f"{publisher.domain} is monthly, from {publisher.first_month}. "
            "Say which months, like --from 2024-01 --to 2024-06."
        )
    if last and last < first:
        raise PlatformError(f"--from {first} is after --to {last}. Swap them.")
    return month_range(first, last or max(first, publisher.last_ended_month()))
