"""A table or a query, of a database or of the lakehouse itself, read into Parquet files."""

import datetime as dt
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

import pyarrow as pa

from lakeway.connectors.databases.base import Database, Table
from lakeway.connectors.databases.catalog import require_table, short_name
from lakeway.connectors.databases.selecting import Selection
from lakeway.core.errors import placed
from lakeway.formats.cells.date_patterns import EPOCH, EPOCH_UNITS
from lakeway.formats.contents import PrivateFile
from lakeway.formats.parquet import Parquet
from lakeway.formats.parquet_writer import write_empty_file, write_files
from lakeway.lakehouse.copy.own_tables import OwnTables
from lakeway.lakehouse.copy.sources import Reader, Reading, Spool
from lakeway.sql.templates import render_sql
from lakeway.sql.tokens import split_script

_HAVE_LIMIT = ("postgresql", "mysql", "sqlite", "databricks")
_VOLATILE = re.compile(
    r"\b(now|rand(om)?|newid|\w*uuid\w*|get(utc)?date|sys\w*date\w*|\w+_timestamp) *\(|'now'"
    r"|\b(current_(date|timestamp)|localtimestamp|sysdate)\b|\{\{ *run\.",
    re.IGNORECASE,
)


@dataclass
class QueryReader(Reader):
    database: Database | OwnTables

    @property
    def sorts_text(self) -> bool:
        return self._selection.sorts_as_text

    @property
    def enforces_primary_key(self) -> bool:
        return isinstance(self.database, Database) and self.database.knows_its_keys

    @cached_property
    def name(self) -> str:
        if not self.settings.table:
            return super().name
        if isinstance(self.database, OwnTables):
            name = self.database.namespace.table_name(self.settings.table)
            return f"{self.place}: {name}" if self.settings.connection else str(name)
        return f"{self.place}: {short_name(self.database, self._table)}"

    @property
    def binds_watermark(self) -> bool:
        return self._selection.binds_watermark

    @cached_property
    def primary_key(self) -> list[str]:
        if self.settings.table and isinstance(self.database, Database):
            return self.database.primary_key(self._table)
        return []

    def lacks(self, column: str) -> bool:
        return column.lower() not in (each.name.lower() for each in self._selection.columns)

    def read(self, reading: Reading) -> Spool:
        least, unit = reading.least, EPOCH_UNITS.get(self.settings.watermark_format or "")
        if unit and isinstance(least, dt.datetime):
            least = (least - EPOCH) // unit
        # The source would compare the text, in which 10 comes before 9.
        if least is not None and reading.converts_cursor and self._selection.has_text_cursor:
            least = None
        return self._spool(self._selection.rows_from(least), reading)

    @property
    def is_volatile(self) -> bool:
        return bool(_VOLATILE.search(self.settings.query or ""))

    @property
    def row_limit(self) -> int | None:
        words = " ".join(t.text for t in self.database.dialect.tokenize(self._selection.query))
        found = re.search(
            r"(?i)^SELECT TOP (?:\( )?(\d+)|\b(?:LIMIT|FETCH FIRST) (\d+)[^)]*$", words
        )
        is_newest_first = re.search(r"(?i)\bDESC\b[^)]*$", words)
        return int(found[1] or found[2]) if found and not is_newest_first else None

    def finish(self) -> None:
        if isinstance(self.database, Database):
            self.database.rollback()

    def read_keys(self, reading: Reading) -> Spool:
        return self._spool(self._selection.keys(reading.key), reading)

    @cached_property
    def _table(self) -> Table:
        assert isinstance(self.database, Database)
        return require_table(self.database, str(self.settings.table))

    @cached_property
    def _selection(self) -> Selection:
        database, settings = self.database, self.settings
        if not settings.table:
            with placed("from.query"):
                query = render_sql(str(settings.query), self.site.scope, database.dialect)
                if isinstance(database, Database):
                    self.site.withhold_unless_query(query, database.dialect, self.place)
                statements = split_script(query, database.dialect.pattern)
            query = statements[0].text if len(statements) == 1 else query
        elif isinstance(database, Database):
            query = database.select_all(self._table)
        else:
            query = f"SELECT * FROM {database.namespace.table_name(settings.table).sql}"
        return Selection(database, query, bool(settings.table), settings.watermark, self._label)

    @property
    def _label(self) -> str:
        return self.name if self.settings.table else f"{self.place}: the query"

    def _spool(self, query: str, reading: Reading) -> Spool:
        paths: list[Path] = []
        # Where only the values tell a column's type, it may change. Staging settles that.
        for schema, batches in groupby(self._batches(query, reading), lambda each: each.schema):
            written = write_files(reading.folder, schema, batches, reading.sink)
            paths += written or [write_empty_file(reading.folder, schema)]
        files = [PrivateFile.spooled(path, self._label) for path in paths]
        return Spool(Parquet.parse({}), files, self.database.notes)

    def _batches(self, query: str, reading: Reading) -> Iterator[pa.RecordBatch]:
        dialect, most, count = self.database.dialect, self.site.max_rows, 0
        if most and dialect.name in _HAVE_LIMIT and dialect.can_nest(query):
            query = f"SELECT * FROM ({query}\n) q LIMIT {most}"
        for batch in self.database.batches(query, reading.as_text):
            yield batch
            if most and (count := count + len(batch)) >= most:  # Staging cuts the last one short.
                return
