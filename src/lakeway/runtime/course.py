"""A run from its start to its end: its lock, its turn in the queue, its graph and its status."""

import logging
import threading
from concurrent.futures import Future
from contextlib import ExitStack, suppress

from filelock import Timeout

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError, UsageError, system_errors
from lakeway.core.interrupts import LOOK_SECONDS
from lakeway.runtime.records import WRITES_FOR_REAL, now
from lakeway.runtime.runner import Runner

log = logging.getLogger(__name__)


class Course:
    def __init__(self, runner: Runner) -> None:
        self.stop = interrupts.Stop()
        self._runner = runner
        self._run, self._history = runner.recorder.run, runner.recorder.history
        self._has_ended = threading.Event()

    def start(self) -> Future[None]:
        run, history = self._run, self._history
        with ExitStack() as held:
            try:
                held.enter_context(history.lock(run.id).acquire(timeout=1))
            except Timeout:
                raise UsageError(f"the run {run.id} is still active") from None
            if run.ended is None:
                history.add(run, self._runner.options)
            else:
                history.reopen(run.id)
            run.status, run.error, run.ended = "running", None, None
            interrupts.start(self._watch_for_a_cancel)
            passed_on = held.pop_all()
        return interrupts.start(lambda: self._conduct(passed_on))

    def _conduct(self, held: ExitStack) -> None:
        run, runner = self._run, self._runner
        with held:
            try:
                with self.stop.governing(), system_errors():
                    self._wait_for_its_turn()
                    self._history.begin(run.id)
                    run.error = runner.run().error
                    run.changes = runner.changes()
                run.status = "failed" if run.error else "succeeded"
            except KeyboardInterrupt:
                run.status = "cancelled"
            except Exception as error:
                run.status, run.error = "failed", run.error or str(error)
                if not isinstance(error, LakewayError):
                    raise
            finally:
                self._has_ended.set()
                run.ended = now()
                self._history.update(run)

    def _wait_for_its_turn(self) -> None:
        run, told = self._run, None
        overlap = self._runner.pipelines.get(run.pipeline).settings.overlap
        must_wait = overlap != "allow" and run.mode in WRITES_FOR_REAL
        while must_wait and (ahead := self._history.ahead_of(run)):
            if overlap == "fail":
                raise LakewayError(f"the run {ahead} is still active, and `overlap` is fail")
            if ahead != told:
                log.warning("Waiting for the run %s of %s to end", ahead, run.pipeline)
            told = ahead
            interrupts.sleep(LOOK_SECONDS)

    def _watch_for_a_cancel(self) -> None:
        while not (self._has_ended.wait(LOOK_SECONDS) or self.stop.is_requested):
            with suppress(LakewayError):
                if self._history.is_cancel_requested(self._run.id):
                    self.stop.request()
