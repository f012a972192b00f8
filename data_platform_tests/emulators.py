"""BigQuery and Cloud Storage for tests: emulators on 127.0.0.1, or a real project if named."""

import os
import socket
import subprocess
import time
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest

from data_platform.settings import BigQuerySettings
from data_platform_tests.deployment import CHECKOUT

INSTALLED = CHECKOUT / ".venv-emulators"
REAL_PROJECT = os.environ.get("TEST_BIGQUERY_PROJECT")
HOST = "127.0.0.1"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in sockets]


@contextmanager
def serving(command, port, folder):
    subprocess.run([CHECKOUT / "scripts" / "install-emulators.sh"], check=True)
    log = folder / "emulator.log"
    environment = {"HOME": str(INSTALLED / "home"), "NO_GCE_CHECK": "true"}
    with log.open("w") as output:
        process = subprocess.Popen(
            [INSTALLED / "bin" / command[0], *map(str, command[1:])],
            cwd=folder,
            env=environment,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + 180
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def bigquery_emulator(folder):
    port, read_port = free_ports(2)
    command = ["local-bigquery", "--host", HOST, "--port", port, "--grpc-port", read_port]
    with serving([*command, "--project", "test-project", "--data-dir", "data"], port, folder):
        yield BigQuerySettings(
            "test-project", endpoint=f"http://{HOST}:{port}", read_endpoint=f"{HOST}:{read_port}"
        )


@contextmanager
def storage_emulator(folder):
    (port,) = free_ports(1)
    command = ["gcp-storage-emulator", "start", "--host", HOST, "--port", port, "--in-memory"]
    with serving(command, port, folder):
        yield f"http://{HOST}:{port}"


@contextmanager
def own_datasets(server):
    """Settings with a prefix that nobody else has. Its datasets are deleted afterwards."""
    from data_platform.warehouse.bigquery.service import Service

    settings = replace(server, prefix=f"test_{uuid.uuid4().hex[:12]}_")
    try:
        yield settings
    finally:
        client = Service(settings).client
        for dataset in client.list_datasets():
            if dataset.dataset_id.startswith(settings.prefix):
                client.delete_dataset(dataset.reference, delete_contents=True)


def variables(settings):
    return {
        "DATA_PLATFORM_WAREHOUSE": "bigquery",
        "DATA_PLATFORM_DATASET_PREFIX": settings.prefix,
        "DATA_PLATFORM_BIGQUERY_PROJECT": settings.project,
        "DATA_PLATFORM_BIGQUERY_LOCATION": settings.location,
        "DATA_PLATFORM_BIGQUERY_ENDPOINT": settings.endpoint,
        "DATA_PLATFORM_BIGQUERY_READ_ENDPOINT": settings.read_endpoint,
    }
