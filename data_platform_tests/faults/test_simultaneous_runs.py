"""Runs that overlap lose no publish, and never show a reader half of one."""

import time
from contextlib import closing
from functools import partial

import pytest

from data_platform.automation.due import stale
from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse
from data_platform_tests.faults import shop
from data_platform_tests.faults.processes import run

EIGHT_MONTHS = [f"2024-0{month}" for month in range(1, 9)]


def poll_until_done(site, processes, meanwhile=lambda: None):
    latest = {}
    while any(process.is_running() for process in processes):
        for table, months in shop.seen_by_client(site.home).items():
            assert all(months[m] >= was for m, was in latest.get(table, {}).items()), "went back"
            latest[table] = months
        site.seen_by_platform()
        meanwhile()
        time.sleep(0.1)
    assert latest
    for process in processes:
        assert (ended := process.wait()).ok, ended.output


@pytest.mark.parametrize("count", [3, pytest.param(8, marks=pytest.mark.soak)])
def test_runs_on_different_months_all_publish(site, count):
    months = EIGHT_MONTHS[:count]
    shop.land(site.home, 2, months)
    collect = partial(site.cli, "gc", "--keep-days", "0", "--reader-hours", "0")
    poll_until_done(site, [site.start(run, month) for month in months], collect)
    assert shop.seen_by_client(site.home) == dict.fromkeys(shop.TABLES, shop.whole(2, months))


@pytest.mark.soak
def test_runs_on_the_same_month_end_with_its_last_file_everywhere(site):
    processes = []
    for delivery in range(2, 10):
        shop.land(site.home, delivery)
        processes.append(site.start(run_again_if_the_file_changed))
        time.sleep(0.2)
    poll_until_done(site, processes)
    site.assert_holds(9)


def run_again_if_the_file_changed(home):
    ok, output = run(home)
    return run_again_if_the_file_changed(home) if "Run again" in output else (ok, output)


GATE = """
    import pathlib, time

    def gate(rows, *_):
        pathlib.Path("waiting").touch()
        while not pathlib.Path("go").exists():
            time.sleep(0.01)
        return rows
"""
SLOW_COPY = """
    SALES = "shop_bronze.sales"

    @polars_model("shop_gold.slow", inputs={"rows": Input(SALES, passes_through=True)})
    def slow(rows):
        "A copy."
        return gate(rows)
"""
RELATED = """
    people = Source("club_bronze.people", "People.", columns=[Field("id", "INT64")], transform=gate)
    visits = Source(
        "club_bronze.visits",
        "Visits.",
        columns=[Field("id", "INT64")],
        checks=Checks(relationship={"id": "club_bronze.people.id"}),
    )
"""


def with_slow_copy(workshop):
    shop.define(workshop)
    workshop.python("slow", GATE + SLOW_COPY)


def related(workshop):
    workshop.python("club", GATE + RELATED)


def test_a_table_whose_input_was_replaced_while_it_was_built_is_stale(site, workshop):
    slow = site.start(run, None, ["shop_gold.slow"], define=with_slow_copy)
    slow.wait_for(site.folder / "waiting")
    shop.land(site.home, 2)
    site.run()
    (site.folder / "go").touch()
    assert slow.wait().ok
    with_slow_copy(workshop)
    with closing(DuckDBWarehouse(site.home, "main", print)) as warehouse:
        behind = [due.item.table for due in stale(workshop.project(), warehouse.published())]
    assert behind == ["shop_gold.slow"]


def test_two_runs_cannot_each_pass_a_check_that_their_tables_fail_together(site):
    landing = site.home / "landing" / "club"
    landing.mkdir()
    (landing / "people.csv").write_text("id\n1\n2\n")
    (landing / "visits.csv").write_text("id\n1\n")
    (site.folder / "go").touch()
    site.run(None, define=related)
    for gate in ("go", "waiting"):
        (site.folder / gate).unlink()
    (landing / "people.csv").write_text("id\n1\n")
    (landing / "visits.csv").write_text("id\n1\n2\n")
    people = site.start(run, None, ["club_bronze.people"], define=related)
    people.wait_for(site.folder / "waiting")
    visits = site.start(run, None, ["club_bronze.visits"], define=related)
    visits.is_running(after=1)
    (site.folder / "go").touch()
    assert [people.wait().ok, visits.wait().ok] == [True, False]
    assert site.cli("query", "--json", "FROM club_bronze.visits") == '{"id": 1}\n'
