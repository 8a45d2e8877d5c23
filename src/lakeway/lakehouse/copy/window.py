"""The stretch of a source that one run reads: from its watermark, less the lookback, onwards."""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakeway.core.errors import LakewayError, UsageError
from lakeway.core.wording import counted, excerpt
from lakeway.formats.cells.arrays import as_mask
from lakeway.formats.cells.date_patterns import EPOCH, EPOCH_UNITS
from lakeway.formats.parquet_files import read_all, subset
from lakeway.formats.parquet_writer import FileSeries
from lakeway.lakehouse.copy import cursors, seen
from lakeway.lakehouse.copy.cursors import CursorReader, parse_value, spell_value
from lakeway.lakehouse.copy.settings import Incremental
from lakeway.lakehouse.writes.outlet import Batch
from lakeway.targets.protocol import Watermark, local_files

# One row dated years ahead would hide all that follow. This allows for every zone.
_MAX_AHEAD = dt.timedelta(days=1)


class Window:
    def __init__(
        self, settings: Incremental, stored: Watermark, *, remembers_rows: bool, can_look_up: bool
    ) -> None:
        self.stored = stored
        self.notes: list[str] = []
        self.seem_changed = False  # The rows at the watermark are there, but none is as it was.
        self._settings = settings
        self._remembers_rows = remembers_rows  # since the destination would double them
        self._can_look_up = can_look_up  # the rows in the destination
        self._value = None if stored.value is None else self._parsed(stored.value, "the watermark")
        self._seen = seen.Tally(seen.joined(map(seen.unpack, stored.seen)))

    @cached_property
    def least(self) -> Any:
        """The least cursor to read. None reads everything."""
        start = (
            None if self._settings.start is None else self._parsed(self._settings.start, "start")
        )
        if self._value is None or self.stored.is_set_by_hand:
            return start if self._value is None else self._value
        floors = [self._looking_back(self._value, self.stored.kind)]
        if start is not None:
            floors.append(min(start, self._value))
        if self._seen_from is not None and not self._can_look_up:
            floors.append(self._seen_from)
        return max(floors)

    @property
    def reaches_unnoted_rows(self) -> bool:
        """As a backfill does, or a longer lookback."""
        is_further_back = self._seen_from is not None and self.least < self._seen_from
        return self.stored.is_set_by_hand or is_further_back

    @cached_property
    def _seen_from(self) -> Any:
        is_noted = self._remembers_rows and self.stored.seen_from and self._value is not None
        return self._parsed(self.stored.seen_from, "the watermark") if is_noted else None

    def count_as_seen(
        self, rows: Iterable[pa.RecordBatch], reader: CursorReader, identity: Sequence[str]
    ) -> None:
        """Where the state does not, the destination's own rows tell what it has."""
        inside = (
            batch.filter(reader.inside(reader.read(batch), len(batch), self.least))
            for batch in rows
        )
        self._seen = seen.Tally(seen.joined(seen.hashes_of(batch, identity) for batch in inside))
        self.stored = replace(self.stored, seen_by=list(identity))

    def new_rows(self, batch: Batch, reader: CursorReader, folder: Path) -> Batch:
        """Without those before the window, and those that an earlier run copied."""
        if not len(self._seen):
            own = batch.read(subset(batch.schema, reader.path[:1]))
            if self.least is None or all(
                reader.inside(reader.read(each), len(each), self.least).all() for each in own
            ):
                return batch
        kept, matched, has_new_tie = FileSeries(folder, batch.schema), 0, False
        for rows in batch.read():
            rows = rows.filter(reader.inside(reader.read(rows), len(rows), self.least))
            if len(self._seen) and len(rows):
                is_new = self._seen.take(seen.hashes_of(rows, self.stored.seen_by))
                rows, matched = rows.filter(is_new), matched + int((~is_new).sum())
                has_new_tie = has_new_tie or self._has_tie(rows, reader)
            kept.write(rows)
        self.seem_changed = has_new_tie and not matched
        return replace(batch, files=kept.close(), rows=kept.rows)

    def _has_tie(self, rows: pa.RecordBatch, reader: CursorReader) -> bool:
        if self._value is None or (values := reader.read(rows)) is None:
            return False
        from_there = values.filter(cursors.at_least(values, self._value)).drop_null()
        return bool(pc.min(from_there).as_py() == self._value)

    def advanced(self, read: Batch, reader: CursorReader, identity: Sequence[str]) -> Watermark:
        """For when all of these rows have arrived. Call it after `new_rows`."""
        highest = max(self._highest(read, reader), default=None)
        has_moved = highest is not None and (self._value is None or highest > self._value)
        value, kind = highest if has_moved else self._value, reader.kind or self.stored.kind
        spelt = None if value is None else spell_value(value, kind)
        watermark = replace(self.stored, kind=kind, value=spelt, is_set_by_hand=False)
        floor = None if value is None else self._looking_back(value, kind)
        if not self._remembers_rows:
            return replace(watermark, seen=[], seen_from=None, seen_by=[])
        least = str(self.least) if kind == "text" and self.least is not None else self.least
        floor = max((each for each in (floor, least) if each is not None), default=None)
        with_cursor, without = self._hashes_from(floor, read, reader, identity)
        # A row that was not read this time may still be, as long as the window stays.
        if not has_moved and list(identity) == list(self.stored.seen_by):
            with_cursor = seen.joined([with_cursor, self._seen.untaken()])
        return replace(
            watermark,
            seen=[seen.pack(with_cursor), seen.pack(without)],
            seen_from=None if floor is None else spell_value(floor, kind),
            seen_by=list(identity),
        )

    def floor_after(self, watermark: Watermark) -> Any:
        """Where the next read starts."""
        value = None if watermark.value is None else parse_value(watermark.value, watermark.kind)
        return None if value is None else self._looking_back(value, watermark.kind)

    def in_part(self, new: Batch, identity: Sequence[str]) -> Callable[[int], Watermark]:
        """For when only the first so many of the new rows have arrived."""
        by = list(self.stored.seen_by if len(self._seen) else identity)
        hashes = cache(lambda: seen.joined(seen.hashes_of(rows, by) for rows in new.read()))
        return lambda count: replace(
            self.stored, seen=[*self.stored.seen, seen.pack(hashes()[:count])], seen_by=by
        )

    def _highest(self, read: Batch, reader: CursorReader) -> Iterator[Any]:
        limit, ahead = dt.datetime.now(dt.UTC).replace(tzinfo=None) + _MAX_AHEAD, 0
        for rows in read_all(local_files(read.files), subset(read.schema, reader.path[:1])):
            if (values := reader.read(rows)) is None:
                continue
            values = values.filter(reader.inside(values, len(rows), self.least)).drop_null()
            if reader.kind in cursors.TIMES:
                is_ahead = cursors.at_least(values, limit)
                values, ahead = values.filter(~is_ahead), ahead + int(is_ahead.sum())
            if len(values):
                value = pc.max(values).as_py()
                yield Decimal(value) if isinstance(value, float) else value
        if ahead:
            self.notes.append(
                f"The watermark does not follow {counted(ahead, 'row')} dated in the future"
            )

    def _hashes_from(
        self, floor: Any, read: Batch, reader: CursorReader, identity: Sequence[str]
    ) -> tuple[seen.Hashes, seen.Hashes]:
        with_cursor, without = [], []
        for rows in read_all(
            local_files(read.files), subset(read.schema, [reader.path[0], *identity])
        ):
            values = reader.read(rows)
            is_null = np.ones(len(rows), bool) if values is None else as_mask(values.is_null())
            inside = reader.inside(values, len(rows), floor)
            with_cursor.append(seen.hashes_of(rows.filter(inside & ~is_null), identity))
            without.append(seen.hashes_of(rows.filter(is_null), identity))
        return seen.joined(with_cursor), seen.joined(without)

    def _looking_back(self, value: Any, kind: str | None) -> Any:
        lookback = self._settings.lookback
        if not lookback:
            return value
        if isinstance(value, dt.datetime):
            length = (
                lookback
                if isinstance(lookback, dt.timedelta)
                else dt.timedelta(seconds=float(lookback))
            )
            earlier = value - min(length, value - dt.datetime(1, 1, 2))
            return dt.datetime.combine(earlier, dt.time()) if kind == "date" else earlier
        if isinstance(value, int | Decimal) and isinstance(lookback, Decimal):
            return parse_value(cursors.EXACT.subtract(value, lookback), "number")
        raise UsageError(
            f"a lookback of {lookback} cannot be taken from the watermark {excerpt(value)}",
            remedy="Give a number for a cursor of numbers, or set watermark_format: epoch_seconds.",
        )

    def _parsed(self, value: Any, what: str) -> Any:
        format_ = self._settings.watermark_format
        try:
            if format_ in EPOCH_UNITS and str(value).isdigit():
                return EPOCH + int(value) * EPOCH_UNITS[str(format_)]
            return parse_value(value, self.stored.kind)
        except (ValueError, OverflowError):
            cause = f"{what}, {excerpt(value)}, is not a valid {self.stored.kind or 'time'}"
            raise LakewayError(cause, remedy="Write a time like 2026-03-01T12:00:00.") from None
