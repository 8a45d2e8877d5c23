"""The files that the studio may show: none outside the project, and none of its private ones."""

from dataclasses import dataclass, field
from pathlib import Path, PurePath

from lakeway.core.errors import UsageError
from lakeway.core.stored import inside
from lakeway.definitions.project_file import FILE_NAME
from lakeway.formats.contents import SourceFile
from lakeway.formats.discovery import Finder
from lakeway.formats.options import FileOptions
from lakeway.formats.trees import Entry, LocalTree, Tree
from lakeway.lakehouse.site import Site


def require_shown(project: Path, path: str) -> Path:
    try:
        found = inside(project, path)
    except (ValueError, RuntimeError):  # a NUL, or links that go round in a circle
        raise UsageError("this leads to no file", place=path, remedy="Check the path.") from None
    parts = found.relative_to(project).parts
    if any(part.startswith(".") or part.lower() == FILE_NAME for part in parts):
        remedy = f"The studio shows no hidden file, nor {FILE_NAME}."
        raise UsageError("this may hold secrets", place=path, remedy=remedy)
    return found


def locate(
    site: Site, path: str, downloads: Path, connection: str | None
) -> tuple["ShownTree", PurePath]:
    tree, found = site.locate(path, downloads, connection)
    project = site.connections.project if isinstance(tree, LocalTree) else None
    try:
        if project:
            require_shown(project, str(found))
    except UsageError as error:
        error.place = path
        raise
    return ShownTree(tree, project), found


class _EnoughError(Exception):
    pass


@dataclass
class ShownTree:
    tree: Tree
    project: Path | None  # None for a tree elsewhere
    _wanted: tuple[FileOptions, int] | None = None
    _found: list[PurePath] = field(default_factory=list)
    _kept: set[PurePath] | None = None
    _listed: dict[str, list[Entry]] = field(default_factory=dict)

    def narrow(self, path: PurePath, options: FileOptions, pattern: str | None, most: int) -> bool:
        """Hide all but the first files that a search finds, and say whether there were more."""
        self._wanted = options, most
        try:
            Finder(self, options, pattern).find(path)
        except _EnoughError:
            self._kept = {each for own in self._found for each in (own, *own.parents)}
        finally:
            self._wanted = None
        return self._kept is not None

    def entries(self, folder: str) -> list[Entry]:
        if folder not in self._listed:
            self._listed[folder] = [e for e in self.tree.entries(folder) if self._shows(folder, e)]
        if self._kept is None:
            return self._listed[folder]
        names = {each.name for each in self._kept if each.parent == PurePath(folder)}
        return [each for each in self._listed[folder] if each.name in names or each.is_link]

    def file(self, path: str, name: str) -> SourceFile:
        file = self.tree.file(path, name)
        if self._wanted and self._wanted[0].admits(file):
            if len(self._found) == self._wanted[1]:
                raise _EnoughError
            self._found.append(PurePath(path))
        return file

    def _shows(self, folder: str, entry: Entry) -> bool:
        may_be_private = entry.is_link or entry.name[0] == "." or entry.name.lower() == FILE_NAME
        try:
            if self.project and may_be_private:
                require_shown(self.project, f"{folder}/{entry.name}")
        except UsageError:
            return False
        return True

    def is_file(self, path: PurePath) -> bool:
        return self.tree.is_file(path)

    def is_folder(self, path: PurePath) -> bool:
        return self.tree.is_folder(path)

    def exists(self, path: PurePath) -> bool:
        return self.tree.exists(path)

    def is_delta_table(self, folder: str) -> bool:
        return self.tree.is_delta_table(folder)

    def real(self, path: PurePath) -> PurePath:
        return self.tree.real(path)

    def name_of(self, path: PurePath) -> str:
        return self.tree.name_of(path)
