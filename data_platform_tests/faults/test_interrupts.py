"""Ctrl-C and termination end a run promptly, whatever it is doing, and publish nothing."""

import os
import signal
import socket
import time

import dagster as dg
import pytest
from dagster_graphql import DagsterGraphQLClient

from data_platform_tests.faults import shop
from data_platform_tests.faults.processes import run

PROMPTLY = 15
# Hours of work.
ENDLESS_SQL = f"""
SELECT a.month, MAX(MOD(a.sale_id * b.sale_id + c.sale_id * d.sale_id, 1000003)) AS n
FROM {shop.BRONZE} AS a, {shop.BRONZE} AS b, {shop.BRONZE} AS c, {shop.BRONZE} AS d
GROUP BY a.month
"""
HEADER = "materialize: monthly\ncolumns: {n: {type: INT64}}"
ENDLESS_POLARS = """
    @polars_model("shop_gold.endless", inputs={"rows": Input("shop_bronze.sales", ["sale_id"])},
                  columns=[Column("n", "INT64")])
    def endless(rows):
        "Many minutes of work."
        pairs = rows.join(rows, how="cross", suffix="_b")
        triples = pairs.join(rows, how="cross", suffix="_c")
        return triples.select(n=(pl.sum_horizontal(pl.all()) % 1009).max())
"""


def in_sql(workshop):
    shop.define(workshop)
    workshop.model("shop_gold.endless", HEADER, ENDLESS_SQL)


def in_polars(workshop):
    shop.define(workshop)
    workshop.python("endless", ENDLESS_POLARS)


def wait_until_at_work(home, is_running):
    while not any((home / "store" / "scratch").glob("2*")):
        assert is_running()
        time.sleep(0.02)
    time.sleep(0.5)


def interruptible_run(home, *arguments, **options):
    try:
        return run(home, *arguments, **options)
    except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
        return False, "Interrupted"


@pytest.mark.parametrize(
    ("define", "months", "before"),
    [
        (in_sql, shop.BOTH, []),
        (in_sql, shop.BOTH, [shop.BRONZE]),  # The query is then staged ahead of its step.
        (in_polars, None, []),
        pytest.param(in_sql, "2024-01", [], marks=pytest.mark.soak),
    ],
)
def test_ctrl_c_ends_a_long_query(site, define, months, before):
    process = site.start(interruptible_run, months, [*before, "shop_gold.endless"], define=define)
    wait_until_at_work(site.home, process.is_running)
    os.kill(process.pid, signal.SIGINT)
    assert "Interrupted" in process.wait(PROMPTLY).output
    assert "endless" not in site.cli("log")
    site.assert_holds(1)


@pytest.fixture
def endless(deployment, first_delivery, empty_site):
    empty_site.copy_from(first_delivery)
    deployment.use_instance(deployment.folder / "instance")
    shop.deploy(deployment)
    text = f"/*\ndescription: Endless.\n{HEADER}\n*/{ENDLESS_SQL}"
    deployment.write("sql/shop/gold/endless.sql", text)
    return deployment


@pytest.mark.soak
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_the_real_command_exits_on_a_signal(endless, empty_site, sent):
    with endless.start(*endless.materialize_command("shop_gold/endless", shop.BOTH)) as process:
        try:
            wait_until_at_work(endless.home, lambda: process.poll() is None)
            process.send_signal(sent)
            _, log = process.communicate(timeout=PROMPTLY)
        finally:
            process.kill()
    assert process.returncode == 1 and "Interrupted" in log, log
    empty_site.assert_holds(1)


@pytest.mark.soak
def test_the_ui_terminates_a_long_query(endless, empty_site):
    """Through the mutations that the Launch and Terminate buttons send."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    serve = ["dagster-webserver", "-h", "127.0.0.1", "-p", str(port), "-m"]
    (endless.folder / "instance" / "dagster.yaml").write_text(
        "telemetry: {enabled: false}\n"
        "run_coordinator: {module: dagster.core.run_coordinator, class: DefaultRunCoordinator}\n"
    )
    with endless.start(*serve, "data_platform.definitions", stdout=None, stderr=None) as server:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                assert server.poll() is None
                time.sleep(0.2)
            client = DagsterGraphQLClient("127.0.0.1", port)
            first, last = shop.MONTHS
            run_id = client.submit_job_execution(
                "__ASSET_JOB",
                asset_selection=[["shop_gold", "endless"]],
                tags={
                    "dagster/asset_partition_range_start": first,
                    "dagster/asset_partition_range_end": last,
                },
            )
            failed = dg.DagsterRunStatus.FAILURE
            wait_until_at_work(endless.home, lambda: client.get_run_status(run_id) != failed)
            client.terminate_run(run_id)
            deadline = time.monotonic() + PROMPTLY
            while client.get_run_status(run_id) != dg.DagsterRunStatus.CANCELED:
                assert time.monotonic() < deadline
                time.sleep(0.2)
            with endless.instance() as instance:
                (start,) = instance.all_logs(run_id, of_type=dg.DagsterEventType.STEP_START)
            with pytest.raises(ProcessLookupError):
                while time.monotonic() < deadline:
                    os.kill(start.dagster_event.pid, 0)
                    time.sleep(0.2)
        finally:
            server.terminate()
    shop.land(endless.home, 2)
    empty_site.run()
    empty_site.assert_holds(2)
