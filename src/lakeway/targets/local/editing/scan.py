"""Read the stored rows that have the keys of a batch."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lakeway.core.threads import mapped
from lakeway.formats.parquet_files import subset
from lakeway.sql.changes import ROW
from lakeway.targets.local.editing.key_index import KeyIndex
from lakeway.targets.local.live_files import LiveFile, all_but

POSITION_BITS = 40  # ROW is a file's number, and then the row's position in that file.


class _RowGroup(NamedTuple):
    file: LiveFile
    number: int
    start: int  # the position of its first row
    file_number: int


@dataclass(frozen=True)
class Scan:
    files: Sequence[LiveFile]
    columns: pa.Schema
    key: Sequence[str]
    index: KeyIndex | None  # None takes every row.

    @property
    def schema(self) -> pa.Schema:
        return self.columns.append(pa.field(ROW, pa.int64()))

    def rows(self) -> Iterator[pa.RecordBatch]:
        return chain.from_iterable(mapped(self._read, self._row_groups()))

    def _row_groups(self) -> Iterator[_RowGroup]:
        for number, file in enumerate(self.files):
            paths = {column.path: at for at, column in enumerate(file.footer.schema)}
            start = 0
            for at in range(file.footer.num_row_groups):
                group = file.footer.row_group(at)
                if group.num_rows and self._may_match(file, group, paths):
                    yield _RowGroup(file, at, start, number)
                start += group.num_rows

    def _may_match(self, file: LiveFile, group: pq.RowGroupMetaData, paths: dict[str, int]) -> bool:
        for position, name in enumerate(self.key):
            field = self.columns.field(name)
            if self.index is None or not _has_exact_bounds(field.type):
                continue
            bounds = None
            with suppress(OverflowError, ValueError, TypeError):  # as for a year past 9999
                if name in file.partition:
                    bounds = pa.repeat(file.partition_value(field), 2)
                elif name in paths and (facts := group.column(paths[name]).statistics):
                    bounds = pa.array([facts.min, facts.max], field.type)
            if bounds and not bounds.null_count and not self.index.may_lie_within(position, bounds):
                return False
        return True

    def _read(self, group: _RowGroup) -> list[pa.RecordBatch]:
        file = group.file
        wanted = all_but(file.deleted, group.start, file.footer.row_group(group.number).num_rows)
        if self.index is not None:
            keys = file.physical_rows(subset(self.columns, self.key), group.number)
            wanted &= np.concatenate(list(map(self.index.mask, keys)))
        found, start = [], 0
        for batch in file.physical_rows(self.columns, group.number) if wanted.any() else ():
            rows = np.flatnonzero(wanted[start : start + len(batch)])
            numbers = (group.file_number << POSITION_BITS) + group.start + start + rows
            taken = batch if len(rows) == len(batch) else batch.take(rows)
            found.append(taken.append_column(ROW, pa.array(numbers, pa.int64())))
            start += len(batch)
        return found


def _has_exact_bounds(type_: pa.DataType) -> bool:
    return bool(pa.types.is_integer(type_) or pa.types.is_temporal(type_) or type_ == pa.string())
