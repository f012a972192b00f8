"""Asset keys and partitions: how Dagster names tables and months."""

from functools import cache

import dagster as dg

from data_platform.months import TIMEZONE


def asset_key(table_name: str) -> dg.AssetKey:
    return dg.AssetKey(table_name.split("."))


def table_name(key: dg.AssetKey) -> str:
    """By the IO manager's convention: the schema is the last prefix, or else public."""
    return ".".join(["public", *key.path][-2:])


@cache
def monthly_partitions(first_month: str) -> dg.MonthlyPartitionsDefinition:
    """The one definition for all domains, since two different ones cannot share a run."""
    return dg.MonthlyPartitionsDefinition(first_month, fmt="%Y-%m", timezone=TIMEZONE)
