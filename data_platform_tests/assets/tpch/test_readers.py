import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

from data_platform_tests.assets.tpch import raw

CLIENT = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
for statement in sys.stdin:
    print(connection.execute(statement).fetchall(), flush=True)
"""
FIRST_NAME = f"SELECT min(customer_name) FROM {raw.OUTREACH}"


@contextmanager
def analyst(deployment, read_only):
    command = [sys.executable, "-c", CLIENT, deployment.home / "warehouse.duckdb", str(read_only)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as client:

        def ask(statement):
            print(statement, file=client.stdin, flush=True)
            return client.stdout.readline()

        yield ask


def rename_customers(deployment):
    renamed = "SELECT * REPLACE (upper(c_name) AS c_name) FROM customer"
    raw.rewrite(deployment.landing("tpch"), "customer", renamed)


@pytest.mark.parametrize("read_only", [True, False])
def test_a_run_succeeds_while_a_client_holds_the_warehouse_open(loaded, read_only):
    loaded.cli("init")
    with analyst(loaded, read_only) as ask:
        assert "Customer#" in ask(FIRST_NAME)
        rename_customers(loaded)
        loaded.materialize("group:tpch")
        assert loaded.sql(FIRST_NAME) == [("CUSTOMER#000000001",)]
        assert "Customer#" in ask(FIRST_NAME)


def test_two_analysts_and_query_read_at_once(first_load):
    with analyst(first_load, True) as one, analyst(first_load, True) as other:
        assert "Customer#000000001" in one(FIRST_NAME)
        assert "Customer#000000001" in other(FIRST_NAME)
        assert "Customer#000000001" in first_load.cli("query", FIRST_NAME).stdout


def test_what_a_client_wrote_is_kept_and_reported_but_never_read(loaded, first_load):
    with analyst(loaded, read_only=False) as ask:
        ask("CREATE TABLE notes AS SELECT 'mine' AS note")
        ask("DROP VIEW tpch_bronze.orders")
    altered = (loaded.home / "warehouse.duckdb").resolve()
    assert f"kept in {altered}" in loaded.materialize("group:tpch").output
    assert loaded.contents() == first_load.contents()
    with duckdb.connect(altered, read_only=True) as kept:
        assert kept.sql("FROM notes").fetchall() == [("mine",)]
