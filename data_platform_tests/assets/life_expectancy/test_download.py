import pytest

from data_platform.assets.life_expectancy.download import publisher
from data_platform.landing.publisher import FetchFailed
from data_platform_tests.assets.life_expectancy.expected import assert_gold_matches
from data_platform_tests.publishers import LifeExpectancySite


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def site(monkeypatch, sample):
    with LifeExpectancySite().serving(monkeypatch) as site:
        site.publish_folder(sample)
        yield site


def test_each_source_lands_under_a_name_that_tells_its_year(site, sample, tmp_path):
    assert len(publisher.fetch(tmp_path, [], print).landed) == 7
    assert contents(tmp_path) == contents(sample)
    assert len(publisher.fetch(tmp_path, [], print).unchanged) == 7


def test_failed_downloads_leave_the_old_files(site, sample, tmp_path):
    publisher.fetch(tmp_path, [], print)
    site.fail("/sites/", *["page"] * 5)
    site.fail("/api/views/ss2j-8ajj/", 404)
    with pytest.raises(FetchFailed, match=r"(?s)5 unchanged.*lagdp1221.*ss2j-8ajj"):
        publisher.fetch(tmp_path, [], print)
    assert contents(tmp_path) == contents(sample)


def test_fetched_files_load_and_a_failed_fetch_changes_no_table(site, sample, deployment):
    deployment.env |= site.environment
    deployment.cli("fetch", "life_expectancy")
    deployment.materialize("group:life_expectancy")
    assert_gold_matches(deployment.sql, sample)

    published = deployment.contents()
    site.fail("/api/views/5h56-n989/", *["drop"] * 9)
    deployment.cli("fetch", "life_expectancy", ok=False)
    deployment.materialize("group:life_expectancy")
    assert deployment.contents() == published
