"""Bring a step's rows to their destination."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

import pyarrow as pa

from lakeway.core.errors import LakewayError, UsageError, require_none
from lakeway.flows.part import Part
from lakeway.flows.scratch import Spooled
from lakeway.flows.sources import Sources
from lakeway.flows.steps import Sink
from lakeway.formats.contents import PrivateFile
from lakeway.formats.parquet import Parquet
from lakeway.formats.parquet_writer import write_empty_file, write_files
from lakeway.lakehouse.copy.copier import RowStager, copy_from
from lakeway.lakehouse.copy.sources import Spool
from lakeway.lakehouse.load.settings import WriteResult
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes import open_outlet, until_first
from lakeway.lakehouse.writes.outlet import Batch, Outlet
from lakeway.sql.names import quote
from lakeway.sql.types import storage_type
from lakeway.targets.protocol import Held, Remote


@dataclass(frozen=True)
class Spilled:
    """Rows in Parquet files on this machine."""

    folder: Path
    files: list[Path]

    @property
    def sql(self) -> str:
        return f"parquet.{quote(self.folder.as_posix())}"


def spill(rows: pa.RecordBatchReader, folder: Path) -> Spilled:
    schema = pa.schema((each.name, _spilled_type(each.type)) for each in rows.schema)
    folder.mkdir(parents=True)
    files = write_files(folder, schema, (batch.cast(schema) for batch in rows))
    return Spilled(folder, files or [write_empty_file(folder, schema)])


def hold(sources: Sources, part: Part, query: str, *, stays: bool = True) -> Spilled | Held:
    """If they `stay` on a remote target, no row passes through this machine."""
    site = sources.site
    if stays and isinstance(site.target, Remote):
        if site.plan is not None:
            return _unread(part, query)
        return sources.stack.enter_context(site.target.holding(query, part.schema, site.namespace))
    return spill(sources.run(query), sources.folder / uuid4().hex)


def stays(sink: Sink, site: Site) -> bool:
    is_table = sink.to.kind(site.connections) == "table"
    return is_table and sink.to.connection in (None, site.target.connection)


def require_writable(ends: Mapping[str, tuple[Sink, Part]], site: Site) -> None:
    """So that as little as can be goes wrong once the first sink has been written."""
    writers: dict[object, str] = {}
    for name, (sink, part) in ends.items():
        require_none(sink.mistakes(site.connections))
        if intervals := part.intervals():
            cause = f"column {intervals[0]} is an interval, which a table cannot hold"
            raise LakewayError(cause, place=part.label, remedy="Cast it to BIGINT or STRING.")
        connection = None if stays(sink, site) else sink.to.connection
        table = (
            site.namespace.table_name(str(sink.to.table)) if stays(sink, site) else sink.to.table
        )
        first = writers.setdefault((connection, table or name), name)
        if first != name and sink.to.mode == "overwrite":
            cause = f"{name} would overwrite what {first} has written to {sink.to.table}"
            raise UsageError(cause, remedy="Join their rows with a `union`, before one sink.")
        if first == name and len(writers) > 1 and stays(sink, site):
            with open_outlet(replace(site, plan=None), sink.to, validates=True) as outlet:
                fitted(sink, part, outlet, _unread(part, part.select()))


def _unread(part: Part, query: str) -> Held:
    return Held(f"({query}\n)", part.schema, 1, lambda _: pa.table({}).to_reader())


def write(sink: Sink, part: Part, rows: Spilled | Held, site: Site) -> WriteResult:
    def attempt() -> WriteResult:
        with open_outlet(site, sink.to) as outlet:
            if isinstance(rows, Spilled):
                spool = _spool(rows.files, part)
                return copy_from(
                    Spooled(site, sink.as_copy.source, spool, part.label), outlet, sink.as_copy
                )
            batch = fitted(sink, part, outlet, rows)
            counts = outlet.put(batch, outlet.state(), "WRITE")
            return WriteResult(outlet.name, outlet.written(counts), rows.count, counts)

    site = replace(site, max_rows=None)
    return until_first(attempt)


def fitted(sink: Sink, part: Part, outlet: Outlet, rows: Held) -> Batch:
    """The columns are set against the table's as those of an empty file would be."""
    schema = pa.schema((each.name, _spilled_type(each.type)) for each in part.schema)
    spool = _spool([write_empty_file(outlet.write.folder, schema)], part)
    stager = RowStager(outlet, sink.as_copy, validates=True)
    batch = stager.batch(stager.stage(spool.format, spool.files), spool.format)
    outlet.check(batch := replace(batch, files=rows, rows=rows.count))
    return batch


def _spool(files: list[Path], part: Part) -> Spool:
    return Spool(Parquet.parse({}), [PrivateFile.spooled(each, part.label) for each in files])


def _spilled_type(type_: pa.DataType) -> pa.DataType:
    return type_ if pa.types.is_duration(type_) else storage_type(type_)
