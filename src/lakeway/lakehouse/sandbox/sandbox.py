"""One sandbox, over each target that its run uses."""

import datetime as dt
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from lakeway.formats.contents import SourceFile
from lakeway.lakehouse.sandbox.files import OwnFiles
from lakeway.lakehouse.sandbox.hints import KeyHints
from lakeway.sql.names import Namespace
from lakeway.targets.protocol import SandboxTarget, Target

_LOCAL, _REMOTE = "local", "remote-"


@dataclass
class Sandbox:
    folder: Path
    max_rows: int | None = None
    # Of a run that it replays. It starts from the tables as they were when that began.
    began: dt.datetime | None = None
    ended: dt.datetime | None = None

    def __post_init__(self) -> None:
        self.hints = KeyHints(self.folder / "keys.json")
        end_ns = self.ended.timestamp() * 1e9 if self.ended else None
        self.files = OwnFiles(self.folder / "files", self.folder / "deleted", end_ns)
        self._targets: dict[str | None, SandboxTarget] = {}
        self._lock = threading.Lock()

    def over(self, real: Target, namespace: Namespace) -> SandboxTarget:
        name = _REMOTE + quote(real.connection, safe="") if real.connection else _LOCAL
        with self._lock:
            if real.connection not in self._targets:
                self._targets[real.connection] = real.sandboxed(
                    self.folder / name, namespace, self.began
                )
            return self._targets[real.connection]

    def connections(self) -> list[str | None]:
        """Of the targets on which it has anything. None is the local one."""
        remote = (unquote(each.name[len(_REMOTE) :]) for each in self.folder.glob(f"{_REMOTE}*"))
        return [*[None] * (self.folder / _LOCAL).exists(), *sorted(remote)]

    def holds(self, file: SourceFile) -> bool:
        return Path(file.path).is_relative_to(self.files.written)

    def remove(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)
