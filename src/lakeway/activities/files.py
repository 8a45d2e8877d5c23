"""`list_files`, `wait_for_files` and `delete_files`."""

import datetime as dt
import logging
import re
import time
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path, PurePath
from posixpath import normpath, relpath
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from lakeway.activities.base import Activity
from lakeway.activities.context import Context, Output
from lakeway.connectors.connections import Connections
from lakeway.core import interrupts, journal
from lakeway.core.durations import Duration, parse_duration
from lakeway.core.errors import LakewayError
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import OneOrMore, SettingError, Text, checked_by
from lakeway.core.threads import mapped
from lakeway.core.wording import counted, listing
from lakeway.formats.contents import SourceFile
from lakeway.formats.discovery import Finder, NoSuchPathError
from lakeway.formats.globs import compile_glob, is_glob
from lakeway.formats.options import FileOptions
from lakeway.formats.trees import Tree
from lakeway.lakehouse.site import Site

log = logging.getLogger(__name__)

_DELETES = 8  # at a time
_DEFINITIONS = re.compile(
    r"(lakeway\.yml|\.env)$|(pipelines|flows|\.lakeway|\.git|lakehouse(-[^/]+)?)/"
)


def _ago(value: Any) -> Any:
    """`7d` is so long before now."""
    if isinstance(value, str) and re.fullmatch(r"(\d+ *[a-z]+ *)+", value):
        return dt.datetime.now(dt.UTC) - parse_duration(value)
    return value


Time = Annotated[dt.datetime, BeforeValidator(_ago)]


class FileActivity(Activity):
    path: OneOrMore[Text]
    """Files, folders or globs, such as landing/orders/*.csv or s3://bucket/orders."""
    connection: Text | None = None
    """A storage connection that the paths are in. A cloud URL finds its connection by itself."""
    pattern: Annotated[str, checked_by(compile_glob)] | None = None
    """A glob for the paths below a folder, such as *.csv."""
    recursive: bool = False
    """Also take the files in subfolders."""
    modified_after: Time | None = None
    """Only files changed after this: a time such as 2026-03-01 12:00:00, in UTC, or an age such as
    7d."""
    modified_before: Time | None = None
    """Only files changed before this: a time such as 2026-03-01 12:00:00, in UTC, or an age such as
    7d."""

    output_keys: ClassVar[tuple[str, ...]] = ("count", "paths", "files")
    form = FormHints(
        group="Files", main=["path", "pattern"], recursive=Hint(title="Include subfolders")
    )

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        if connections.kind_of(self.connection, at=("connection",)) not in (None, "storage"):
            yield SettingError(("connection",), f"{self.connection} is not of the type storage")

    def locate(self, site: Site, path: str) -> tuple[Tree, PurePath]:
        return site.locate(path, site.connections.project, self.connection)  # None is read.

    def find(self, site: Site, paths: list[str], *, missing_ok: bool) -> list[SourceFile]:
        options = FileOptions.parse(
            {
                "recursiveFileLookup": self.recursive,
                "modifiedAfter": self.modified_after,
                "modifiedBefore": self.modified_before,
            }
        )
        found: dict[str, SourceFile] = {}
        for tree, path in (self.locate(site, each) for each in paths):
            try:
                files = Finder(tree, options, self.pattern, is_literal=True).find(path)
                found |= {file.name: file for file in files}
            except NoSuchPathError as error:
                if not missing_ok:
                    error.remedy += " If it may be absent, set missing_ok: true."
                    raise
        return list(found.values())


class ListFiles(FileActivity):
    """List files, with their paths, sizes and times of modification."""

    missing_ok: bool = False
    """A path that does not exist gives no files, instead of an error."""

    form = FormHints(
        "List files",
        "Get Metadata, child items, file exists, tFileList, Get file names",
        missing_ok=Hint(title="Path may be missing"),
    )

    def run(self, context: Context) -> Output:
        return _described(self.find(context.lakehouse, self.path, missing_ok=self.missing_ok))


