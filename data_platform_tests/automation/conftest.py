import time
from types import SimpleNamespace

import dagster as dg
import pytest

from data_platform.automation import sensors
from data_platform.automation.definitions import automation_definitions
from data_platform.tables.dagster.assets import table_assets
from data_platform.tables.dagster.keys import table_name
from data_platform.tables.dagster.resources import resources
from data_platform_tests.sales import sales_source

SALES = sales_source()
PRICES = """
    prices = Source("shop_bronze.prices", "Prices.", [Field("price", "INT64")], optional=True)
"""
REVENUE_HEADER = "materialize: monthly\ncolumns: {revenue: {type: INT64}}"
REVENUE = (
    "SELECT month, units * COALESCE((SELECT MAX(price) FROM shop_bronze.prices), 1) AS revenue "
    "FROM shop_bronze.sales"
)


class Automated:
    """A workshop's jobs and sensor, with this class in the daemon's place and a fast clock."""

    def __init__(self, workshop, monkeypatch):
        self.workshop = workshop
        self.instance = workshop.instance
        self.publishers = []
        self.cursor = None
        self.said = ""
        self.ahead = 0
        clock = SimpleNamespace(time=lambda: time.time() + self.ahead)
        monkeypatch.setattr(sensors, "time", clock)

    def load_definitions(self):
        project, settings = self.workshop.project(), self.workshop.settings
        tables = dg.Definitions(
            assets=[*table_assets(project, settings), *self.workshop.plain_assets()],
            resources=resources(settings),
        )
        automation = automation_definitions(tables, project, self.publishers, settings)
        self.defs = dg.Definitions.merge(tables, automation)
        return self

    def sell(self, month, units=1, store="north"):
        return self.workshop.land(f"shop/{month}-{store}.csv", f"month,units\n{month}-01,{units}\n")

    def total(self):
        return self.workshop.sql("FROM shop_gold.total")[0][0]

    def tick(self, after=15):
        self.ahead += after
        context = dg.build_sensor_context(self.instance, self.cursor, definitions=self.defs)
        result = self.defs.resolve_sensor_def("shop_files").evaluate_tick(context)
        self.cursor, self.said = result.cursor, result.skip_message
        return result.run_requests

    def execute(self, request):
        return self.defs.resolve_job_def("build_tables").execute_in_process(
            run_config=request.run_config,
            asset_selection=request.asset_selection,
            tags={**request.tags, "dagster/run_key": request.run_key},
            instance=self.instance,
            raise_on_error=False,
        )

    def watch(self, ticks=4, after=15):
        """Ticks until that many in a row have asked for nothing. Gives the runs, in order."""
        before, idle = self.instance.get_runs_count(), 0
        while idle < ticks:
            requests = self.tick(after)
            idle = 0 if requests else idle + 1
            for request in requests:
                self.execute(request)
            assert self.instance.get_runs_count() < before + 30, "the sensor does not stop"
        return self._runs_since(before)

    def job(self, name, config=None, ok=True):
        """Gives the asset runs that the job made."""
        before = self.instance.get_runs_count()
        result = self.defs.resolve_job_def(name).execute_in_process(
            run_config=config, instance=self.instance, raise_on_error=False
        )
        failures = [event.step_failure_data.error for event in result.get_step_failure_events()]
        self.said = "\n".join(failure.to_string() for failure in failures)
        assert result.success == ok, self.said
        return self._runs_since(before + 1)

    def _runs_since(self, count):
        return [_summary(run) for run in self.instance.get_runs(ascending=True)[count:]]


def _summary(run):
    """Like "2024-01...2024-02 revenue sales", with "failed" in front if it did."""
    ends = (run.tags.get(f"dagster/asset_partition_range_{end}") for end in ("start", "end"))
    months = run.tags.get("dagster/partition") or "...".join(filter(None, ends))
    tables = sorted(table_name(key).partition(".")[2] for key in run.asset_selection)
    return " ".join(filter(None, ["" if run.is_success else "failed", months, *tables]))


@pytest.fixture
def automated(workshop, monkeypatch):
    return Automated(workshop, monkeypatch)


@pytest.fixture
def shop(workshop, automated):
    """Monthly sales and optional prices make monthly revenue, and that makes one total."""
    workshop.python("sales", SALES)
    workshop.python("prices", PRICES)
    workshop.model("shop_silver.revenue", REVENUE_HEADER, REVENUE)
    workshop.model(
        "shop_gold.total",
        "columns: {revenue: {type: INT64}}",
        "SELECT SUM(revenue) AS revenue FROM shop_silver.revenue",
    )
    return automated.load_definitions()
