"""Hold a run before an activity or after a failure, and let it go on."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError, UsageError, placed, suggest
from lakeway.core.templates import as_template, holds, references
from lakeway.runtime.frame import Frame, Place
from lakeway.runtime.records import without_indexes

if TYPE_CHECKING:
    from lakeway.runtime.execution import Execution

# A step holds the other branches back for so long, since it may be waiting for one of them.
_HOLD_SECONDS = 5

_ROOTS = ("params", "vars", "activities", "run", "item", "items", "index")

Reason = Literal["breakpoint", "step", "failure"]
Move = Literal["continue", "step", "next", "retry"]


@dataclass(frozen=True)
class Breakpoint:
    activity: str  # as in its file, or as in the run: `load[2]`, `call/load`
    condition: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Breakpoint":
        """`ACTIVITY`, or `ACTIVITY if CONDITION`."""
        activity, *condition = re.split(r"\s+(?:if|when)\b\s*", text.strip(), maxsplit=1)
        with placed(f"the breakpoint {activity}"):
            for root, *_ in references(as_template(condition[0])) if condition else ():
                if root not in _ROOTS:
                    raise UsageError(f"{root} is not defined", remedy=suggest(root, _ROOTS))
        return cls(activity, *condition)

    @property
    def names(self) -> list[str]:
        """Of the calls, and of the activity itself."""
        return without_indexes(self.activity).split("/")

    def is_for(self, name: str) -> bool:
        return any(
            f"/{each}".endswith(f"/{self.activity}") for each in (name, without_indexes(name))
        )

    def __str__(self) -> str:
        return f"{self.activity} if {self.condition}" if self.condition else self.activity


@dataclass
class Pause:
    activity: str
    reason: Reason
    inputs: dict[str, Any]
    error: str | None  # of the activity, or of its breakpoint's condition
    execution: "Execution" = field(repr=False)
    move: Move | None = field(default=None, repr=False)


class Stopwatch:
    def __init__(self) -> None:
        self._state: tuple[float | None, float] = None, 0.0  # since when it stands, and time lost

    def __call__(self) -> float:
        stopped_at, lost = self._state
        return (stopped_at or time.monotonic()) - lost

    def keep(self, *, is_running: bool) -> None:
        now = time.monotonic()
        self._state = None if is_running else now, now - self()


class Debugger:
    """One activity is paused at a time. Meanwhile none starts, and those that have started go on.

    Stepping keeps to one part of the run, its focus: first the activity that was let go, and then,
    as each ends, the iteration or the container around it.
    """

    def __init__(self, show_pause: Callable[[bool], None]) -> None:
        self.breakpoints: list[Breakpoint] = []
        self.pauses_on_failure = False
        self.pause: Pause | None = None
        self.changed = threading.Condition()
        self.in_use: set[Frame | Execution] = set()
        self._show_pause = show_pause
        self._focus: Place | None = None
        self._passed_over: Place | None = None  # by `next`
        self._held: set[Place] = set()
        self._released_at = 0.0
        self.reached: set[Breakpoint] = set()
        # For timeouts. A step holds back what is inside a container, so its clock stands then too.
        self.clock, self.stepping_clock = Stopwatch(), Stopwatch()

    def before(self, execution: "Execution") -> None:
        with self.changed:
            self._held.add(execution.place)
            try:
                self._wait_until(lambda: self._may_start(execution.place))
            finally:
                self._held.remove(execution.place)
            is_hit, error = self._hit(execution)
            is_stepping = self._focus is not None and not _is_within(
                execution.place, self._passed_over
            )
            if is_hit or is_stepping:
                self._hold(execution, "breakpoint" if is_hit else "step", error)

    def after_failure(self, execution: "Execution") -> bool:
        """Whether to try it again."""
        if not self.pauses_on_failure:
            return False
        execution.entry.stop_the_clock()
        with self.changed:
            self._wait_until(lambda: not self.pause)
            return self._hold(execution, "failure", execution.entry.record.error) == "retry"

    def go_on(self, move: Move) -> None:
        with self.changed:
            pause = self.require_pause()
            if move == "retry" and pause.reason != "failure":
                raise UsageError(f"{pause.activity} has not run yet", remedy="Step or continue.")
            place = pause.execution.place
            if move != "retry":
                self._focus = None if move == "continue" else place
                self._passed_over = place if move == "next" else None
            elif self._focus is not None:
                self._focus = place
            pause.move = move
            self._release()

    def require_pause(self) -> Pause:
        if (pause := self.pause) is None:
            raise UsageError("the run is not paused")
        return pause

    @contextmanager
    def inside(self, part: "Frame | Execution") -> Iterator[None]:
        with self.changed:
            self.in_use.add(part)
        try:
            yield
        finally:
            with self.changed:
                self.in_use.remove(part)
                if self._focus and _is_within(self._focus, part.place):
                    self._focus = part.place[:-1]
                    self.changed.notify_all()

    def _may_start(self, place: Place) -> bool:
        if self.pause or self._focus is None:
            return not self.pause
        if time.monotonic() - self._released_at > _HOLD_SECONDS:
            return place == min(self._held)
        return place == min((e for e in self._held if _is_within(e, self._focus)), default=None)

    def _hit(self, execution: "Execution") -> tuple[bool, str | None]:
        for each in (each for each in self.breakpoints if each.is_for(execution.name)):
            self.reached.add(each)
            try:
                if each.condition is None or holds(each.condition, execution.scope):
                    return True, None
            except LakewayError as error:
                return True, f"the breakpoint's condition: {error}"
        return False, None

    def _hold(self, execution: "Execution", reason: Reason, error: str | None) -> Move | None:
        record = execution.entry.record
        record.status, record.inputs = "paused", record.inputs or execution.inputs()
        execution.entry.save()
        self.pause = pause = Pause(execution.name, reason, record.inputs, error, execution)
        self.clock.keep(is_running=False)
        self.stepping_clock.keep(is_running=False)
        try:
            self._show_pause(True)
            self.changed.notify_all()
            self._wait_until(lambda: pause.move is not None)
        finally:
            if self.pause is pause:
                self._release()
        return pause.move

    def _release(self) -> None:
        self.clock.keep(is_running=True)
        self.stepping_clock.keep(is_running=self._focus is None)
        self.pause, self._released_at = None, time.monotonic()
        self._show_pause(False)
        self.changed.notify_all()

    def _wait_until(self, is_time: Callable[[], bool]) -> None:
        while not is_time():
            interrupts.check()
            self.changed.wait(interrupts.LOOK_SECONDS)
        interrupts.check()


def _is_within(place: Place, outer: Place | None) -> bool:
    return outer is not None and place[: len(outer)] == outer
