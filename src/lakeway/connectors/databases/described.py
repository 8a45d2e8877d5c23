"""What is particular to pyodbc, whether we or SQLAlchemy opened it."""

import datetime as dt
import re
import struct
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from lakeway.connectors.databases.columns import Column, arrow_type, decimal_column
from lakeway.core.errors import LakewayError
from lakeway.core.wording import listing
from lakeway.sql.dialects import Dialect
from lakeway.sql.types import TIMESTAMP

_DATETIMEOFFSET = -155  # SQL Server's own type code
_PACKAGES = {
    "postgres|psql": "odbc-postgresql",
    "maria|mysql": "odbc-mariadb",
    "sqlite": "libsqliteodbc",
    "freetds": "tdsodbc",
    "sql.server": "msodbcsql18",
}


def described_column(
    description: Sequence[Any], dialect: Dialect, *, cuts_nanoseconds: bool
) -> Column:
    name, python_type, _, _, precision, scale, *_ = description
    if python_type is Decimal:
        is_open = dialect.name == "postgresql" and (precision, scale) == (28, 6)  # for no size
        return decimal_column(name, None if is_open else precision, scale)
    if python_type is str and dialect.name == "mssql" and scale:  # DATETIMEOFFSET
        return Column(name, TIMESTAMP, may_be_text=True)
    has_microseconds = cuts_nanoseconds or dialect.name in ("postgresql", "mysql", "sqlite")
    if python_type in (dt.datetime, dt.time) and scale > 6 and not has_microseconds:
        raise LakewayError(
            f"its times have {scale} decimals, and Delta holds 6",
            place=f"column {name}",
            remedy="Set cut_nanoseconds on the connection, or convert it to text in a query.",
        )
    return Column(name, arrow_type(python_type), may_be_text=True)


def teach_sql_server_types(connection: Any, *, cuts_nanoseconds: bool) -> None:
    connection.add_output_converter(
        _DATETIMEOFFSET, partial(_offset_time, 6 if cuts_nanoseconds else 7)
    )


def _offset_time(decimals: int, data: bytes | None) -> str | None:
    if data is None:
        return None
    *fields, nanoseconds, hours, minutes = struct.unpack("<6hI2h", data)
    zone = dt.timezone(dt.timedelta(hours=hours, minutes=minutes))
    text = dt.datetime(*fields).replace(tzinfo=zone).isoformat()
    return f"{text[:19]}.{f'{nanoseconds:09}'[:decimals]}{text[19:]}"


def require_driver(error: Exception, address: str) -> None:
    """Raise a better error, if this one says that the driver or the DSN is missing."""
    if "'IM002'" not in str(error) and "Can't open lib" not in str(error):
        return
    import pyodbc

    if not (
        driver := re.search(r"(?:^|[;?&])\s*driver\s*=\s*\{?([^;}&]*)", address, re.IGNORECASE)
    ):
        defined = listing(pyodbc.dataSources()) or "none"
        remedy = f"Define it in odbc.ini, or give DRIVER=... instead. Those defined: {defined}."
        raise LakewayError("the DSN, or its driver, is not found", remedy=remedy) from None
    packages = (
        name for pattern, name in _PACKAGES.items() if re.search(pattern, driver[1].lower())
    )
    install = f"On Debian or Ubuntu, run `apt-get install {next(packages, 'PACKAGE')}`."
    raise LakewayError(
        f"the ODBC driver {driver[1]} is not installed",
        remedy=f"{install} Those installed: {listing(pyodbc.drivers()) or 'none'}.",
    ) from None
