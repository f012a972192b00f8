"""Parameters in Dagster: a step's config schema, and the values that a run gives it."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import dagster as dg

from data_platform.tables.parameters import TYPES, Parameter, Value, values_for
from data_platform.tables.table import Table


def config_schema(table: Table) -> dict[str, dg.Field] | None:
    return {name: _field(name, parameter) for name, parameter in table.parameters.items()} or None


def _field(name: str, parameter: Parameter) -> dg.Field:
    _, kind, expected = TYPES[parameter.type]
    return dg.Field(
        dg.Noneable(kind) if parameter.default is None else kind,
        default_value=parameter.checked(name, parameter.default),
        description=f"{parameter.doc} ({' or '.join(parameter.choices) or expected})",
    )


def run_values(
    context: dg.AssetExecutionContext, table: Table, selected: Iterable[Table]
) -> dict[str, Value]:
    """The table's values for this run. Dagster has refused unknown names and most wrong types."""
    # Its config has no type for a date, so every step refuses a bad one, whichever table's it is.
    for other in selected:
        values_for(other, _given(context.run, other))
    if not table.parameters:
        return {}
    # Run config leaves out defaults, which may have been edited by the time of a re-execution.
    tag = f"parameters/{table.step}"
    used: dict[str, Value] = {}
    for run_id in filter(None, (context.run.root_run_id, context.run.parent_run_id)):
        earlier = context.instance.get_run_by_id(run_id)
        used |= json.loads(earlier.tags.get(tag, "{}")) if earlier else {}
    values = values_for(table, {**used, **_given(context.run, table)})
    context.instance.add_run_tags(context.run.run_id, {tag: json.dumps(values)})
    return values


def _given(run: dg.DagsterRun, table: Table) -> Mapping[str, Any]:
    config: Any = run.run_config
    for key in ("ops", table.step, "config"):
        config = config.get(key) or {}
    return dict(config)
