"""Columns as pyodbc describes them, whether we or SQLAlchemy opened it."""

import datetime as dt
import struct
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from lakeway.connectors.databases.columns import Column, arrow_type, decimal_column
from lakeway.core.errors import LakewayError

_DATETIMEOFFSET = -155  # SQL Server's own type code


def described_column(description: Sequence[Any], *, cuts_nanoseconds: bool) -> Column:
    name, python_type, _, _, precision, scale, *_ = description
    if python_type is Decimal:
        return decimal_column(name, precision, scale)
    if python_type in (dt.datetime, dt.time) and scale > 6 and not cuts_nanoseconds:
        raise LakewayError(
            f"its times have {scale} decimals, and Delta holds 6",
            place=f"column {name}",
            remedy="Set cut_nanoseconds on the connection, or convert it to text in a query.",
        )
    return Column(name, arrow_type(python_type), may_be_text=True)


def teach_sql_server_types(connection: Any) -> None:
    connection.add_output_converter(_DATETIMEOFFSET, _offset_time)


def _offset_time(data: bytes | None) -> str | None:
    """As text, which keeps the offset and the seventh decimal."""
    if data is None:
        return None
    *fields, nanoseconds, hours, minutes = struct.unpack("<6hI2h", data)
    zone = dt.timezone(dt.timedelta(hours=hours, minutes=minutes))
    text = dt.datetime(*fields).replace(tzinfo=zone).isoformat()
    return f"{text[:19]}.{nanoseconds // 100:07}{text[19:]}"