class WaitForFiles(FileActivity):
    """Wait until files have arrived and stopped changing."""

    min_files: Annotated[int, Field(gt=0)] = 1
    """How many files must be there. The wait lasts up to the activity's timeout."""
    interval: Annotated[Duration, Field(gt=dt.timedelta(0))] = dt.timedelta(seconds=5)
    """The time between two looks."""
    settle: Duration = dt.timedelta(seconds=2)
    """How long none of them may have changed, since a file appears before it is whole."""

    form = FormHints(
        "Wait for files",
        "Validation, sensor, file watcher, tWaitForFile",
        main=["path", "pattern", "min_files"],
        min_files=Hint(title="Minimum number of files"),
        settle=Hint(title="Unchanged for"),
    )

    @property
    def timeout_remedy(self) -> str:
        return f"Too few files were at {listing(self.path, 3)}, or they kept changing."

    def run(self, context: Context) -> Output:
        settle, seen, since = self.settle.total_seconds(), None, time.time()
        while True:
            files = self.find(context.lakehouse, self.path, missing_ok=True)
            if (stamps := {file.name: file.stamp for file in files}) != seen:
                # A store's clock may be ahead of this one.
                since = min(time.time(), max((f.modified_ns for f in files), default=0) / 1e9)
                if len(files) < self.min_files and (seen is None or len(seen) != len(files)):
                    wanted = counted(self.min_files, "file")
                    log.info(
                        "Waiting for %s at %s: %d so far", wanted, listing(self.path, 3), len(files)
                    )
            seen, wait = stamps, self.interval.total_seconds()
            if len(files) >= self.min_files:
                wait = min(wait, since + settle - time.time())
            if wait <= 0:
                return _described(files)
            interrupts.sleep(wait)


class DeleteFiles(FileActivity):
    """Delete files, such as those that are loaded or old."""

    missing_ok: bool = False
    """A path that does not exist gives no files, instead of an error."""

    idle_output: ClassVar[Output] = {"count": 0, "paths": [], "files": []}
    form = FormHints(
        "Delete files",
        "remove, clean up, retention, tFileDelete",
        main=["path", "pattern", "modified_before"],
        missing_ok=Hint(title="Path may be missing"),
    )

    def run(self, context: Context) -> Output:
        site = context.lakehouse
        found = [self._deletable(site, path) for path in self.path]
        files = list({file.name: file for each in found for file in each}.values())
        names = listing((file.name for file in files), 100) or listing(self.path)
        effect = f"delete {counted(len(files), 'file')}: {names}"
        if site.sandbox:  # Its store only hides them from the rest of the run.
            journal.withheld(effect)
        else:
            site.withhold(effect)
        left = {file.name for file in files}
        for each in found:
            self._delete(site, [file.name for file in each if file.name in left])
            left -= {file.name for file in each}
        return _described(files)

    def _delete(self, site: Site, names: list[str]) -> None:
        if site.sandbox:
            for store, path in (site.store(name, self.connection) for name in names):
                store.delete(path)
        elif names:
            store, first = site.store(names[0], self.connection)
            # Their names are to each other as their paths are.
            paths = (normpath(first / relpath(name, names[0])) for name in names)
            list(mapped(store.delete, map(type(first), paths), _DELETES))

    def _deletable(self, site: Site, written: str) -> list[SourceFile]:
        """An empty variable or a wrong `..` must not cost a disk, or a table its rows."""
        project, (tree, path) = site.connections.project, self.locate(site, written)
        base = tree.real(PurePath(*takewhile(lambda part: not is_glob(part), path.parts)))
        if isinstance(base, Path) and base in (*project.parents, Path.home(), base.parent):
            raise _refusal(written, f"this reaches into all of {base}")
        for folder in base.parents:
            if tree.exists(folder / "_delta_log"):
                raise _refusal(written, f"{tree.name_of(folder)} is a Delta table")
        files = self.find(site, [written], missing_ok=self.missing_ok)
        for file in files:
            if _DEFINITIONS.match(file.name):
                raise _refusal(written, f"{file.name} belongs to the project itself")
        return files


def _refusal(path: str, why: str) -> LakewayError:
    remedy = "Name a folder that holds only data files."
    return LakewayError(f"nothing was deleted, since {why}", place=path, remedy=remedy)


def _described(files: list[SourceFile]) -> Output:
    facts = [
        {
            "path": file.name,
            "name": file.name.rpartition("/")[2],
            "size": file.size,
            "modified": dt.datetime.fromtimestamp(file.modified_ns / 1e9, dt.UTC),
        }
        for file in files
    ]
    return {"count": len(files), "paths": [file.name for file in files], "files": facts}
