"""Starting a process for each step takes ten times as long as most steps do."""

import dagster as dg

_either = dg.multi_or_in_process_executor

in_process_by_default = _either.configured(
    lambda choice: choice,
    config_schema=dg.Field(_either.config_schema.config_type, default_value={"in_process": {}}),
    name="in_process_by_default",
)
