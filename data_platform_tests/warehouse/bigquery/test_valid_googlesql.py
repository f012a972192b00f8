"""Google's own analyzer and reference engine, on the models and on the SQL that we generate."""

import math
from decimal import Decimal

import pytest

from data_platform.settings import BigQuerySettings, Settings
from data_platform.tables.auditing.failing_rows import count_failing, failing_rows
from data_platform.tables.auditing.measure import measure
from data_platform.tables.parameters import TYPES, values_for
from data_platform.tables.table import Run
from data_platform.warehouse.bigquery import statements
from data_platform.warehouse.bigquery.conform import conforming, require_exact_types
from data_platform.warehouse.bigquery.names import Names
from data_platform.warehouse.bigquery.shape import create_table
from data_platform.warehouse.connect import open_warehouse
from data_platform.warehouse.interface import Query
from data_platform.warehouse.parquet import write_parquet
from data_platform.warehouse.records import WHOLE, DataFile, StoredTable, Version, visible
from data_platform_tests import zetasql_engine
from data_platform_tests.assets.domain import real_project
from data_platform_tests.deployment import Deployment
from data_platform_tests.warehouse.bigquery import analyzer

pytestmark = pytest.mark.zetasql
NAMES = Names(BigQuerySettings("test-project"))
TABLES = real_project().tables
MODELS = [name for name, table in TABLES.items() if table.sql]
MONTH = "2024-01"


def with_rows(table):
    types = {column.name: column.type for column in table.columns}
    files = [] if table.is_view else [DataFile(location="published/stage/0", types=types)]
    version = Version(run_id="", files=files)
    return table.stored().with_versions({MONTH if table.monthly else WHOLE: version})


STORED = {name: with_rows(table) for name, table in TABLES.items()}


def analyse(sql, parameters=None):
    read = analyzer.tables_in(sql)
    contracts = {
        NAMES.of(name): [(column.name, column.type) for column in table.columns]
        for name, table in STORED.items()
        if NAMES.of(name) in read
    }
    resolved = analyzer.analyse(sql, contracts, parameters).resolved_statement
    return {out.name: analyzer.type_name(out.column.type) for out in resolved.output_column_list}


def defaults(table):
    values = values_for(table, {})
    return {n: (TYPES[p.type][0], p.typed(values[n])) for n, p in table.parameters.items()}


class Analysing:
    """A warehouse that only analyses what it is asked."""

    def proves(self, claim, tables):
        return False

    def rows(self, query):
        assert analyse(statements.over_tables(query.sql, query.tables, NAMES))
        return []


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_valid_and_gives_its_declared_types(name):
    table, stored = TABLES[name], STORED[name]
    query = statements.over_tables(table.sql, visible(STORED, table.needs), NAMES)
    found = analyse(query, defaults(table))
    if table.is_view:
        require_exact_types(stored, found)
        select = statements.select_view(
            stored, statements.over_published(table.sql, table.needs, NAMES)
        )
        statement = f"CREATE VIEW result AS {select}"
    else:
        select = conforming(stored, found, next(iter(stored.versions)), query)
        assert "the query gives" not in select
        statement = create_table("CREATE TABLE", "a.b.result", stored, select)
    declared = {column.name: column.type.partition("(")[0] for column in table.columns}
    assert analyse(statement, defaults(table)) == declared


@pytest.mark.parametrize("name", TABLES)
def test_every_check_is_valid(name):
    table, warehouse = TABLES[name], Analysing()
    run = Run(id="", warehouse=warehouse, landing=None, project=TABLES, history=None, warn=print)
    partitions = list(STORED[name].versions)
    measure(warehouse, name, visible(STORED, [name]), table.checks)
    for check in (check for check in table.checks if check.conditions or check.queries):
        count_failing(check, table, partitions, run, STORED)
        warehouse.rows(failing_rows(check, table, partitions, run, STORED))


def test_the_analyzer_refuses_what_the_emulator_takes():
    from zetasql.core import ServerError

    query = "SELECT order_key + 'one' AS n FROM tpch_bronze.orders"
    with pytest.raises(ServerError, match=r"Could not cast|No matching signature"):
        analyse(statements.over_tables(query, STORED, NAMES))


@pytest.fixture(scope="module")
def built(tmp_path_factory, project):
    deployment = Deployment(tmp_path_factory.mktemp("built"), project)
    deployment.cli("sample", "--from", MONTH, "--to", MONTH)
    deployment.materialize("*", MONTH)
    with open_warehouse(Settings(deployment.home, ""), print) as warehouse:
        yield warehouse


def comparable(value):
    is_number = isinstance(value, float | Decimal) and not math.isnan(value)
    return float(f"{value:.9g}") if is_number else value


@pytest.mark.parametrize("name", MODELS)
def test_the_reference_engine_and_duckdb_give_the_same_rows(name, built, tmp_path):
    table, published = TABLES[name], built.published()
    if any(column.type == "GEOGRAPHY" for column in table.columns):
        pytest.skip("The reference engine does not execute geography.")
    literals, files = {}, {}
    for needed in table.needs:
        columns = [c for c in TABLES[needed].columns if c.type != "GEOGRAPHY"]
        frame = built.scan(needed, visible(published, [needed])).select(c.name for c in columns)
        # Small tables stay whole, so that joins find their rows.
        frame = frame.collect()
        if frame.height > 300:
            frame = frame.head(40).vstack(frame.tail(40))
        literals[needed] = (columns, frame.rows())
        file = write_parquet(frame.lazy(), tmp_path / f"{needed}.parquet", columns)
        versions = {WHOLE: Version(run_id="", files=[file])}
        files[needed] = StoredTable(name=needed, columns=columns, versions=versions)
    query = Query(table.sql, files, defaults(table))
    expected = zetasql_engine.execute(table.sql, literals, query.parameters)
    found = [row.values() for row in built.rows(query)]
    assert expected
    assert sorted((tuple(map(comparable, row)) for row in found), key=repr) == sorted(
        (tuple(map(comparable, row)) for row in expected), key=repr
    )
