"""The same pages from the other warehouse."""

from dataclasses import replace

import pytest

from data_platform.reports.page import Reader
from data_platform.reports.pages import domain_pages
from data_platform.settings import BigQuerySettings
from data_platform.warehouse.connect import open_warehouse
from data_platform_tests import emulators
from data_platform_tests.reports.dashboard import MONTHS, TAXI_MONTH, Dashboard

DOMAINS = {"crime": MONTHS, "life_expectancy": [], "taxi": [TAXI_MONTH], "tpch": []}


@pytest.mark.zetasql
@pytest.mark.parametrize("domain", DOMAINS)
def test_googles_analyzer_accepts_every_query_of_a_page(loaded, domain, monkeypatch):
    from data_platform.warehouse.bigquery.names import Names
    from data_platform.warehouse.bigquery.statements import over_published
    from data_platform_tests.warehouse.bigquery.analyzer import analyse

    names, accepted = Names(BigQuerySettings("test-project")), []
    with open_warehouse(loaded.settings, print) as warehouse:
        rows = warehouse.rows

        def analysed_rows(query):
            columns = {
                names.of(name): [(column.name, column.type) for column in table.columns]
                for name, table in query.tables.items()
            }
            sql = over_published(query.sql, query.tables, names)
            accepted.append(analyse(sql, columns, query.parameters))
            return rows(query)

        monkeypatch.setattr(warehouse, "rows", analysed_rows)
        domain_pages()[domain].content(Reader(warehouse, warehouse.published()))
    assert len(accepted) > 1


def rounded(value):
    """Sums of floats differ in their last digits."""
    if isinstance(value, dict):
        return {key: rounded(one) for key, one in value.items()}
    if isinstance(value, list):
        return [rounded(one) for one in value]
    return round(value, 6) if isinstance(value, float) else value


@pytest.mark.bigquery
@pytest.mark.parametrize("domain", DOMAINS)
def test_a_page_is_the_same_from_bigquery(loaded, domain, tmp_path):
    cloud = Dashboard(tmp_path)
    with emulators.bigquery_emulator(tmp_path) as server:
        cloud.settings = replace(
            cloud.settings, landing=loaded.settings.landing, warehouse="bigquery", bigquery=server
        )
        cloud.build(domain, DOMAINS[domain])
        assert cloud.write().shown == [domain]
    found, expected = cloud.page(domain), loaded.page(domain)
    assert found.headlines() == expected.headlines()
    assert found.text(".cards") == expected.text(".cards")
    assert rounded(found.embedded) == rounded(expected.embedded)
    assert cloud.page("quality").embedded["charts"]
