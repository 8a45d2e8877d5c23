"""`lookup`: the rows of a query, for later activities to read."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Annotated, Any, ClassVar

from pydantic import Field

from lakeway.activities.context import Context, Output
from lakeway.activities.sql import SqlActivity
from lakeway.core.errors import LakewayError
from lakeway.core.form_hints import FormHints, Hint
from lakeway.formats.export import each_row
from lakeway.lakehouse.copy.sources import open_tables
from lakeway.lakehouse.site import Site
from lakeway.sql.effects import only_reads
from lakeway.sql.templates import render_sql
from lakeway.sql.tokens import split_script

Row = dict[str, Any]


class QueryActivity(SqlActivity):
    @contextmanager
    def rows(self, site: Site) -> Iterator[Iterator[Row]]:
        is_database = site.connections.kind_of(self.connection) == "database"
        with open_tables(site, self.connection) as tables:
            script = render_sql(self.sql, site.scope, tables.dialect)
            statements = [each.text for each in split_script(script, tables.dialect.pattern)]
            if is_database:
                site.withhold_unless_query(script, tables.dialect, str(self.connection))
            elif len(statements) != 1 or not only_reads(statements[0]):
                cause = "this activity takes one query, which only reads"
                raise LakewayError(cause, remedy="Check its first word, or use a `sql` activity.")
            yield each_row(tables.batches(statements[0] if len(statements) == 1 else script))


class Lookup(QueryActivity):
    """Run a query, and hand its rows to later activities."""

    max_rows: Annotated[int, Field(gt=0)] = 100_000
    """The activity fails if the query gives more rows than this."""

    output_keys: ClassVar[tuple[str, ...]] = ("rows", "count", "first_row", "value")
    form = FormHints(
        "Lookup",
        "query, control table, tDBInput, Copy rows to result",
        sql=Hint(
            title="Query",
            help="One query. Later activities read output.rows, output.first_row or output.value.",
        ),
    )

    def run(self, context: Context) -> Output:
        with self.rows(context.lakehouse) as found:
            rows = list(islice(found, self.max_rows + 1))
        if len(rows) > self.max_rows:
            cause = f"the query gives more than {self.max_rows:,} rows"
            raise LakewayError(cause, remedy="Narrow it, or raise max_rows.")
        first_row = rows[0] if rows else None
        value = next(iter(first_row.values())) if first_row else None
        return {"rows": rows, "count": len(rows), "first_row": first_row, "value": value}
