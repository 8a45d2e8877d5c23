"""Any other database that SQLAlchemy knows, such as SQL Server or Oracle."""

import datetime as dt
import logging
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import pyarrow as pa
import sqlalchemy
from sqlalchemy.exc import NoSuchModuleError, SQLAlchemyError

from lakeway.connectors.databases.base import Table
from lakeway.connectors.databases.columns import Column, arrow_type, decimal_column
from lakeway.connectors.databases.described import (
    described_column,
    require_driver,
    teach_sql_server_types,
)
from lakeway.connectors.databases.generic import GenericDatabase
from lakeway.connectors.databases.urls import with_safe_password
from lakeway.core.errors import LakewayError
from lakeway.sql.dialects import dialect_of
from lakeway.sql.types import TIMESTAMP

# Or the pool prints a traceback for each connection that the server has dropped.
logging.getLogger("sqlalchemy.pool").addHandler(logging.NullHandler())

_PLACEHOLDERS = {"format": "%s", "pyformat": "%s", "numeric": ":{}", "named": ":{}"}


class Alchemy(GenericDatabase):
    """SQLAlchemy connects and reads the catalog. Rows come straight from the driver."""

    driver_errors: tuple[type[Exception], ...] = (SQLAlchemyError, ValueError, OSError)

    def _connect(self) -> Any:
        url = with_safe_password(self.address.url)
        try:
            engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        except NoSuchModuleError:
            cause = f"no driver is known for {url.partition(':')[0]}://"
            raise LakewayError(
                cause, remedy="Check it, or install its SQLAlchemy dialect."
            ) from None
        except ImportError as error:
            remedy = f"Run: pip install {error.name or 'pyodbc'}"
            raise LakewayError(f"the driver cannot be loaded: {error}", remedy=remedy) from None
        self.driver_errors = (*self.driver_errors, engine.dialect.loaded_dbapi.Error)
        self.dialect = dialect_of(engine.dialect.name)
        self.placeholder = _PLACEHOLDERS.get(engine.dialect.paramstyle, "?")
        try:
            self._wrapped = engine.connect()
        except TypeError as error:
            raise LakewayError(str(error), remedy="Check the URL's parameters.") from None
        except SQLAlchemyError as error:
            require_driver(error, url)
            raise
        self._inspector = sqlalchemy.inspect(self._wrapped)
        self.default_schema = self._inspector.default_schema_name or ""
        self._reflected: dict[str, Any] = {}
        self._wrapped.rollback()  # A transaction must begin with its settings.
        if engine.dialect.driver == "pyodbc":
            teach_sql_server_types(
                self._wrapped.connection, cuts_nanoseconds=self.address.cuts_nanoseconds
            )
        return self._wrapped.connection

    def close(self) -> None:
        with suppress(*self.driver_errors):
            self._wrapped.close()

    def _message(self, error: Exception) -> str:
        own = getattr(error, "orig", None) or error
        said = own.args[-1] if own.args else own
        return str(said.get("M", said) if isinstance(said, dict) else own)  # pg8000 gives fields.

    def tables(self) -> list[Table]:
        inspector = self._inspector
        listings = {True: inspector.get_table_names, False: inspector.get_view_names}
        with self.errors():
            return [
                Table(schema, self._stored_name(name), is_plain and schema != "information_schema")
                for schema in inspector.get_schema_names() or [""]
                for is_plain, names in listings.items()
                for name in names(schema or None)
            ]

    def primary_key(self, table: Table) -> list[str]:
        place = table.name, table.schema or None
        with self.errors():
            return self._inspector.get_pk_constraint(*place)["constrained_columns"]

    def select_all(self, table: Table) -> str:
        with self.errors():
            columns = self._inspector.get_columns(table.name, table.schema or None)
        self._reflected = {each["name"].lower(): each["type"] for each in columns}
        return super().select_all(table)

    def _stored_name(self, name: str) -> str:
        """SQLAlchemy gives Oracle's upper-case names in lower case."""
        dialect = self._wrapped.dialect
        return dialect.denormalize_name(name) if dialect.requires_name_normalize else name

    def _described(self, description: Sequence[Any]) -> Column:
        name, cuts = description[0], self.address.cuts_nanoseconds
        if isinstance(description[1], type):
            return described_column(description, self.dialect, cuts_nanoseconds=cuts)
        return _reflected_column(name, self._reflected.get(name.lower()))


def _reflected_column(name: str, type_: Any) -> Column:
    """Other drivers describe a query in codes of their own, so there the values tell the types."""
    python_type: type = object
    with suppress(NotImplementedError, AttributeError):
        python_type = type_.python_type
    if python_type is Decimal:
        return decimal_column(name, type_.precision, type_.scale)
    stored: pa.DataType | None = None if python_type is object else arrow_type(python_type)
    is_zoned = python_type is dt.datetime and type_.timezone
    return Column(name, TIMESTAMP if is_zoned else stored, may_be_text=True)
