"""What work tells about itself as it goes, for the history of the run that it is part of."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Literal

from lakeway.core.errors import LakewayError

Kind = Literal["log", "sql", "withheld"]
Listener = Callable[[Kind, str], None]

log = logging.getLogger("lakeway")

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


class WithheldError(LakewayError):
    """An effect that cannot be rehearsed, and without which the work cannot go on."""

    def __init__(self, effect: str) -> None:
        super().__init__(f"not done in a sandbox: {effect}", remedy="--live does it for real.")
        self.effect = effect


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _forward_log()
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def sent(sql: str) -> None:
    if listener := _listener.get():
        listener("sql", sql)


def withheld(effect: str) -> None:
    """What a real run would have done here."""
    if listener := _listener.get():
        listener("withheld", effect)
    else:
        log.warning("Not done in a sandbox: %s", effect)


class _Forwarder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if listener := _listener.get():
            listener("log", record.getMessage())
        # Python prints warnings by itself only as long as there is no handler at all.
        is_alone = log.handlers == [self] and not logging.root.handlers
        if is_alone and logging.lastResort and record.levelno >= logging.lastResort.level:
            logging.lastResort.handle(record)


@cache
def _forward_log() -> None:
    log.setLevel(log.level or logging.INFO)
    log.addHandler(_FORWARDER)


_FORWARDER = _Forwarder()
