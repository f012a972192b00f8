"""Runs and commands in processes of their own. They fork from one that has made the imports, so
that they start at once and a fault lands in the work."""

import contextlib
import io
import itertools
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

import dagster as dg
from click.testing import CliRunner

from data_platform.cli import main
from data_platform.settings import Settings
from data_platform_tests.faults import shop
from data_platform_tests.workshop import Workshop

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        __name__,
        "pytest",
        "dagster._core.storage.runs",
        "dagster._core.storage.event_log",
        "dagster._core.storage.legacy_storage",
        "data_platform.warehouse.duckdb.translate",
        "sqlglot.dialects.bigquery",
        "sqlglot.dialects.duckdb",
    ]
)
_OWN = ("DATA_PLATFORM_", "DAGSTER_HOME")
_FILE_EVENTS = {"open", "os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.symlink"}


@dataclass
class Ended:
    # None if the process died.
    ok: bool | None
    output: str = ""
    # How often it opened, made, renamed or removed something in the store.
    file_operations: int = 0


def run(home, months=shop.BOTH, tables=(), branch="main", define=shop.define):
    """An action: materializes the shop. Gives whether that worked, and else the error."""
    with tempfile.TemporaryDirectory(dir=os.environ["WORKSHOPS"]) as folder:
        workshop = Workshop(Path(folder), dg.DagsterInstance.ephemeral())
        workshop.settings = Settings(home=home, landing=str(home / "landing"), branch=branch)
        define(workshop)
        with contextlib.redirect_stderr(io.StringIO()) as log:
            try:
                workshop.run(*tables, months=months)
            except AssertionError as error:
                return False, str(error).strip() or log.getvalue()
        return True, workshop.instance.get_runs()[0].run_id


def command(home, *arguments):
    """An action: `data-platform`."""
    environment = dict.fromkeys(name for name in os.environ if name.startswith(_OWN))
    environment["DATA_PLATFORM_HOME"] = str(home)
    result = CliRunner().invoke(main, arguments, env=environment, catch_exceptions=False)
    return result.exit_code == 0, result.output


class Process:
    """`kill_at` is the number of a file operation, and how many seconds after its start to die."""

    def __init__(self, folder, action, home, *arguments, kill_at=None, limits=(), **options):
        self._results, sender = FORKS.Pipe(duplex=False)
        work = (action, home, arguments, options)
        self._process = FORKS.Process(target=_act, args=(sender, folder, work, kill_at, limits))
        self._process.start()
        sender.close()
        self.pid = self._process.pid

    def is_running(self, after=0):
        return not self._results.poll(after)

    def wait_for(self, path):
        while not path.exists():
            assert self.is_running(after=0.01), self.wait().output

    def wait(self, seconds=180):
        try:
            assert self._results.poll(seconds), f"still running after {seconds} s"
            return self._results.recv()
        except EOFError:
            self._process.join()
            assert self._process.exitcode == -signal.SIGKILL
            return Ended(None)
        finally:
            self.kill()

    def kill(self):
        self._process.kill()
        self._process.join()


def _act(sender, folder, work, kill_at, limits):
    action, home, arguments, options = work
    os.chdir(folder)
    os.environ["WORKSHOPS"] = str(folder)
    for kind, limit in limits:
        resource.setrlimit(kind, (limit, limit))
    counter, store = itertools.count(), str(home / "store")

    def watch(event, details):
        in_store = event in _FILE_EVENTS and any(str(d).startswith(store) for d in details[:2])
        if in_store and next(counter) == (kill_at[0] if kill_at else -1):
            if not kill_at[1]:
                _die()
            threading.Timer(kill_at[1], _die).start()

    sys.addaudithook(watch)
    try:
        ok, output = action(home, *arguments, **options)
    except Exception as error:
        ok, output = False, f"Uncaught {error!r}"
    sender.send(Ended(ok, output, next(counter)))


def _die():
    os.kill(os.getpid(), signal.SIGKILL)
