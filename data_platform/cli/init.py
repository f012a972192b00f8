import shlex
from pathlib import Path

import click

from data_platform.cli._instance import own_instance_folder
from data_platform.cli._output import warn
from data_platform.errors import PlatformError
from data_platform.settings import Settings
from data_platform.warehouse.connect import open_warehouse

_INSTANCE_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 2
run_queue:
  dequeue_interval_seconds: 1
retention:
  sensor:
    purge_after_days:
      skipped: 2
"""


@click.command("init")
def command() -> None:
    """Create the home and a Dagster instance in it.

    Prints the variables to set, so `eval "$(data-platform init)"` does both. Running it again
    keeps everything, and repairs a home that was moved."""
    # Imported here so that --help stays quick.
    import dagster as dg

    from data_platform.landing.folder import Landing
    from data_platform.tables.project import domains

    settings = Settings.from_environment()
    if "[" in str(settings.home):
        raise PlatformError(
            f"Dagster ignores its settings in a folder with [ in its path, like {settings.home}. "
            "Choose another DATA_PLATFORM_HOME."
        )
    instance_folder = own_instance_folder(settings)
    instance_folder.mkdir(parents=True, exist_ok=True)
    landing = Landing(settings)
    for domain in domains() if landing.is_local else ():
        Path(landing.address(domain)).mkdir(parents=True, exist_ok=True)
    with open_warehouse(settings, warn) as warehouse:
        warehouse.prepare()
    if not (instance_folder / "dagster.yaml").exists():
        (instance_folder / "dagster.yaml").write_text(_INSTANCE_SETTINGS)
    # Simultaneous first runs would race to create the instance's tables.
    dg.DagsterInstance.from_config(str(instance_folder)).dispose()
    click.echo(f"export DATA_PLATFORM_HOME={shlex.quote(str(settings.home))}")
    click.echo(f"export DAGSTER_HOME={shlex.quote(str(instance_folder))}")
