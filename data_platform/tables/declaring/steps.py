"""Named steps that a table's code records while it runs."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import polars as pl

from data_platform.warehouse.records import Step

_recorded: ContextVar[list[Step]] = ContextVar("steps")


@contextmanager
def recording() -> Iterator[list[Step]]:
    steps: list[Step] = []
    token = _recorded.set(steps)
    try:
        yield steps
    finally:
        _recorded.reset(token)


def record(step: Step) -> None:
    """Outside a run, as in a unit test of a model, there is nowhere to record to."""
    _recorded.get([]).append(step)


def set_aside(frame: pl.LazyFrame, reason: str, condition: pl.Expr) -> pl.LazyFrame:
    """Leaves out the rows for which the condition is true, and counts them under the reason."""
    matches = condition.fill_null(False)
    record(_set_aside(frame.select(matches.sum()).collect(engine="streaming").item(), reason))
    return frame.filter(~matches)


def keep(frame: pl.LazyFrame, condition: pl.Expr, *, others: str) -> pl.LazyFrame:
    """Keeps the rows for which the condition is true, and counts the others under that reason."""
    kept = frame.filter(condition)
    record(_set_aside(_count(frame) - _count(kept), others))
    return kept


def note(frame: pl.LazyFrame, text: str, **aggregates: pl.Expr) -> dict[str, Any]:
    """Records the text with each {name} replaced by that aggregate's value, and gives those."""
    found = frame.select(**aggregates).collect(engine="streaming").row(0, named=True)
    # An aggregate of no rows is null, which a number's format would refuse.
    shown = {name: float("nan") if v is None else v for name, v in found.items()}
    # JSON, in which the records are kept, has no NaN.
    values = {
        name: v if isinstance(v, int | float) and math.isfinite(v) else str(v)
        for name, v in found.items()
    }
    record(Step(text=text.format(**shown), values=values))
    return found


def unexplained_loss(rows_in: int, steps: Sequence[Step], result: pl.LazyFrame) -> list[Step]:
    """Accounts for the rows that a model left out without saying why."""
    explained = sum(int(step.values["rows"]) for step in steps if "reason" in step.values)
    lost = rows_in - explained - _count(result)
    return [_set_aside(lost, "rows for which the code gives no reason")] if lost > 0 else []


def _set_aside(rows: int, reason: str) -> Step:
    return Step(text=f"set aside {rows:,} {reason}", values={"reason": reason, "rows": rows})


def _count(frame: pl.LazyFrame) -> int:
    return int(frame.select(pl.len()).collect(engine="streaming").item())
