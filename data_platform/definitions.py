"""The code location."""

import atexit
import gc

# Loading makes a million objects that live as long as the process. Searching them for garbage
# again and again takes a fifth of a short run.
gc.disable()

import dagster as dg

from data_platform.automation.cleanup import cleanup_definitions
from data_platform.automation.definitions import automation_definitions
from data_platform.automation.executor import in_process_by_default
from data_platform.automation.fetch import publishers
from data_platform.reports.assets import report_assets
from data_platform.settings import Settings
from data_platform.tables.dagster.assets import table_assets
from data_platform.tables.dagster.keys import on_branch, table_name
from data_platform.tables.dagster.resources import resources
from data_platform.tables.project import domain_modules, load_project

settings = Settings.from_environment()
modules = domain_modules()
plain_assets = on_branch(dg.load_assets_from_modules(modules))
plain_tables = [
    table_name(key)
    for asset in plain_assets
    if isinstance(asset, dg.AssetsDefinition)
    for key in asset.keys
]
project = load_project(modules, plain=plain_tables)

defs = dg.Definitions(
    assets=[*table_assets(project, settings), *plain_assets, *report_assets(project, settings)],
    asset_checks=on_branch(dg.load_asset_checks_from_modules(modules)),
    resources=resources(settings),
    executor=in_process_by_default,
)

defs = dg.Definitions.merge(
    defs,
    automation_definitions(defs, project, publishers(modules), settings),
    cleanup_definitions(settings),
)

gc.freeze()
gc.enable()
# The same goes for the search at exit, when the system is about to take all memory back.
atexit.register(gc.freeze)
