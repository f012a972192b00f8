"""A small project of a test's own, run by Dagster in this process on a real warehouse."""

import importlib.util
import textwrap
import uuid
from dataclasses import dataclass

import dagster as dg

from data_platform.settings import Settings
from data_platform.tables.dagster.assets import table_assets
from data_platform.tables.dagster.keys import asset_key, table_name
from data_platform.tables.dagster.resources import resources
from data_platform.tables.project import load_project
from data_platform.warehouse.connect import open_warehouse
from data_platform_tests.deployment import materializations

IMPORTS = "import dagster as dg\nimport polars as pl\nfrom data_platform.tables import *\n"


@dataclass
class Result:
    success: bool
    error: str
    # Evaluations by table and check name.
    checks: dict


class Workshop:
    def __init__(self, folder, instance):
        self.folder = folder
        self.instance = instance
        self.settings = Settings(home=folder / "home", landing=str(folder / "landing"))
        self.modules = {}
        (folder / "sql").mkdir(parents=True)

    def model(self, name, header, query):
        """Writes the .sql file of a table like shop_silver.items."""
        schema, table = name.split(".")
        path = self.folder.joinpath("sql", *schema.rsplit("_", 1), f"{table}.sql")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"/*\ndescription: A table.\n{textwrap.dedent(header)}\n*/\n{query}\n")
        return path

    def python(self, name, code):
        """Writes, or replaces, a module of sources, Polars models or plain assets."""
        path = self.folder / f"{name}_{uuid.uuid4().hex}.py"
        path.write_text(IMPORTS + textwrap.dedent(code))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        self.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.modules[name])

    def land(self, name, text):
        path = self.folder / "landing" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def plain_assets(self):
        values = (value for module in self.modules.values() for value in vars(module).values())
        return [value for value in values if isinstance(value, dg.AssetsDefinition)]

    def project(self):
        plain = [table_name(key) for asset in self.plain_assets() for key in asset.keys]
        return load_project(list(self.modules.values()), self.folder / "sql", plain)

    def run(self, *tables, months=None, ok=True, config=None, selection=None, **options):
        first, _, last = (months or "").partition("...")
        tags = {
            "dagster/asset_partition_range_start": first,
            "dagster/asset_partition_range_end": last,
        }
        result = dg.materialize(
            [*table_assets(self.project(), self.settings), *self.plain_assets()],
            selection=selection or [asset_key(table) for table in tables] or None,
            resources=resources(self.settings),
            instance=self.instance,
            partition_key=months if not last else None,
            tags=tags if last else None,
            run_config={"resources": {"options": {"config": options}}} | (config or {}),
            raise_on_error=False,
        )
        failures = [e.step_failure_data.error for e in result.all_events if e.is_step_failure]
        error = "\n".join(f.message + (f.cause.message if f.cause else "") for f in failures)
        assert result.success == ok, "\n".join(failure.to_string() for failure in failures)
        evaluations = result.get_asset_check_evaluations()
        return Result(
            result.success, error, {(table_name(e.asset_key), e.check_name): e for e in evaluations}
        )

    def warehouse(self):
        return open_warehouse(self.settings, print)

    def sql(self, query):
        with self.warehouse() as warehouse, warehouse.ad_hoc(query) as (_, rows):
            return [tuple(row) for row in rows]

    def published(self):
        with self.warehouse() as warehouse:
            return dict(warehouse.published())

    def history(self, table, month=None):
        return materializations(self.instance, table, month)
