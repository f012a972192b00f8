import shutil

import pytest

from data_platform.samples import life_expectancy
from data_platform_tests.assets.domain import Domain


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    life_expectancy.write(folder, 0.001, [])
    return folder


@pytest.fixture
def domain(tmp_path, sample):
    """With the sample landed, and nothing built."""
    domain = Domain("life_expectancy", tmp_path)
    shutil.copytree(sample, domain.landing)
    return domain
