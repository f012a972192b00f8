"""Overlaps work that the engines do outside the interpreter's lock."""

import os
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each engine call has threads of its own; a few calls at once are enough to fill the gaps.
_WORKERS = min(4, os.cpu_count() or 1)


def in_threads(work: Callable[[Item], Result], items: Collection[Item]) -> list[Result]:
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(_WORKERS) as pool:
        return list(pool.map(work, items))
