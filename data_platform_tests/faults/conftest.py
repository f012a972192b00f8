import shutil
from contextlib import closing

import pytest

from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse
from data_platform_tests.faults import processes, shop


class Site:
    """A home that holds the shop."""

    def __init__(self, folder, home):
        self.folder, self.home = folder, home
        self.started = []

    def start(self, action, *arguments, **options):
        process = processes.Process(self.folder, action, self.home, *arguments, **options)
        self.started.append(process)
        return process

    def run(self, *arguments, ok=True, **options):
        """Gives the run's id, or its error."""
        ended = self.start(processes.run, *arguments, **options).wait()
        assert ended.ok is ok, ended.output
        return ended.output

    def cli(self, *arguments, ok=True):
        worked, output = processes.command(self.home, *arguments)
        assert worked is ok, output
        return output

    def seen_by_platform(self, branch="main"):
        with closing(DuckDBWarehouse(self.home, branch, print)) as warehouse:

            def read(sql):
                with warehouse.ad_hoc(sql) as (_, rows):
                    return list(rows)

            return shop.deliveries(read)

    def assert_holds(self, delivery):
        assert self.seen_by_platform() == shop.everywhere(delivery)
        assert shop.seen_by_client(self.home) == shop.everywhere(delivery)

    def copy_from(self, home):
        shutil.rmtree(self.home, ignore_errors=True)
        shutil.copytree(home, self.home, symlinks=True, dirs_exist_ok=True)


@pytest.fixture(scope="session")
def first_delivery(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    site = Site(folder, folder / "home")
    shop.land(site.home, 1)
    site.run()
    return site.home


@pytest.fixture
def empty_site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site = Site(tmp_path, tmp_path / "home")
    yield site
    for process in site.started:
        process.kill()


@pytest.fixture
def site(first_delivery, empty_site):
    """With delivery 1 published in every table."""
    empty_site.copy_from(first_delivery)
    with closing(DuckDBWarehouse(empty_site.home, "main", print)) as warehouse:
        warehouse.prepare()
    return empty_site
