"""The local target, over a sandbox's folders."""

import datetime as dt
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa

from lakeway.sql.names import TableName, quote
from lakeway.targets.local import data_files, delta_log
from lakeway.targets.local.deletion_vectors import Positions
from lakeway.targets.local.folders import Folders
from lakeway.targets.local.live_files import LiveFile, live_files
from lakeway.targets.local.rewriting import Rewriting
from lakeway.targets.local.sandbox.clones import clone
from lakeway.targets.local.sandbox.folders import SandboxFolders
from lakeway.targets.local.target import LocalTarget
from lakeway.targets.protocol import Version, Versions


class LocalSandbox(LocalTarget):
    def __init__(self, real: Folders, folder: Path, as_of: dt.datetime | None) -> None:
        self._own = SandboxFolders(real, folder, as_of)
        super().__init__(self._own)

    def written(self) -> list[TableName]:
        own = self._own
        logs = own.root.glob("[!.]*/*/[!.]*/_delta_log")
        present = {TableName(*log.parts[-4:-1]) for log in logs}
        return [name for name in present | own.first_tables if not own.is_real(name)]

    def changed_views(self) -> list[TableName]:
        own, first = _views_in(self._own.root), _views_in(self._own.first_views)
        return [name for name in own | first if own.get(name) != first.get(name)]

    @contextmanager
    def versions(self, table: TableName) -> Iterator[Versions]:
        """Rows that both have in the same place of the same file are left out."""
        own, scratch = self._own, self._own.folder / "compared" / uuid4().hex
        folders = [
            own.first_version(table),
            own.path(table) if own.kind_of(table) == "table" else None,
        ]
        old, new = (_Opened(each) if each else None for each in folders)
        try:
            yield Versions(
                old.without(new, scratch / "old") if old else None,
                new.without(old, scratch / "new") if new else None,
            )
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def query(self, sql: str) -> pa.RecordBatchReader:
        from lakeway.targets.local.engine import engine

        return engine().query(sql)

    def discard(self) -> None:
        return


class _Opened:
    def __init__(self, folder: Path) -> None:
        self._folder, self._table = folder, delta_log.open_table(folder)
        self._schema = delta_log.arrow_schema(self._table)
        files = live_files(folder, self._table) if self._schema.names else []
        self._files = {each.logged_path: each for each in files}

    def without(self, other: "_Opened | None", scratch: Path) -> Version:
        """By a commit to a further clone."""
        from lakeway.targets.local.engine import engine

        others = other._files if other else {}
        shared = [each for path, each in self._files.items() if path in others]
        same = [f for f in shared if f.deletion_vector == others[f.logged_path].deletion_vector]
        if len(same) == len(self._files):
            return Version(self._schema, None)
        if shared:
            clone(self._folder, scratch, version := self._table.version())
            in_both = {
                replace(each, table=scratch): _rows_in_both(each, others[each.logged_path])
                for each in set(shared) - set(same)
            }
            partition_by = self._table.metadata().partition_columns
            stored = pa.schema(each for each in self._schema if each.name not in partition_by)
            actions = Rewriting(stored, scratch).remove_rows(in_both, may_be_marked=())
            actions += map(data_files.remove_file, same)
            delta_log.commit(scratch, version + 1, "DELETE", {}, actions)
        folder = scratch if shared else self._folder
        return Version(self._schema, f"delta.{quote(engine().reach(folder))}")


def _views_in(root: Path) -> dict[TableName, bytes]:
    paths = root.glob("[!.]*/*/*.view")
    return {TableName(*path.with_suffix("").parts[-3:]): path.read_bytes() for path in paths}


def _rows_in_both(one: LiveFile, other: LiveFile) -> Positions:
    is_kept = np.ones(one.footer.num_rows, bool)
    is_kept[one.deleted] = is_kept[other.deleted] = False
    return np.flatnonzero(is_kept)
