"""Faults that a test has asked for, and when each is due."""

import re
import threading
from collections import Counter
from dataclasses import dataclass, field

OF_ANY_REQUEST = {"429", "503", "500", "drop_before", "drop_after", "denied"}
OF_STATEMENTS = {"conflict", "hang"}
KINDS = OF_ANY_REQUEST | OF_STATEMENTS | {"expired_link", "expired_token"}


@dataclass
class _Fault:
    kind: str
    pattern: re.Pattern
    times: int | None
    every: int
    seen: int  # below zero while it still skips
    awaits_retry: set[str] = field(default_factory=set)


class Faults:
    def __init__(self):
        self.fired = Counter()
        self._faults = []
        self._lock = threading.Lock()

    def add(self, kind, match, times, every, skip):
        if kind not in KINDS:
            raise ValueError(f"no fault is called {kind!r}")
        self._faults.append(_Fault(kind, re.compile(match), times, every or 1, -skip))

    def clear(self):
        self._faults.clear()

    def due(self, text, kinds):
        """The oldest fault of these kinds that this request sets off, if any."""
        with self._lock:
            for fault in self._faults:
                if fault.kind not in kinds or fault.times == 0 or not fault.pattern.search(text):
                    continue
                fault.seen += 1
                # Among parallel requests, each retry of one could be the nth again.
                if fault.every > 1 and text in fault.awaits_retry:
                    fault.awaits_retry.remove(text)
                elif fault.seen > 0 and fault.seen % fault.every == 0:
                    fault.awaits_retry.add(text)
                    fault.times = fault.times and fault.times - 1
                    self.fired[fault.kind] += 1
                    return fault.kind
        return None
