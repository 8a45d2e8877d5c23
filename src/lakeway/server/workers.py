"""Each run has a process, so that its crash spares the studio. The next one is started ahead."""

import multiprocessing
import threading
from multiprocessing.connection import Connection
from typing import Any

from lakeway.core import interrupts
from lakeway.core.errors import UsageError
from lakeway.server.problems import RelayedError
from lakeway.server.worker import serve

_SPAWN = multiprocessing.get_context("spawn")
_CLOSING_SECONDS = 10


class Worker:
    def __init__(self) -> None:
        self._pipe: Connection
        self._pipe, theirs = _SPAWN.Pipe()
        self._process = _SPAWN.Process(target=serve, args=[theirs])
        self._process.start()
        theirs.close()
        self._turn = threading.Lock()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def call(self, verb: str, *arguments: Any) -> Any:
        """A method of its `Steering`."""
        try:
            with self._turn:
                self._pipe.send((verb, arguments))
                result, problems = self._pipe.recv()
        except (EOFError, OSError):
            raise UsageError("the run has ended") from None
        if problems:
            raise RelayedError(problems)
        return result

    def close(self) -> None:
        """It cancels its run."""
        self._process.terminate()
        self._process.join(_CLOSING_SECONDS)
        self._process.kill()


class Workers:
    def __init__(self) -> None:
        self._by_run: dict[str, Worker] = {}
        self._spare: Worker | None = None
        self._lock = threading.Lock()
        self._is_closed = False

    def prepare(self) -> None:
        with self._lock:
            if not (self._is_closed or (self._spare and self._spare.is_alive)):
                self._spare = Worker()

    def start(self, verb: str, *arguments: Any) -> str:
        """Gives the id of the run."""
        with self._lock:
            worker = self._spare if self._spare and self._spare.is_alive else Worker()
            self._spare = None
        try:
            run = str(worker.call(verb, *arguments))
        except BaseException:
            interrupts.start(worker.close)
            raise
        finally:
            interrupts.start(self.prepare)
        with self._lock:
            alive = {id_: each for id_, each in self._by_run.items() if each.is_alive}
            self._by_run = alive | {run: worker}
        return run

    def has(self, run: str) -> bool:
        return run in self._by_run and self._by_run[run].is_alive

    def of(self, run: str) -> Worker:
        if not self.has(run):
            raise UsageError(f"the run {run} has ended, or was started outside this studio")
        return self._by_run[run]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            everyone = [*self._by_run.values(), *filter(None, [self._spare])]
        for closing in [interrupts.start(each.close) for each in everyone]:
            closing.result()
