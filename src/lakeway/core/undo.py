"""Take back what one activity has changed in a sandbox, so that it can be tried again."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from lakeway.core import interrupts


@dataclass
class Way:
    """Back to how one thing was."""

    take: Callable[[], object]
    forget: Callable[[], object] = lambda: None


class Undo:
    def __init__(self) -> None:
        self.has_failed = False  # So its changes may be taken back along with another's.
        self.ways: dict[object, tuple[str, Way]] = {}  # from before its first change to each

    @contextmanager
    def recording(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)
            with _turn:
                self.has_failed = False
                for key in list(self.ways):
                    self._forget(key)

    def rewind(self) -> list[str]:
        """Gives the names of what had to stay as it is."""
        with _turn:  # No change begins meanwhile.
            while any(map(_in_progress.get, self.ways)):
                interrupts.check()
                _turn.wait(interrupts.LOOK_SECONDS)
            latest_first = reversed(list(self.ways.items()))
            return [name for key, (name, _) in latest_first if not self._take_back(key)]

    def _take_back(self, key: object) -> bool:
        writers = _writers[key]
        start = writers.index(self)
        while start != (earlier := min(map(writers.index, writers[start:]))):
            start = earlier
        others = set(writers[start:])
        if not all(each.has_failed and key in each.ways for each in others):
            self._forget(key)
            return False
        writers[start].ways[key][1].take()
        del writers[start:]
        for each in others:
            each._forget(key)
        return True

    def _forget(self, key: object) -> None:
        self.ways.pop(key)[1].forget()
        # What it wrote stays, as if somebody else had.
        _writers[key][:] = (Undo() if each is self else each for each in _writers[key])
        if not any(key in each.ways for each in _writers[key]):
            del _writers[key]


_turn = threading.Condition()
_in_progress: Counter[object] = Counter()
# Who has begun or ended a change to each thing, in order, as long as any may be taken back.
_writers: defaultdict[object, list[Undo]] = defaultdict(list)
_current: ContextVar[Undo | None] = ContextVar("undo", default=None)


def is_recording() -> bool:
    return _current.get() is not None


@contextmanager
def changing(key: object, name: object, prepare: Callable[[], Way]) -> Iterator[None]:
    """Around a change that happens as a whole or not at all."""
    undo = _current.get()
    with _turn:
        _in_progress[key] += 1
        is_first = undo is not None and key not in undo.ways
        if undo and is_first:
            undo.ways[key] = str(name), Way(lambda: None)
            _writers[key].append(undo)
    try:
        if undo and is_first:
            undo.ways[key] = str(name), prepare()
        yield
    except BaseException:
        with _turn:
            if undo and is_first:
                _writers[key].remove(undo)
                undo._forget(key)
        raise
    else:
        with _turn:
            if key in _writers:
                _writers[key].append(undo or Undo())
    finally:
        with _turn:
            _in_progress.subtract([key])
            _turn.notify_all()
