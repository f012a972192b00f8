from contextlib import contextmanager
from dataclasses import replace

import pytest
from click.testing import CliRunner

from data_platform.cli import main
from data_platform_tests.branches.shop import SALES, Shop


@pytest.fixture
def shop(workshop, monkeypatch):
    """January and February of a monthly source, a monthly model and a total, all published."""
    monkeypatch.chdir(workshop.folder)
    monkeypatch.setenv("DATA_PLATFORM_HOME", str(workshop.settings.home))
    monkeypatch.delenv("DATA_PLATFORM_BRANCH", raising=False)
    monkeypatch.delenv("DAGSTER_HOME", raising=False)

    @contextmanager
    def on(branch):
        before = workshop.settings
        workshop.settings = replace(before, branch=branch)
        with monkeypatch.context() as patch:
            patch.setenv("DATA_PLATFORM_BRANCH", branch)
            try:
                yield
            finally:
                workshop.settings = before

    def cli(*arguments, ok=True):
        result = CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
        assert (result.exit_code == 0) == ok, result.output
        return result

    shop = Shop(workshop, on, cli)
    workshop.python("sales", SALES)
    shop.doubling("units * 2")
    workshop.model(
        "shop_gold.total",
        "columns: {units: {type: INT64}}",
        "SELECT SUM(units) AS units FROM shop_silver.doubled",
    )
    shop.land("2024-01", 100)
    shop.land("2024-02", 200)
    shop.run(months="2024-01...2024-02")
    return shop
