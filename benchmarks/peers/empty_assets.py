"""As many assets and checks as the JSON in SHAPE lists, doing nothing: Dagster's own cost."""

import json
import os

import dagster as dg


def empty(name, parents, checks):
    specs = [dg.AssetCheckSpec(check, asset=name, blocking=True) for check in checks]

    @dg.asset(name=name, deps=parents, check_specs=specs)
    def nothing():
        results = [dg.AssetCheckResult(passed=True, check_name=check) for check in checks]
        return dg.MaterializeResult(check_results=results)

    return nothing


defs = dg.Definitions(
    assets=[empty(*asset) for asset in json.loads(os.environ["SHAPE"])],
    executor=dg.in_process_executor,
)
