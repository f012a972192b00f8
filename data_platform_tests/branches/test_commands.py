"""The real `dagster` and `data-platform` commands, on TPC-H."""

import json
import re
import shutil
import time

import dagster as dg
import duckdb
import polars as pl
import pytest

from data_platform_tests.deployment import CHECKOUT, Deployment

ORDERS = "tpch_bronze.orders"
OUTREACH = "tpch_gold.customer_outreach_metrics"
TOTAL = f"SELECT SUM(total_price) AS total FROM {ORDERS}"
STALLS = """
import time

import dagster as dg


@dg.asset(key=["extra", "stall"], required_resource_keys={"warehouse"})
def stall(context) -> None:
    (context.resources.warehouse.store.home / "stalled").touch()
    time.sleep(300)
"""


def records(deployment, *arguments):
    return [json.loads(line) for line in deployment.cli(*arguments, "--json").stdout.splitlines()]


def raise_first_order(deployment, by):
    (path,) = deployment.landing("tpch").rglob("orders.parquet")
    price = pl.col("o_totalprice")
    raised = pl.when(pl.col("o_orderkey") == 1).then(price + by).otherwise(price)
    pl.read_parquet(path).with_columns(raised.cast(pl.Decimal(15, 2))).write_parquet(path)


def release(deployment, branch, ok):
    """Runs the recipe as the manual prints it."""
    manual = (CHECKOUT / "docs" / "branches.md").read_text()
    (recipe,) = re.findall(r"```sh\n(set -e.*?)```", manual, re.DOTALL)
    return deployment.run("env", f"BUILD={branch}", "sh", "-c", recipe, ok=ok)


def bytes_written(deployment, *arguments):
    def files():
        paths = (path for path in deployment.home.rglob("*") if "dagster" not in path.parts)
        return {(p, s.st_ctime_ns, s.st_size) for p in paths if p.is_file() and (s := p.lstat())}

    before = files()
    deployment.cli(*arguments)
    return sum(size for *_, size in files() - before)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory, project):
    deployment = Deployment(tmp_path_factory.mktemp("loaded"), project)
    deployment.cli("sample", "tpch", "--scale", "0.002")
    deployment.materialize("group:tpch")
    return deployment


@pytest.fixture
def tpch(loaded, deployment):
    shutil.copytree(loaded.home, deployment.home, symlinks=True, dirs_exist_ok=True)
    return deployment


def test_a_release_is_all_or_nothing_and_can_be_rolled_back(tpch):
    total, before = tpch.sql(TOTAL)[0][0], tpch.contents()
    (first,) = tpch.history(ORDERS)
    raise_first_order(tpch, 100)
    # Bronze and silver pass, and the last table fails.
    path = "sql/tpch/gold/customer_outreach_metrics.sql"
    tpch.edit(path, "  o.customer_key,\n", "  0 AS customer_key,\n")
    tpch.edit(path, "{doc: Who to contact.}", "{type: INT64}")
    release(tpch, "1", ok=False)
    assert OUTREACH in tpch.cli("merge", "ci-1", ok=False).stderr
    assert (tpch.contents(), tpch.history(ORDERS)) == (before, [first])
    assert [b["unfinished_runs"] for b in records(tpch, "branch", "list")] == [0, 1]
    tpch.env["DATA_PLATFORM_BRANCH"] = "ci-1"
    assert {row["customer_key"] for row in records(tpch, "rejected", OUTREACH)} == {0}
    del tpch.env["DATA_PLATFORM_BRANCH"]
    (diff,) = records(tpch, "diff", "ci-1", ORDERS)
    assert (diff["added"], diff["removed"], diff["changed_by_column"]) == (0, 0, {"total_price": 1})

    shutil.copy(CHECKOUT / path, tpch.project / path)
    release(tpch, "2", ok=True)
    assert tpch.sql(TOTAL) == [(total + 100,)]
    merged, earlier = records(tpch, "log", "--limit", "2")
    assert (merged["action"], merged["note"]) == ("merge", "ci-2")
    assert "tpch_bronze.lineitem" not in [change["table"] for change in merged["changes"]]
    assert tpch.history(ORDERS)[0]["SUM(total_price)"] == pytest.approx(float(total + 100), abs=1)
    assert records(tpch, "query", TOTAL, "--at", earlier["snapshot"]) == [{"total": str(total)}]

    assert 0 < bytes_written(tpch, "rollback", merged["run_id"]) < 1_000_000
    assert tpch.history(ORDERS)[0]["version"] == first["version"]
    assert "orders.parquet was rolled back" in tpch.materialize("group:tpch").output
    tpch.cli("gc", "--keep-days", "0", "--reader-hours", "0")
    assert tpch.contents() == before


