"""Counts and metrics for each partition of a table, in as few scans as the checks allow."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from data_platform.errors import PlatformError
from data_platform.months import month_of
from data_platform.tables.auditing.checks import Check
from data_platform.tables.auditing.variance import metric_name
from data_platform.tables.googlesql import quoted
from data_platform.tables.table import Metrics
from data_platform.warehouse.interface import Query, Warehouse
from data_platform.warehouse.records import WHOLE, Tables


@dataclass
class Measures:
    rows: int = 0
    # Rows that meet each condition.
    matching: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    metrics: Metrics = field(default_factory=dict)


def measure(
    warehouse: Warehouse, name: str, tables: Tables, checks: Sequence[Check]
) -> dict[str, Measures]:
    """By partition. One scan, and one more for each other column that metrics are split by."""
    aggregates: dict[str | None, list[str]] = {}
    for check in checks:
        if check.variance:
            aggregates.setdefault(check.variance.per, []).extend(check.variance.limits)
    conditions = list(dict.fromkeys(sql for check in checks for sql in check.conditions.values()))
    monthly = tables[name].monthly
    measures = {partition: Measures() for partition in tables[name].versions}
    for scan, (per, metrics) in enumerate((aggregates or {None: []}).items()):
        counts = ["COUNT(*)", *(f"COUNTIF({c})" for c in conditions)] if scan == 0 else []
        groups = [
            f"checked.{quoted(column)}" for column in ("month" if monthly else None, per) if column
        ]
        selected = ", ".join(f"{e} AS c{i}" for i, e in enumerate([*groups, *counts, *metrics]))
        sql = f"SELECT {selected} FROM {quoted(name)} AS checked"
        if groups:
            sql += f" GROUP BY {', '.join(groups)}"
        for row in warehouse.rows(Query(sql, tables)):
            values = iter(row.values())
            found = measures[month_of(next(values)) if monthly else WHOLE]
            group = next(values) if per else None
            if counts:
                found.rows += next(values)
                for condition, count in zip(conditions, values, strict=False):
                    found.matching[condition] += count
            found.metrics |= _numbers([metric_name(m, per, group) for m in metrics], values)
    return measures


def _numbers(names: Sequence[str], values: Iterable[Any]) -> Metrics:
    numbers: Metrics = {}
    for name, value in zip(names, values, strict=True):
        if isinstance(value, str | date | bytes):
            raise PlatformError(f"{name} is not a number, so its change cannot be measured.")
        if value is not None and math.isfinite(value):
            # The last digits of a sum of floats vary with the order of the threads.
            steady = f"{value:.12g}" if isinstance(value, float) else value
            numbers[name] = value if isinstance(value, int) else float(steady)
    return numbers
