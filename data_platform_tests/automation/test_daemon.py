import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import dagster as dg

from data_platform.samples import crime


@contextmanager
def daemon(deployment):
    log = deployment.folder / "daemon.log"
    with log.open("w") as output:
        process = deployment.start(
            *("dagster-daemon", "run", "-m", "data_platform.definitions"),
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def wait_until(condition):
        deadline = time.monotonic() + 180
        while not condition():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-6000:]
            time.sleep(0.5)

    try:
        yield wait_until, log
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_a_dropped_file_reaches_gold_once(deployment):
    crime.write(deployment.folder / "sample", 0.001, ["2024-01"])
    (file,) = (deployment.folder / "sample").rglob("*-metropolitan-street.csv")
    deployment.env["DATA_PLATFORM_QUIET_SECONDS"] = "1"
    succeeded = dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS])
    with deployment.instance() as instance, daemon(deployment) as (wait_until, log):
        shutil.copy(file, deployment.landing("crime"))
        wait_until(lambda: instance.get_runs_count(succeeded))
        shutil.copy(file, deployment.landing("crime"))
        seen = len(log.read_text())
        noticed, passed_over = "crime_files skipped: Files have", "crime_files skipped: Nothing"
        wait_until(lambda: passed_over in log.read_text()[seen:].partition(noticed)[2])
        assert instance.get_runs_count() == 1
    rows = len(file.read_text().splitlines()) - 1
    assert deployment.sql("SELECT sum(crimes) FROM crime_gold.borough_monthly") == [(rows,)]
    assert len(deployment.history("crime_gold.borough_monthly", "2024-01")) == 1
