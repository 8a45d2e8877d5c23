"""What every database provides, built on its DB-API driver. All runs in one transaction."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from lakeway.connectors.databases.columns import Column, Oddity, as_type, from_python
from lakeway.connectors.databases.sessions import opening_statements
from lakeway.core import interrupts, journal
from lakeway.core.errors import LakewayError
from lakeway.core.wording import counted, one_line
from lakeway.formats.base import BLOCK_SIZE
from lakeway.sql.create_table import require_distinct
from lakeway.sql.dialects import Dialect

CONNECT_SECONDS = 15
CONNECT_REMEDY = "Check the address, the user and the password, and that the server is up."
_MAX_FETCH = 200_000  # values at a time

_REMARKS = Column("", pa.string())  # lists the numbers of a row's oddities

Fetching = Generator[list[pa.Array], None, None]


@dataclass(frozen=True)
class Address:
    connection: str
    url: str
    project: Path
    writes: bool = False
    cuts_nanoseconds: bool = False


class Table(NamedTuple):
    schema: str
    name: str
    is_plain: bool = True  # and not a view, a partition or the system's: wildcards take only these


class Database(ABC):
    dialect: Dialect
    default_schema = ""
    placeholder = "?"
    knows_its_keys = True  # Whether no two rows can have the primary key that it reports.
    carries_nul = True  # in text
    driver_errors: tuple[type[Exception], ...] = ()

    def __init__(self, address: Address) -> None:
        self.address = address
        self._opened = ExitStack()
        self._cursor: Any = None  # the latest
        self._nulled: Counter[tuple[str, str]] = Counter()
        with self.errors(CONNECT_REMEDY):
            self._connection = self._connect()
            self._begin()

    def begin(self) -> None:
        """Again, after a rollback."""
        self._nulled.clear()
        with self.errors():
            self._begin()

    def rollback(self) -> None:
        with self.errors():
            self._opened.close()
            self._connection.rollback()

    @abstractmethod
    def _connect(self) -> Any: ...

    def _begin(self) -> None:
        for statement in opening_statements(self.dialect, writes=self.address.writes):
            self.execute(statement)

    @abstractmethod
    def tables(self) -> list[Table]: ...

    @abstractmethod
    def primary_key(self, table: Table) -> list[str]: ...

    @abstractmethod
    def _columns(self, cursor: Any, query: str) -> list[Column]:
        """Of a query that the cursor has run."""

    def close(self) -> None:
        with suppress(*self.driver_errors), closing(self._connection):
            self._opened.close()

    def cancel(self) -> None:
        """From another thread: end the statement that is running, if the driver has a way."""
        for each in (self._cursor, self._connection):
            for way in ("cancel", "interrupt"):
                with suppress(AttributeError, *self.driver_errors):
                    getattr(each, way)()

    def commit(self) -> None:
        interrupts.check()
        with self.errors():
            self._connection.commit()

    @contextmanager
    def errors(self, remedy: str = "") -> Iterator[None]:
        try:
            yield
        except self.driver_errors as error:
            place = self.address.connection and f"connection {self.address.connection}"
            # The driver's own error may hold the password.
            raise LakewayError(one_line(self._message(error)), place=place, remedy=remedy) from None

    def _message(self, error: Exception) -> str:
        return str(error)

    def test(self) -> str:
        return (
            f"{self.dialect.name}, {counted(sum(each.is_plain for each in self.tables()), 'table')}"
        )

    def execute(self, sql: str) -> Any:
        interrupts.check()
        journal.sent(sql)
        with self.errors():
            self._cursor = cursor = self._new_cursor()
            cursor.execute(sql)
        return cursor

    def rows(self, query: str) -> list[Any]:
        with self.errors():
            return list(self.execute(query).fetchall())

    def _new_cursor(self) -> Any:
        return self._connection.cursor()

    def outcome(self, cursor: Any) -> tuple[int, dict[str, Any] | None]:
        """How many rows a script's last statement changed or gave, and the first that it gave."""
        with self.errors():  # Its errors come only as its results are read.
            found = self._one_outcome(cursor)
            while hasattr(cursor, "nextset") and cursor.nextset():
                found = self._one_outcome(cursor)
        return found

    def _one_outcome(self, cursor: Any) -> tuple[int, dict[str, Any] | None]:
        if cursor.description is None:
            return max(cursor.rowcount, 0), None
        count, first = 0, None
        columns = self._columns(cursor, "")
        for arrays in self._fetch_from(cursor, columns):
            first = first or {
                each.name: array[0].as_py() for each, array in zip(columns, arrays, strict=True)
            }
            count += len(arrays[0])
        return count, first

    def insert(self, table: str, columns: Sequence[str], rows: list[tuple[Any, ...]]) -> None:
        head = f"INSERT INTO {table} ({', '.join(map(self.dialect.quote, columns))})"
        head = head.replace("%", "%%") if self.placeholder == "%s" else head
        marks = (self.placeholder.format(at + 1) for at in range(len(columns)))
        interrupts.check()
        with self.errors():
            self._cursor = self._new_cursor()
            self._cursor.executemany(f"{head} VALUES ({', '.join(marks)})", rows)

    def select_all(self, table: Table) -> str:
        return f"SELECT * FROM {self.dialect.quote(table.schema, table.name)}"

    def describe(self, query: str) -> list[Column]:
        """A query that cannot be nested is run as it is."""
        limit = "WHERE 1 = 0" if self.dialect.name == "oracle" else "LIMIT 0"
        cursor = self._query(
            f"SELECT * FROM ({query}\n) q {limit}" if self.dialect.can_nest(query) else query
        )
        with self.errors():
            columns = self._columns(cursor, query)
            cursor.close()
        return columns

    def batches(self, query: str, as_text: Collection[str] = ()) -> Iterator[pa.RecordBatch]:
        """At least one. `as_text` has the lower-case names of columns whose type the user sets."""
        cursor = None if self.dialect.can_nest(query) else self._query(query)
        columns = self._columns(cursor, query) if cursor else self.describe(query)
        names = [each.name for each in columns]
        require_distinct(names)
        columns = [
            replace(each, type=pa.string())
            if each.may_be_text and each.name.lower() in as_text
            else each
            for each in columns
        ]
        source = (
            self._fetch_from(cursor, columns)
            if cursor
            else self._fetch(self._selection(query, columns), [*columns, _REMARKS])
        )
        is_empty = True
        for arrays in self._opened.enter_context(closing(source)):
            for remarks in arrays[len(names) :]:
                self._count_oddities(remarks, columns)
            yield pa.record_batch(arrays[: len(names)], names)
            is_empty = False
        if is_empty:
            yield pa.record_batch([pa.nulls(0, each.type) for each in columns], names)

    @property
    def notes(self) -> list[str]:
        return [
            f"{counted(count, noun)} in column {name} became NULL"
            for (name, noun), count in self._nulled.items()
        ]

    def _query(self, query: str) -> Any:
        cursor = self.execute(query)
        with self.errors():  # A procedure may report counts before it gives rows.
            while cursor.description is None:
                if not (hasattr(cursor, "nextset") and cursor.nextset()):
                    raise LakewayError("the query gives no rows", remedy="Write a SELECT.")
        return cursor

    def _selection(self, query: str, columns: Sequence[Column]) -> str:
        """With the remarks last, if some values may be odd."""
        if not any(each.sql or each.oddities for each in columns):
            return query
        items = [each.sql or self.dialect.quote(each.name) for each in columns]
        if odd := {at: each.condition for at, (_, each) in enumerate(_oddities(columns))}:
            marks = ", ".join(f"CASE WHEN {test} THEN '{at}' END" for at, test in odd.items())
            items.append(f"CASE WHEN {' OR '.join(odd.values())} THEN concat_ws(',', {marks}) END")
        named = (f"{item} AS c{at}" for at, item in enumerate(items))
        return f"SELECT {', '.join(named)} FROM ({query}\n) q"

    def _fetch(self, query: str, columns: Sequence[Column]) -> Fetching:
        return self._fetch_from(self._query(query), columns)

    def _fetch_from(self, cursor: Any, columns: Sequence[Column]) -> Fetching:
        count = 100
        with self.errors():
            while rows := cursor.fetchmany(count):
                interrupts.check()
                arrays = list(map(self._convert, zip(*rows, strict=True), columns))
                size = sum(array.nbytes for array in arrays) + 1
                count = max(1, min(BLOCK_SIZE * len(rows) // size, _MAX_FETCH // len(arrays)))
                yield arrays

    def _from_python(self, values: Sequence[Any], column: Column) -> pa.Array:
        return from_python(values, column.type)

    def _convert(self, values: Sequence[Any] | pa.Array, column: Column) -> pa.Array:
        try:
            raw = values if isinstance(values, pa.Array) else self._from_python(values, column)
            return as_type(raw, column.type)
        except (LakewayError, pa.ArrowException, UnicodeError) as error:
            declare = "Declare another type for it under `columns`, such as STRING or DOUBLE, or c"
            raise LakewayError(
                str(error),
                place=f"column {column.name}",
                remedy=f"{declare if column.may_be_text else 'C'}onvert it in a query.",
            ) from None

    def _count_oddities(self, remarks: pa.Array, columns: Sequence[Column]) -> None:
        for found in remarks.drop_null().value_counts().to_pylist():
            for name, oddity in (_oddities(columns)[int(at)] for at in found["values"].split(",")):
                if oddity.remedy:
                    cause = f"cannot take {oddity.noun}"
                    raise LakewayError(cause, place=f"column {name}", remedy=oddity.remedy)
                self._nulled[name, oddity.noun] += found["counts"]


def _oddities(columns: Sequence[Column]) -> list[tuple[str, Oddity]]:
    return [(column.name, oddity) for column in columns for oddity in column.oddities]
