# ruff: noqa: F401
import pytest

from data_platform_tests.tables.test_parameters import (
    shop,
    test_a_changed_value_makes_other_months_stale_and_the_published_config_rebuilds_them,
    test_sql_gets_every_type_bound_and_text_stays_text,
)

pytestmark = pytest.mark.bigquery
