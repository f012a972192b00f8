import random

import pytest

from data_platform.assets.crime import download
from data_platform.assets.crime.download import publisher
from data_platform.errors import PlatformError
from data_platform.landing.publisher import FetchFailed
from data_platform.months import month_range
from data_platform_tests.publishers import PoliceSite, street_path

FORCES = ("metropolitan", "city-of-london")


def street(month, force, outcome="Under investigation"):
    return f"Month,Reported by,Crime type,Outcome\n{month},{force},Drugs,{outcome}\n".encode()


def files(months, forces=FORCES, **details):
    return {street_path(m, f): street(m, f, **details) for m in months for f in forces}


def landed(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture
def site(monkeypatch):
    with PoliceSite().serving(monkeypatch) as site:
        for month in month_range("2021-07", "2024-06"):
            for force in (*FORCES, "kent"):
                site.publish(month, force, street(month, force))
        yield site


def test_the_form_lands_the_configured_forces_after_slow_preparation(site, tmp_path):
    site.polls_until_ready = 20
    fetched = publisher.fetch(tmp_path, ["2024-01", "2024-02"], print)
    assert landed(tmp_path) == files(["2024-01", "2024-02"])
    assert {outcome.name for outcome in fetched.landed} == set(landed(tmp_path))
    assert len(site.asked("/data/progress/")) == 21


def test_orders_are_few_and_hold_only_wanted_months(site, tmp_path):
    publisher.fetch(tmp_path, ["2024-06", *month_range("2022-01", "2023-02")], print)
    assert site.orders == [("2022-01", "2022-12"), ("2023-01", "2023-02"), ("2024-06", "2024-06")]


def test_the_forces_are_a_setting(site, tmp_path, monkeypatch):
    monkeypatch.setenv("DATA_PLATFORM_CRIME_FORCES", "kent, kent")
    assert len(publisher.fetch(tmp_path, ["2024-01"], print).landed) == 1
    assert landed(tmp_path) == files(["2024-01"], ["kent"])


@pytest.mark.parametrize("forces", ["../kent", "atlantis"])
def test_a_wrong_force_names_the_setting(site, tmp_path, monkeypatch, forces):
    monkeypatch.setenv("DATA_PLATFORM_CRIME_FORCES", forces)
    with pytest.raises(PlatformError, match="DATA_PLATFORM_CRIME_FORCES"):
        publisher.fetch(tmp_path, ["2024-01"], print)


def test_a_correction_replaces_its_file_only(site, tmp_path):
    publisher.fetch(tmp_path, ["2024-01"], print)
    corrected = street("2024-01", "metropolitan", "Local resolution")
    site.publish("2024-01", "metropolitan", corrected)
    fetched = publisher.fetch(tmp_path, ["2024-01"], print)
    assert [(tmp_path / outcome.name).read_bytes() for outcome in fetched.landed] == [corrected]
    assert [outcome.name for outcome in fetched.unchanged] == [street_path("2024-01", FORCES[1])]


def test_what_is_not_published_is_skipped_with_a_reason(site, tmp_path):
    del site.street_files["2024-06", "city-of-london"]
    fetched = publisher.fetch(tmp_path, ["2009-01", "2024-06", "2024-07", "2999-01"], print)
    assert {outcome.month: outcome.reason for outcome in fetched.skipped} == {
        "2009-01": "the data starts in 2010-12",
        "2024-06": "city-of-london has published nothing for 2024-06",
        "2024-07": "not published yet; the latest month is 2024-06",
        "2999-01": "not published yet",
    }
    assert landed(tmp_path) == files(["2024-06"], ["metropolitan"])


@pytest.mark.parametrize(
    ("path", "faults"),
    [
        ("/data/", [403, "page", 502]),
        ("/data/", [None, None, 403]),  # the POST
        ("/data/progress/", [403, 500, "page", "drop"]),
        ("/store/", [503, "drop", "page", "short"]),
    ],
)
def test_passing_faults_at_each_step_are_retried(site, tmp_path, path, faults):
    site.fail(path, *faults)
    lines = []
    publisher.fetch(tmp_path, ["2024-01"], lines.append)
    assert landed(tmp_path) == files(["2024-01"])
    assert sum("Trying again" in line for line in lines) == len(list(filter(None, faults)))


def test_a_lasting_403_is_an_error_and_no_skip(site, tmp_path):
    site.fail("/data/", *[403] * 5)
    with pytest.raises(PlatformError, match="403 Forbidden"):
        publisher.fetch(tmp_path, ["2024-01"], print)


def test_the_wait_for_preparation_is_bounded(site, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "MAX_POLLS", 3)
    site.polls_until_ready = 99
    with pytest.raises(PlatformError, match="still not ready"):
        publisher.fetch(tmp_path, ["2024-01"], print)


def test_a_bad_file_in_an_order_keeps_its_old_copy_and_holds_back_no_other(site, tmp_path):
    publisher.fetch(tmp_path, ["2024-01"], print)
    site.publish("2024-01", "metropolitan", street("2024-01", "metropolitan")[:-25])
    with pytest.raises(FetchFailed, match=r"2024-01-metropolitan-street\.csv .* cut off"):
        publisher.fetch(tmp_path, ["2024-01", "2024-02"], print)
    assert landed(tmp_path) == files(["2024-01", "2024-02"])


def test_an_old_month_comes_from_the_last_archive_that_holds_it(site, tmp_path):
    site.archive("2017-04", files(["2010-12", "2014-05"], [*FORCES, "kent"]))
    site.archive("2024-04", files(["2021-05"]) | files(["2021-06"], outcome="uncorrected"))
    site.archive("2024-05", files(["2021-06"]) | {"2021-06/2021-06-metropolitan-outcomes.csv": "x"})
    months = ["2010-12", "2014-05", "2021-05", "2021-06", "2021-07"]
    publisher.fetch(tmp_path, months, print)
    assert landed(tmp_path) == files(months)
    assert site.orders == [("2021-07", "2021-07")]


def test_only_the_wanted_part_of_an_archive_is_transferred(site, tmp_path):
    filler = random.Random(0).randbytes(4 * 2**20)
    large = street("2021-06", "metropolitan", "x") + b"".join(
        b"2021-06,metropolitan,Drugs,%s\n" % filler[start : start + 32].hex().encode()
        for start in range(0, 2**20, 32)
    )
    wanted = files(["2021-06"]) | {street_path("2021-06", "metropolitan"): large}
    site.archive("2024-05", {"a": filler, **wanted, "b": filler, "c": filler})
    site.fail("/store/", None, "drop", 500, "page", "short")
    publisher.fetch(tmp_path, ["2021-06"], print)
    assert landed(tmp_path) == wanted
    assert site.bytes_sent < len(site.files["/store/archive/2024-05.zip"]) / 3


def test_a_server_without_ranges_sends_an_archive_once(site, tmp_path):
    site.serves_ranges = False
    months = month_range("2020-01", "2020-06")
    site.archive("2022-12", files(months))
    publisher.fetch(tmp_path, months, print)
    assert landed(tmp_path) == files(months)
    assert len(site.asked("/store/")) == 1


def test_an_earlier_archive_fills_gaps_but_undoes_no_correction(site, tmp_path):
    site.archive("2024-05", files(["2021-06"], ["metropolitan"]))
    publisher.fetch(tmp_path, ["2021-06"], print)
    site.files.clear()
    site.archive("2023-01", files(["2021-06"], outcome="uncorrected"))
    publisher.fetch(tmp_path, ["2021-06"], print)
    assert landed(tmp_path) == (
        files(["2021-06"], outcome="uncorrected") | files(["2021-06"], ["metropolitan"])
    )


def test_a_month_in_no_archive_is_an_error(site, tmp_path):
    with pytest.raises(PlatformError, match="no archive that holds 2020-01"):
        publisher.fetch(tmp_path, ["2020-01"], print)
