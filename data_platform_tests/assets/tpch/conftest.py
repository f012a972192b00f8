import shutil

import pytest

from data_platform_tests.assets.tpch import raw
from data_platform_tests.deployment import Deployment


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    return raw.generate(tmp_path_factory.mktemp("tpch"), 0.002)


@pytest.fixture(scope="session")
def first_load(tmp_path_factory, project, original):
    deployment = Deployment(tmp_path_factory.mktemp("first_load"), project)
    raw.restore(deployment.landing("tpch"), original)
    deployment.materialize("group:tpch")
    return deployment


@pytest.fixture
def loaded(tmp_path, project, first_load):
    """A home with TPC-H published, as a restored backup of the first load."""
    shutil.copytree(first_load.home, tmp_path / "home", symlinks=True)
    return Deployment(tmp_path, project)
