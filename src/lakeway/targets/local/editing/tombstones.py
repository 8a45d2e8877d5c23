"""The key and order_by of each delete event, in Parquet files that the table's state names."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from lakeway.formats.parquet_files import read_all
from lakeway.formats.parquet_writer import write_files
from lakeway.targets.local.live_files import LiveFile
from lakeway.targets.local.rewriting import MAX_SMALL_FILES, SMALL_FILE


class Tombstones:
    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self._folder = folder
        self._stored = [LiveFile(folder, name) for name in names]
        self._staged: list[Path] = []

    @property
    def has_grown(self) -> bool:
        return bool(self._staged)

    def files(self, columns: Sequence[str]) -> list[LiveFile]:
        """Those written under another key or order_by say nothing about this one."""
        return [file for file in self._stored if set(_schema(file).names) == set(columns)]

    def add(self, staged: Sequence[Path]) -> None:
        self._staged += staged

    def store(self, staging: Path) -> tuple[str, ...]:
        """The names for the next state. Older files stay, for RESTORE."""
        kept, staged = self._stored, self._staged
        if staged and len(kept) >= MAX_SMALL_FILES:
            schema = _schema(LiveFile(staged[0].parent, staged[0].name))
            small = [f for f in kept if _schema(f) == schema and f.path.stat().st_size < SMALL_FILE]
            rows = read_all([*(file.path for file in small), *staged], schema)
            staged = write_files(staging, schema, rows)
            kept = [file for file in kept if file not in small]
        for path in staged:
            self._folder.mkdir(parents=True, exist_ok=True)
            path.rename(self._folder / path.name)
        return (*(file.logged_path for file in kept), *(path.name for path in staged))


def _schema(file: LiveFile) -> pa.Schema:
    return file.footer.schema.to_arrow_schema()
