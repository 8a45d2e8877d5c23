"""Overlap the making of items with their use."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import Context
from typing import TypeVar

from lakeway.core import interrupts

T = TypeVar("T")
R = TypeVar("R")

THREADS = min(os.cpu_count() or 1, 5)  # Each takes up to 150 MB.


def pool(threads: int) -> ThreadPoolExecutor:
    """Its threads stop when this one's work does, and report to the same journal."""
    return ThreadPoolExecutor(threads, initializer=_adopt, initargs=(interrupts.inherited(),))


def _adopt(context: Context) -> None:
    for variable, value in context.items():
        variable.set(value)


def mapped(function: Callable[[T], R], items: Iterable[T], threads: int = THREADS) -> Iterator[R]:
    """Like `map`, on other threads, and never more than a few items ahead."""
    with pool(threads) as workers:
        started: deque[Future[R]] = deque()
        for item in items:
            interrupts.check()
            started.append(workers.submit(function, item))
            if len(started) > threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """The same items. Another thread fetches the next while this one is used."""
    with pool(1) as worker:
        coming = worker.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = worker.submit(next, items, None)
            yield item
