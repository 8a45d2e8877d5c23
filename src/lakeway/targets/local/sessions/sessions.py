"""Start, find and stop sessions. Each is a folder, in which its worker holds a lock."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError, UsageError, suggest
from lakeway.core.stored import private_folder
from lakeway.targets.local.compute import Compute

if TYPE_CHECKING:
    from lakeway.targets.local.engine import Engine

DEFAULT = "default"
ALIVE, FACTS, USED = "alive.lock", "session.json", "used"

_START_SECONDS = 60


@dataclass(frozen=True)
class Session:
    folder: Path
    facts: dict[str, Any]  # as its worker wrote them

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def compute(self) -> Compute:
        return Compute.parse(self.facts["compute"])

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    @property
    def idle_seconds(self) -> float:
        with suppress(FileNotFoundError):
            return max(time.time() - (self.folder / USED).stat().st_mtime, 0)
        return 0

    def engine(self) -> "Engine":
        from lakeway.targets.local.sessions.client import SessionEngine

        return SessionEngine(self)

    def stop(self) -> None:
        """Its worker looks for this file."""
        (self.folder / FACTS).unlink(missing_ok=True)
        while _is_alive(self.folder):
            interrupts.sleep(0.02)


class Sessions:
    def __init__(self, project: Path) -> None:
        self._project = project
        self._root = project / ".lakeway" / "sessions"

    def find(self, name: str) -> Session | None:
        folder = self._root / _checked(name)
        with suppress(FileNotFoundError):
            facts = json.loads((folder / FACTS).read_bytes())
            return Session(folder, facts) if _is_alive(folder) else None
        return None

    def require(self, name: str) -> Session:
        if not (session := self.find(name)):
            remedy = suggest(name, (each.name for each in self.running()))
            raise UsageError(
                f"no session {name} is running",
                remedy=remedy or "`lakeway sessions start` starts one.",
            )
        return session

    def running(self) -> list[Session]:
        names = sorted(each.parent.name for each in self._root.glob(f"*/{FACTS}"))
        return list(filter(None, map(self.find, names)))

    def start(self, name: str, compute: Compute) -> Session:
        """One that is running with this compute is kept."""
        folder = private_folder(self._project, "sessions") / _checked(name)
        with FileLock(self._root / f"{name}.lock"):
            if (session := self.find(name)) and session.compute == compute:
                (folder / USED).touch()
                return session
            if session:
                session.stop()
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700)
            return self._spawn(folder, compute)

    @contextmanager
    def temporary(self, name: str, compute: Compute) -> Iterator[Session]:
        """It ends with the block, or with this process."""
        (folder := private_folder(self._project, "sessions") / _checked(name)).mkdir(mode=0o700)
        try:
            session = self._spawn(folder, compute, str(os.getpid()))
            try:
                yield session
            finally:
                session.stop()
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _spawn(self, folder: Path, compute: Compute, *owner: str) -> Session:
        settings = {**compute.model_dump(), "ttl": compute.ttl.total_seconds()}
        module, log = "lakeway.targets.local.sessions.worker", folder / "log"
        with log.open("wb") as output:
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", module, folder, json.dumps(settings), *owner],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        interrupts.start(worker.wait)
        deadline = time.monotonic() + _START_SECONDS
        while not (session := self.find(folder.name)):
            if worker.returncode is not None or time.monotonic() > deadline:
                worker.kill()
                why = log.read_text().strip().rpartition("\n")[2]
                raise LakewayError(f"the session {folder.name} did not start: {why}")
            interrupts.sleep(0.01)
        return session


def _is_alive(folder: Path) -> bool:
    if not (folder / ALIVE).exists():
        return False
    with suppress(Timeout), FileLock(folder / ALIVE, timeout=0):
        return False
    return True


def _checked(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,150}", name):
        raise UsageError(f"{name!r} cannot name a session", remedy="Use letters, digits, - and _.")
    return name
