"""Finds what a new version's metrics are compared with."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from data_platform.tables.auditing.measure import measure
from data_platform.tables.auditing.variance import metrics_of
from data_platform.tables.table import Metrics, Run, Table, versions_of
from data_platform.warehouse.records import Tables


def published_metrics(
    table: Table, partitions: Sequence[str], run: Run, published: Tables
) -> dict[str, Metrics]:
    """The metrics of the versions now published: from their materializations, else measured."""
    variances = [
        (check, check.variance)
        for check in table.checks
        if check.variance and not check.variance.against_earlier_month
    ]
    current = versions_of(published, table.name)
    current = {p: current[p] for p in partitions if p in current and not current[p].absent}
    if not variances or not current:
        return {}
    baselines = dict(run.history(table.name, current))
    stored = published[table.name]
    columns = {column.name for column in stored.columns}
    for check, variance in variances:
        # A metric of a column that is only now being added has no baseline.
        limits = {
            a: limit for a, limit in variance.limits.items() if variance.columns[a] <= columns
        }
        unknown = [
            partition
            for partition in current
            if not all(metrics_of(a, variance.per, baselines.get(partition, {})) for a in limits)
        ]
        if unknown:
            measurable = replace(check, variance=replace(variance, limits=limits))
            old = {table.name: stored.only(unknown)}
            for partition, found in measure(run.warehouse, table.name, old, [measurable]).items():
                baselines[partition] = found.metrics | baselines.get(partition, {})
    return baselines


def latest_before(month: str, metrics_by_month: Mapping[str, Metrics]) -> Metrics:
    """Each metric as of the last earlier month that has it, since groups can miss months."""
    latest: Metrics = {}
    for earlier in sorted(metrics_by_month):
        if earlier < month:
            latest |= metrics_by_month[earlier]
    return latest
