"""How each kind of database spells names, values and types."""

import datetime as dt
import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, ClassVar

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql import literals, names, types
from lakeway.sql.tokens import DATABRICKS_TOKENS, Token, token_pattern, tokenize

_STRING = r"'(?:[^']++|'')*+'"
_QUOTED = r'"(?:[^"]++|"")*+"'
_BACKTICKS = r"`(?:[^`]++|``)*+`"
_BRACKETS = r"\[(?:[^\]]++|\]\])*+\]"


class Dialect:
    """Standard SQL, for a database that we know nothing else about."""

    name: ClassVar[str] = "standard"
    pattern: ClassVar[re.Pattern[str]] = token_pattern(f"[nN]?{_STRING}", f"{_QUOTED}|{_BACKTICKS}")
    # Whether any query may stand in a FROM clause, even one with WITH or ORDER BY.
    nests_queries: ClassVar[bool] = False
    # By Databricks' names. KEY is text that can be indexed.
    type_names: ClassVar[dict[str, str]] = {
        "STRING": "VARCHAR(4000)",
        "KEY": "VARCHAR(255)",
        "TINYINT": "SMALLINT",
        "FLOAT": "REAL",
        "DOUBLE": "DOUBLE PRECISION",
        "TIMESTAMP": "TIMESTAMP WITH TIME ZONE",
        "TIMESTAMP_NTZ": "TIMESTAMP",
        "BINARY": "BLOB",
    }

    def tokenize(self, sql: str) -> Iterator[Token]:
        return tokenize(sql, self.pattern)

    def can_nest(self, query: str) -> bool:
        first = next((token.text.upper() for token in self.tokenize(query)), "")
        return self.nests_queries and first in ("SELECT", "WITH", "VALUES", "TABLE", "(")

    def quote(self, *parts: str) -> str:
        return ".".join('"' + part.replace('"', '""') + '"' for part in parts if part)

    def unquote(self, token: str) -> str:
        return token[1:-1].replace(token[-1] * 2, token[-1])

    def string_value(self, token: str) -> str:
        return self.unquote(token.lstrip("nN"))

    def type_name(self, type_: pa.DataType, *, is_key: bool = False) -> str:
        name = "STRING" if type_.num_fields else types.type_name(type_)
        return self.type_names.get("KEY" if is_key and name == "STRING" else name, name)

    def typed(self, value: Any, type_: pa.DataType) -> str:
        """A literal for a value of a column, which has the column's type even if it is NULL."""
        return f"CAST(NULL AS {self.type_name(type_)})" if value is None else self.literal(value)

    def literal(self, value: object) -> str:
        match value:
            case None | bool() | int():
                return literals.literal(value)
            case str():
                if "\0" in value:
                    raise LakewayError("text with a NUL character cannot be written in this SQL")
                return self._string(value)
            case float():
                return self._double(value)
            case Decimal():
                return literals.literal(value).replace("BD", "")
            case bytes():
                return self._bytes(value)
            case dt.datetime():
                return self._time(value.astimezone(dt.UTC) if value.tzinfo else value)
            case dt.date():
                return self._date(value)
        return self.literal(json.dumps(value, ensure_ascii=False, default=str))

    def _string(self, text: str) -> str:
        if "\\" in text and self.name == "standard":
            raise LakewayError("this database may read a backslash in a value as an escape")
        return "'" + text.replace("'", "''") + "'"

    def _double(self, number: float) -> str:
        if not math.isfinite(number):
            raise LakewayError(f"this database has no way to write {number}")
        return f"({number!r}{'' if 'e' in repr(number) else 'e0'})"

    def _bytes(self, data: bytes) -> str:
        return f"X'{data.hex()}'"

    def _time(self, time: dt.datetime) -> str:
        return f"TIMESTAMP '{time.isoformat(' ')}'"

    def _date(self, date: dt.date) -> str:
        return f"DATE '{date.isoformat()}'"


