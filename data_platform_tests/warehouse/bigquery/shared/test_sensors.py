# ruff: noqa: F401
import pytest

from data_platform_tests.automation.conftest import automated, shop
from data_platform_tests.automation.test_sensors import (
    test_new_content_starts_its_month_and_all_downstream_once,
)

pytestmark = pytest.mark.bigquery
