import shutil

import pytest

from data_platform.samples import crime as sample
from data_platform.tables.project import SQL_FOLDER, domain_modules
from data_platform_tests.assets.crime.street_files import SAMPLE_MONTHS


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crime")
    sample.write(folder, 0.005, SAMPLE_MONTHS)
    return folder


@pytest.fixture
def crime(workshop):
    """The crime domain, run in this process."""
    workshop.modules = {m.__name__: m for m in domain_modules() if ".crime." in m.__name__}
    shutil.copytree(SQL_FOLDER / "crime", workshop.folder / "sql" / "crime")
    return workshop


@pytest.fixture
def landing(crime):
    folder = crime.folder / "landing" / "crime"
    folder.mkdir(parents=True)
    return folder
