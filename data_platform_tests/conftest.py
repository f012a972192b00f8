import os

import dagster as dg
import pytest

from data_platform_tests.deployment import CHECKOUT, Deployment, copy_project
from data_platform_tests.workshop import Workshop

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
os.environ["NO_GCE_CHECK"] = "true"
if not os.environ.get("TEST_BIGQUERY_PROJECT"):
    # No test may come upon real credentials.
    os.environ["GOOGLE_APPLICATION_CREDENTIALS"] = "/nonexistent"
REAL_DATA = CHECKOUT / os.environ.get("REAL_DATA", "../shared/data")


@pytest.fixture(scope="session")
def real_data():
    """Publishers' own files, which are never committed."""
    if not REAL_DATA.is_dir():
        pytest.skip("REAL_DATA does not name a folder of publishers' files")
    return REAL_DATA.resolve()


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A copy of the code, so that editing the checkout during a test run disturbs nothing."""
    return copy_project(CHECKOUT, tmp_path_factory.mktemp("project"))


@pytest.fixture
def deployment(tmp_path, project):
    return Deployment(tmp_path, project)


@pytest.fixture
def workshop(tmp_path):
    with dg.DagsterInstance.ephemeral() as instance:
        yield Workshop(tmp_path, instance)
