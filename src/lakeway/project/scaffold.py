"""Write the sample project."""

import shutil
from pathlib import Path

from lakeway.core.errors import UsageError
from lakeway.core.wording import listing

_SAMPLE = Path(__file__).parent / "sample"
_IGNORED = ("/lakehouse/", "/lakehouse-*/", ".lakeway/", ".env")


def write_sample(folder: Path) -> None:
    names = [path.relative_to(_SAMPLE) for path in sorted(_SAMPLE.rglob("*")) if path.is_file()]
    if taken := [name.as_posix() for name in names if (folder / name).exists()]:
        cause = f"this folder already has {listing(taken, 3)}"
        raise UsageError(cause, place=str(folder), remedy="Name a new folder: lakeway init DIR.")
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(_SAMPLE / name, folder / name)
    gitignore = folder / ".gitignore"
    lines = gitignore.read_bytes().splitlines() if gitignore.exists() else []
    lines += [entry.encode() for entry in _IGNORED if entry.encode() not in lines]
    gitignore.write_bytes(b"\n".join(lines) + b"\n")
