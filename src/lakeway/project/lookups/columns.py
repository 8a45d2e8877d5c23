"""The columns and the primary key of a copy's source."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lakeway.flows import scratch
from lakeway.lakehouse.copy.settings import LATE_TEMPLATES, Incremental
from lakeway.lakehouse.copy.sources import Reading
from lakeway.project.lookups.draft import Draft
from lakeway.project.lookups.reading import Query, looking_at
from lakeway.sql.types import type_name


@dataclass(frozen=True)
class SourceColumn:
    name: str
    type: str | None  # None if only its values tell


@dataclass(frozen=True)
class SourceColumns:
    columns: list[SourceColumn]
    primary_key: list[str]


def source_columns(draft: Draft, written: Mapping[str, Any]) -> SourceColumns:
    # A watermark that is half typed must not hide the columns that it is chosen from.
    own = {key: value for key, value in written.items() if key not in Incremental.key_names()}
    with looking_at(draft, draft.site, draft.source(own, LATE_TEMPLATES)) as reader:
        if isinstance(reader, Query):
            types = {each.name: each.type for each in reader.columns}
        else:
            with (
                TemporaryDirectory(prefix="lakeway-") as folder,
                scratch.stager(reader.site, {}, Path(folder)) as stager,
            ):
                spool = reader.read(Reading(Path(folder)))
                schema = stager.stage(spool.format, spool.files).schema if spool.files else ()
            types = {each.name: each.type for each in schema}
        columns = [SourceColumn(name, type_ and type_name(type_)) for name, type_ in types.items()]
        return SourceColumns(columns, reader.primary_key)
