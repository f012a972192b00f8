"""`data-platform`: what Dagster has no verb for. Each module here with a `command` is one."""

import atexit
import importlib
import pkgutil
from gc import freeze, set_threshold
from pathlib import Path
from typing import Any

import click
from dotenv import load_dotenv

from data_platform.errors import PlatformError


class _Commands(click.Group):
    """Imports only the command that is run, so that quick ones never load Dagster."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # A command is mostly imports, whose objects live to its end and need no searching.
        set_threshold(200_000)
        atexit.register(freeze)
        # As Dagster does, so that both see the same home.
        load_dotenv(Path(".env"), override=True)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (PlatformError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="data-platform")
def main() -> None:
    """Set up, fill and inspect the warehouse. Tables are built with Dagster."""
