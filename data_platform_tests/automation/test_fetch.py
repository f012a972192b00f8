from functools import partial

import dagster as dg
import pytest

from data_platform.automation.fetch import months_to_fetch
from data_platform.landing.partial_files import csv_with
from data_platform.landing.publisher import Outcome, Publisher
from data_platform.months import add_months, last_ended_month, month_range
from data_platform.samples import crime
from data_platform_tests.publishers import FileSite, PoliceSite

MONTHS = month_range(add_months(last_ended_month(), -5), last_ended_month())


@pytest.mark.parametrize(
    ("known", "refetch", "expected"),
    [
        ([], 6, ["2024-03", "2024-04", "2024-05", "2024-06"]),
        (["2024-02", "2024-03", "2024-04"], 0, ["2024-05", "2024-06"]),
        (["2024-01", "2024-03", "2024-04", "2024-05"], 1, ["2024-02", "2024-05", "2024-06"]),
        (["2019-01", *month_range("2023-06", "2024-06")], 2, ["2024-05", "2024-06"]),
        (["2021-12"], 0, month_range("2022-01", "2024-06")),
    ],
)
def test_new_missed_and_recent_months_are_fetched(known, refetch, expected):
    assert months_to_fetch(known, "2024-06", refetch) == expected


@pytest.fixture
def site(shop, monkeypatch):
    def downloads(client, folder, months):
        def land(month):
            name = f"{month}-north.csv"
            changed = client.download(f"{site.address}/{name}", folder / name, csv_with("units"))
            yield Outcome.arrived(name, month, changed=changed)

        return [partial(land, month) for month in months]

    with FileSite().serving(monkeypatch) as site:
        for month in MONTHS:
            site.files[f"/{month}-north.csv"] = f"month,units\n{month}-01,10\n".encode()
        shop.publishers = [Publisher("shop", downloads, "0 6 2 * *", "Europe/London", "2020-01", 1)]
        shop.load_definitions()
        yield site


def test_a_fetch_catches_up_corrects_and_loads_what_came_despite_a_failure(shop, site):
    landed = [shop.sell(month, 1) for month in MONTHS[:2]]
    shop.job("load_landed")
    for path in landed:
        path.unlink()
    site.fail(f"/{MONTHS[3]}", *[503] * 5)
    shop.job("fetch_shop", ok=False)
    assert "503" in shop.said
    assert shop.total() == 1 + 10 + 10 + 0 + 10 + 10
    site.requests.clear()
    assert shop.job("fetch_shop") == [f"{MONTHS[3]} revenue sales total"]
    assert site.requests == [f"/{month}-north.csv" for month in (MONTHS[3], MONTHS[5])]
    assert shop.watch() == []


def test_a_backward_range_is_refused_before_any_request(shop, site):
    months = {"first_month": "2024-02", "last_month": "2024-01"}
    shop.job("fetch_shop", {"ops": {"download_shop": {"config": months}}}, ok=False)
    assert "2024-02 is after" in shop.said
    assert not site.requests


def test_schedules_ship_stopped_in_their_publishers_time():
    from data_platform.definitions import defs

    schedules = {one.job_name: one for one in defs.schedules if one.job_name.startswith("fetch_")}
    assert schedules.keys() == {"fetch_crime", "fetch_life_expectancy", "fetch_taxi"}
    assert {one.default_status for one in schedules.values()} == {dg.DefaultScheduleStatus.STOPPED}
    assert schedules["fetch_crime"].execution_timezone == "Europe/London"


def test_the_crime_job_goes_from_publisher_to_gold_with_no_daemon(deployment, monkeypatch):
    sample = deployment.folder / "sample"
    crime.write(sample, 0.001, MONTHS[-3:-1])
    rows = sum(len(path.read_text().splitlines()) - 1 for path in sample.rglob("*-street.csv"))
    with PoliceSite().serving(monkeypatch) as site:
        site.publish_folder(sample)
        deployment.env |= site.environment
        ran = deployment.run(
            "dagster", "job", "execute", "-m", "data_platform.definitions", "-j", "fetch_crime"
        )
    assert f"Skipped {MONTHS[-1]}: not published yet" in ran.output
    assert deployment.sql("SELECT sum(crimes) FROM crime_gold.borough_monthly") == [(rows,)]
    assert [len(deployment.history("crime_gold.borough_monthly", m)) for m in MONTHS[-3:]] == [
        1,
        1,
        0,
    ]
