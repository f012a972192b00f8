"""Runs that Dagster's web server and daemon start, timed as someone waiting for them would."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import dagster as dg
import requests

from benchmarks.interfaces import Domain, Timings
from benchmarks.sides import Home
from benchmarks.timing import CHECKOUT, SCRIPTS, WORK, Cost, environment_with
from data_platform.tables.project import domain_modules, load_project
from data_platform_tests.emulators import HOST, free_ports

# What the Materialize button sends.
LAUNCH = "mutation($run: ExecutionParams!) { launchRun(executionParams: $run) { __typename } }"
_PATIENCE_SECONDS = 1800


def from_ui_and_sensor(landed: Home, domain: Domain) -> Timings:
    home = Home(landed.name, WORK / "landing" / "watched")
    for name, start in (("UI launch, cold", _click), ("sensor launch, cold", _drop_files)):
        shutil.rmtree(home.landing, ignore_errors=True)
        # The button's run must find its files, and the sensor must not.
        watched = start is _drop_files
        served = (home if watched else landed).empty()
        with _dagster_dev(served, 15 if watched else 99_999) as (address, instance):
            started = start(address, domain, landed, home)
            yield name, Cost(_until_all_runs_end(instance, domain, served) - started)
    shutil.rmtree(home.landing)


def _click(address: str, domain: Domain, *_: Home) -> float:
    tables = load_project(domain_modules()).tables.values()
    keys = [{"path": table.name.split(".")} for table in tables if table.domain == domain.name]
    ends = zip(("start", "end"), domain.span.split("..."), strict=True) if domain.span else ()
    tags = [{"key": f"dagster/asset_partition_range_{end}", "value": month} for end, month in ends]
    selector = {
        "repositoryLocationName": "data_platform",
        "repositoryName": "__repository__",
        "jobName": "__ASSET_JOB",
        "assetSelection": keys,
    }
    run = {"selector": selector, "executionMetadata": {"tags": tags}}
    started = time.time()
    answer = requests.post(f"{address}/graphql", json={"query": LAUNCH, "variables": {"run": run}})
    if "LaunchRunSuccess" not in answer.text:
        raise SystemExit(f"The launch was refused: {answer.text}")
    return started


def _drop_files(address: str, domain: Domain, landed: Home, home: Home) -> float:
    shutil.copytree(landed.landing, home.landing, copy_function=os.link, dirs_exist_ok=True)
    return time.time()


def _until_all_runs_end(instance: dg.DagsterInstance, domain: Domain, home: Home) -> float:
    """When the run ended that published the domain's large table."""
    key = dg.AssetKey(domain.table.split("."))

    def ended() -> float | None:
        if instance.get_runs_count(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE])):
            raise SystemExit(f"A run failed. See {home.folder}.")
        event = instance.get_latest_materialization_event(key)
        record = event and instance.get_run_record_by_id(event.run_id)
        return record.end_time if record else None

    return _wait_for(ended)


@contextmanager
def _dagster_dev(home: Home, quiet_seconds: int) -> Iterator[tuple[str, dg.DagsterInstance]]:
    (port,) = free_ports(1)
    address = f"http://{HOST}:{port}"
    command = ["dev", "-w", CHECKOUT / "workspace.yaml", "--host", HOST, "--port", str(port)]
    variables = home.variables | {"DATA_PLATFORM_QUIET_SECONDS": quiet_seconds}
    with (home.folder / "dev.log").open("w") as log:
        process = subprocess.Popen(
            [SCRIPTS / "dagster", *command],
            cwd=home.folder,
            env=environment_with(variables),
            stdout=log,
            stderr=log,
            start_new_session=True,
        )

    def answers() -> bool:
        with suppress(requests.ConnectionError):
            return requests.get(f"{address}/server_info").ok
        return False

    try:
        _wait_for(answers)
        # Until the daemon has loaded the code, and its first ticks are over.
        _wait_for(lambda: "alerts skipped" in (home.folder / "dev.log").read_text())
        time.sleep(2)
        with dg.DagsterInstance.from_config(str(home.folder / "dagster")) as instance:
            yield address, instance
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _wait_for(condition: Callable[[], float | None]) -> float:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise SystemExit("Dagster did not get there. See dev.log in the home.")
        time.sleep(0.5)
    return found
