"""The files that a debug run has written, seen in the places where a real run would put them."""

import logging
import os
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from lakeway.core import undo
from lakeway.formats.contents import SourceFile
from lakeway.formats.stores import LocalStore
from lakeway.formats.trees import Entry, LocalTree, Tree

log = logging.getLogger(__name__)

_OWN = LocalTree(str)
_TOLD_FILES = 5


@dataclass
class OwnFiles(LocalStore):
    """Deleting leaves a marker, which hides the real file."""

    written: Path
    deleted: Path
    end_ns: float | None  # of a replayed run, which cannot have found later files
    left_out: set[str] = field(default_factory=set)

    def path_for(self, tree: Tree, path: PurePath | str) -> Path:
        real = tree.real(path := PurePath(path))
        if isinstance(real, Path) and real.is_file():  # A link to a file is a file of its own.
            real = tree.real(path.parent) / path.name
        name = tree.name_of(real)
        is_in_project = not (name.startswith("/") or ":" in name)
        parts = (part for part in name.replace(":", "").split("/") if part not in ("", ".", ".."))
        return self.written.joinpath("project" if is_in_project else "elsewhere", *parts)

    def over(self, tree: Tree) -> Tree:
        differs = self.end_ns or self.written.exists() or self.deleted.exists()
        return _Overlay(tree, self) if differs else tree

    def rename(self, old: PurePath, new: PurePath) -> None:
        with undo.changing(new, new.name, lambda: undo.Way(Path(new).unlink)):
            super().rename(old, new)

    def delete(self, path: PurePath) -> None:
        marker = self.marker(path)  # It fails on a path outside the sandbox.
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
        Path(path).unlink(missing_ok=True)

    def marker(self, own: PurePath) -> Path:
        return self.deleted / own.relative_to(self.written)


@dataclass(frozen=True)
class _Overlay:
    real_tree: Tree
    files: OwnFiles

    def is_file(self, path: PurePath) -> bool:
        return self._own(path).is_file() or (self.real_tree.is_file(path) and self._shows(path))

    def is_folder(self, path: PurePath) -> bool:
        return self._own(path).is_dir() or self.real_tree.is_folder(path)

    def exists(self, path: PurePath) -> bool:
        return self._own(path).exists() or self.real_tree.exists(path)

    def entries(self, folder: str) -> list[Entry]:
        own = _OWN.entries(str(self._own(folder))) if self._own(folder).is_dir() else None
        is_real = own is None or self.real_tree.is_folder(PurePath(folder))
        real = self.real_tree.entries(folder) if is_real else []
        shown = (e for e in real if not e.is_file or self._shows(PurePath(folder, e.name)))
        return list({each.name: each for each in [*(own or ()), *shown]}.values())

    def is_delta_table(self, folder: str) -> bool:
        return self.real_tree.is_delta_table(folder)

    def real(self, path: PurePath) -> PurePath:
        return self.real_tree.real(path)

    def name_of(self, path: PurePath) -> str:
        return self.real_tree.name_of(path)

    def file(self, path: str, name: str) -> SourceFile:
        own = str(self._own(path))
        return _OWN.file(own, name) if os.path.isfile(own) else self.real_tree.file(path, name)

    def _shows(self, path: PurePath) -> bool:
        files, name = self.files, self.name_of(path)
        if files.marker(self._own(path)).is_file():
            return False
        if (
            not files.end_ns
            or self.real_tree.file(path.as_posix(), name).modified_ns <= files.end_ns
        ):
            return True
        if name not in files.left_out and len(files.left_out) < _TOLD_FILES:
            files.left_out.add(name)
            log.warning("Left out %s, which was written after the replayed run", name)
        return False

    def _own(self, path: PurePath | str) -> Path:
        return self.files.path_for(self.real_tree, path)
