"""Options that several commands share."""

import re

import click

from data_platform.settings import MONTH_PATTERN

json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")


def valid_month(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(MONTH_PATTERN, value):
        raise click.BadParameter(f"{value!r} is not a month. Write it like 2024-01.")
    return value
