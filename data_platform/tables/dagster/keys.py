"""Asset keys and partitions: how Dagster names tables and months."""

from collections.abc import Iterable
from functools import cache
from typing import TypeVar

import dagster as dg

from data_platform.months import TIMEZONE
from data_platform.settings import MAIN, setting

Definition = TypeVar("Definition")


def asset_key(table_name: str, branch: str | None = None) -> dg.AssetKey:
    """On this branch, or else on the one that the definitions are loaded for.

    Dagster keeps history, freshness and partition status by key, so a branch has its own keys."""
    return dg.AssetKey([*_prefix(branch), *table_name.split(".")])


def on_branch(definitions: Iterable[Definition]) -> list[Definition]:
    """Plain assets and checks, with the keys that they have on the loaded branch."""
    return [_moved(one) if _prefix(None) else one for one in definitions]


def _moved(definition: Definition) -> Definition:
    if not isinstance(definition, dg.AssetsDefinition):
        return definition
    checked = {key.asset_key for key in definition.check_keys}
    keys = {*definition.keys, *definition.dependency_keys, *checked}
    keys |= set(definition.keys_by_input_name.values())
    moved = {key: asset_key(table_name(key)) for key in keys}
    return definition.with_attributes(asset_key_replacements=moved)  # type: ignore[return-value]


def _prefix(branch: str | None) -> list[str]:
    branch = branch or setting("BRANCH", MAIN)
    return [] if branch == MAIN else ["branch", branch]


def table_name(key: dg.AssetKey) -> str:
    """By the IO manager's convention: the schema is the last prefix, or else public."""
    return ".".join(["public", *key.path][-2:])


@cache
def monthly_partitions(first_month: str) -> dg.MonthlyPartitionsDefinition:
    """The one definition for all domains, since two different ones cannot share a run."""
    return dg.MonthlyPartitionsDefinition(first_month, fmt="%Y-%m", timezone=TIMEZONE)
