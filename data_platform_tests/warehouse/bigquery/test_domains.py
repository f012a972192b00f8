"""Every domain through the real command line, on both engines."""

import polars as pl
import pytest
import shapely
from polars.testing import assert_frame_equal

from data_platform.settings import Settings
from data_platform.warehouse.connect import open_warehouse
from data_platform.warehouse.records import visible
from data_platform_tests import emulators
from data_platform_tests.assets.domain import real_project
from data_platform_tests.deployment import Deployment
from data_platform_tests.warehouse.bigquery.conftest import Analyst

pytestmark = pytest.mark.bigquery
SCALES = {"tpch": "0.002", "crime": "0.002", "life_expectancy": None, "taxi": "0.0001"}
DOMAINS = sorted({table.domain for table in real_project().tables.values()} & SCALES.keys())


def comparable(frame, columns):
    """Sorted, with one spelling for shapes. A fitted model's bytes count only by being there."""
    for column in columns:
        if column.type == "GEOGRAPHY":
            shapes = shapely.to_wkt(shapely.from_wkt(frame[column.name].to_list()), 9)
            frame = frame.with_columns(pl.Series(column.name, shapes.tolist(), pl.String))
    frame = frame.with_columns(
        pl.col(pl.Decimal).cast(pl.Float64), pl.col(pl.Binary).bin.size() > 0
    )
    return frame.sort([pl.exclude(pl.Float64), pl.col(pl.Float64).round(6)])


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_domain_gives_the_same_rows_on_both_engines(domain, bigquery, tmp_path, project):
    tables = [table for table in real_project().tables.values() if table.domain == domain]
    months = "2024-01...2024-02" if any(table.monthly for table in tables) else None
    local, cloud = (Deployment(tmp_path / name, project) for name in ("local", "cloud"))
    cloud.env |= emulators.variables(bigquery)
    cloud.env["DATA_PLATFORM_LANDING"] = str(local.home / "landing")
    scale = ["--scale", SCALES[domain]] if SCALES[domain] else []
    local.cli("sample", domain, "--from", "2024-01", "--to", "2024-02", *scale)
    for deployment in (local, cloud):
        deployment.materialize(f"group:{domain}", months)

    analyst = Analyst(bigquery)
    with open_warehouse(Settings(local.home, ""), print) as duckdb:
        for table in tables:
            expected = duckdb.scan(table.name, visible(duckdb.published(), [table.name])).collect()
            found = pl.DataFrame(analyst.arrow(table.name))
            assert expected.height, table.name
            assert_frame_equal(
                comparable(found, table.columns),
                comparable(expected, table.columns),
                rel_tol=1e-8,
                abs_tol=1e-9,
            )
            stored = analyst.table(table.name)
            assert stored.description == table.description
            assert [f.description or "" for f in stored.schema] == [c.doc for c in table.columns]
            assert (stored.table_type == "VIEW") == table.is_view
            assert bool(stored.time_partitioning) == table.monthly
            assert (stored.clustering_fields or []) == list(table.cluster_by)
    assert not (cloud.home / "warehouse.duckdb").exists()
    if domain == "crime":
        assert "lsoa_code" in analyst.table("crime_silver.crimes").clustering_fields
        kinds = {f.name: f.field_type for f in analyst.table("crime_gold.crime_map").schema}
        assert kinds["point"] == "GEOGRAPHY"
        assert list(kinds.values()).count("GEOGRAPHY") == 3
    if domain == "tpch":
        # A machine that has never seen this warehouse finds everything up to date.
        cloud.env["DATA_PLATFORM_HOME"] = str(tmp_path / "new")
        cloud.use_instance(tmp_path / "new" / "dagster")
        cloud.materialize("group:tpch")
        assert all(cloud.history(table.name)[0]["reused"] for table in tables)
        count = "SELECT COUNT(*) AS n FROM tpch_bronze.nation"
        assert cloud.cli("query", "--json", count).stdout.replace(" ", "") == '{"n":25}\n'
        refused = cloud.cli("query", "DELETE FROM tpch_bronze.nation WHERE TRUE", ok=False)
        assert "only reads" in refused.stderr
        outreach = "tpch_gold.customer_outreach_metrics"
        assert "tpch_gold.wide_orders" in cloud.cli("explain", outreach).stdout
        assert "tpch" in cloud.cli("status", ok=None).stdout
        cloud.cli("report")
        assert any("tpch" in str(page.name) for page in (tmp_path / "new").rglob("*.html"))
