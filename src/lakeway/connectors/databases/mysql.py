"""MySQL and MariaDB."""

import ssl
from contextlib import closing
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pyarrow as pa
import pymysql
from pymysql.constants import FIELD_TYPE, FLAG
from pymysql.converters import encoders
from pymysql.cursors import SSCursor

from lakeway.connectors.databases import mysql_types
from lakeway.connectors.databases.base import CONNECT_SECONDS, Database, Table
from lakeway.connectors.databases.columns import Column, decimal_column
from lakeway.connectors.databases.urls import with_safe_password
from lakeway.core.errors import UsageError, suggest
from lakeway.sql import dialects
from lakeway.sql.types import TIMESTAMP, TIMESTAMP_NTZ

_PARAMETERS = ("user", "password", "unix_socket", "charset", "ssl_ca", "ssl_cert", "ssl_key")
_FLAGS = ("ssl_verify_cert", "ssl_verify_identity", "ssl_disabled")
_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_BINARY_CHARSET = 63
_INTEGERS = {  # signed, and unsigned
    FIELD_TYPE.TINY: (pa.int8(), pa.int16()),
    FIELD_TYPE.SHORT: (pa.int16(), pa.int32()),
    FIELD_TYPE.YEAR: (pa.int16(), pa.int16()),
    FIELD_TYPE.INT24: (pa.int32(), pa.int32()),
    FIELD_TYPE.LONG: (pa.int32(), pa.int64()),
    FIELD_TYPE.LONGLONG: (pa.int64(), mysql_types.UNSIGNED_BIGINT),
}
_OTHERS = {
    FIELD_TYPE.FLOAT: pa.float32(),
    FIELD_TYPE.DOUBLE: pa.float64(),
    FIELD_TYPE.DATE: pa.date32(),
    FIELD_TYPE.DATETIME: TIMESTAMP_NTZ,
    FIELD_TYPE.TIMESTAMP: TIMESTAMP,
    FIELD_TYPE.TIME: pa.string(),
    FIELD_TYPE.JSON: pa.string(),
    FIELD_TYPE.NULL: pa.null(),
}
_TABLES = """
    SELECT table_schema, table_name, table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
      AND table_schema NOT IN ('mysql', 'sys', 'performance_schema')
    FROM information_schema.tables"""


class MySql(Database):
    dialect = dialects.MySql()
    placeholder = "%s"
    driver_errors = (pymysql.Error, OSError, ValueError)

    def _connect(self) -> Any:
        url = urlsplit(with_safe_password(self.address.url))
        given: dict[str, Any] = dict(parse_qsl(url.query))
        for name in given.keys() - {*_PARAMETERS, *_FLAGS}:
            remedy = suggest(name, _PARAMETERS + _FLAGS)
            raise UsageError(f"the URL has the unknown parameter {name}", remedy=remedy)
        for name in given.keys() & _FLAGS:
            if given[name].lower() not in _SWITCHES:
                raise UsageError(f"the URL's {name} is neither true nor false")
            given[name] = _SWITCHES[given[name].lower()]
        self.default_schema = unquote(url.path.lstrip("/"))
        options = {
            "user": unquote(url.username or ""),
            "password": unquote(url.password or ""),
        } | given
        options |= {"password": options["password"].encode(), "charset": "utf8mb4"}
        if options.get("ssl_verify_identity") and not options.get("ssl_ca"):
            options = _checking_the_host(options)
        return pymysql.connect(
            host=url.hostname,
            port=url.port or 3306,
            database=self.default_schema or None,
            connect_timeout=CONNECT_SECONDS,
            cursorclass=SSCursor,
            # Values stay as they were sent. Arrow reads them much faster than Python would.
            conv=dict(encoders),
            use_unicode=False,
            **options,
        )

    def close(self) -> None:
        if unread := self._connection._result:  # The driver would read all the rest of it first.
            unread.unbuffered_active = False
        super().close()

    def cancel(self) -> None:
        with closing(self._connect()) as other:
            other.query(f"KILL QUERY {int(self._connection.thread_id())}")

    def _message(self, error: Exception) -> str:
        return str(error.args[-1] if error.args else error)

    def tables(self) -> list[Table]:
        rows = self.rows(_TABLES)
        return [
            Table(schema.decode(), name.decode(), plain == b"1") for schema, name, plain in rows
        ]

    def primary_key(self, table: Table) -> list[str]:
        name = self.dialect.quote(table.schema, table.name)
        keys = self.rows(f"SHOW KEYS FROM {name} WHERE Key_name = 'PRIMARY'")
        return [row[4].decode() for row in keys]

    def select_all(self, table: Table) -> str:
        """* would leave out INVISIBLE columns, such as a generated primary key."""
        name = self.dialect.quote(table.schema, table.name)
        columns = (
            self.dialect.quote(row[0].decode()) for row in self.rows(f"SHOW COLUMNS FROM {name}")
        )
        return f"SELECT {', '.join(columns)} FROM {name}"

    def _columns(self, cursor: Any, query: str) -> list[Column]:
        # The public description leaves out the sign and the character set.
        return [mysql_types.exact(self._column(field)) for field in cursor._result.fields]

    def _column(self, field: Any) -> Column:
        name, kind, is_unsigned = field.name, field.type_code, bool(field.flags & FLAG.UNSIGNED)
        unpadded = f"{self.dialect.quote(name)} + 0" if field.flags & FLAG.ZEROFILL else None
        if kind in (FIELD_TYPE.DECIMAL, FIELD_TYPE.NEWDECIMAL):
            digits = field.length - bool(field.scale) - (not is_unsigned)  # less point and sign
            return replace(decimal_column(name, digits, field.scale), sql=unpadded)
        if kind in _INTEGERS:
            return Column(name, _INTEGERS[kind][is_unsigned], unpadded)
        if kind == FIELD_TYPE.BIT:
            type_ = pa.bool_() if field.length == 1 else mysql_types.UNSIGNED_BIGINT
            return Column(name, type_, f"CAST({self.dialect.quote(name)} AS UNSIGNED)")
        is_binary = field.charsetnr == _BINARY_CHARSET
        if is_binary and not field.length:
            return Column(name, None)  # A plain NULL.
        return Column(name, _OTHERS.get(kind, pa.binary() if is_binary else pa.string()))


def _checking_the_host(options: dict[str, Any]) -> dict[str, Any]:
    """Against the system's certificates. Left to itself, the driver would check no name then."""
    context = ssl.create_default_context()
    if "ssl_cert" in options:
        context.load_cert_chain(options["ssl_cert"], options.get("ssl_key"))
    return {key: each for key, each in options.items() if "ssl_" not in key} | {"ssl": context}
