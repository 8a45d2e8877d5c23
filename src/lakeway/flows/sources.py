"""Give each source its SQL. What is not on the target is first read, as a copy would read it."""

import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pyarrow as pa
import xxhash

from lakeway.core.errors import LakewayError, require_none
from lakeway.core.settings import SettingError
from lakeway.core.stored import private_folder
from lakeway.core.templates import Scope
from lakeway.flows import scratch
from lakeway.flows.debug_settings import Sampling
from lakeway.flows.part import Part
from lakeway.flows.steps import Source
from lakeway.flows.tables import resolved
from lakeway.flows.text import select, spelt, with_columns
from lakeway.formats.contents import data_extension
from lakeway.formats.registry import BY_EXTENSION
from lakeway.lakehouse.copy.sources import FileReader, Reading, open_reader
from lakeway.lakehouse.site import Site
from lakeway.sql.names import quote
from lakeway.sql.templates import render_sql
from lakeway.sql.tokens import split_script
from lakeway.sql.types import cast, parse_type
from lakeway.sql.writing import read_files
from lakeway.targets.local.parity.describing import described
from lakeway.targets.local.statements import LocalSession
from lakeway.targets.protocol import InPlaceError, Remote

_FOR_TYPES = 1000  # rows, since only its values tell the type of a column of SQLite


@dataclass
class Sources:
    site: Site
    stack: ExitStack  # It keeps what has been read until the flow is done.
    sampling: Mapping[str, Sampling] = field(default_factory=dict)
    cache: Path | None = None  # for files, as they were last read
    needs_rows: bool = True
    sampled: list[str] = field(default_factory=list)  # those opened so far, and how

    @cached_property
    def folder(self) -> Path:
        """Beside the lakehouse, so that files can be linked into it."""
        parent = private_folder(self.site.connections.project, "work")
        scratch.clear_old(parent)
        return Path(self.stack.enter_context(TemporaryDirectory(dir=parent)))

    def run(self, query: str) -> pa.RecordBatchReader:
        return self.site.target.session(self.site.namespace).execute(query)

    def schema_of(self, query: str) -> pa.Schema:
        session = self.site.target.session(self.site.namespace)
        if isinstance(session, LocalSession):
            return session.schema_of(query)
        return session.execute(f"{query}\nLIMIT 0").read_all().schema

    def stamp(self, query: str) -> str | None:
        """Its SQL with views spelt out, and its tables' versions. Known only on this machine."""
        session = self.site.target.session(self.site.namespace)
        return repr(session.stamp(query)) if isinstance(session, LocalSession) else None

    def open(self, source: Source, label: str, scope: Scope) -> Part:
        require_none(source.mistakes(self.site.connections))
        own = self.sampling.get(label, Sampling.model_construct())
        if settings := own.model_dump(exclude_none=True):
            self.sampled.append(f"{label} ({', '.join(f'{k}: {v}' for k, v in settings.items())})")
        try:
            return self._opened(source, label, scope, own)
        except LakewayError as error:
            if own.sample:
                error.remedy = "This is the source's sample. `lakeway preview --reset` forgets it."
            raise

    def _opened(self, source: Source, label: str, scope: Scope, own: Sampling) -> Part:
        source = _sampled(source, own.sample) if own.sample else source
        caps = [each for each in (own.rows, self.site.max_rows) if each]
        site = replace(self.site, scope=scope, max_rows=min(caps, default=None))
        is_here = source.connection in (None, site.target.connection) and not source.path
        query, schema = self._here(source, site) if is_here else self._brought(source, site, label)
        owner = source.table or label
        return Part(
            label, "", query, (), described(schema, owner), is_sampled=bool(caps or own.sample)
        )

    def _here(self, source: Source, site: Site) -> tuple[str, pa.Schema]:
        key = "table" if source.table else "query"
        if source.table:
            parts = site.namespace.table_name(source.table)
            rows = ".".join(each if each == "default" else spelt(each) for each in parts)
        else:
            statements = split_script(render_sql(str(source.query), site.scope))
            if len(statements) != 1:
                raise SettingError((key,), "a source takes one query")
            rows = f"({resolved(statements[0].text, {}, site.namespace)}\n)"
        query = select("*", rows)
        try:
            schema = self.schema_of(query)
        except LakewayError as error:
            if error.place:
                raise
            raise SettingError((key,), error.cause, error.remedy) from None
        if source.columns:
            whole = Part(str(source.table or "the query"), "", "", (), described(schema, ""))
            names = {name: whole.column(name, ("columns", name)).name for name in source.columns}
            casts = {
                own: cast(spelt(own), parse_type(source.columns[name]))
                for name, own in names.items()
            }
            schema = self.schema_of(query := select(with_columns(schema.names, casts), rows))
        return query + (f"\nLIMIT {site.max_rows}" if site.max_rows else ""), schema

    def _brought(self, source: Source, site: Site, label: str) -> tuple[str, pa.Schema]:
        folder, target = self.folder / uuid4().hex, site.target
        is_database = source.origin.kind(site.connections) == "database"
        site = replace(site, max_rows=_FOR_TYPES) if is_database and not self.needs_rows else site
        with open_reader(site, source.origin) as reader:
            if isinstance(reader, FileReader):
                folder.mkdir()
                reader = scratch.Spooled(
                    site, reader.settings, reader.read(Reading(folder)), reader.name
                )
                if found := self._in_place(reader, source, folder):
                    return found
                folder = self._cached(reader, source, label) or folder
            table = scratch.copied(reader, source.columns, folder)
        if not isinstance(target, Remote):
            return select("*", f"delta.{quote(table.folder.as_posix())}"), table.schema
        files = table.files if self.needs_rows else []
        rows = self.stack.enter_context(target.receiving(files, table.schema, site.namespace))
        return f"SELECT * FROM {rows}", table.schema

    def _in_place(
        self, reader: scratch.Spooled, source: Source, folder: Path
    ) -> tuple[str, pa.Schema] | None:
        """Files in a volume, which the warehouse reads itself."""
        site, files = reader.site, reader.spool.files
        is_own = site.sandbox and any(map(site.sandbox.holds, files))
        if is_own or not all(site.target.reaches(each.name) for each in files):
            return None
        from lakeway.lakehouse import in_place

        with (
            suppress(InPlaceError),
            scratch.stager(replace(site, max_rows=None), source.columns, folder) as stager,
        ):
            sample, rows = in_place.plan(stager, reader.spool.format, files, {})
            limit = f"\nLIMIT {site.max_rows}" if site.max_rows else ""
            return f"SELECT * FROM {read_files(rows)}{limit}", sample.schema
        return None

    def _cached(self, reader: scratch.Spooled, source: Source, label: str) -> Path | None:
        if self.cache is None:
            return None
        stamps = [(each.name, each.stamp) for each in reader.spool.files]
        key = xxhash.xxh3_64_hexdigest(repr([source, reader.site.max_rows, stamps]).encode())
        own = self.cache / xxhash.xxh3_64_hexdigest(label.encode())
        for outdated in set(own.glob("*")) - {own / key}:
            shutil.rmtree(outdated, ignore_errors=True)
        return own / key


def _sampled(source: Source, sample: str) -> Source:
    """A sample file is read with the source's options if it is of the same kind."""
    extension = data_extension(sample)
    if not ("/" in sample or "*" in sample or extension in BY_EXTENSION):
        return Source.parse({"table": sample})
    is_alike = (
        source.path and not source.connection and data_extension(source.path) in ("", extension)
    )
    options = {"options": source.options} if is_alike else {}
    return Source.parse({"path": sample, "columns": source.columns, **options})
