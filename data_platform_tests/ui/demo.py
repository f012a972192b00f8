"""`make demo` and `make ui`, in a copy of the checkout."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import requests

from data_platform_tests.deployment import CHECKOUT, Deployment, copy_project

# Seconds. Only a failing test waits this long.
PATIENCE = 600
# The tests' own environment is on PATH, so there is nothing to install.
MAKE = ["make", "--no-print-directory", "--old-file=.venv/installed"]


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.5)
    return found


class Demo(Deployment):
    def __init__(self, folder):
        super().__init__(folder, copy_project(CHECKOUT, folder))
        shutil.copy(CHECKOUT / "Makefile", folder)
        shutil.copytree(CHECKOUT / "scripts", folder / "scripts")
        # Settings for other work, which the demo must not follow.
        self.own_home = folder / "own"
        self.env = {"DATA_PLATFORM_HOME": str(self.own_home), "DATA_PLATFORM_BRANCH": "mine"}
        (folder / ".env").write_text(f"DATA_PLATFORM_HOME={self.own_home}\n")
        self.home = folder / "demo"
        self.output = self.run(*MAKE, "demo").stdout
        self.env = {"DAGSTER_HOME": str(self.home / "dagster")}
        crime = self.landing("crime") / "synthetic"
        self.months = sorted(month.name for month in crime.glob("????-??"))


class Server:
    def __init__(self, process, port, log):
        self.process = process
        self.port = port
        self.log = log
        self.url = f"http://127.0.0.1:{port}"

    def answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(requests.ConnectionError, requests.Timeout):
            return requests.get(f"{self.url}/server_info", timeout=30).ok

    def ask(self, query):
        answer = requests.post(f"{self.url}/graphql", json={"query": query}, timeout=PATIENCE)
        answer.raise_for_status()
        return answer.json()["data"]

    def processes(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@contextmanager
def serving(demo):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = demo.folder / "ui.log"
    with log.open("w") as output:
        process = demo.start(
            *MAKE,
            "ui",
            f"PORT={port}",
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    server = Server(process, port, log)
    try:
        wait_for(server.answers, "the UI to start")
        yield server
    finally:
        # The home is thrown away, so nothing needs time to finish.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
