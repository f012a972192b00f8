import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import dagster as dg
import duckdb
import pyarrow as pa
import pytest

from data_platform.settings import BigQuerySettings
from data_platform_tests import emulators
from data_platform_tests.workshop import Workshop


class Analyst:
    """Reads the datasets with the official client alone, knowing nothing of the records."""

    def __init__(self, settings):
        from data_platform.warehouse.bigquery.service import Service

        self.settings = settings
        self.client = Service(settings).client

    def id_of(self, name):
        return f"{self.settings.project}.{self.settings.prefix}{name}"

    def table(self, name):
        return self.client.get_table(self.id_of(name))

    def tables(self, schema):
        return sorted(table.table_id for table in self.client.list_tables(self.id_of(schema)))

    def arrow(self, name):
        rows = self.client.query(f"SELECT * FROM `{self.id_of(name)}`").result()
        found = rows.to_arrow(create_bqstorage_client=False)
        return pa.table(found.columns, names=found.column_names)

    def rows(self, name):
        return sorted((tuple(row.values()) for row in self.arrow(name).to_pylist()), key=repr)

    def jobs(self, run_id):
        jobs = self.client.list_jobs(min_creation_time=datetime.now(UTC) - timedelta(hours=1))
        return [job for job in jobs if job.labels.get("run") == run_id and not job.parent_job_id]


class BigQueryWorkshop(Workshop):
    def __init__(self, folder, instance, bigquery):
        super().__init__(folder, instance)
        self.settings = replace(self.settings, warehouse="bigquery", bigquery=bigquery)
        self.analyst = Analyst(bigquery)

    def sql(self, query):
        """Tests ask in DuckDB's dialect, so the tables that they name are copied into one."""
        with duckdb.connect() as copy:
            copy.execute("SET TimeZone = 'UTC'")
            for name in (name for name in self.published() if name in query):
                copy.register("arrow", self.analyst.arrow(name))
                copy.execute(f"CREATE SCHEMA IF NOT EXISTS {name.partition('.')[0]}")
                copy.execute(f"CREATE TABLE {name} AS FROM arrow")
            return copy.sql(query).fetchall()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """An emulator for each module, because it slows down with every table that it has seen."""
    if emulators.REAL_PROJECT:
        yield BigQuerySettings(
            emulators.REAL_PROJECT, os.environ.get("TEST_BIGQUERY_LOCATION", "US")
        )
        return
    with emulators.bigquery_emulator(tmp_path_factory.mktemp("bigquery")) as settings:
        yield settings


@pytest.fixture
def bigquery(server):
    with emulators.own_datasets(server) as settings:
        yield settings


@pytest.fixture
def workshop(tmp_path, bigquery):
    with dg.DagsterInstance.ephemeral() as instance:
        yield BigQueryWorkshop(tmp_path, instance, bigquery)
