# ruff: noqa: F401
import pytest

from data_platform_tests.tables.test_months import (
    shop,
    test_a_column_is_added_month_by_month_but_retyped_only_for_all,
    test_a_month_is_the_same_in_any_range_and_has_its_own_metrics,
    test_a_new_part_has_no_baseline_and_a_part_that_left_carries_forward,
    test_a_range_names_every_bad_month_and_publishes_none,
    test_a_run_replaces_only_its_months_and_a_whole_table_reads_them_all,
    test_rows_of_another_month_are_refused_in_every_kind_of_table,
)

pytestmark = pytest.mark.bigquery
