"""A small monthly project, and short ways to load and read it."""

import json

from data_platform_tests.sales import sales_source

SALES = sales_source(
    'checks=Checks(unique=["store"], max_change={"SUM(units)": "5%"}, per="store")'
)
BRONZE = "shop_bronze.sales"
SILVER = "shop_silver.doubled"
GOLD = "shop_gold.total"


class Shop:
    def __init__(self, workshop, on, cli):
        self.workshop, self.on, self.cli = workshop, on, cli
        self.home = workshop.settings.home

    def land(self, month, units, store="north", suffix=""):
        text = f"month,units\n{month}-01,{units}\n"
        return self.workshop.land(f"shop/{month}-{store}{suffix}.csv", text)

    def doubling(self, expression):
        query = f"SELECT month, store, {expression} AS units FROM {BRONZE}"
        self.workshop.model(SILVER, "materialize: monthly\ncolumns: {units: {type: INT64}}", query)

    def run(self, *tables, months="2024-01", **options):
        """Gives the run's id, and keeps its error."""
        self.error = self.workshop.run(*tables, months=months, **options).error
        return self.workshop.instance.get_runs(limit=1)[0].run_id

    def units(self, table=BRONZE):
        return [units for (units,) in self.workshop.sql(f"SELECT units FROM {table} ORDER BY 1")]

    def json(self, *arguments):
        return [json.loads(line) for line in self.cli(*arguments, "--json").stdout.splitlines()]

    def refused(self, *arguments):
        return self.cli(*arguments, ok=False).output
