"""Find the files that a source names: a file, a folder, or a glob."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import PurePath
from urllib.parse import unquote

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError, suggest
from lakeway.formats.contents import SourceFile, is_hidden
from lakeway.formats.globs import compile_glob, is_glob
from lakeway.formats.options import FileOptions
from lakeway.formats.trees import Entry, Tree

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_MAX_DEPTH = 64


class NoSuchPathError(LakewayError):
    """The file or the folder that a source names."""


@dataclass
class Finder:
    tree: Tree
    options: FileOptions
    pattern: str | None = None  # a glob for paths below a folder
    # Only key=value folders below this one count. By default, those that end the source do too.
    partition_base: PurePath | None = None
    missing: list[str] = field(default_factory=list)  # files that the options let be absent
    unsearched: list[str] = field(default_factory=list)  # folders that were passed over
    is_literal: bool = (
        False  # It enters no link, and no folder unless the options or a glob say so.
    )
    _source_depth: int = 0  # of the folders that the source's own glob matches

    def find(self, source: PurePath) -> list[SourceFile]:
        return list(filter(self.options.admits, self._find(source)))

    def _find(self, source: PurePath) -> list[SourceFile]:
        if self.tree.is_file(source):
            if self.pattern and not compile_glob(self.pattern).fullmatch(source.name):
                return []
            return [self._file(self._folder(source.parent), source.name)]
        parts = source.parts
        fixed = max(at for at in range(len(parts) + 1) if self._is_fixed(parts[:at]))
        base, glob = PurePath(*parts[:fixed]), "/".join(parts[fixed:])
        if not self.tree.is_folder(base):
            if (
                self.options.ignore_missing_files
                and self.tree.is_folder(base.parent)
                and base.suffix
            ):
                self.missing.append(self.tree.name_of(base))
                return []
            raise self._not_found(base)
        if self.tree.is_delta_table(str(base)):
            raise LakewayError(
                "this is a Delta table, and its folder may hold rows that were deleted",
                place=self.tree.name_of(base),
                remedy="Read it in SQL, as delta.`PATH`.",
            )
        self._source_depth = len(parts) - fixed if self.partition_base else 0
        glob = "/".join(filter(None, [glob, self.pattern]))
        return list(self._walk(self._folder(base), "", _Selection(glob) if glob else None))

    def _is_fixed(self, parts: tuple[str, ...]) -> bool:
        """Whether these parts are meant letter for letter."""
        return not any(
            is_glob(part) and not self.tree.exists(PurePath(*parts[: at + 1]))
            for at, part in enumerate(parts)
        )

    def _folder(self, path: PurePath) -> "_Folder":
        # However the folder is spelt, its files must keep the names that they were loaded under.
        typed, path = PurePath(os.path.normpath(path)), self.tree.real(path)
        keys: Iterator[str] = takewhile(lambda part: "=" in part, reversed(typed.parts))
        if self.partition_base:
            below = typed.parts[len(PurePath(os.path.normpath(self.partition_base)).parts) :]
            keys = (part for part in reversed(below) if "=" in part)
        partitions = dict(map(_partition, reversed(list(keys))))
        name = self.tree.name_of(path)
        prefix = "" if name == "." else name.rstrip("/") + "/"
        return _Folder(path.as_posix(), prefix, partitions)

    def _walk(
        self, folder: "_Folder", below: str, selection: "_Selection | None"
    ) -> Iterator[SourceFile]:
        """`below` is the folder's path under the base. No selection means all of its files."""
        interrupts.check()
        for entry in sorted(self.tree.entries(folder.path)):
            if is_hidden(entry.name):
                continue
            path = below + entry.name
            selected = selection is None or selection.takes(path)
            if entry.is_file:
                if selected:
                    yield self._file(folder, entry.name)
            elif entry.is_folder and self._is_plain_folder(entry, folder):
                child = folder.child(entry.name)
                if below.count("/") < self._source_depth:
                    child = replace(child, partitions=folder.partitions)
                if entry.is_link:
                    child = replace(self._folder(PurePath(child.path)), partitions=child.partitions)
                if selection and selection.looks_inside(path):
                    yield from self._walk(child, path + "/", selection)
                elif self.is_literal and not self.options.recursive_file_lookup:
                    continue
                elif selected and (
                    selection or self.options.recursive_file_lookup or "=" in entry.name
                ):
                    yield from self._walk(child, path + "/", None)
                elif (
                    selection
                    and selection.is_name
                    and (self.options.recursive_file_lookup or "=" in entry.name)
                ):
                    yield from self._walk(child, below, selection)
                elif selected:
                    self.unsearched.append(folder.prefix + entry.name)

    def _is_plain_folder(self, entry: Entry, parent: "_Folder") -> bool:
        """Neither a Delta table nor a link back up the tree."""
        path, real = f"{parent.path}/{entry.name}", self.tree.real
        leads_up = entry.is_link and (
            self.is_literal or real(PurePath(parent.path)).is_relative_to(real(PurePath(path)))
        )
        return not (leads_up or self.tree.is_delta_table(path))

    def _file(self, folder: "_Folder", name: str) -> SourceFile:
        file = self.tree.file(f"{folder.path}/{name}", folder.prefix + name)
        file.partitions = folder.partitions
        return file

    def _not_found(self, path: PurePath) -> LakewayError:
        siblings = self.tree.entries(str(path.parent)) if self.tree.is_folder(path.parent) else []
        nearest = suggest(path.name, (entry.name for entry in siblings))
        remedy = nearest if nearest.endswith("?") else "Check the path."
        place = self.tree.name_of(path)
        return NoSuchPathError("no such file or folder", place=place, remedy=remedy)


@dataclass(frozen=True)
class _Folder:
    path: str
    prefix: str  # of the names of its files
    partitions: dict[str, str | None]

    def child(self, name: str) -> "_Folder":
        partitions = self.partitions | dict([_partition(name)] if "=" in name else [])
        return _Folder(f"{self.path}/{name}", f"{self.prefix}{name}/", partitions)


class _Selection:
    def __init__(self, glob: str) -> None:
        self.takes = compile_glob(glob).fullmatch
        self.is_name = "/" not in glob
        self._depth = _MAX_DEPTH if "**" in glob else glob.count("/")

    def looks_inside(self, folder: str) -> bool:
        return folder.count("/") < self._depth


def _partition(folder: str) -> tuple[str, str | None]:
    key, _, value = folder.partition("=")
    return unquote(key), None if value in ("", NULL_PARTITION) else unquote(value)
