"""New York's Taxi and Limousine Commission: a Parquet file a month, and the zone file."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from data_platform.landing.download import Client, Refused, base_address
from data_platform.landing.partial_files import PARQUET, csv_with
from data_platform.landing.publisher import Download, Outcome, Publisher

ZONE_FILE = "taxi_zone_lookup.csv"


def downloads(client: Client, folder: Path, months: Sequence[str]) -> Iterator[Download]:
    address = base_address("TAXI_URL", "https://d37ci6vzurychx.cloudfront.net")
    zones_url = f"{address}/misc/{ZONE_FILE}"

    def zones() -> Iterator[Outcome]:
        changed = client.download(zones_url, folder / ZONE_FILE, csv_with("LocationID"))
        yield Outcome.arrived(ZONE_FILE, changed=changed)

    def require_access() -> None:
        with client.request("GET", zones_url):
            pass

    def trips(month: str) -> Iterator[Outcome]:
        name = f"fhvhv_tripdata_{month}.parquet"
        try:
            changed = client.download(f"{address}/trip-data/{name}", folder / name, PARQUET)
        except Refused as refusal:
            if refusal.status not in (403, 404):
                raise
            # A blocked client gets 403 as well, but then also for a file that always exists.
            client.retrying(require_access)
            yield Outcome("skipped", name, month, "not published yet")
        else:
            yield Outcome.arrived(name, month, changed=changed)

    yield zones
    for month in months:
        yield partial(trips, month)


publisher = Publisher(
    domain="taxi",
    downloads=downloads,
    cron="0 6 5 * *",
    timezone="America/New_York",
    first_month="2019-02",
    refetch_months=1,
)
