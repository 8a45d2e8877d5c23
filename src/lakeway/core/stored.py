"""A small JSON file that threads and processes change by turns."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class StoredJson:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> dict[str, Any]:
        return json.loads(self._path.read_bytes()) if self._path.exists() else {}

    @contextmanager
    def changing(self) -> Iterator[dict[str, Any]]:
        from filelock import FileLock

        with FileLock(self._path.with_suffix(".lock"), poll_interval=0.002):
            yield (content := self.read())
            draft = self._path.with_suffix(".tmp")
            draft.write_text(json.dumps(content), "ascii")
            draft.replace(self._path)


def private_folder(project: Path, *names: str) -> Path:
    """In .lakeway, which git must ignore, since it holds samples of the data."""
    (folder := project.joinpath(".lakeway", *names)).mkdir(parents=True, exist_ok=True)
    if not (ignore := project / ".lakeway" / ".gitignore").exists():
        ignore.write_text("*\n")
    return folder
