"""A real domain's tables, staged, audited and published without Dagster's event log."""

import uuid
from functools import cache

from data_platform.errors import PlatformError
from data_platform.landing.folder import Landing
from data_platform.settings import Settings
from data_platform.tables.build import build, explain_problems
from data_platform.tables.project import domain_modules, load_project
from data_platform.tables.table import Run
from data_platform.warehouse.connect import open_warehouse


@cache
def real_project():
    return load_project(domain_modules())


class Domain:
    def __init__(self, name, folder):
        self.name = name
        self.settings = Settings(home=folder / "home", landing=str(folder / "my landing"))
        self.landing = folder / "my landing" / name

    def steps(self, prefix=""):
        wanted = f"{self.name}_{prefix}"
        return [step for step in real_project().steps() if step[0].name.startswith(wanted)]

    def build(self, prefix=""):
        """Builds the tables that start like "bronze", and returns the names of those that warn.

        Raises a PlatformError at the first step that fails, with its failing rows.
        """
        steps, warned = self.steps(prefix), []
        with open_warehouse(self.settings, print) as warehouse:
            run = Run(
                id=str(uuid.uuid4()),
                warehouse=warehouse,
                landing=Landing(self.settings),
                project=real_project().tables,
                selected=[table.name for step in steps for table in step],
                history=lambda table, versions: {},
                warn=print,
            )
            for step in steps:
                result = build(step, run)
                if result.problems:
                    raise PlatformError(f"{explain_problems(result, run)}\n{result.samples}")
                warned += [table for table, _ in result.samples]
                if result.publication:
                    warehouse.publish(result.publication)
        return warned

    def sql(self, query):
        with open_warehouse(self.settings, print) as warehouse, warehouse.ad_hoc(query) as found:
            return [tuple(row) for row in found[1]]

    def rows(self, prefix=""):
        """The published rows of each table, in a fixed order."""
        names = [table.name for step in self.steps(prefix) for table in step]
        return {name: sorted(self.sql(f"SELECT * FROM {name}"), key=repr) for name in names}
