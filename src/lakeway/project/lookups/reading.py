"""A copy's source, opened only to look at it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from lakeway.connectors.databases.columns import Column
from lakeway.core.errors import require_none
from lakeway.core.templates import render_all
from lakeway.lakehouse.copy.query_source import QueryReader
from lakeway.lakehouse.copy.settings import Source
from lakeway.lakehouse.copy.sources import FileReader, Reader, Reading, Spool, open_reader
from lakeway.lakehouse.site import Site
from lakeway.project.lookups.draft import Draft, NotYetError
from lakeway.project.lookups.sampling import cheap_to_read, first_files
from lakeway.sql.effects import is_plain_query
from lakeway.sql.highwatermark import PLACEHOLDER

FEW_ROWS = 5


@contextmanager
def looking_at(draft: Draft, site: Site, source: Source) -> Iterator[Reader]:
    """It reads a few rows at most, and sends nothing that could change the source."""
    if source.tables:
        raise NotYetError("Each of these tables has its own. Choose one table to see it.")
    if not (source.table or source.query or source.path):
        raise NotYetError("Choose the source first.")
    require_none(source.problems(site.connections))
    with open_reader(replace(site, max_rows=FEW_ROWS), source) as reader:
        if isinstance(reader, QueryReader):
            reader = Query(reader.site, source, reader.database)
            reader.require_harmless()
        elif isinstance(reader, FileReader):
            reader = _FirstFiles(reader.site, source, draft)
        else:
            _require_harmless_request(source)
        yield reader


def _require_harmless_request(source: Source) -> None:
    is_get = source.method == "get" or (source.method is None and source.body is None)
    if not (is_get or source.read_only):
        raise NotYetError("This request may change something. If it only reads, set Read only.")


class Query(QueryReader):
    @property
    def columns(self) -> list[Column]:
        return self._selection.columns

    def require_harmless(self) -> None:
        query = PLACEHOLDER.sub("NULL", self._selection.query)
        if self.settings.query and not is_plain_query(query, self.database.dialect):
            raise NotYetError("This is more than one plain SELECT, so only a run may send it.")


@dataclass
class _FirstFiles(FileReader):
    draft: Draft

    def read(self, reading: Reading) -> Spool:
        own, folder = self.settings, reading.folder
        path = str(render_all(own.path, self.site.scope))
        selection, _ = first_files(self.draft, own, [path], own.connection, folder)
        if not selection.format:
            raise NotYetError(f"{selection.notes[-1]}.")
        format_, files, _ = cheap_to_read(selection.format, selection.files, folder)
        return Spool(format_, files)
