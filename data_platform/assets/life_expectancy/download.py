"""Life expectancy from the CDC, GDP from the BEA, and the census regions."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from data_platform.landing.download import Client, base_address
from data_platform.landing.partial_files import WORKBOOK, FileFormat, csv_with
from data_platform.landing.publisher import Download, Outcome, Publisher

TRACTS_DATASET = "5h56-n989"
TRACTS_FILE = "U.S._Life_Expectancy_at_Birth_by_State_and_Census_Tract_-_2010-2015.csv"
STATE_DATASETS = {2018: "a5a8-jsrq", 2019: "ncvk-7amm", 2020: "ss2j-8ajj", 2021: "it4f-frdc"}
GDP_FILE = "lagdp1221.xlsx"
REGIONS_FILE = "us census bureau regions and divisions.csv"


def downloads(client: Client, folder: Path, months: Sequence[str]) -> Iterator[Download]:
    cdc = base_address("CDC_URL", "https://data.cdc.gov") + "/api/views"
    bea = base_address("BEA_URL", "https://www.bea.gov") + "/sites/default/files/2021-12"
    regions = base_address(
        "CENSUS_REGIONS_URL", "https://raw.githubusercontent.com/cphalpert/census-regions/master"
    )

    def land(url: str, name: str, file_format: FileFormat) -> Iterator[Outcome]:
        yield Outcome.arrived(name, changed=client.download(url, folder / name, file_format))

    yield partial(land, f"{regions}/{REGIONS_FILE}", REGIONS_FILE, csv_with("Region"))
    yield partial(land, f"{bea}/{GDP_FILE}", GDP_FILE, WORKBOOK)
    yield partial(
        land, f"{cdc}/{TRACTS_DATASET}/rows.csv", TRACTS_FILE, csv_with("Census Tract Number")
    )
    for year, dataset in STATE_DATASETS.items():
        # The rows do not say their year, so the name must.
        name = f"life_expectancy_{year}.csv"
        yield partial(land, f"{cdc}/{dataset}/rows.csv", name, csv_with("Sex"))


publisher = Publisher(
    domain="life_expectancy", downloads=downloads, cron="0 6 1 * *", timezone="America/New_York"
)
