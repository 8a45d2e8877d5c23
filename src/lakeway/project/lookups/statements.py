"""The SQL of a copy's next run. The copy's own code makes it, for a few rows, and sends none."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NoReturn

from lakeway.activities.copy import Copy
from lakeway.core.errors import LakewayError, require_none
from lakeway.core.secrets import redact
from lakeway.lakehouse.copy.copier import completed, copy_from
from lakeway.lakehouse.copy.query_source import QueryReader
from lakeway.lakehouse.copy.sources import Reader, Reading
from lakeway.lakehouse.destination import ROW_TEMPLATES
from lakeway.lakehouse.writes import open_outlet
from lakeway.lakehouse.writes.batches import Statements, statements_for
from lakeway.lakehouse.writes.database import DatabaseOutlet
from lakeway.lakehouse.writes.outlet import Batch, Outlet
from lakeway.lakehouse.writes.table import TableOutlet
from lakeway.project.lookups.draft import Draft, NotYetError, destination_of
from lakeway.project.lookups.listening import ListeningDatabase
from lakeway.project.lookups.reading import FEW_ROWS, Query, looking_at
from lakeway.sql.dialects import DATABRICKS, Dialect
from lakeway.targets.protocol import Counts, TableState

_NO_SQL = {
    "files": "No SQL: the files are read directly.",
    "http": "No SQL: the rows come from requests to the API.",
    "table": "No SQL: Lakeway writes a local table's files itself.",
    "folder": "No SQL: the rows are written to files.",
    "request": "No SQL: the rows go in requests to the API.",
}


@dataclass
class Sent:
    """To one side."""

    statements: list[str] = field(default_factory=list)
    note: str = ""
    error: LakewayError | None = None


def statements(draft: Draft, settings: Mapping[str, Any]) -> tuple[Sent, Sent]:
    """For the source and for the destination."""
    own = {key: value for key, value in settings.items() if key in Copy.key_names()}
    to = {k: v for k, v in destination_of(own).items() if k not in ROW_TEMPLATES}
    draft.require_known(own | {"to": to})
    copy = Copy.parse(Copy.filled(own, draft.scope))
    require_none(copy.mistakes(draft.setup.connections))
    if copy.source.tables:
        raise NotYetError("Each table gets its own statements. Choose one table to see them.")
    sides = Sent(), Sent()
    for sent, fill in zip(sides, (_to_source, _to_destination), strict=True):
        try:
            fill(draft, copy, sent)
        except NotYetError as error:
            sent.note = error.cause
        except LakewayError as error:
            sent.error = error
        sent.statements = list(map(redact, sent.statements))
    return sides


def _to_source(draft: Draft, copy: Copy, sent: Sent) -> None:
    if (kind := copy.source.kind(draft.setup.connections)) in ("files", "http"):
        raise NotYetError(_NO_SQL[kind])
    with _opened(draft, copy, []) as (reader, outlet), suppress(_AskedError):
        assert isinstance(reader, QueryReader)
        copy_from(_Unasked(reader.site, reader.settings, reader.database, sent), outlet, copy)


def _to_destination(draft: Draft, copy: Copy, sent: Sent) -> None:
    site, source = draft.site, copy.source
    kind = copy.to.kind(site.connections)
    if kind in _NO_SQL and not (kind == "table" and site.on(copy.to.connection).target.connection):
        raise NotYetError(_NO_SQL[kind])
    # A statement holds the values of its rows, so those must be the next run's, if there are any.
    if kind == "statement":
        _rehearse(draft, copy, _NextStatement, sent)
        if sent.statements:
            sent.note = f"The first statement, for up to {FEW_ROWS} of the next run's rows."
            return
    # From the beginning, or there might be no row to make the statements for.
    copy = copy.model_copy(update={"source": source.model_copy(update={"start": None})})
    rows = _rehearse(draft, copy, _FROM_THE_BEGINNING[kind], sent)
    if not rows:
        sent.note = "The source has no rows, so there is nothing to write."
    elif kind == "statement":
        sent.note = "An example, made from rows that the next run will not send."
    else:
        sent.note = f"Made for {FEW_ROWS} rows at most, and without Lakeway's own bookkeeping."
    if source.changes or source.deletes:
        sent.note += " A run also deletes the keys that it finds to be gone."


def _rehearse(draft: Draft, copy: Copy, unsent: type[Outlet], sent: Sent) -> int:
    """Gives the number of rows that were read."""
    with _opened(draft, copy, sent.statements) as (reader, real):
        return copy_from(reader, unsent(real.site, real.to, real.table, real.write), copy).rows_read


@contextmanager
def _opened(draft: Draft, copy: Copy, plan: list[str]) -> Iterator[tuple[Reader, Outlet]]:
    site = draft.site
    is_table = copy.to.kind(site.connections) == "table"
    is_local = is_table and not site.on(copy.to.connection).target.connection
    planning = replace(site, plan=None if is_local else plan, max_rows=FEW_ROWS)
    with (
        open_outlet(planning, copy.to, validates=is_local) as outlet,
        looking_at(draft, site, copy.source) as reader,
    ):
        to = completed(outlet.to, reader)
        yield reader, replace(outlet, to=to, site=replace(outlet.site, plan=plan))


class _AskedError(Exception):
    """Ends a copy before it has read anything."""


@dataclass
class _Unasked(Query):
    sent: Sent

    def read(self, reading: Reading) -> NoReturn:
        with suppress(_AskedError):
            super().read(reading)
        if self.settings.deletes:
            self.read_keys(reading)
        raise _AskedError

    def _spool(self, query: str, reading: Reading) -> NoReturn:
        self.sent.statements.append(query)
        if self.settings.watermark and reading.least is None:
            self.sent.note = "There is no watermark yet, so the next run reads all rows."
        raise _AskedError


class _Afresh(Outlet):
    def state(self) -> TableState:
        return TableState()


class _Table(_Afresh, TableOutlet):
    pass


class _Database(_Afresh, DatabaseOutlet):
    def put(self, batch: Batch, state: TableState, operation: str) -> Counts:
        assert self.site.plan is not None
        with self.site.connections.database(str(self.to.connection)) as real:
            table = str(self.to.table)
            return self.apply(ListeningDatabase(real, table, batch.schema, self.site.plan), batch)


class _NextStatement(Statements):
    def put(self, batch: Batch, state: TableState, operation: str) -> Counts:
        assert self.site.plan is not None
        dialect: Dialect = DATABRICKS
        connections = self.site.connections
        if connections.kind_of(self.to.connection) == "database":
            with connections.database(str(self.to.connection)) as database:
                dialect = database.dialect
        self.site.plan.extend(sql for sql, _ in islice(statements_for(self, batch, dialect), 1))
        return Counts()


class _Statement(_Afresh, _NextStatement):
    pass


_FROM_THE_BEGINNING: dict[str, type[Outlet]] = {
    "table": _Table,
    "database table": _Database,
    "statement": _Statement,
}
