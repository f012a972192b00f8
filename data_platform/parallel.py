"""Overlaps work that the engines do outside the interpreter's lock.

Python handles a signal only in the main thread, and only between engine calls. So the main thread
just waits, and on Ctrl-C leaves the workers behind. They never publish, and end with the process.
A ThreadPoolExecutor would wait for them, even at exit."""

import atexit
import os
import threading
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each engine call has threads of its own; a few calls at once are enough to fill the gaps.
_WORKERS = min(4, os.cpu_count() or 1)
_SECONDS_TO_STOP = 3


def in_threads(work: Callable[[Item], Result], items: Collection[Item]) -> list[Result]:
    """The results in order, or the error of the first item that failed."""
    if len(items) < 2 and threading.current_thread() is not threading.main_thread():
        return [work(item) for item in items]
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}
    ended = threading.Semaphore(0)

    def serve() -> None:
        with suppress(IndexError):
            while not errors:
                index, item = waiting.popleft()
                try:
                    results[index] = work(item)
                except BaseException as error:
                    errors[index] = error
        ended.release()

    workers = [threading.Thread(target=serve, daemon=True) for _ in list(items)[:_WORKERS]]
    try:
        for worker in workers:
            worker.start()
        for _ in workers:
            # Not join: once interrupted, it takes the thread for ended.
            ended.acquire()
    except BaseException:
        waiting.clear()
        # Closing the warehouse stops its queries. One that ends during shutdown aborts Python.
        for worker in filter(lambda worker: worker.ident, workers):
            atexit.register(worker.join, _SECONDS_TO_STOP)
        raise
    if errors:
        raise errors[min(errors)]
    return [results[index] for index in range(len(items))]


def interruptibly(work: Callable[[], Result]) -> Result:
    return in_threads(lambda call: call(), [work])[0]
