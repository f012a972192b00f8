"""Named steps that a table's code records while it runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
    rows = frame.select(matches.sum()).collect(engine="streaming").item()
    record(Step(text=f"set aside {rows:,} {reason}", values={"reason": reason, "rows": rows}))
    return frame.filter(~matches)
