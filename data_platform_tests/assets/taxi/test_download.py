import pytest

from data_platform.assets.taxi.download import publisher
from data_platform.landing.publisher import FetchFailed
from data_platform.months import month_range
from data_platform.samples import taxi
from data_platform_tests.publishers import TaxiSite

MONTHS = ["2024-01", "2024-02"]


@pytest.fixture
def site(monkeypatch, tmp_path_factory):
    sample = tmp_path_factory.mktemp("sample")
    taxi.write(sample, 1e-6, MONTHS)
    with TaxiSite().serving(monkeypatch) as site:
        site.publish_folder(sample)
        yield site


def test_published_months_land_and_the_next_is_skipped(site, tmp_path):
    fetched = publisher.fetch(tmp_path, [*MONTHS, "2024-03"], print)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        path.rpartition("/")[2]: content for path, content in site.files.items()
    }
    assert [(skip.month, skip.reason) for skip in fetched.skipped] == [
        ("2024-03", "not published yet")
    ]


def test_being_blocked_is_not_taken_for_an_unpublished_month(site, tmp_path):
    site.fail("/", None, 403, 403)
    with pytest.raises(FetchFailed, match="403") as failure:
        publisher.fetch(tmp_path, ["2024-01"], print)
    assert not failure.value.fetched.skipped


@pytest.mark.parametrize("fault", ["short", "unsized", "page"])
def test_one_bad_month_does_not_hold_back_the_next(site, tmp_path, fault):
    site.fail("/trip-data/fhvhv_tripdata_2024-01", *[fault] * 5)
    with pytest.raises(FetchFailed, match=r"2024-01\.parquet .* not a whole Parquet") as failure:
        publisher.fetch(tmp_path, MONTHS, print)
    names = {"taxi_zone_lookup.csv", "fhvhv_tripdata_2024-02.parquet"}
    assert {outcome.name for outcome in failure.value.fetched.landed} == names
    assert {path.name for path in tmp_path.iterdir()} == names


def test_a_publisher_that_is_down_is_not_asked_for_every_month(site, tmp_path):
    site.fail("/", *[503] * 999)
    with pytest.raises(FetchFailed, match="the rest was not tried"):
        publisher.fetch(tmp_path, month_range("2020-01", "2023-12"), print)
    assert len(site.requests) == 3 * 5
