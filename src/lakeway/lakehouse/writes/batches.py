"""Rows into statements or requests of the user's own, each of which takes effect by itself."""

import re
import time
from abc import abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from lakeway.core.errors import LakewayError
from lakeway.formats.export import each_row
from lakeway.lakehouse.writes.external import Announce, ExternalOutlet
from lakeway.lakehouse.writes.outlet import Batch, Outlet
from lakeway.sql.dialects import DATABRICKS, Dialect
from lakeway.sql.row_statement import MACRO, Row, RowStatement
from lakeway.sql.templates import render_sql
from lakeway.sql.tokens import split_script
from lakeway.targets.protocol import Counts

if TYPE_CHECKING:
    from lakeway.connectors.http.client import HttpClient, Request

_SAVE_SECONDS = 1.0
_ROWS = re.compile(r"\{[{%][^}]*(?<![.\w'\"])rows\b")


def row_groups(batch: Batch, size: int) -> Iterator[list[Row]]:
    rows: Iterator[Row] = each_row(batch.read())
    while group := list(islice(rows, size)):
        yield group


def statements_for(outlet: Outlet, batch: Batch, dialect: Dialect) -> Iterator[tuple[str, int]]:
    """Each with the number of its rows."""
    statement = RowStatement(str(outlet.to.sql), batch.schema, outlet.site.scope, dialect)
    for rows in row_groups(batch, outlet.to.batch_size if statement.takes_many_rows else 1):
        yield statement.fill(rows), len(rows)


class _Stepwise(ExternalOutlet):
    """The rows that have arrived are noted as it goes, so that a rerun does not send them again."""

    def send(self, batch: Batch, announce: Announce | None) -> Counts:
        sent, saved = 0, time.monotonic()
        try:
            with closing(self.steps(batch)) as steps:
                for count in steps if batch.rows else ():
                    sent += count
                    if batch.state_after and time.monotonic() - saved > _SAVE_SECONDS:
                        self.store(batch.state_after(sent))
                        saved = time.monotonic()
        except (LakewayError, KeyboardInterrupt) as error:
            if sent and batch.state_after:
                self.store(batch.state_after(sent))
            if sent and isinstance(error, LakewayError):
                rerun = "the rest" if batch.state_after else "them again"
                progress = f"{sent:,} of {batch.rows:,} rows were sent, and a rerun sends {rerun}."
                error.remedy = f"{error.remedy} {progress}".strip()
            raise
        return Counts(inserted=sent)

    @abstractmethod
    def steps(self, batch: Batch) -> Generator[int, None, None]:
        """Send some rows, and say how many."""


class Statements(_Stepwise):
    name = "a statement"

    def rehearse(self, batch: Batch) -> Counts:
        return self.send(batch, None)

    def steps(self, batch: Batch) -> Generator[int, None, None]:
        site = self.site.on(self.to.connection)
        session = site.target.session(site.namespace)
        for script, count in statements_for(self, batch, DATABRICKS):
            for each in split_script(script):
                session.execute(each.text).read_all()
            yield count


class Requests(_Stepwise):
    """A body that has neither @sql_union nor {{ rows }} stands for one row."""

    @property
    def name(self) -> str:
        return f"{self.to.connection}: {self.to.path or '/'}"

    def rehearse(self, batch: Batch) -> Counts:
        with self.site.connections.http(str(self.to.connection)) as client:
            requests = self._requests(client, batch)
            return self.withhold(batch, "send", lambda: next(requests)[0].in_full)

    def steps(self, batch: Batch) -> Generator[int, None, None]:
        from lakeway.connectors.http.polling import completed

        with self.site.connections.http(str(self.to.connection)) as client:
            for request, count in self._requests(client, batch):
                completed(client, replace(request, is_write=True), self.to.poll)
                yield count

    def _requests(self, client: "HttpClient", batch: Batch) -> Iterator[tuple["Request", int]]:
        from lakeway.connectors.http.requests import build

        to, scope = self.to, self.site.scope
        to = to.model_copy(update={"body": "{{ rows }}"}) if to.body is None else to
        takes_many = bool(MACRO.search(str(to.body)) or _ROWS.search(str(to.body)))
        statement = cache(lambda text: RowStatement(text, batch.schema, scope, DATABRICKS))

        def fill_sql(text: str) -> str:
            has_rows = MACRO.search(text) or not takes_many
            return statement(text).fill(rows) if has_rows else render_sql(text, scope)

        for rows in row_groups(batch, to.batch_size if takes_many else 1):
            names = {**scope, "rows": rows} if takes_many else {**rows[0], **scope, "row": rows[0]}
            yield build(client, to, names, fill_sql=fill_sql), len(rows)
