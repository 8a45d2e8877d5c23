"""The first rows of files, as a load into a new table would read them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.wording import counted
from lakeway.flows import scratch
from lakeway.formats.base import FileFormat
from lakeway.formats.contents import PrivateFile, SourceFile
from lakeway.formats.options import FileOptions
from lakeway.formats.registry import format_named
from lakeway.lakehouse.in_place.samples import MOST_BYTES, take_samples
from lakeway.lakehouse.load.conversion import Layout
from lakeway.lakehouse.load.selection import Selection, select
from lakeway.lakehouse.load.settings import FileSettings, LoadSettings, RowSettings
from lakeway.lakehouse.load.staging import SAMPLE_ROWS
from lakeway.project.lookups.draft import Draft, NotYetError, as_map, destination_of
from lakeway.project.lookups.shown_files import locate
from lakeway.targets.protocol import InPlaceError

MAX_FILES = 20
_MAX_DOWNLOAD = 16 << 20


@dataclass
class Sample:
    format: type[FileFormat] | None = None  # It may be known although the rows cannot be read.
    rows: pa.Table | None = None
    has_more_rows: bool = False
    files: int = 0
    has_more_files: bool = False
    notes: list[str] = field(default_factory=list)
    error: LakewayError | None = None


def sample(draft: Draft, settings: Mapping[str, Any]) -> Sample:
    """Of a load's settings, or of a source that has a `path`."""
    found = Sample()
    try:
        with TemporaryDirectory(prefix="lakeway-") as folder:
            _Sampler(draft, settings, Path(folder), found).run()
    except LakewayError as error:
        found.error = error
    return found


def first_files(
    draft: Draft, settings: FileSettings, paths: list[str], connection: str | None, folder: Path
) -> tuple[Selection, bool]:
    """With whether there are more. The search ends as soon as it has enough."""
    options = FileOptions.among(settings.options)
    places = [locate(draft.site, each, folder, connection) for each in paths]
    are_cut = [tree.narrow(path, options, settings.pattern, MAX_FILES) for tree, path in places]
    return select(settings, paths, places), any(are_cut)


def cheap_to_read(
    format_: FileFormat, files: list[SourceFile], folder: Path
) -> tuple[FileFormat, list[SourceFile], str | None]:
    """Of a large remote file only a part, with a note that says so."""
    first = files[0]
    if isinstance(first, PrivateFile) and first.size > _MAX_DOWNLOAD:
        try:
            taken = take_samples(format_, [first], folder)
        except InPlaceError:
            raise NotYetError(f"{first.name} is too large to download for a sample.") from None
        part = "the columns" if taken.schemas else f"the first {MOST_BYTES >> 20} MB"
        return taken.format, taken.files, f"Only {part} of {first.name} could be read quickly"
    sizes = accumulate(each.size * isinstance(each, PrivateFile) for each in files)
    return format_, [f for f, size in zip(files, sizes, strict=True) if size <= _MAX_DOWNLOAD], None


@dataclass
class _Sampler:
    draft: Draft
    settings: Mapping[str, Any]
    folder: Path
    found: Sample

    def run(self) -> None:
        found, written = self.found, self.settings.get("source") or self.settings.get("path")
        if named := self._filled("format").get("format"):
            found.format = format_named(str(named))
        filled = self.draft.filled(written)
        paths = [str(each) for each in (filled if isinstance(filled, list) else [filled]) if each]
        if not paths:
            raise NotYetError("Choose the files, and their first rows show here.")
        settings = FileSettings.parse(self._filled(*FileSettings.key_names()))
        # The format is wanted even if one of its own options is wrong.
        general = FileOptions.among(settings.options).model_dump(by_alias=True, exclude_unset=True)
        selection, found.has_more_files = first_files(
            self.draft,
            settings.model_copy(update={"options": general}),
            paths,
            self.draft.connection(self.settings.get("connection")),
            self.folder,
        )
        if not selection.format:
            raise NotYetError(". ".join(reversed(selection.notes)) + ".")
        found.format, found.files = type(selection.format), len(selection.files)
        found.notes += selection.notes
        format_, files, note = cheap_to_read(
            found.format.parse(settings.options), selection.files, self.folder
        )
        found.notes += [note] if note else []
        self._read(format_, files)

    def _read(self, format_: FileFormat, files: list[SourceFile]) -> None:
        rows = RowSettings.parse(self._filled(*RowSettings.key_names()))
        added = self._filled("file_name_column", "file_time_column")
        own = LoadSettings.parse({"source": "any", "to": "any", **added})
        layout = Layout((), own.file_name_column, own.file_time_column)
        merges = {"merge_schema": bool(destination_of(self.settings).get("merge_schema"))}
        site = replace(self.draft.site, max_rows=SAMPLE_ROWS + 1)
        with scratch.stager(site, {}, self.folder / "table") as stager:
            outlet = replace(stager.outlet, to=stager.outlet.to.model_copy(update=merges))
            stager = replace(stager, outlet=outlet, settings=rows, file_columns=layout)
            staged = stager.stage(format_, files)
        found = self.found
        found.rows, found.has_more_rows = staged.sample, staged.rows > len(staged.sample)
        found.notes += staged.notes
        for first in staged.bad_rows[:1]:
            place = f"{first.file}, {format_.place_unit} {first.record.line}"
            count = counted(len(staged.bad_rows), "bad row")
            found.notes.append(f"{count} so far. The first is at {place}: {first.reason}")

    def _filled(self, *keys: str) -> dict[str, Any]:
        return as_map(self.draft.filled({k: v for k, v in self.settings.items() if k in keys}))
