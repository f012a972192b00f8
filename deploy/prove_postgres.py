"""Proves deploy/dagster.yaml, backup and restore against a real PostgreSQL on 127.0.0.1.

Run `python deploy/prove_postgres.py` in a checkout with the extras dev and postgres."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from data_platform_tests.assets.tpch import raw
from data_platform_tests.automation.test_daemon import daemon
from data_platform_tests.deployment import CHECKOUT, Deployment, copy_project
from data_platform_tests.receiver import Receiver

Status = dg.DagsterRunStatus
# Holds its place in the queue until the script lets it go.
WAITING_JOB = """
@dg.op(out=dg.Out(dg.Nothing))
def wait():
    import pathlib, time
    while not pathlib.Path("go").exists():
        time.sleep(0.2)

@dg.job
def waiting():
    wait()

defs = dg.Definitions.merge(defs, dg.Definitions(jobs=[waiting]))
"""


def run_postgres(program, *arguments, **options):
    # Debian keeps the server's programs off the path, beside initdb.
    folders = [Path(found).resolve().parent for found in [shutil.which("initdb")] if found]
    folders += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if not folders:
        raise SystemExit("Install PostgreSQL's server first.")
    command = [folders[0] / program, *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd="/", **options)


@contextmanager
def postgres():
    # No setting of the caller's may lead to another server.
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        password = secrets.token_hex()
        login = ["-U", "dagster", "-A", "scram-sha-256", "--pwfile", f"{folder}/password"]
        Path(folder, "password").write_text(password)
        data = f"{folder}/data"
        run_postgres("initdb", "-D", data, *login, user=user)
        options = f"-p {port} -h 127.0.0.1 -k ''"
        run_postgres("pg_ctl", "start", "-D", data, "-o", options, "-l", f"{data}/log", user=user)
        try:
            os.environ.update(PGHOST="127.0.0.1", PGPORT=str(port), PGUSER="dagster")
            os.environ.update(PGPASSWORD=password)
            yield
        finally:
            run_postgres("pg_ctl", "stop", "-D", data, "-m", "immediate", user=user)


def install(folder, project):
    """A home whose Dagster instance has the settings of deploy/ and a new database."""
    deployment = Deployment(folder, project)
    shutil.copy(CHECKOUT / "deploy" / "dagster.yaml", deployment.env["DAGSTER_HOME"])
    run_postgres("createdb", folder.name)
    os.environ["PGDATABASE"] = folder.name
    return deployment


def prove_daemon(live, receiver):
    live.env |= {"DATA_PLATFORM_ALERT_WEBHOOK": receiver.url, "DATA_PLATFORM_ALERT_SECONDS": "1"}
    live.env["DATA_PLATFORM_QUIET_SECONDS"] = "1"
    with live.instance() as instance, daemon(live) as (wait_until, _):

        def runs(status, job="waiting"):
            return instance.get_runs(dg.RunsFilter(job_name=job, statuses=[status]))

        wait_until(lambda: runs(Status.SUCCESS, "build_tables"))
        assert not list((live.home / "dagster").rglob("*.db"))
        print("ok: the sensor loaded TPC-H, with no SQLite file in DAGSTER_HOME")

        launch = ("dagster", "job", "launch", "-m", "data_platform.definitions", "-j", "waiting")
        for _ in range(3):
            live.run(*launch)
        wait_until(lambda: len(runs(Status.STARTED)) == 2)
        (queued,) = runs(Status.QUEUED)
        victim = runs(Status.STARTED)[0]
        (start,) = instance.all_logs(victim.run_id, of_type=dg.DagsterEventType.RUN_START)
        os.kill(start.dagster_event.pid, signal.SIGKILL)
        wait_until(lambda: receiver.titles == ["Run failed"])
        (live.folder / "go").touch()
        wait_until(lambda: len(runs(Status.SUCCESS)) == 3 and "Recovered" in receiver.titles)
        first_end = instance.get_run_record_by_id(victim.run_id).end_time
        assert instance.get_run_record_by_id(queued.run_id).start_time > first_end
        print("ok: the third run waited until one of two had ended")
        assert victim.run_id in [run.parent_run_id for run in runs(Status.SUCCESS)]
        assert receiver.titles == ["Run failed", "Recovered"]
        print("ok: a killed run was retried, with one alert and one recovery")

        (live.folder / "go").unlink()
        live.run(*launch, "--tags", '{"dagster/max_runtime": "1", "dagster/max_retries": "0"}')
        wait_until(lambda: len(runs(Status.FAILURE)) == 2)
        (live.folder / "go").touch()
        print("ok: run monitoring ended a run that was past its time")


def main(folder, receiver):
    project = copy_project(CHECKOUT, folder / "project")
    with (project / "data_platform" / "definitions.py").open("a") as definitions:
        definitions.write(WAITING_JOB)
    live = install(folder / "live", project)
    live.cli("init")
    raw.generate(live.landing("tpch"), 0.002)
    prove_daemon(live, receiver)

    dump, archive = folder / "dagster.dump", folder / "warehouse.tar"
    run_postgres("pg_dump", "--format=custom", "--file", dump)
    live.run("sh", str(CHECKOUT / "deploy" / "backup.sh"), str(archive), "landing", "alerts")
    contents, history = live.contents(), live.history(raw.OUTREACH)
    shutil.rmtree(live.folder)

    restored = install(folder / "restored", project)
    run_postgres("pg_restore", "--no-owner", "--dbname", "restored", dump)
    restored.run("tar", "-C", str(restored.home), "-xf", str(archive))
    restored.cli("init")
    assert contents and restored.contents() == contents
    assert history and restored.history(raw.OUTREACH) == history
    restored.cli("status", "--strict")
    restored.materialize("group:tpch")
    assert restored.history(raw.OUTREACH)[0]["reused"]
    print("ok: a restore elsewhere has the same tables and history, and rebuilds nothing")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, postgres(), Receiver() as webhook:
        main(Path(scratch), webhook)
