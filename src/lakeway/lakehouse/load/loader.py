"""One load, from its settings to its commit."""

import logging
import time
from dataclasses import dataclass, replace
from pathlib import PurePath

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.wording import listing
from lakeway.lakehouse.load.bad_rows import quarantine
from lakeway.lakehouse.load.conversion import Layout
from lakeway.lakehouse.load.selection import pending, select
from lakeway.lakehouse.load.settings import LoadResult, LoadSettings
from lakeway.lakehouse.load.stager import Stager
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes import open_outlet
from lakeway.lakehouse.writes.outlet import Outlet

log = logging.getLogger(__name__)


@dataclass
class Loader:
    site: Site
    settings: LoadSettings
    validates: bool = False  # and writes nothing

    def run(self) -> LoadResult:
        started = time.perf_counter()
        with open_outlet(self.site, self.settings.to, rehearses=self.validates) as outlet:
            result = LoadResult(outlet.name, sample=pa.table({}) if self.validates else None)
            self._load(outlet, result)
        result.seconds = time.perf_counter() - started
        for note in result.notes:
            log.warning("%s", note)
        return result

    def stager(self, outlet: Outlet) -> Stager:
        layout = Layout((), self.settings.file_name_column, self.settings.file_time_column)
        return Stager(outlet, self.settings, self.validates, layout)

    def partition_base(self) -> PurePath | None:
        return None

    def _load(self, outlet: Outlet, result: LoadResult) -> None:
        settings, stager = self.settings, self.stager(outlet)
        places = [self.site.locate(each, outlet.write.folder) for each in settings.source]
        selection = select(settings, settings.source, places, self.partition_base())
        state = outlet.state()
        todo = pending(selection.files, state, settings, outlet.table)
        result.notes += selection.notes + todo.notes
        staged = None
        if selection.format and todo.files:
            staged = stager.stage(selection.format, todo.files)
            result.notes += stager.notes(staged, selection.format)
            result.rows = result.rows_read = staged.rows
            result.bad_rows = len(staged.bad_rows)
            result.files_loaded, result.files_corrupt = len(staged.loaded), staged.corrupt_count
            result.sample = staged.sample if self.validates else None
        result.files_skipped = len(selection.files) - result.files_loaded
        if settings.to.mode == "overwrite" and not result.files_loaded:
            raise LakewayError(
                f"no file with any content matches, and overwriting would empty {outlet.name}",
                place=listing(settings.source),
                remedy="Check the source.",
            )
        if not (staged and staged.loaded and selection.format):
            return
        batch = stager.batch(staged, selection.format)
        outlet.check(batch)
        if self.validates:
            return
        if staged.bad_rows and settings.on_bad_rows == "quarantine":
            quarantine(self.site.target, outlet.table, staged.bad_rows)
        # A forced load answers for the files that it read, and not for the other sources.
        has_others = state.watermarks or state.files.keys() - staged.loaded.keys()
        files = state.files | todo.touched | staged.loaded
        state = replace(state, files=files, emptied_by=state.emptied_by if has_others else None)
        result.counts = outlet.put(batch, state, "COPY INTO")
        result.rows = outlet.written(result.counts)
