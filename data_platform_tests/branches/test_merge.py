from unittest.mock import Mock

import dagster as dg
import duckdb
import pytest

from data_platform.tables.dagster.keys import on_branch
from data_platform.tables.dagster.resources import resources
from data_platform.warehouse.duckdb.catalog import Catalog
from data_platform.warehouse.duckdb.store import Store
from data_platform_tests.branches.shop import BRONZE, GOLD, SILVER

PLAIN = """
    import os

    @dg.asset(key=["notes"], deps=[dg.AssetKey(["shop_gold", "total"])])
    def notes() -> pl.DataFrame:
        assert os.environ["NOTES"] != "raise"
        return pl.DataFrame({"note": [os.environ["NOTES"]]})

    @dg.asset_check(asset=notes, blocking=True)
    def is_polite(notes: pl.DataFrame):
        return dg.AssetCheckResult(passed=notes["note"][0] != "rude")
"""
DELIVERY = """
    people = Source("club_bronze.people", "P.", [Field("id", "INT64")], delivery="club")
    visits = Source(
        "club_bronze.visits", "V.", [Field("id", "INT64")], delivery="club",
        checks=Checks(relationship={"id": "club_bronze.people.id"}),
    )
"""


@pytest.fixture
def dev(shop):
    shop.cli("branch", "create", "dev")
    return shop


def test_other_months_merge_and_the_branch_can_go_on(dev):
    dev.land("2024-02", 201)
    dev.run(BRONZE, SILVER, months="2024-02")
    for units in (101, 102):
        dev.land("2024-01", units)
        with dev.on("dev"):
            dev.run(BRONZE, SILVER)
        dev.cli("merge", "dev")
        assert dev.units(SILVER) == [units * 2, 402]
    assert "nothing new" in dev.cli("merge", "dev").output
    assert dev.json("diff", "dev") == []


@pytest.mark.parametrize("cut_at", [(Store, "advance"), (Catalog, "point_to")])
def test_a_merge_that_was_cut_off_shows_nothing_and_is_finished_by_repeating_it(
    dev, monkeypatch, cut_at
):
    def total():
        with duckdb.connect(dev.home / "warehouse.duckdb", read_only=True) as client:
            return client.sql(f"FROM {GOLD}").fetchall()

    dev.land("2024-01", 101)
    with dev.on("dev"):
        dev.run()
    with monkeypatch.context() as patch:
        patch.setattr(*cut_at, Mock(side_effect=OSError("No space left")))
        dev.refused("merge", "dev")
    assert total() == [(600,)]
    dev.cli("merge", "dev")
    assert total() == [(602,)]


def test_the_same_month_changed_on_main_is_named(dev):
    dev.land("2024-01", 101)
    with dev.on("dev"):
        dev.run(BRONZE)
    dev.land("2024-01", 102)
    dev.run(BRONZE)
    assert f"{BRONZE} 2024-01 has changed on main too" in dev.refused("merge", "dev")
    assert dev.units() == [102, 200]


def test_an_input_changed_on_main_is_named(dev):
    dev.doubling("units * 3")
    with dev.on("dev"):
        dev.run(SILVER)
    dev.land("2024-01", 101)
    dev.run(BRONZE)
    assert f"{SILVER} was built from {BRONZE} 2024-01" in dev.refused("merge", "dev")
    assert dev.units(SILVER) == [200, 400]


def test_tables_that_were_never_audited_together_do_not_meet(shop):
    tables = ("club_bronze.people", "club_bronze.visits")
    shop.workshop.python("club", DELIVERY)
    shop.workshop.land("club/people.csv", "id\n1\n2\n")
    shop.workshop.land("club/visits.csv", "id\n1\n")
    shop.run(*tables, months=None)
    shop.cli("branch", "create", "dev")
    visits = shop.workshop.land("club/visits.csv", "id\n2\n")
    with shop.on("dev"):
        shop.run(*tables, months=None)
    visits.unlink()
    shop.workshop.land("club/people.csv", "id\n1\n")
    shop.run(*tables, months=None)
    assert "visits was audited with club_bronze.people" in shop.refused("merge", "dev")


