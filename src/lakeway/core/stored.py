"""Small files of a project, which threads and processes change by turns."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lakeway.core.errors import UsageError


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
            replace_text(self._path, json.dumps(content))


def replace_text(path: Path, text: str) -> None:
    """In one step, so that nobody reads half of it."""
    draft = path.with_name(f".{path.name}.tmp")
    draft.unlink(missing_ok=True)
    draft.touch()
    if path.exists():
        shutil.copymode(path, draft)
    draft.write_bytes(text.encode())
    draft.replace(path)


def inside(project: Path, name: str) -> Path:
    """With its links followed."""
    if not (path := (project / name).resolve()).is_relative_to(project):
        remedy = "The studio keeps to the project's folder."
        raise UsageError("this is outside the project", place=name, remedy=remedy)
    return path


def private_folder(project: Path, *names: str) -> Path:
    """In .lakeway, which git must ignore, since it holds samples of the data."""
    (folder := project.joinpath(".lakeway", *names)).mkdir(parents=True, exist_ok=True)
    if not (ignore := project / ".lakeway" / ".gitignore").exists():
        ignore.write_text("*\n")
    return folder
