"""One copy from one source, from its settings to its commit."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from lakeway.core.errors import LakewayError, require_none
from lakeway.core.wording import listing
from lakeway.formats.base import FileFormat
from lakeway.lakehouse.columns.table import Evolution
from lakeway.lakehouse.copy.checks import problems
from lakeway.lakehouse.copy.incremental import Increment
from lakeway.lakehouse.copy.settings import CopySettings
from lakeway.lakehouse.copy.sources import Reader, Reading, Spool, open_reader
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.load.bad_rows import quarantine
from lakeway.lakehouse.load.settings import WriteResult
from lakeway.lakehouse.load.stager import Stager
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes import open_outlet, until_first
from lakeway.lakehouse.writes.outlet import Batch, Outlet
from lakeway.sql.types import parse_type
from lakeway.targets.protocol import UNKNOWN, type_source

log = logging.getLogger(__name__)


@dataclass
class CopyResult(WriteResult):
    watermark: str | None = None

    @property
    def output(self) -> dict[str, Any]:
        return super().output | {"watermark": self.watermark}


def copy_one(site: Site, settings: CopySettings, *, may_lack_cursor: bool = False) -> CopyResult:
    started = time.perf_counter()
    require_none(problems(settings, site.connections))
    result = until_first(lambda: _copy(site, settings, may_lack_cursor))
    result.seconds = time.perf_counter() - started
    for note in result.notes:
        log.warning("%s: %s", result.table, note)
    return result


def _copy(site: Site, settings: CopySettings, may_lack_cursor: bool) -> CopyResult:
    # The source is opened second, so that its snapshot is later than any earlier run's.
    with open_outlet(site, settings.to) as outlet, open_reader(site, settings.source) as reader:
        result, cursor = CopyResult(outlet.name), settings.source.watermark
        if may_lack_cursor and cursor and settings.to.is_keyed and reader.lacks(cursor):
            result.notes.append(f"There is no column {cursor}, so all rows are compared")
            whole = {"watermark": None, "deletes": None, "changes": bool(settings.source.deletes)}
            reader = replace(reader, settings=settings.source.model_copy(update=whole))
        _Copier(settings, reader, replace(outlet, to=completed(outlet.to, reader)), result).run()
    return result


def copy_from(reader: Reader, outlet: Outlet, settings: CopySettings) -> CopyResult:
    result = CopyResult(outlet.name)
    _Copier(settings, reader, outlet, result).run()
    for note in result.notes:
        log.warning("%s: %s", reader.name, note)
    return result


def completed(to: Destination, reader: Reader) -> Destination:
    """With what the source implies: the mode, the key and the order."""
    to = to.model_copy(update={"mode": to.mode or ("merge" if reader.settings.changes else None)})
    if not to.is_keyed:
        return to
    if not (key := to.key or reader.primary_key):
        remedy = "Name the columns that identify a row in `key`, or use mode: overwrite."
        raise LakewayError("there is no primary key", place=reader.name, remedy=remedy)
    cursor = (reader.settings.watermark or "").removeprefix("$.")
    gives_order = cursor and "." not in cursor and (to.mode == "scd2" or reader.may_repeat_rows)
    order_by = to.order_by or ([cursor] if gives_order else None)
    return to.model_copy(update={"key": key, "order_by": order_by})


@dataclass
class _Copier:
    settings: CopySettings
    reader: Reader
    outlet: Outlet
    result: CopyResult
    is_whole: bool = True  # as long as no row of the source has been left out as bad

    def run(self) -> None:
        source, outlet, result = self.reader.settings, self.outlet, self.result
        state = outlet.state()
        increment = Increment(self.reader, outlet) if source.watermark else None
        if source.changes or source.deletes:
            _require_no_other_source(outlet, increment)
        reading = self._reading(increment)
        batch = self._stage(self.reader.read(reading))
        result.rows_read = batch.rows
        if not batch.schema.names:  # An API had no records, and there is no table yet.
            return
        outlet.check(batch)
        if increment:
            batch, state = increment.new_rows(batch)
            result.notes += increment.window.notes
            result.watermark = getattr(state.watermarks.get(self.reader.name), "value", None)
        is_order_stated = self.settings.to.order_by or outlet.to.delete_when
        batch = replace(
            batch,
            all_keys=self._all_keys(reading),
            max_delete_share=source.max_delete_share,
            has_implied_order=bool(outlet.to.order_by and not is_order_stated),
        )
        self.reader.finish()
        result.counts = outlet.put(batch, state, "WRITE")
        result.rows = outlet.written(result.counts)

    def _reading(self, increment: Increment | None) -> Reading:
        texts = [
            f.name
            for f in self.outlet.columns
            if f.type == pa.string() and type_source(f) != UNKNOWN
        ]
        as_text = {name.lower() for name in [*texts, *self.settings.columns]}
        to = self.outlet.to
        replaces_all = to.mode == "overwrite" or self.reader.settings.changes
        reading = Reading(
            self.outlet.write.folder,
            key=to.key or (),
            as_text=as_text,
            replaces_all=replaces_all,
            sink=self.outlet.sink,
        )
        if increment is None:
            return reading
        is_zoned = increment.window.stored.kind not in ("timestamp_ntz", "date")
        cursor = str(self.reader.settings.watermark).lower()
        types = {f.name.lower(): f.type for f in self.outlet.columns}
        types |= {name.lower(): parse_type(text) for name, text in self.settings.columns.items()}
        converts = types.get(cursor, pa.string()) != pa.string()
        return replace(
            reading, least=increment.window.least, is_zoned=is_zoned, converts_cursor=converts
        )

    def _stage(self, spool: Spool) -> Batch:
        outlet, settings = self.outlet, self.settings
        self.result.notes += spool.notes
        if not spool.files:
            return Batch(outlet.columns, [], 0)
        known = {name.lower() for name in [*outlet.columns.names, *settings.columns]}
        told = {name: type_ for name, type_ in spool.types.items() if name.lower() not in known}
        stager = RowStager(outlet, settings.model_copy(update={"columns": told | settings.columns}))
        staged = stager.stage(spool.format, spool.files)
        if not staged.loaded:
            raise LakewayError(
                "no file has any content", place=self.reader.name, remedy="Check the source."
            )
        self.result.notes += stager.notes(staged, spool.format)
        self.result.bad_rows = len(staged.bad_rows)
        self.is_whole = not (staged.bad_rows or staged.corrupt_count)
        if staged.bad_rows and settings.on_bad_rows == "quarantine":
            quarantine(outlet.site, outlet.table, staged.bad_rows, lines_stay=False)
        key = {name.lower() for name in outlet.to.key or ()}
        is_primary = (
            self.reader.enforces_primary_key
            and bool(key)
            and key == set(map(str.lower, self.reader.primary_key))
        )
        is_converted = not key.isdisjoint(map(str.lower, settings.columns))  # 01 and 1 may meet.
        return replace(
            stager.batch(staged, spool.format), has_distinct_keys=is_primary and not is_converted
        )

    def _all_keys(self, reading: Reading) -> Sequence[Path] | None:
        """In the table's own types. None if no deletes are looked for."""
        source = self.reader.settings
        if self.outlet.site.max_rows and (source.changes or source.deletes):
            self.result.notes.append("Nothing is deleted in this run, since --rows hides keys")
            return None
        if source.changes and not self.is_whole:
            self.result.notes.append(
                "Nothing is deleted in this run, since bad rows hide their keys"
            )
        if not source.deletes:
            return [] if source.changes and self.is_whole else None
        spool, key = self.reader.read_keys(reading), set(map(str.lower, reading.key))
        declared = {
            name: type_ for name, type_ in self.settings.columns.items() if name.lower() in key
        }
        stager = _KeyStager(self.outlet, self.settings.model_copy(update={"columns": declared}))
        return stager.stage(spool.format, spool.files).paths


class RowStager(Stager):
    def evolution(self, format_: FileFormat) -> Evolution:
        evolution = super().evolution(format_)
        return replace(evolution, widens=evolution.widens or self.outlet.to.merge_schema)


class _KeyStager(Stager):
    def evolution(self, format_: FileFormat) -> Evolution:
        return Evolution(adds=True, omits=True, widens=True)


def _require_no_other_source(outlet: Outlet, increment: Increment | None) -> None:
    if increment and increment.others:
        raise LakewayError(
            f"this would delete the rows that came from {listing(increment.others, 3)}",
            place=outlet.name,
            remedy="Give each source a table of its own. If that one is no longer in use, run "
            f"`lakeway state reset {outlet.table} --source NAME`.",
        )
