import pytest

from data_platform_tests.browser import chromium, tab  # noqa: F401
from data_platform_tests.ui.demo import Demo, serving
from data_platform_tests.ui.screen import Screen


@pytest.fixture(scope="package")
def demo(tmp_path_factory):
    return Demo(tmp_path_factory.mktemp("new user"))


@pytest.fixture(scope="package")
def server(demo):
    with serving(demo) as started:
        yield started


@pytest.fixture
def screen(demo, server, tab):  # noqa: F811
    with demo.instance() as instance:
        yield Screen(tab.page, server, instance)
    assert tab.errors == []
    assert tab.outside_requests == []
