"""One copy from one source, from its settings to its commit."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lakeway.connectors.databases.selecting import cursor_path
from lakeway.core.errors import LakewayError, require_none
from lakeway.formats.base import FileFormat
from lakeway.formats.parquet_files import subset
from lakeway.lakehouse.columns.table import Evolution
from lakeway.lakehouse.copy.cursors import CursorReader
from lakeway.lakehouse.copy.settings import CopySettings
from lakeway.lakehouse.copy.sources import Reader, Reading, Spool, open_reader
from lakeway.lakehouse.copy.watermarks import take_watermark
from lakeway.lakehouse.copy.window import Window
from lakeway.lakehouse.load.bad_rows import quarantine
from lakeway.lakehouse.load.settings import WriteResult
from lakeway.lakehouse.load.stager import Stager
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes import open_outlet
from lakeway.lakehouse.writes.outlet import Batch, Outlet
from lakeway.lakehouse.writes.table import TableOutlet
from lakeway.sql.changes import listed
from lakeway.targets.protocol import UNKNOWN, TableState, Watermark, type_source

log = logging.getLogger(__name__)


@dataclass
class CopyResult(WriteResult):
    watermark: str | None = None

    @property
    def output(self) -> dict[str, Any]:
        return super().output | {"watermark": self.watermark}


def copy_one(site: Site, settings: CopySettings, *, may_lack_cursor: bool = False) -> CopyResult:
    started = time.perf_counter()
    require_none(settings.problems(site.connections))
    # The source is opened second, so that its snapshot is later than any earlier run's.
    with open_outlet(site, settings.to) as outlet, open_reader(site, settings.source) as reader:
        result, cursor = CopyResult(outlet.name), settings.source.watermark
        if may_lack_cursor and cursor and settings.to.is_keyed and reader.lacks(cursor):
            result.notes.append(f"There is no column {cursor}, so all rows are compared")
            whole = {"watermark": None, "deletes": None, "changes": bool(settings.source.deletes)}
            reader.settings = settings.source.model_copy(update=whole)
        _Copier(settings, reader, outlet, result).run()
    result.seconds = time.perf_counter() - started
    for note in result.notes:
        log.warning("%s: %s", outlet.name, note)
    return result


@dataclass
class _Copier:
    settings: CopySettings
    reader: Reader
    outlet: Outlet
    result: CopyResult
    primary_key: list[str] = field(default_factory=list)

    def run(self) -> None:
        source, outlet, result = self.reader.settings, self.outlet, self.result
        self._complete_destination()
        state, window, others = outlet.state(), None, dict[str, Watermark]()
        if source.watermark:
            stored, others = take_watermark(state, self.reader, outlet)
            window = Window(source, stored, remembers_rows=not outlet.to.takes_rows_again)
        reading = self._reading(window)
        batch = self._stage(self.reader.read(reading))
        result.rows_read, result.watermark = batch.rows, window.stored.value if window else None
        if not batch.schema.names:  # An API had no records, and there is no table yet.
            return
        outlet.check(batch)
        if window:
            batch, state = self._incremental(batch, window, replace(state, watermarks=others))
        if source.changes or source.deletes:
            keys = self._all_keys(reading) if source.deletes else []
            batch = replace(batch, all_keys=keys, max_delete_share=source.max_delete_share)
        result.counts = outlet.put(batch, state, "WRITE")
        result.rows = outlet.written(result.counts)

    def _complete_destination(self) -> None:
        """With what the source can tell: the key, and the order."""
        to, cursor = self.outlet.to, self.reader.settings.watermark
        self.primary_key = self.reader.primary_key()
        if to.is_keyed and not (to.key or self.primary_key):
            remedy = "Name the columns that identify a row in `key`, or use mode: overwrite."
            raise LakewayError("there is no primary key", place=self.reader.name, remedy=remedy)
        defaults: dict[str, Any] = {"key": to.key or self.primary_key} if to.is_keyed else {}
        needs_order = to.mode == "scd2" or (to.is_keyed and self.reader.may_repeat_rows)
        if needs_order and cursor and "." not in cursor.removeprefix("$.") and not to.order_by:
            defaults["order_by"] = [cursor.removeprefix("$.")]
        self.outlet.to = to.model_copy(update=defaults)

    def _reading(self, window: Window | None) -> Reading:
        texts = [
            f.name for f in self.outlet.columns if f.type == "string" and type_source(f) != UNKNOWN
        ]
        return Reading(
            self.outlet.write.folder,
            window and window.least,
            not window or window.stored.kind not in ("timestamp_ntz", "date"),
            self.outlet.to.key or (),
            {name.lower() for name in [*texts, *self.settings.columns]},
        )

    def _stage(self, spool: Spool) -> Batch:
        outlet, settings = self.outlet, self.settings
        self.result.notes += spool.notes
        if not spool.files:
            return Batch(outlet.columns, [], 0)
        known = {name.lower() for name in [*outlet.columns.names, *settings.columns]}
        told = {name: type_ for name, type_ in spool.types.items() if name.lower() not in known}
        stager = Stager(outlet, settings.model_copy(update={"columns": told | settings.columns}))
        staged = stager.stage(spool.format, spool.files)
        self.result.notes += stager.notes(staged, spool.format)
        self.result.bad_rows = len(staged.bad_rows)
        if staged.bad_rows and settings.on_bad_rows == "quarantine":
            quarantine(outlet.site.target, outlet.table, staged.bad_rows, lines_stay=False)
        own_key = {name.lower() for name in outlet.to.key or ()}
        is_by_primary_key = bool(own_key) and own_key == set(map(str.lower, self.primary_key))
        batch = stager.batch(staged, spool.format)
        return replace(batch, has_distinct_keys=is_by_primary_key and not spool.notes)

    def _incremental(
        self, read: Batch, window: Window, state: TableState
    ) -> tuple[Batch, TableState]:
        source, to = self.reader.settings, self.outlet.to
        own = subset(read.schema, [name for name in read.schema.names if name not in read.absent])
        if not read.rows:
            return read, self.outlet.state()
        path = cursor_path(str(source.watermark), own, self.reader.name)
        cursors = CursorReader(
            path, source.watermark_format, self.reader.sorts_text, window.stored.kind
        )
        identity = self._identity(read, path[0])
        if window.stored.is_set_by_hand and not to.takes_rows_again:
            self._count_stored_rows(read, window, cursors, identity)
        takes_all = to.is_keyed and self.reader.binds_watermark
        new = read if takes_all else window.new_rows(read, cursors, self.outlet.write.folder)

        def with_own(watermark: Watermark) -> TableState:
            return replace(state, watermarks=state.watermarks | {self.reader.name: watermark})

        watermark, in_part = window.advanced(read, cursors, identity), window.in_part(new, identity)
        self.result.watermark = watermark.value
        self.result.notes += window.notes
        new = replace(new, cursor=path[0], state_after=lambda count: with_own(in_part(count)))
        return new, with_own(watermark)

    def _identity(self, batch: Batch, cursor: str) -> list[str]:
        """What tells a row from one that was copied. A statement or a request gets every change."""
        to = self.outlet.to
        is_users_own = to.kind(self.outlet.site.connections) in ("statement", "request")
        key = () if is_users_own else to.key or self.primary_key
        every = [name for name in batch.schema.names if name not in batch.absent]
        return sorted({*batch.columns(key, "key"), cursor} if key else every)

    def _count_stored_rows(
        self, batch: Batch, window: Window, cursors: CursorReader, identity: Sequence[str]
    ) -> None:
        outlet = self.outlet
        if isinstance(outlet, TableOutlet) and cursors.path[0] in outlet.columns.names:
            names = [name for name in identity if name in outlet.columns.names]
            query = f"SELECT {listed(names)} FROM {outlet.table.sql}"
            schema = subset(batch.schema, names)
            rows = outlet.site.target.session(outlet.site.namespace).execute(query)
            window.count_as_seen((each.cast(schema) for each in rows), cursors, names)

    def _all_keys(self, reading: Reading) -> Sequence[Path]:
        """In the table's own types."""
        spool = self.reader.read_keys(reading)
        declared = {
            name: type_
            for name, type_ in self.settings.columns.items()
            if name.lower() in map(str.lower, reading.key)
        }
        stager = _KeyStager(self.outlet, self.settings.model_copy(update={"columns": declared}))
        return stager.stage(spool.format, spool.files).paths


class _KeyStager(Stager):
    def evolution(self, format_: FileFormat) -> Evolution:
        return Evolution(adds=True, omits=True)
