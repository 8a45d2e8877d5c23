"""A session's results of costly steps, kept until their SQL or their tables change."""

import logging
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import xxhash

from lakeway.flows import repeats
from lakeway.flows.build import Build
from lakeway.flows.checks import checks_in, require_met
from lakeway.flows.part import Part
from lakeway.flows.sinks import Spilled, spill
from lakeway.flows.text import READS_THE_CLOCK
from lakeway.targets.protocol import Remote

log = logging.getLogger(__name__)

MAX_BYTES = 4 << 30


@dataclass
class Cache:
    build: Build
    folder: Path | None  # None keeps nothing.

    def given(self, part: Part) -> dict[Part, str]:
        """The nearest steps, from this one upwards, that are costly or have been kept."""
        is_local = not isinstance(self.build.sources.site.target, Remote)
        found = repeats.held_if_random(self.build, part) if is_local else {}
        if found:
            return found
        waiting, seen = [part] if self.folder else [], set[Part]()
        while waiting:
            seen.add(each := waiting.pop())
            entry = self._entry_of(each)
            if entry and (each.is_costly or entry.exists()):
                found[each] = f"SELECT * FROM {self._kept(each, entry).sql}"
            else:
                waiting += set(each.reads) - seen
        return found

    def offer(self, part: Part, rows: pa.Table) -> None:
        """All the rows of a step, which may have taken a search of all its input."""
        if (entry := self._entry_of(part)) and not entry.exists():
            self._store(rows.to_reader(), entry)

    def require_checks_met(self, part: Part) -> None:
        for own, check in checks_in([part]):
            entry = self._entry(f"{own.with_clause()}SELECT * FROM ({check.query}\n)")
            if not (entry and entry.exists()):
                require_met(self.build, own, check, self.given(own))
                if entry:
                    entry.mkdir(parents=True, exist_ok=True)

    def _kept(self, part: Part, entry: Path) -> Spilled:
        if entry.exists():
            log.debug("%s is cached", part.label)
            entry.touch()
            return Spilled(entry, [])
        given = {own: sql for each in part.reads for own, sql in self.given(each).items()}
        with self.build.blaming(part):
            self._store(self.build.sources.run(part.select(given)), entry)
        return Spilled(entry, [])

    def _store(self, rows: pa.RecordBatchReader, entry: Path) -> None:
        draft = entry.with_name(f"draft-{uuid4().hex}")
        try:
            spill(rows, draft)
            self._make_room(entry.parent)
            with suppress(OSError):  # Another preview was faster.
                draft.rename(entry)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _entry_of(self, part: Part) -> Path | None:
        is_worth_it = (part.is_costly or part.drops_rows) and not part.intervals()
        return self._entry(part.select()) if is_worth_it else None

    def _entry(self, query: str) -> Path | None:
        stamp = self.folder and self.build.sources.stamp(query)
        if not (self.folder and stamp) or READS_THE_CLOCK.search(stamp):
            return None
        return self.folder / xxhash.xxh3_128_hexdigest(stamp.encode())

    def _make_room(self, folder: Path) -> None:
        """Those that were used longest ago go first."""
        size = 0
        with suppress(FileNotFoundError):
            for each in sorted(folder.glob("[0-9a-f]" * 32), key=lambda e: -e.stat().st_mtime):
                size += sum(file.stat().st_size for file in each.iterdir())
                if size > MAX_BYTES:
                    shutil.rmtree(each, ignore_errors=True)
