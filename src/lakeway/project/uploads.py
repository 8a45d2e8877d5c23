"""Files that a browser sends, kept in the project's folder `landing`."""

import filecmp
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from lakeway.core.errors import UsageError
from lakeway.core.stored import private_folder
from lakeway.core.wording import excerpt
from lakeway.flows.scratch import clear_old
from lakeway.formats.contents import is_hidden
from lakeway.project.lookups.shown_files import require_shown

FOLDER = "landing"
MAX_SIZE = 2 << 30
_MAX_NAME = 200  # bytes


@dataclass(frozen=True)
class Uploaded:
    path: str
    is_new: bool  # or else it was there already
    is_renamed: bool  # since another file has its name
    table: str  # a name for one


@dataclass
class Upload:
    project: Path
    name: str
    file: BinaryIO

    def write(self, piece: bytes) -> None:
        require_small(self.name, self.file.tell() + len(piece))
        self.file.write(piece)

    def keep(self) -> Uploaded:
        """A file with the same content is used as it is."""
        self.file.close()
        stem, dot, extensions = self.name.partition(".")
        require_shown(self.project, FOLDER).mkdir(exist_ok=True)
        for number in count(1):
            name = f"{FOLDER}/{self.name if number == 1 else f'{stem}_{number}{dot}{extensions}'}"
            if self._takes(self.project / name):
                break
        is_new = os.path.samefile(self.file.name, self.project / name)
        return Uploaded(name, is_new, number > 1, _table_for(stem))

    def _takes(self, path: Path) -> bool:
        try:
            os.link(self.file.name, path)  # Unlike a rename, it replaces nothing.
        except FileExistsError:
            is_plain = path.is_file() and not path.is_symlink()
            return is_plain and filecmp.cmp(self.file.name, path, shallow=False)
        return True


@contextmanager
def receiving(project: Path, name: str) -> Iterator[Upload]:
    """Nothing is left of one that is not kept."""
    if not name or re.search(r"[/\\]", name) or is_hidden(name) or len(name.encode()) > _MAX_NAME:
        remedy = f"Rename it: up to {_MAX_NAME} letters, with no slash, and no . or _ first."
        raise UsageError(f"{excerpt(name)} cannot name a file to load", remedy=remedy)
    name = re.sub(r'[\x00-\x1f{}*?<>:"|]', "-", name)  # Braces would start a template.
    require_shown(project, FOLDER)
    clear_old(parent := private_folder(project, "uploads"))
    with TemporaryDirectory(dir=parent) as folder, open(Path(folder, "part"), "wb") as file:
        yield Upload(project, name, file)


def require_uploaded(project: Path, name: str) -> Path:
    if not (re.fullmatch(rf"{FOLDER}/[^/\\]+", name) and require_shown(project, name).is_file()):
        raise UsageError(f"no such file in {FOLDER}", place=name, remedy="Drop it again.")
    return project / name


def require_small(name: str, size: int) -> None:
    if size > MAX_SIZE:
        raise UsageError(
            f"this is over the limit of {MAX_SIZE >> 30} GB for an upload",
            place=name,
            remedy=f"Copy it into the folder {FOLDER}, and choose it in a Bulk load.",
        )


def _table_for(stem: str) -> str:
    """Without a date at its end, since the next day's file belongs in the same table."""
    words = "_".join(re.findall(r"[^\W_]+", stem.lower()))
    name = re.sub(r"_\d{4}_?\d\d_?\d\d[\d_]*$", "", words)
    return name if name[:1].isalpha() else f"file_{name}".rstrip("_")
