"""The process of one run. It ends with the run, and cancels the run if the studio is gone."""

import os
import signal
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lakeway.core import hidden_pandas, interrupts
from lakeway.core.errors import LakewayError
from lakeway.core.values import abridged, masked
from lakeway.definitions.folder import Drafts
from lakeway.formats.export import plain
from lakeway.project import Project
from lakeway.server.grids import Grid, grid_of
from lakeway.server.problems import Problem, problems_of

if TYPE_CHECKING:
    from lakeway.runtime.active_run import ActiveRun
    from lakeway.runtime.debugger import Move


class Steering:
    """What the studio can ask of it."""

    def __init__(self) -> None:
        self.active: ActiveRun
        self._drafts: dict[str, str] = {}

    def begin(
        self, folder: Path, env: str | None, drafts: Drafts, verb: str, given: Mapping[str, Any]
    ) -> str:
        """By one of the project's verbs that give an active run."""
        self._drafts |= drafts
        self.active = getattr(Project(folder, env, drafts=self._drafts), verb)(**given)
        return str(self.active.id)

    def go_on(self, move: "Move", drafts: Drafts, breakpoints: Sequence[str]) -> None:
        self._drafts.clear()
        self._drafts |= drafts
        self.active.go_on(move, breakpoints)

    def set_breakpoints(self, breakpoints: Sequence[str]) -> None:
        self.active.set_breakpoints(breakpoints)

    def evaluate(self, expression: str) -> Any:
        return plain(masked(abridged(self.active.evaluate(expression))))

    def sql(self, query: str) -> Grid:
        return grid_of(self.active.sql(query))

    def changes(self) -> Any:
        changes = self.active.changes()
        return changes and masked(changes.as_values())


def serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # The studio hears it too, and says so.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    steering, answering = Steering(), threading.Lock()
    with suppress(EOFError, OSError, KeyboardInterrupt):
        hidden_pandas.hide()
        warm_up()
        while True:
            verb, arguments = pipe.recv()
            with answering:
                pipe.send(_answer(steering, verb, arguments))
            if verb == "begin" and hasattr(steering, "active"):
                interrupts.start(lambda: _end_with(steering.active, answering))
    if hasattr(steering, "active"):
        steering.active.cancel()
    os._exit(0)  # An ordinary exit would wait for work that was left behind.


def warm_up() -> None:
    import lakeway.project.flows
    import lakeway.runtime.runs  # noqa: F401
    from lakeway.targets.local.engine import engine

    engine().query("SELECT 1").read_all()


def _answer(steering: Steering, verb: str, arguments: Any) -> tuple[Any, list[Problem]]:
    try:
        return getattr(steering, verb)(*arguments), []
    except Exception as error:
        return None, problems_of(error)


def _end_with(active: "ActiveRun", answering: threading.Lock) -> None:
    has_ended = threading.Event()
    try:
        with active.when_ended(has_ended.set), suppress(LakewayError):
            has_ended.wait()
            active.finish()
    finally:
        answering.acquire(timeout=5)
        os._exit(0)
