"""Replace data files: to take rows out of them, and to join small ones."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.threads import mapped
from lakeway.formats.parquet_writer import write_files
from lakeway.targets.local import data_files, deletion_vectors
from lakeway.targets.local.deletion_vectors import Positions
from lakeway.targets.local.delta_log import Action
from lakeway.targets.local.live_files import LiveFile

SMALL_FILE = 2 << 20
# Not every reader knows deletion vectors. A table gets them once a write would copy more than this.
MAX_COPY = 64 << 20
MAX_SMALL_FILES = 32  # beyond one in each partition


def is_costly_to_copy(removed: Mapping[LiveFile, Positions]) -> bool:
    marked = (file for file, rows in removed.items() if _is_better_marked(file, len(rows)))
    return sum(file.size for file in marked) > MAX_COPY


def _is_better_marked(file: LiveFile, removed: int) -> bool:
    return file.size > SMALL_FILE and (file.row_count - removed) * 2 > file.footer.num_rows


@dataclass(frozen=True)
class Rewriting:
    schema: pa.Schema  # of the files, which lack the partition columns
    staging: Path

    def remove_rows(
        self, removed: Mapping[LiveFile, Positions], may_be_marked: Collection[LiveFile]
    ) -> list[Action]:
        def replace(file: LiveFile) -> list[Action]:
            gone = np.sort(np.concatenate([file.deleted, removed[file]]))
            if file in may_be_marked and _is_better_marked(file, len(removed[file])):
                vector = deletion_vectors.write(file.table, gone)
                return [data_files.remove_file(file), data_files.add_again(file, vector)]
            is_empty = len(gone) == file.footer.num_rows
            return self._replace([file], iter([]) if is_empty else file.rows(self.schema, gone))

        return list(chain.from_iterable(mapped(replace, removed)))

    def compact(self, groups: Sequence[Sequence[LiveFile]]) -> list[Action]:
        def join(files: Sequence[LiveFile]) -> list[Action]:
            return self._replace(files, (rows for file in files for rows in file.rows(self.schema)))

        return [
            {kind: body | {"dataChange": False}}
            for actions in mapped(join, groups)
            for action in actions
            for kind, body in action.items()
        ]

    def _replace(self, files: Sequence[LiveFile], rows: Iterator[pa.RecordBatch]) -> list[Action]:
        try:
            copies = write_files(self.staging, self.schema, rows)
        except pa.ArrowInvalid as error:  # as for a stored number that a DOUBLE would round
            raise LakewayError(f"cannot be rewritten: {error}", place=str(files[0].path)) from None
        added = [data_files.add_file(copy, files[0].table, files[0].partition) for copy in copies]
        return [*map(data_files.remove_file, files), *added]


def due_for_compaction(files: Sequence[LiveFile]) -> list[list[LiveFile]]:
    """The small files of each partition, once there are too many."""
    by_partition: dict[tuple[str | None, ...], list[LiveFile]] = {}
    for file in files:
        if file.size <= SMALL_FILE:
            by_partition.setdefault(tuple(file.partition.values()), []).append(file)
    groups = [group for group in by_partition.values() if len(group) > 1]
    return groups if sum(len(group) - 1 for group in groups) >= MAX_SMALL_FILES else []
