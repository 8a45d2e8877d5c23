"""The queries that read a table or a user's query: all of it, its new rows, or its keys."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Protocol

import pyarrow as pa

from lakeway.connectors.databases.columns import OPEN_DECIMAL, Column
from lakeway.core.errors import LakewayError
from lakeway.core.wording import excerpt
from lakeway.sql.dialects import Dialect
from lakeway.sql.highwatermark import Binding, bind, has_placeholder
from lakeway.sql.names import find_column
from lakeway.sql.types import type_name

_DAY = dt.timedelta(days=1)
# What a time reads as NULL from, beside NULL itself. Infinity is later than any watermark.
_NO_TIME = {"postgresql": "{} = '-infinity'", "mysql": "{} < '1000-01-01'"}


class Describes(Protocol):
    dialect: Dialect

    def describe(self, query: str) -> list[Column]: ...


@dataclass(frozen=True)
class Selection:
    database: Describes
    query: str
    is_table: bool  # Then the query is SELECT * FROM it, and a WHERE may follow.
    cursor: str | None
    origin: str

    @cached_property
    def binds_watermark(self) -> bool:
        return has_placeholder(self.query, self.database.dialect)

    def rows_from(self, least: Any) -> str:
        """With the rows whose cursor is at least this, or NULL. None asks for all."""
        if self.binds_watermark:
            at_least = None if least is None else lambda *sql: self._at_least(least, *sql)
            binding = Binding(lambda: self._literal(least), at_least)
            return bind(self.query, self.database.dialect, binding)
        if least is None or not self._can_filter:
            return self.query
        rows = self.query if self.is_table else f"SELECT * FROM ({self.query}\n) q"
        return f"{rows} WHERE {self._at_least(least, self._cursor[0], self._literal(least))}"

    def keys(self, key: Sequence[str]) -> str:
        """With at least these columns, of every row."""
        rows = self.rows_from(None)
        if not self._can_filter:
            return rows
        names = [column.name for column in self.columns]
        quoted = (
            self.database.dialect.quote(find_column(each, names, self.origin)) for each in key
        )
        return f"SELECT {', '.join(quoted)} FROM ({rows}\n) q"

    @property
    def _can_filter(self) -> bool:
        return self.is_table or self.database.dialect.can_nest(self.query)

    @cached_property
    def columns(self) -> list[Column]:
        no_rows = Binding(lambda: "NULL", lambda *_: "1 = 0")
        query = bind(self.query, self.database.dialect, no_rows)
        return self.database.describe(f"{query} WHERE 1 = 0" if self.is_table else query)

    @cached_property
    def _cursor(self) -> tuple[str, pa.DataType | None]:
        """Its SQL and its type."""
        types = {column.name: column.type for column in self.columns}
        path = cursor_path(
            str(self.cursor), pa.schema({n: t or pa.null() for n, t in types.items()}), self.origin
        )
        type_: Any = types[path[0]]
        for name in path[1:]:
            type_ = type_.field(name).type
        is_decimal = any(each.is_decimal for each in self.columns if each.name == path[0])
        return self.database.dialect.quote(*path), OPEN_DECIMAL if is_decimal else type_

    @property
    def has_text_cursor(self) -> bool:
        return (self.binds_watermark or self._can_filter) and self._cursor[1] == pa.string()

    @property
    def sorts_as_text(self) -> bool:
        return not self._can_filter or self._cursor[1] in (None, pa.string())

    def _at_least(self, least: Any, cursor: str, bound: str) -> str:
        dialect, conditions = self.database.dialect, [f"{cursor} >= {bound}", f"{cursor} IS NULL"]
        type_ = self._cursor[1]
        if (
            isinstance(least, dt.date)
            and dialect.name == "sqlite"
            and bound == self._literal(least)
        ):
            # The first test can use an index. The second reads each of the ways to spell a time.
            exact = f"julianday({cursor}) >= julianday({dialect.literal(least)}) - 2e-8"
            conditions[0] += f" AND coalesce({exact}, TRUE)"
        elif type_ is not None and pa.types.is_temporal(type_) and dialect.name in _NO_TIME:
            conditions.append(_NO_TIME[dialect.name].format(cursor))
        return " OR ".join(conditions)

    def _literal(self, least: Any) -> str:
        """In the cursor's own type, so that no zone or rounding moves it up."""
        dialect, type_ = self.database.dialect, self._cursor[1]
        value = _lowest(type_) if least is None else least
        require_comparable(value, type_)
        if not isinstance(value, dt.datetime):
            return dialect.literal(value if type_ != pa.string() else str(value))
        if dialect.name == "sqlite" or type_ == pa.string():
            # As text, the day before comes earlier than the time, whatever its spelling and zone.
            return dialect.literal((max(value, dt.datetime.min + _DAY) - _DAY).date().isoformat())
        if type_ == pa.date32():
            return dialect.literal(value.date())
        if dialect.name == "mssql" and least is not None:
            value -= dt.timedelta(milliseconds=1)  # DATETIME's .007 is compared as .0066667.
        return dialect.literal(value.replace(tzinfo=dt.UTC if getattr(type_, "tz", None) else None))


def require_comparable(least: Any, type_: pa.DataType | None) -> None:
    if type_ is None or type_ in (pa.string(), pa.null()):
        return
    other_kind = bytes if type_ == pa.binary() else int | Decimal
    if not isinstance(least, dt.datetime if pa.types.is_temporal(type_) else other_kind):
        cause = f"{excerpt(least)} cannot be compared with the cursor, which is {type_name(type_)}"
        raise LakewayError(cause, remedy="Check `start`, or run `lakeway state set` or `reset`.")


def cursor_path(written: str, schema: pa.Schema, origin: str) -> list[str]:
    """The names that lead to a column, or to a field such as `meta.updated`."""
    written = written.removeprefix("$.")
    is_whole = written.lower() in map(str.lower, schema.names)
    path, fields = list[str](), schema
    for part in [written] if is_whole else written.split("."):
        if not isinstance(fields, pa.Schema | pa.StructType):
            cause = f"the watermark {written} leads into {path[-1]}, which has no fields"
            raise LakewayError(
                cause, place=origin, remedy="Select the value as a column in a query."
            )
        path.append(find_column(part, fields.names, origin))
        fields = fields.field(path[-1]).type
    return path


def _lowest(type_: pa.DataType | None) -> Any:
    if type_ is not None and pa.types.is_temporal(type_):
        return dt.datetime(1753, 1, 2)  # SQL Server's DATETIME goes no further back.
    return {pa.string(): "", pa.binary(): b""}.get(type_, -(2**63) + 1)
