import pytest
from click.testing import CliRunner

from data_platform import assets
from data_platform.cli.fetch import command
from data_platform.errors import PlatformError
from data_platform.samples import crime
from data_platform_tests.publishers import PoliceSite


@pytest.fixture
def site(monkeypatch, tmp_path):
    monkeypatch.setenv("DATA_PLATFORM_HOME", str(tmp_path))
    monkeypatch.delenv("DATA_PLATFORM_LANDING", raising=False)
    with PoliceSite().serving(monkeypatch) as site:
        yield site


def fetch(arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


def test_a_range_of_months_lands_in_the_domains_folder(site, tmp_path):
    crime.write(tmp_path / "sample", 0.001, ["2023-12", "2024-01"])
    site.publish_folder(tmp_path / "sample")
    result = fetch("crime --from 2023-12 --to 2024-02")
    assert result.exit_code == 0
    assert "Skipped 2024-02: not published yet" in result.output
    assert result.output.endswith("4 landed, 0 unchanged, 1 skipped.\n")
    name = "2024-01/2024-01-metropolitan-street.csv"
    landed = tmp_path / "landing" / "crime" / name
    assert landed.read_bytes() == (tmp_path / "sample" / name).read_bytes()
    assert "0 landed, 2 unchanged" in fetch("crime --from 2024-01").output


def test_real_files_never_join_a_synthetic_sample(site, tmp_path):
    (tmp_path / "landing" / "crime" / "synthetic").mkdir(parents=True)
    with pytest.raises(PlatformError, match="data-platform sample crime --remove"):
        fetch("crime --from 2024-01")
    assert not site.requests


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tpch", "has no downloads. Choose from .*crime"),
        ("crime", "Say which months"),
        ("taxi --from 2024-03 --to 2024-01", "is after --to"),
        ("life_expectancy --from 2024-01", "is not monthly"),
    ],
)
def test_wrong_arguments_are_refused_before_any_request(site, arguments, message):
    with pytest.raises(PlatformError, match=message):
        fetch(arguments)
    assert not site.requests


def test_a_misspelt_month_is_a_usage_error(site):
    result = fetch("crime --from 2024-13")
    assert (result.exit_code, "Write it like 2024-01" in result.output) == (2, True)


def test_a_new_domain_is_found_by_its_folder(site, tmp_path, monkeypatch):
    module = tmp_path / "assets" / "rain" / "download.py"
    module.parent.mkdir(parents=True)
    module.write_text(
        "from data_platform.landing.publisher import Outcome, Publisher\n"
        "def downloads(client, folder, months):\n"
        "    yield lambda: [Outcome.skipped_month(month, 'dry') for month in months]\n"
        "publisher = Publisher('rain', downloads, '0 6 2 * *', 'UTC', first_month='2020-01')\n"
    )
    monkeypatch.setattr(assets, "__path__", [*assets.__path__, str(tmp_path / "assets")])
    assert "Skipped 2024-01: dry" in fetch("rain --from 2024-01 --to 2024-01").output
