"""As many assets and checks as the JSON in SHAPE lists, doing nothing: Dagster's own cost."""

import json
import os

import dagster as dg

MONTHS = dg.MonthlyPartitionsDefinition("2010-12", fmt="%Y-%m")


def empty(name, parents, checks, monthly):
    specs = [dg.AssetCheckSpec(check, asset=name, blocking=True) for check in checks]

    @dg.asset(
        name=name,
        deps=parents,
        check_specs=specs,
        partitions_def=MONTHS if monthly else None,
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def nothing():
        results = [dg.AssetCheckResult(passed=True, check_name=check) for check in checks]
        return dg.MaterializeResult(check_results=results)

    return nothing


defs = dg.Definitions(
    assets=[empty(*asset) for asset in json.loads(os.environ["SHAPE"])],
    executor=dg.in_process_executor,
)