class Databricks(Dialect):
    name = "databricks"
    pattern = DATABRICKS_TOKENS
    nests_queries = True

    def quote(self, *parts: str) -> str:
        return ".".join(names.quote(part) for part in parts if part)

    def string_value(self, token: str) -> str:
        return literals.string_value(token)

    def type_name(self, type_: pa.DataType, *, is_key: bool = False) -> str:
        return types.type_name(type_)

    def literal(self, value: object) -> str:
        return literals.literal(value)

    def typed(self, value: Any, type_: pa.DataType) -> str:
        if value is None or type_ == pa.float32():
            return types.cast(self.literal(value), type_)
        if pa.types.is_map(type_):
            pairs = dict(value).items()
            parts = [
                f"{self.typed(key, type_.key_type)}, {self.typed(item, type_.item_type)}"
                for key, item in pairs
            ]
            return types.cast(f"map({', '.join(parts)})", type_)
        if pa.types.is_struct(type_):
            parts = [f"{self.literal(f.name)}, {self.typed(value[f.name], f.type)}" for f in type_]
            return types.cast(f"named_struct({', '.join(parts)})", type_)
        if types.is_list(type_):
            parts = [self.typed(item, type_.value_type) for item in value]
            return types.cast(f"array({', '.join(parts)})", type_)
        return self.literal(value)


class PostgreSql(Dialect):
    name = "postgresql"
    pattern = token_pattern(
        rf"[eE]'(?:[^'\\]++|''|\\.)*+'|{_STRING}|(?P<tag>\$(?!\d)\w*\$).*?(?P=tag)", _QUOTED
    )
    nests_queries = True
    type_names = Dialect.type_names | {"STRING": "TEXT", "KEY": "TEXT", "BINARY": "BYTEA"}

    def string_value(self, token: str) -> str:
        if token[0] != "'":
            cause = "a value cannot stand inside an E'...' or a $$...$$ string"
            raise LakewayError(cause, remedy="Write it outside the quotes.")
        return self.unquote(token)

    def _string(self, text: str) -> str:
        # E'...' means the same whatever standard_conforming_strings is.
        return ("E" if "\\" in text else "") + super()._string(text.replace("\\", "\\\\"))

    def _double(self, number: float) -> str:
        return f"CAST('{number!r}' AS DOUBLE PRECISION)"

    def _bytes(self, data: bytes) -> str:
        return f"decode('{data.hex()}', 'hex')"

    def _time(self, time: dt.datetime) -> str:
        return f"TIMESTAMP{'TZ' if time.tzinfo else ''} '{time.isoformat(' ')}'"


class MySql(Dialect):
    """Its sessions run in UTC."""

    name = "mysql"
    pattern = token_pattern(
        r"'(?:[^'\\]++|''|\\.)*+'" + r'|"(?:[^"\\]++|""|\\.)*+"', _BACKTICKS, r"(?:--(?=\s)|\#)"
    )
    nests_queries = True
    type_names = Dialect.type_names | {
        "STRING": "LONGTEXT CHARACTER SET utf8mb4",
        "KEY": "VARCHAR(255) CHARACTER SET utf8mb4"  # MySQL and MariaDB each read one comment.
        " /*!80017 COLLATE utf8mb4_0900_bin */ /*M!100202 COLLATE utf8mb4_nopad_bin */",
        "FLOAT": "FLOAT",
        "TIMESTAMP": "DATETIME(6)",
        "TIMESTAMP_NTZ": "DATETIME(6)",
        "BINARY": "LONGBLOB",
    }

    def quote(self, *parts: str) -> str:
        return DATABRICKS.quote(*parts)

    def string_value(self, token: str) -> str:
        return literals.string_value(token.replace(token[0] * 2, "\\" + token[0]))

    def typed(self, value: Any, type_: pa.DataType) -> str:
        return self.literal(value)

    def _string(self, text: str) -> str:
        # What a backslash means depends on the server's sql_mode.
        return f"_utf8mb4 X'{text.encode().hex()}'" if "\\" in text else super()._string(text)

    def _time(self, time: dt.datetime) -> str:
        return super()._time(time.replace(tzinfo=None))


