import sys
from types import SimpleNamespace

import dagster as dg

from data_platform.tables.dagster.assets import table_assets
from data_platform.tables.dagster.resources import resources
from data_platform.warehouse.duckdb.warehouse import DuckDBWarehouse
from data_platform_tests.branches.shop import BRONZE, GOLD, SILVER

HEADER = """
    materialize: monthly
    parameters:
      factor: {type: integer, default: %d, doc: Times.}
      extra: {type: integer, default: %d, doc: Plus.}
    columns: {units: {type: INT64}}
"""
QUERY = f"SELECT month, store, units * @factor + @extra AS units FROM {BRONZE}"


def rerun(shop, monkeypatch, run_id):
    with shop.on("again"):
        project, settings = shop.workshop.project(), shop.workshop.settings
        defs = dg.Definitions(table_assets(project, settings), resources=resources(settings))
        loaded = SimpleNamespace(defs=defs, project=project)
        monkeypatch.setitem(sys.modules, "data_platform.definitions", loaded)
        (result,) = shop.json("rerun", run_id, "--branch", "again")
    return result


def test_a_rerun_has_the_runs_months_and_its_given_and_default_parameters(shop, monkeypatch):
    shop.workshop.model(SILVER, HEADER % (2, 1), QUERY)
    run = shop.run(config={"ops": {"shop_silver__doubled": {"config": {"factor": 5}}}})
    shop.workshop.model(SILVER, HEADER % (3, 9), QUERY)
    shop.land("2024-01", 104)
    shop.run(months="2024-01...2024-02")
    assert rerun(shop, monkeypatch, run)["tables"] == [GOLD, SILVER]
    assert shop.units(SILVER) == [321, 609]
    with shop.on("again"):
        assert (shop.units(SILVER), shop.units(GOLD)) == ([400, 501], [901])


def test_a_rerun_reads_what_the_run_read_though_another_replaced_it_meanwhile(shop, monkeypatch):
    publish = DuckDBWarehouse.publish

    def overtaken(warehouse, publication):
        monkeypatch.setattr(DuckDBWarehouse, "publish", publish)
        shop.land("2024-01", 104)
        shop.run(BRONZE)
        publish(warehouse, publication)

    monkeypatch.setattr(DuckDBWarehouse, "publish", overtaken)
    shop.run(SILVER, rebuild=True)
    assert shop.units() == [104, 200]
    rerun(shop, monkeypatch, shop.json("log")[0]["run_id"])
    with shop.on("again"):
        assert shop.units(SILVER) == [200, 400]
