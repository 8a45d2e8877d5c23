"""One load, from its settings to its commit."""

import logging
import time
from dataclasses import dataclass, replace
from pathlib import PurePath

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.journal import WithheldError
from lakeway.core.wording import listing
from lakeway.formats.base import FileFormat
from lakeway.lakehouse.load.bad_rows import quarantine
from lakeway.lakehouse.load.conversion import Layout
from lakeway.lakehouse.load.reading import Staged
from lakeway.lakehouse.load.selection import Pending, pending, select
from lakeway.lakehouse.load.settings import LoadResult, LoadSettings
from lakeway.lakehouse.load.stager import Stager
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes import open_outlet, until_first
from lakeway.lakehouse.writes.outlet import Outlet
from lakeway.lakehouse.writes.table import TableOutlet
from lakeway.targets.protocol import InPlaceError, LoadsInPlace, TableState

log = logging.getLogger(__name__)


@dataclass
class Loader:
    site: Site
    settings: LoadSettings
    validates: bool = False  # and writes nothing

    def run(self) -> LoadResult:
        started = time.perf_counter()
        result = until_first(self._run_once)
        result.seconds = time.perf_counter() - started
        for note in result.notes:
            log.warning("%s", note)
        return result

    def stager(self, outlet: Outlet) -> Stager:
        layout = Layout((), self.settings.file_name_column, self.settings.file_time_column)
        return Stager(outlet, self.settings, self.validates, layout)

    def partition_base(self) -> PurePath | None:
        return None

    def _run_once(self) -> LoadResult:
        with open_outlet(self.site, self.settings.to, validates=self.validates) as outlet:
            result = LoadResult(outlet.name, sample=pa.table({}) if self.validates else None)
            result.statements = None if self.validates else self.site.plan
            self._load(outlet, result)
        return result

    def _load(self, outlet: Outlet, result: LoadResult) -> None:
        settings = self.settings
        places = [self.site.locate(each, outlet.write.folder) for each in settings.source]
        selection = select(settings, settings.source, places, self.partition_base())
        todo = pending(selection.files, outlet.state(), settings, outlet.table)
        result.notes += selection.notes + todo.notes
        if (
            selection.format
            and todo.files
            and not self._load_in_place(outlet, selection.format, todo, result)
        ):
            self._load_staged(outlet, selection.format, todo, result)
        result.files_skipped = len(selection.files) - result.files_loaded
        if settings.to.mode == "overwrite" and not result.files_loaded:
            raise LakewayError(
                f"no file with any content matches, and overwriting would empty {outlet.name}",
                place=listing(settings.source),
                remedy="Check the source.",
            )

    def _load_staged(
        self, outlet: Outlet, format_: FileFormat, todo: Pending, result: LoadResult
    ) -> None:
        stager = self.stager(outlet)
        staged = stager.stage(format_, todo.files)
        result.notes += stager.notes(staged, format_)
        result.rows = result.rows_read = staged.rows
        result.bad_rows = len(staged.bad_rows)
        result.files_loaded, result.files_corrupt = len(staged.loaded), staged.corrupt_count
        result.sample = staged.sample if self.validates else None
        if not staged.loaded:
            return
        batch = stager.batch(staged, format_)
        outlet.check(batch)
        if self.validates:
            return
        if staged.bad_rows and self.settings.on_bad_rows == "quarantine":
            quarantine(outlet.site, outlet.table, staged.bad_rows)
        result.counts = outlet.put(batch, _next_state(outlet, todo, staged), "COPY INTO")
        result.rows = outlet.written(result.counts)

    def _load_in_place(
        self, outlet: Outlet, format_: FileFormat, todo: Pending, result: LoadResult
    ) -> bool:
        """False if the files must pass through this machine."""
        native, target = self.settings.native_options, outlet.site.target
        if self.validates or not (target.connection and isinstance(outlet, TableOutlet)):
            result.notes += ["native_options have no effect here"] if native else []
            return False
        sandbox = self.site.sandbox
        if sandbox and (sandbox.max_rows or any(map(sandbox.holds, todo.files))):
            return False
        if sandbox and "badrecordspath" in map(str.lower, native):
            raise WithheldError(f"load into {outlet.name}, with bad records going to a real path")
        from lakeway.lakehouse import in_place

        is_reachable = target is self.site.target and all(
            target.reaches(f.name) for f in todo.files
        )
        try:
            self._require_plain_append(is_reachable)
            stager = self.stager(outlet)
            sample, rows = in_place.plan(stager, format_, todo.files, native)
            assert isinstance(outlet.write, LoadsInPlace)
            known = outlet.state().files.keys() | outlet.write.forgotten()
            was_loaded = self.settings.force or not known.isdisjoint(sample.loaded)
            batch = replace(stager.batch(sample, format_), in_place=rows, was_loaded=was_loaded)
            outlet.check(batch)
            result.counts = outlet.put(batch, _next_state(outlet, todo, sample), "COPY INTO")
        except InPlaceError as error:
            if native:
                cause = f"native_options need COPY INTO to read the files, but {error.cause}"
                raise LakewayError(
                    cause, remedy="Without them, Lakeway reads the files itself."
                ) from None
            if is_reachable:
                log.info("The files are read here, and not in place: %s", error.cause)
            return False
        result.notes += sample.notes
        result.rows = result.rows_read = result.counts.inserted
        result.files_loaded = len(sample.loaded)
        return True

    def _require_plain_append(self, is_reachable: bool) -> None:
        to = self.settings.to
        if not is_reachable:
            raise InPlaceError("they are in no volume or external location")
        if to.takes_rows_again:
            raise InPlaceError("COPY INTO only appends")
        if self.settings.on_bad_rows == "quarantine":
            raise InPlaceError("COPY INTO has no quarantine")


def _next_state(outlet: Outlet, todo: Pending, staged: Staged) -> TableState:
    state = outlet.state()
    return replace(state, files=state.files | todo.touched).after_loading(staged.loaded)
