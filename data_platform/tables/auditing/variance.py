"""Compares a version's metrics with a baseline."""

from collections.abc import Mapping
from fractions import Fraction

from data_platform.tables.auditing.checks import Variance
from data_platform.tables.table import Metrics
from data_platform.warehouse.records import Outcome


def metric_name(aggregate: str, per: str | None = None, value: object = None) -> str:
    return f"{aggregate} for {per} {value}" if per else aggregate


def metrics_of(aggregate: str, per: str | None, metrics: Mapping[str, int | float]) -> Metrics:
    if per is None:
        return {aggregate: metrics[aggregate]} if aggregate in metrics else {}
    prefix = metric_name(aggregate, per, "")
    return {name: value for name, value in metrics.items() if name.startswith(prefix)}


def compare(variance: Variance, old: Metrics, new: Metrics) -> Outcome:
    within: list[str] = []
    beyond: list[str] = []
    for aggregate, limit in variance.limits.items():
        before, after = (metrics_of(aggregate, variance.per, metrics) for metrics in (old, new))
        within += [
            f"{n} is {_number(v)}, with no baseline" for n, v in after.items() if n not in before
        ]
        for name, was in before.items():
            if name not in after and variance.against_earlier_month:
                continue  # A group that has not arrived this month is unknown, not zero.
            now = after.get(name)
            change = _change(was, now or 0)
            text = (
                f"{name} went from {_number(was)} to {'nothing' if now is None else _number(now)}"
            )
            if change is not None:
                text += f" ({_percentage(change, limit)}, limit {float(limit * 100):g}%)"
            (beyond if exceeds(was, now or 0, limit) else within).append(text)
    return Outcome(passed=not beyond, summary="; ".join(beyond or within) or "nothing to measure")


def exceeds(old: int | float, new: int | float, limit: Fraction) -> bool:
    change = _change(old, new)
    return change is None or abs(change) > limit


def _change(old: int | float, new: int | float) -> Fraction | None:
    """None for a move away from zero, which no percentage describes."""
    # By their decimal digits, so that exactly 5% is not a hair more.
    was, now = Fraction(str(old)), Fraction(str(new))
    if was == 0:
        return Fraction(0) if now == 0 else None
    return (now - was) / abs(was)


def _percentage(change: Fraction, limit: Fraction) -> str:
    looks_like_limit = abs(change) != limit and round(abs(change), 4) == round(limit, 4)
    return f"{float(change):+.{6 if looks_like_limit else 2}%}"


def _number(value: int | float) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.2f}" if abs(value) >= 100 else f"{value:.6g}"