def test_a_rerun_uses_the_bronze_that_the_run_saw_and_says_that_the_code_changed(tpch):
    (first,) = records(tpch, "log", "--limit", "1")
    highest = f"SELECT MAX(max_order_value) FROM {OUTREACH}"
    ((then,),) = tpch.sql(highest)
    tpch.cli("forget", "tpch/synthetic/orders.parquet")
    assert tpch.sql(TOTAL) == [(None,)]
    shutil.rmtree(tpch.landing("tpch"))
    path = "sql/tpch/gold/customer_outreach_metrics.sql"
    tpch.edit(path, "MAX(o.total_price)", "MAX(o.total_price) + 1")
    (rerun,) = records(tpch, "rerun", first["run_id"][:8], "--branch", "again")
    assert rerun["code_changed"] == [OUTREACH]
    tpch.env["DATA_PLATFORM_BRANCH"] = "again"
    tpch.cli("export", "gift.duckdb", "tpch_gold")
    with tpch.instance() as instance:
        assert dg.AssetKey(["branch", "again", *OUTREACH.split(".")]) in instance.all_asset_keys()
    shutil.rmtree(tpch.home)
    with duckdb.connect(tpch.folder / "gift.duckdb", read_only=True) as gift:
        assert gift.sql(highest).fetchall() == [(then + 1,)]


def test_a_killed_run_blocks_the_merge(deployment):
    deployment.write("data_platform/assets/extra/stall.py", STALLS)
    deployment.env["DATA_PLATFORM_BRANCH"] = "dev"
    command = deployment.materialize_command("branch/dev/extra/stall")
    assert "no branch named dev" in deployment.run(*command, ok=False).output
    deployment.cli("branch", "create", "dev")
    with deployment.start(*command) as run:
        try:
            while not (deployment.home / "stalled").exists():
                assert run.poll() is None, run.stderr.read()
                time.sleep(0.05)
            assert "still going" in deployment.cli("branch", "delete", "dev", ok=False).stderr
        finally:
            run.kill()
    assert "extra.stall" in deployment.cli("merge", "dev", ok=False).stderr


def test_quick_commands_import_nothing_heavier_than_duckdb(loaded, deployment):
    deployment.env = loaded.env | {"PYTHONPROFILEIMPORTTIME": "1"}
    commands = ["branch create dev", "branch list", "diff dev", "log", "rejected", "gc"]
    for command in [*commands, f"export out.csv {ORDERS}", "branch delete dev"]:
        imported = set(
            re.findall(r"\| +(\w+)$", deployment.cli(*command.split()).stderr, re.MULTILINE)
        )
        assert "duckdb" in imported
        assert not imported & {"dagster", "polars", "pyarrow", "numpy", "pandas", "sqlglot"}, (
            command
        )


@pytest.mark.soak
def test_a_branch_and_a_rollback_at_scale_one_write_under_a_megabyte(deployment):
    deployment.cli("sample", "tpch", "--scale", "1")
    deployment.materialize("group:tpch")
    deployment.materialize("group:tpch", rebuild=True)
    data = set(deployment.home.glob("store/data/*"))
    (latest,) = records(deployment, "log", "--limit", "1")
    written = [
        bytes_written(deployment, "branch", "create", "dev"),
        bytes_written(deployment, "rollback", latest["run_id"]),
    ]
    assert all(0 < size < 1_000_000 for size in written)
    assert set(deployment.home.glob("store/data/*")) == data
