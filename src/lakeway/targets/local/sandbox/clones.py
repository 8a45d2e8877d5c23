"""Clone a Delta table by hard links, which is safe since no writer changes a file."""

import datetime as dt
import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from lakeway.core.errors import LakewayError

_LOG = "_delta_log"
_VERSION = re.compile(r"\d{20}")


def clone(table: Path, to: Path, version: int | None = None) -> None:
    """It appears at once. By default it has all versions."""
    draft = to.with_name(f".{uuid4().hex}")
    (draft / _LOG).mkdir(parents=True)
    # The log goes first, so that a write in the meantime leaves no version without its files.
    for entry in sorted(os.scandir(table / _LOG), key=lambda each: each.name):
        numbers = list(map(int, _VERSION.findall(entry.name)))
        if entry.is_dir() or (numbers and (version is None or max(numbers) <= version)):
            _link(entry, f"{draft}/{_LOG}")
    for entry in list(os.scandir(table)):
        if entry.name != _LOG:
            _link(entry, str(draft))
    draft.rename(to)


def version_at(table: Path, time: dt.datetime) -> int | None:
    """None if it was made later."""
    commits = sorted((table / _LOG).glob("[0-9]" * 20 + ".json"), reverse=True)
    for commit in commits:
        if _milliseconds(commit) <= time.timestamp() * 1000:
            return int(commit.stem)
    if commits and int(commits[-1].stem):
        raise LakewayError(
            f"its log no longer reaches back to {time:%Y-%m-%d %H:%M}",
            place=table.name,
            remedy="Replay a later run.",
        )
    return None


def existed_at(table: Path, time: dt.datetime) -> bool:
    try:
        return version_at(table, time) is not None
    except LakewayError:  # Its first commits are gone.
        return True


def _milliseconds(commit: Path) -> float:
    with commit.open("rb") as file:
        for line in file:
            if b"commitInfo" in line and (
                time := json.loads(line).get("commitInfo", {}).get("timestamp")
            ):
                return float(time)
    return commit.stat().st_mtime * 1000


def _link(entry: os.DirEntry[str], folder: str) -> None:
    to = f"{folder}/{entry.name}"
    with suppress(FileNotFoundError):  # Another writer's draft may be gone by now.
        if entry.is_dir():
            os.mkdir(to)
            for each in list(os.scandir(entry.path)):
                _link(each, to)
            return
        try:
            os.link(entry.path, to)
        except OSError:  # The lakehouse is on another disk.
            shutil.copy2(entry.path, to)
