"""The same work on a new warehouse, and on one with thousands of snapshots and materializations."""

import sys
import uuid
from collections.abc import Callable

import dagster as dg
from msgspec.structs import replace

from benchmarks.interfaces import NOTEBOOK
from benchmarks.sides import Home
from benchmarks.timing import Cost, heading, in_turns, report, timed
from benchmarks.tpch import landed
from data_platform.tables.dagster.metadata import version_metadata
from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse
from data_platform.warehouse.interface import Change, Publication
from data_platform.warehouse.records import WHOLE

SHORT, LONG = 100, 5000
TABLE = "tpch_gold.customer_outreach_metrics"
REBUILD = '{"resources": {"options": {"config": {"rebuild": true}}}}'


def long_history(runs: int) -> None:
    homes = {count: _aged(Home(f"history-{count}", landed(0.03)), count) for count in (SHORT, LONG)}

    def after_a_run(*words: str) -> Callable[[Home], Cost]:
        def work(home: Home) -> Cost:
            home.materialize("tpch", "", "--config-json", REBUILD)
            return home.command(*(word or home.last_run_id() for word in words))

        return work

    def on_branch(command: str) -> Callable[[Home], Cost]:
        def work(home: Home) -> Cost:
            home.command("branch", "create", name := uuid.uuid4().hex)
            home.materialize("tpch", "", "--config-json", REBUILD, DATA_PLATFORM_BRANCH=name)
            return home.command(command, name)

        return work

    works: dict[str, Callable[[Home], Cost]] = {
        "Dagster CLI, nothing changed": lambda home: home.materialize("tpch"),
        "Dagster CLI, rebuilding": lambda h: h.materialize("tpch", "", "--config-json", REBUILD),
        "`query`": lambda home: home.command("query", f"SELECT count(*) FROM {TABLE}"),
        "notebook reader": lambda home: timed(
            sys.executable, "-c", NOTEBOOK, TABLE, "customer_name", **home.variables
        ),
        "`log`": lambda home: home.command("log"),
        "`log TABLE`": lambda home: home.command("log", TABLE),
        "`explain`": lambda home: home.command("explain", TABLE),
        "`status`": lambda home: home.command("status"),
        "`report`": lambda home: home.command("report"),
        "`diff`": on_branch("diff"),
        "`merge`": on_branch("merge"),
        "`rollback`": after_a_run("rollback", ""),
        "`gc`, with nothing to free": lambda home: home.command("gc"),
    }
    heading("work", *(f"after {count:,} snapshots" for count in homes), "ratio")
    for name, work in works.items():
        sides = {str(count): lambda h=home, w=work: w(h) for count, home in homes.items()}
        short, long = in_turns(sides, runs).values()
        report(name, short, long, f"{long.seconds / short.seconds:.2f}")


def _aged(home: Home, snapshots: int) -> Home:
    """Each snapshot publishes another version of one table, and Dagster is told of it."""
    home.empty().materialize("tpch")
    warehouse = DuckDBWarehouse(home.folder, "main", print)
    names = list(warehouse.published())
    with dg.DagsterInstance.from_config(str(home.folder / "dagster")) as instance:
        for number in range(snapshots):
            if number % len(names) == 0:
                run_id = str(uuid.uuid4())
            table = warehouse.published()[names[number % len(names)]]
            version = replace(table.versions[WHOLE], id=uuid.uuid4().hex, run_id=run_id)
            warehouse.publish(Publication(run_id, [Change(table.with_versions({WHOLE: version}))]))
            metadata = version_metadata(version, WHOLE, reused=False)
            key = table.name.split(".")
            instance.report_runless_asset_event(dg.AssetMaterialization(key, metadata=metadata))
    warehouse.close()
    return home
