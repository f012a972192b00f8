"""The Dagster instance that commands read and report to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from data_platform.errors import PlatformError
from data_platform.settings import Settings

if TYPE_CHECKING:
    import dagster as dg


def own_instance_folder(settings: Settings) -> Path:
    """Where `init` makes one."""
    return settings.home / "dagster"


def instance_folder(settings: Settings) -> Path:
    named = os.environ.get("DAGSTER_HOME")
    return Path(named).expanduser() if named else own_instance_folder(settings)


def has_instance(settings: Settings) -> bool:
    made = own_instance_folder(settings) / "dagster.yaml"
    return bool(os.environ.get("DAGSTER_HOME")) or made.exists()


@contextmanager
def open_instance(settings: Settings) -> Iterator["dg.DagsterInstance"]:
    """Where there is none, one that keeps nothing."""
    import dagster as dg

    folder = instance_folder(settings) if has_instance(settings) else None
    if folder and not folder.is_dir():
        raise PlatformError(f"DAGSTER_HOME is {folder}, which is not a folder.")
    instance = dg.DagsterInstance
    with instance.from_config(str(folder)) if folder else instance.ephemeral() as opened:
        yield opened
