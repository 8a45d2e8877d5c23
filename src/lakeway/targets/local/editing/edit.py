"""Gather the changes of a keyed write, and commit them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakeway.formats.parquet_files import count_rows, read_all, subset
from lakeway.formats.parquet_writer import FileSeries, write_files
from lakeway.sql.changes import ACTION, ROW, Relations
from lakeway.targets.local.deletion_vectors import Positions
from lakeway.targets.local.editing.key_index import KeyIndex
from lakeway.targets.local.editing.ranges import Part, Ranges, size_in_memory
from lakeway.targets.local.editing.scan import POSITION_BITS, Scan
from lakeway.targets.local.editing.tombstones import Tombstones
from lakeway.targets.local.engine import engine
from lakeway.targets.local.live_files import LiveFile
from lakeway.targets.local.write import LocalWrite
from lakeway.targets.protocol import Change, Counts, Lookup, Match, conforming, local_files

MAX_INDEX_BYTES = 300 << 20


class LocalEdit:
    def __init__(self, write: LocalWrite, schema: pa.Schema) -> None:
        self._write = write
        self._added = FileSeries(write.folder, schema)
        self._counts: Counter[str] = Counter()
        self._removed: list[Positions] = []
        self._tombstones = Tombstones(write.manifests.folder, write.state().tombstones)

    def match(self, lookup: Lookup) -> Match:
        batch = [LiveFile(path.parent, path.name) for path in local_files(lookup.files)]
        keys, index = subset(lookup.schema, lookup.key), None
        if not lookup.wants_all_rows and size_in_memory(batch, keys) <= MAX_INDEX_BYTES:
            index = KeyIndex(pa.Table.from_batches(read_all(local_files(lookup.files), keys), keys))
        stored = Scan(self._write.live_files, lookup.stored, lookup.key, index)
        scans = [stored]
        if lookup.deleted and (files := self._tombstones.files(lookup.deleted)):
            scans.append(Scan(files, subset(lookup.schema, lookup.deleted), lookup.key, index))
        if index and not index.has_repeats and not any(scan.files for scan in scans):
            return Match(self._pieces_later(lookup, batch, scans), is_all_new=True)
        parts = self._deal(lookup, batch, scans)
        has_repeats = index is None or index.has_repeats
        is_all_new = not has_repeats and not any(each.rows for side in parts[1:] for each in side)
        return Match(self._pieces(lookup, parts, has_repeats), is_all_new)

    def query(self, sql: str) -> pa.RecordBatchReader:
        return engine().query(sql)

    def apply(self, changes: str) -> None:
        for batch in filter(len, self.query(changes)):
            actions = batch[ACTION].cast(pa.string())
            self._counts.update(
                {each["values"]: each["counts"] for each in actions.value_counts().to_pylist()}
            )
            # A copy, since a view would keep the whole batch in memory.
            self._removed.append(np.array(batch[ROW].drop_null(), copy=True))
            rows = batch.drop_columns([ACTION, ROW]).filter(pc.not_equal(actions, "delete"))
            if len(rows):
                self._added.write(conforming(rows, self._added.schema, self._write.name))

    def remember_deleted(self, keys: str, schema: pa.Schema) -> None:
        rows = (conforming(batch, schema, self._write.name) for batch in self.query(keys))
        self._tombstones.add(write_files(self._write.folder, schema, rows))

    def commit(self, change: Change) -> Counts:
        state = change.state or self._write.state()
        state = replace(state, tombstones=self._tombstones.store(self._write.folder))
        files = [*local_files(change.files), *self._added.close()]
        inserted = self._counts["insert"] + count_rows(local_files(change.files))
        counts = Counts(inserted, self._counts["update"], self._counts["delete"])
        change = replace(change, files=files, state=state, counts=counts)
        self._write.commit(change, removed=self._by_file())
        return counts

    @property
    def has_changes(self) -> bool:
        return self._added.rows > 0 or any(map(len, self._removed)) or self._tombstones.has_grown

    def _deal(
        self, lookup: Lookup, batch: list[LiveFile], scans: Sequence[Scan]
    ) -> list[list[Part]]:
        """The parts of the batch, of the stored rows and of the tombstones."""
        size, files = size_in_memory(batch, lookup.schema), batch
        if scans[0].index is None:
            size = max(size, size_in_memory(scans[0].files, lookup.stored))
            files = [*batch, *scans[0].files]
        ranges = Ranges.of(files, subset(lookup.schema, lookup.key), size)
        sides = [(read_all(local_files(lookup.files), lookup.schema), lookup.schema)]
        sides += [(scan.rows(), scan.schema) for scan in scans]
        return [ranges.deal(rows, schema, self._write.folder) for rows, schema in sides]

    def _pieces_later(
        self, lookup: Lookup, batch: list[LiveFile], scans: Sequence[Scan]
    ) -> Iterator[Relations]:
        yield from self._pieces(lookup, self._deal(lookup, batch, scans), has_repeats=False)

    def _pieces(
        self, lookup: Lookup, parts: list[list[Part]], has_repeats: bool
    ) -> Iterator[Relations]:
        for batch, stored, *deleted in zip(*parts, strict=True):
            if batch.rows or (lookup.wants_all_rows and stored.rows):
                repeats = has_repeats and not lookup.wants_all_rows
                if repeats and len(parts[0]) > 1:
                    repeats = KeyIndex(batch.read(lookup.key)).has_repeats
                tombstones = deleted[0].sql if deleted and deleted[0].rows else None
                yield Relations(batch.sql, stored.sql, tombstones, repeats)
            for part in (batch, stored, *deleted):
                part.path.unlink()

    def _by_file(self) -> dict[LiveFile, Positions]:
        rows = np.sort(np.concatenate([*self._removed, np.zeros(0, np.int64)]))
        files = self._write.live_files
        ends = np.searchsorted(rows, np.arange(1, len(files) + 1) << POSITION_BITS)
        return {
            file: own & ((1 << POSITION_BITS) - 1)
            for file, own in zip(files, np.split(rows, ends), strict=False)
            if len(own)
        }
