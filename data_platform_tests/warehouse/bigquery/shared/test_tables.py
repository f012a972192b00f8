# ruff: noqa: F401
import pytest

from data_platform_tests.tables.conftest import shop
from data_platform_tests.tables.test_checks import (
    test_a_check_across_two_tables_guards_the_other_one_too,
    test_a_check_can_run_alone_on_what_is_published,
    test_a_check_with_a_query_keeps_the_published_table,
    test_exactly_the_limit_passes,
)
from data_platform_tests.tables.test_contracts import (
    test_a_query_may_not_lose_a_value_to_its_contract,
    test_sql_polars_and_views_mix_and_match_columns_by_name,
    test_views_stay_readable_when_only_their_table_changes_its_columns,
)
from data_platform_tests.tables.test_sources import (
    test_a_folder_of_parts_is_one_table_that_tidying_never_shortens,
    test_an_optional_source_is_empty_until_its_first_file_which_has_no_baseline,
)
from data_platform_tests.warehouse.test_plain_assets import (
    test_a_plain_partition_replaces_only_itself_and_matches_columns_by_name,
    test_plain_assets_and_tables_read_each_other,
)

pytestmark = pytest.mark.bigquery
