"""One attempt at an activity, on a thread of its own so that it can be given up."""

import datetime as dt
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError, system_errors
from lakeway.core.wording import duration

log = logging.getLogger(__name__)

T = TypeVar("T")

# How long stopped work is waited for: if it is deep in a library's call, and if it is tidying up.
_DEAF_SECONDS = 1.0
_TIDYING_SECONDS = 40.0

abandoned: set[Future[Any]] = set()  # Such work is stopped before it can commit.


def attempt(
    work: Callable[[], T],
    timeout: dt.timedelta | None,
    clock: Callable[[], float],
    remedy: str,  # for a timeout
    *,
    is_leaf: bool,
) -> T:
    stop = interrupts.Stop()

    def governed() -> T:
        with stop.governing(), system_errors():
            return work()

    with interrupts.current().calling(stop.request):
        running = interrupts.start(governed)
        deadline = clock() + (timeout.total_seconds() if timeout else float("inf"))
        while not (stop.is_requested or interrupts.wait(running, deadline - clock())):
            if clock() >= deadline:
                stop.request()
    if stop.is_requested and not _ends_well(running, stop, is_leaf):
        interrupts.check()
        raise LakewayError(f"timed out after {duration(timeout)}", remedy=remedy)
    return running.result()


def _ends_well(running: Future[Any], stop: interrupts.Stop, is_leaf: bool) -> bool:
    """Work that was just done when it was stopped has succeeded, and must not be done again."""
    started = time.monotonic()
    while wait([running], 0.05).not_done:
        patience = _TIDYING_SECONDS if stop.was_noticed else _DEAF_SECONDS
        if is_leaf and time.monotonic() - started > patience:
            abandoned.add(running)
            running.add_done_callback(abandoned.discard)
            return False
    return running.exception() is None