def test_a_refused_month_blocks_the_merge_until_that_month_and_all_after_it_ran(dev):
    dev.land("2024-01", 999)
    dev.land("2024-02", 201)
    with dev.on("dev"):
        dev.run(ok=False)
        dev.run(months="2024-02")
        assert f"{BRONZE} 2024-01" in dev.refused("merge", "dev")
        dev.land("2024-01", 101)
        dev.run(BRONZE)
        assert f"{SILVER} 2024-01" in dev.refused("merge", "dev")
        dev.run()
    dev.cli("merge", "dev")
    assert dev.units(GOLD) == [604]


def test_a_failed_run_that_cannot_be_repeated_is_rolled_back_instead(dev):
    dev.land("2024-01", 101)
    with dev.on("dev"):
        dev.run()
        dev.cli("rollback", dev.run(months="2024-07", ok=False))
    dev.cli("merge", "dev")
    assert dev.units() == [101, 200]


@pytest.mark.parametrize(("note", "named"), [("raise", "public.notes"), ("rude", "is_polite")])
def test_a_plain_asset_has_its_own_key_and_its_failure_blocks(dev, monkeypatch, note, named):
    dev.workshop.python("notes", PLAIN)
    assets = dev.workshop.plain_assets()
    monkeypatch.setattr(dev.workshop, "plain_assets", lambda: on_branch(assets))
    with dev.on("dev"):
        monkeypatch.setenv("NOTES", note)
        dev.run(ok=False)
        assert named in dev.refused("merge", "dev")
        monkeypatch.setenv("NOTES", "kind")
        dev.run()
    assert dg.AssetKey("notes") not in dev.workshop.instance.all_asset_keys()
    dev.cli("merge", "dev")
    assert dev.workshop.sql("FROM public.notes") == [("kind",)]


def test_a_job_of_ops_that_fails_blocks_too(dev):
    @dg.op(required_resource_keys={"warehouse"}, config_schema=bool, out=dg.Out(dg.Nothing))
    def load(context):
        assert context.op_config

    def run(works):
        job = dg.GraphDefinition("job", node_defs=[load])
        with dev.on("dev"):
            job.execute_in_process(
                {"ops": {"load": {"config": works}}},
                resources=resources(dev.workshop.settings),
                raise_on_error=False,
            )

    run(works=False)
    assert "the step load" in dev.refused("merge", "dev")
    run(works=True)
    dev.cli("merge", "dev")


def test_a_merge_does_not_bring_back_what_main_rolled_back(dev):
    dev.land("2024-01", 101)
    with dev.on("dev"):
        dev.run()
    dev.cli("rollback", dev.run())
    assert "2024-01-north.csv, which was rolled back" in dev.refused("merge", "dev")


def test_an_unknown_branch_is_an_error_and_a_name_is_never_a_path(dev, monkeypatch):
    before = sorted(dev.workshop.folder.rglob("*.duckdb"))
    for name in ("../../x", "a/b", "x'; DROP", "Dev", ""):
        for command in (("branch", "create"), ("branch", "delete"), ("diff",), ("merge",)):
            assert "cannot name a branch" in dev.refused(*command, name)
    assert "exists already" in dev.refused("branch", "create", "main")
    assert "cannot be deleted" in dev.refused("branch", "delete", "main")
    assert sorted(dev.workshop.folder.rglob("*.duckdb")) == before
    with dev.on("nope"):
        for command in (("log",), ("query", "SELECT 1"), ("rejected",), ("rollback", "x")):
            assert "no branch named nope" in dev.refused(*command)


def test_bigquery_is_pointed_to_the_dataset_prefix(shop, monkeypatch):
    monkeypatch.setenv("DATA_PLATFORM_WAREHOUSE", "bigquery")
    monkeypatch.setenv("DATA_PLATFORM_BIGQUERY_PROJECT", "p1-test")
    monkeypatch.setenv("DATA_PLATFORM_BIGQUERY_ENDPOINT", "http://127.0.0.1:9")
    monkeypatch.setenv("DATA_PLATFORM_BIGQUERY_READ_ENDPOINT", "127.0.0.1:9")
    commands = ["branch create a", "branch list", "branch delete a", "diff a", "merge a", "gc"]
    for command in [*commands, "forget a", "rerun a --branch b", "query --at a b"]:
        assert "DATA_PLATFORM_DATASET_PREFIX" in shop.refused(*command.split())
