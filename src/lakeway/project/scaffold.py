"""Write the sample project."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from lakeway.core.errors import UsageError
from lakeway.core.wording import listing

_SAMPLE = Path(__file__).parent / "sample"
_SCRIPT, _DATABASE = Path("erp.sql"), Path("erp.db")
_IGNORED = ("/lakehouse/", "/lakehouse-*/", ".lakeway/", ".env")


def write_sample(folder: Path) -> None:
    names = [path.relative_to(_SAMPLE) for path in sorted(_SAMPLE.rglob("*")) if path.is_file()]
    names.remove(_SCRIPT)
    if taken := [name.as_posix() for name in (*names, _DATABASE) if (folder / name).exists()]:
        cause = f"this folder already has {listing(taken, 3)}"
        raise UsageError(cause, place=str(folder), remedy="Name a new folder: lakeway init DIR.")
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(_SAMPLE / name, folder / name)
    with closing(sqlite3.connect(folder / _DATABASE)) as database:
        database.executescript((_SAMPLE / _SCRIPT).read_text("utf-8"))
    gitignore = folder / ".gitignore"
    lines = gitignore.read_bytes().splitlines() if gitignore.exists() else []
    lines += [entry.encode() for entry in _IGNORED if entry.encode() not in lines]
    gitignore.write_bytes(b"\n".join(lines) + b"\n")
