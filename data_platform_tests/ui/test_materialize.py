import dagster as dg
import pytest

from data_platform_tests.ui.demo import wait_for

pytestmark = pytest.mark.browser

OUTREACH = "tpch_gold.customer_outreach_metrics"
MONTHLY = "crime_gold.borough_monthly"


def test_materialize_runs_one_asset(screen):
    screen.open_table(OUTREACH)
    run = screen.finished_run(screen.launch(screen.button("Materialize")))
    assert run.is_success
    assert screen.materialized(run) == {(OUTREACH, None)}
    screen.open(f"/runs/{run.run_id}")
    screen.see("RUN_SUCCESS")


def test_materialize_runs_one_month(demo, screen):
    screen.open_table(MONTHLY)
    screen.button("Materialize").click()
    screen.choose_months(demo.months[1])
    run = screen.finished_run(screen.launch(screen.button("Launch 1 run")))
    assert run.is_success
    assert screen.materialized(run) == {(MONTHLY, demo.months[1])}


def test_materialize_builds_a_range_in_one_run(demo, screen):
    months = demo.months[2:5]
    screen.open_table(MONTHLY)
    screen.button("Materialize").click()
    screen.choose_months(f"[{months[0]}...{months[-1]}]")
    screen.see("3 partitions")
    backfill = screen.launch(screen.button("Launch backfill"))
    (started,) = wait_for(lambda: screen.runs_of(backfill), "the backfill's run")
    run = screen.finished_run(started.run_id)
    assert run.is_success
    assert screen.materialized(run) == {(MONTHLY, month) for month in months}


def test_materialize_all_succeeds_for_every_asset_and_month(demo, server, screen):
    before = demo.contents()
    screen.open("/asset-groups")
    screen.button("Materialize all").click()
    screen.page.get_by_role("button", name="All", exact=True).click()
    screen.see(f"{len(demo.months)} partitions")
    backfill = screen.launch(screen.button("Launch backfill"))
    assets = server.ask("{ assetNodes { assetKey { path } isPartitioned } }")["assetNodes"]

    def done():
        # Dagster marks a backfill as ended up to 30 seconds after its last run.
        ended = [run for run in screen.runs_of(backfill) if run.is_finished]
        covered = {key for run in ended for key in run.asset_selection}
        given_up = screen.instance.get_backfill(backfill).backfill_end_timestamp
        return len(covered) == len(assets) or given_up

    wait_for(done, "the backfill")
    runs = screen.runs_of(backfill)
    assert {run.status for run in runs} == {dg.DagsterRunStatus.SUCCESS}
    assert screen.materialized(*runs) == {
        (".".join(asset["assetKey"]["path"]), month)
        for asset in assets
        for month in (demo.months if asset["isPartitioned"] else [None])
    }
    assert demo.contents() == before