class Sqlite(Dialect):
    name = "sqlite"
    pattern = token_pattern(_STRING, f"{_QUOTED}|{_BACKTICKS}|{_BRACKETS}")
    nests_queries = True
    type_names = Dialect.type_names | {"STRING": "TEXT", "KEY": "TEXT", "TIMESTAMP": "TIMESTAMPTZ"}

    def quote(self, *parts: str) -> str:
        return DATABRICKS.quote(*parts)  # An unknown name in double quotes would be a string.

    def type_name(self, type_: pa.DataType, *, is_key: bool = False) -> str:
        is_long = pa.types.is_decimal(type_) and type_.precision > 15  # for a double to hold
        return "TEXT" if is_long else super().type_name(type_)

    def typed(self, value: Any, type_: pa.DataType) -> str:
        is_text = isinstance(value, Decimal) and self.type_name(type_) == "TEXT"
        return self.literal(f"{value:f}" if is_text else value)

    def _time(self, time: dt.datetime) -> str:
        return self._string(time.isoformat(" "))

    def _date(self, date: dt.date) -> str:
        return self._string(date.isoformat())


class SqlServer(Dialect):
    name = "mssql"
    pattern = token_pattern(f"[nN]?{_STRING}", f"{_QUOTED}|{_BRACKETS}")
    type_names = Dialect.type_names | {
        "STRING": "NVARCHAR(MAX)",
        "KEY": "NVARCHAR(255) COLLATE Latin1_General_BIN2",
        "BOOLEAN": "BIT",
        "TIMESTAMP": "DATETIMEOFFSET(6)",
        "TIMESTAMP_NTZ": "DATETIME2(6)",
        "BINARY": "VARBINARY(MAX)",
    }

    def quote(self, *parts: str) -> str:
        return ".".join("[" + part.replace("]", "]]") + "]" for part in parts if part)

    def literal(self, value: object) -> str:
        return f"CAST({value:d} AS BIT)" if isinstance(value, bool) else super().literal(value)

    def _string(self, text: str) -> str:
        # A backslash before a line break would be dropped, together with the break.
        parts = [f"N{Dialect._string(self, part)}" for part in re.split(r"(?<=\\)(?=[\r\n])", text)]
        return parts[0] if len(parts) == 1 else f"({' + '.join(parts)})"

    def _bytes(self, data: bytes) -> str:
        return f"0x{data.hex()}"

    def _time(self, time: dt.datetime) -> str:
        return f"CAST('{time.isoformat()}' AS {'DATETIMEOFFSET' if time.tzinfo else 'DATETIME2'})"

    def _date(self, date: dt.date) -> str:
        return f"CAST('{date.isoformat()}' AS DATE)"


class Oracle(Dialect):
    name = "oracle"
    nests_queries = True
    type_names = Dialect.type_names | {"BIGINT": "NUMBER(19)", "BOOLEAN": "NUMBER(1)"}

    def _bytes(self, data: bytes) -> str:
        return f"HEXTORAW('{data.hex()}')"


DATABRICKS = Databricks()
_BY_PRODUCT = {
    "postgres": PostgreSql,
    "mysql|mariadb": MySql,
    "sqlite": Sqlite,
    "mssql|sql server": SqlServer,
    "oracle": Oracle,
    "spark|databricks": Databricks,
}


def dialect_of(product: str) -> Dialect:
    """For a name as ODBC or SQLAlchemy gives it."""
    found = (each for pattern, each in _BY_PRODUCT.items() if re.search(pattern, product.lower()))
    return next(found, Dialect)()
