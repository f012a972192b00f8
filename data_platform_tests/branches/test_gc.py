import subprocess
import sys
import time

import dagster as dg
import duckdb
import pytest

from data_platform.automation.cleanup import cleanup_definitions
from data_platform.warehouse.interface import Query
from data_platform_tests.branches.shop import BRONZE, GOLD

EVERYTHING = ("gc", "--keep-days", 0, "--reader-hours", 0)
CLIENT = f"""
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
print(flush=True)
input()
print(connection.sql("FROM {GOLD}").fetchall())
"""


def files(shop, folder="data"):
    return set((shop.home / "store" / folder).iterdir())


def reload(shop, units):
    shop.land("2024-01", units)
    return shop.run()


def test_only_what_is_past_its_retention_goes_and_a_dry_run_frees_nothing(shop):
    run = reload(shop, 101)
    shop.land("2024-01", 999)
    shop.run(ok=False)
    before = files(shop)
    shop.cli("gc")
    shop.cli("gc", "--keep-days", 0)
    shop.cli("gc", "--reader-hours", 0)
    planned = shop.json(*EVERYTHING, "--dry-run")
    assert files(shop) == before and shop.json("rejected")
    assert shop.json(*EVERYTHING) == planned
    assert (len(before), len(files(shop)), shop.json("rejected")) == (8, 5, [])
    assert shop.units(GOLD) == [602]
    assert "past its retention" in shop.refused("rollback", run)


def test_a_branch_keeps_its_files_until_it_and_its_readers_are_gone(shop):
    shop.cli("branch", "create", "dev")
    reload(shop, 101)
    shop.cli(*EVERYTHING)
    with shop.on("dev"):
        assert shop.units(GOLD) == [600]
    (pages := shop.home / "reports" / "branches" / "dev").mkdir(parents=True)
    shop.cli("branch", "delete", "dev")
    assert not pages.exists()
    shop.cli("gc", "--keep-days", 0)
    assert len(files(shop)) == 8
    shop.cli(*EVERYTHING)
    assert len(files(shop)) == 5


def test_a_running_job_keeps_what_it_read_and_what_it_staged(shop):
    with shop.workshop.warehouse() as job:
        job.prepare()
        read = job.published()
        query = Query(f"SELECT * FROM {GOLD}", {GOLD: read[GOLD]})
        (staged,) = job.stage_query(read[GOLD], {"": query})[""]
        reload(shop, 101)
        shop.cli(*EVERYTHING)
        assert job.rows(query) == [{"units": 600}]
        assert (shop.home / "store" / staged.location).exists()
    shop.cli(*EVERYTHING)
    assert len(files(shop)) == 5


def test_an_open_client_keeps_its_snapshot_however_old(shop):
    command = [sys.executable, "-c", CLIENT, shop.home / "warehouse.duckdb"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as client:
        client.stdout.readline()
        reload(shop, 101)
        shop.cli(*EVERYTHING)
        assert client.communicate("\n")[0].strip() == "[(600,)]"


def test_a_catalog_that_a_client_wrote_to_is_kept_and_named(shop):
    catalog = (shop.home / "warehouse.duckdb").resolve()
    with duckdb.connect(catalog) as client:
        client.execute("CREATE TABLE mine AS SELECT 42")
    reload(shop, 101)
    assert str(catalog) in shop.cli(*EVERYTHING).stderr
    assert len(files(shop, "catalogs")) == 2
    with duckdb.connect(catalog) as client:
        assert client.sql("FROM mine").fetchall() == [(42,)]


@pytest.mark.parametrize(("days_later", "left"), [(13, 8), (15, 5)])
def test_the_schedule_is_on_by_default_and_keeps_two_weeks(shop, monkeypatch, days_later, left):
    reload(shop, 101)
    (schedule,) = cleanup_definitions(shop.workshop.settings).schedules
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING
    later = time.time() + days_later * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert schedule.job.execute_in_process().success
    assert (len(files(shop)), shop.units(BRONZE)) == (left, [101, 200])
