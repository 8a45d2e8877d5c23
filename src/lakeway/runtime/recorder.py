"""Keep a run's records: in memory, in the history, and as lines in the log."""

import logging
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from lakeway.core import journal
from lakeway.core.errors import LakewayError
from lakeway.core.secrets import redact
from lakeway.core.values import abridged, with_unreadable
from lakeway.core.wording import counted, one_line
from lakeway.definitions.graph import Node
from lakeway.runtime.frame import Frame, Place
from lakeway.runtime.history import History
from lakeway.runtime.records import ActivityRun, Memo, Run, Status, is_told_of, now

log = logging.getLogger(__name__)

MAX_EVENTS = 1000  # of each kind, for an activity


class Recorder:
    def __init__(self, history: History, run: Run) -> None:
        self.history, self.run = history, run
        self._lock = threading.Lock()
        earlier = history.memos(run.id) if run.activities else {}
        self._records = dict(run.activities)
        self._positions = {name: position for name, (position, _) in earlier.items()}
        self._memos = {name: memo for name, (_, memo) in earlier.items()}
        self._restored = set(self._memos)
        self.active: dict[str, ActivityRun] = {}

    def snapshot(self) -> Run:
        with self._lock:
            names = sorted(self._records, key=self._positions.__getitem__)
            return replace(self.run, activities={name: self._records[name] for name in names})

    def show_pause(self, is_paused: bool) -> None:
        self.run.status = "paused" if is_paused else "running"
        self.history.update(self.run)

    def earlier(self, name: str, identity: str) -> tuple[ActivityRun, Memo] | None:
        """From before a resume or a container's retry, if it ran for the same items."""
        if (memo := self._memos.get(name)) is None or memo.identity != identity:
            return None
        record = self._records[name]
        if name not in self._restored:
            return record, memo
        output, known = with_unreadable([record.output, vars(memo)])
        return replace(record, output=output), Memo(**known)

    def settle(self, names: Iterable[str], *, is_final: bool) -> None:
        """Say whether these are never to run again."""
        for name in names:
            self._revise(name, replace(self._memos[name], is_final=is_final))

    def repeat(self, names: Iterable[str]) -> None:
        """These are to run again, and in whole."""
        for name in names:
            self._revise(name, replace(self._memos[name], is_final=False, done={}))

    def _revise(self, name: str, memo: Memo) -> None:
        if memo != self._memos[name]:
            self._memos[name] = memo
            self.history.save(self.run.id, name, self._positions[name], self._records[name], memo)

    def names_under(self, place: Place) -> list[str]:
        start = _position(place)
        with self._lock:
            return [name for name, each in self._positions.items() if each.startswith(start)]

    def skip(self, name: str, place: Place, record: ActivityRun) -> None:
        earlier = self._records.get(name)
        if not (earlier and earlier.status == "succeeded"):  # That stays true.
            self.save(name, place, record, Memo(""))

    def save(self, name: str, place: Place, record: ActivityRun, memo: Memo) -> None:
        position = _position(place)
        with self._lock:
            self._records[name], self._positions[name], self._memos[name] = record, position, memo
            self.active = {key: each for key, each in self.active.items() if key != name}
            if record.status == "running":
                self.active[name] = record
            self._restored.discard(name)
        self.history.save(self.run.id, name, position, record, memo)


def _position(place: Place) -> str:
    return "".join(f"{each:07}" for each in place)


class Entry:
    """The record of one activity, while it is being written."""

    def __init__(self, recorder: Recorder, frame: Frame, node: Node, place: Place) -> None:
        self._recorder, self._name, self._place = recorder, frame.full_name(node.name), place
        self.record, self.memo = frame.record_of(node, "running"), Memo(frame.identity)
        self.recalled: tuple[ActivityRun, Memo] | None = None
        if earlier := recorder.earlier(self._name, frame.identity):
            record, memo = earlier
            self.recalled = earlier if memo.is_final else None
            self.record = replace(
                self.record, attempts=record.attempts, sql=record.sql, log=record.log
            )
            self.memo.iterations, self.memo.done = memo.iterations, memo.done
            if record.error and not self.recalled:
                self.note("log", f"It had failed before: {record.error}")

    def begin(self) -> None:
        record = self.record
        record.status, record.started, record.error, record.output = "running", now(), None, {}
        record.withheld = []

    def save(self) -> None:
        self._recorder.save(self._name, self._place, self.record, self.memo)

    def numbers_of(self, keys: list[str]) -> list[int]:
        """An iteration keeps its number, even if the list of items has changed since."""
        known = {key: number for number, key in enumerate(self.memo.iterations)}
        numbers = [known.setdefault(key, len(known)) for key in keys]
        self.memo.iterations = list(known)
        self.save()
        return numbers

    def note(self, kind: journal.Kind, text: str) -> None:
        events: list[str] = getattr(self.record, kind)
        if len(events) > MAX_EVENTS:
            return
        events.append(redact(abridged(text)) if len(events) < MAX_EVENTS else "... and more")
        with suppress(LakewayError):  # It may be tidying up. The next save tells of the trouble.
            self._recorder.history.note(self._recorder.run.id, self._name, kind, events[-1])

    def stop_the_clock(self) -> None:
        if self.record.status == "running" and self.record.started:
            self.record.seconds = round((now() - self.record.started).total_seconds(), 3)

    def end(self, status: Status, *, is_told: bool = False) -> None:
        """`is_told` says that its error has been logged by an activity inside it."""
        self.stop_the_clock()
        self.record.status, self.memo.is_final = status, status == "succeeded"
        self.memo.done = {} if self.memo.is_final else self.memo.done
        self.save()
        if status == "failed" or is_told_of(self._name):
            item = f" ({self.record.item})" if self.record.item else ""
            log.info("%s%s: %s", self._name, item, status if is_told else self._summary())

    def _summary(self) -> str:
        record, rows = self.record, self.record.output.get("rows")
        if record.error:
            return f"{record.status}: {record.error}"
        if record.withheld:
            return f"not done in the sandbox: {one_line(record.withheld[0], 100)}"
        return record.status + (f", {counted(rows, 'row')}" if type(rows) is int else "")
