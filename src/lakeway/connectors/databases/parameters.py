"""A column's values as a driver takes them. None may be changed on the way."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lakeway.connectors.databases.base import Database
from lakeway.connectors.databases.columns import OPEN_DECIMAL, exact_text
from lakeway.core.errors import LakewayError
from lakeway.core.wording import counted
from lakeway.formats.export import json_texts, python_values
from lakeway.sql.types import TIMESTAMP_NTZ, is_list


def parameters(database: Database, values: pa.Array, own_type: pa.DataType | None) -> list[Any]:
    """`own_type` is that of the column that they go to."""
    dialect, type_ = database.dialect.name, values.type
    if problem := _would_change(database, values, own_type):
        raise LakewayError(problem, remedy="Convert it in a query.")
    if type_.num_fields and not (own_type and is_list(own_type)):
        return python_values(json_texts(values))
    if pa.types.is_timestamp(type_) and dialect != "sqlite":
        values = values.cast(TIMESTAMP_NTZ)  # Sessions that write are in UTC.
    # SQLite's driver takes none of these, and MariaDB's for ODBC drops a time's fraction.
    is_awkward = pa.types.is_decimal(type_) or pa.types.is_temporal(type_)
    if is_awkward and dialect in ("sqlite", "mysql"):
        return [None if each is None else exact_text(each) for each in python_values(values)]
    return python_values(values)


def _would_change(database: Database, values: pa.Array, own_type: pa.DataType | None) -> str | None:
    """What the database or its driver would do to one of these values without a word."""
    types, type_ = pa.types, values.type
    if type_ == pa.string():
        is_cut = not database.carries_nul and pc.match_substring(values, "\0").true_count
        return "text with a NUL character cannot be written" if is_cut else None
    if database.dialect.name == "sqlite":
        has_nan = types.is_floating(type_) and pc.is_nan(values).true_count
        return "SQLite would store NaN as NULL" if has_nan else None
    if own_type in (None, OPEN_DECIMAL) or not (
        types.is_integer(own_type) or types.is_decimal(own_type)
    ):
        return None
    scale = getattr(own_type, "scale", 0)
    # A double that goes into a decimal is meant to be rounded.
    if types.is_decimal(type_) or (types.is_floating(type_) and not scale):
        is_rounded = pc.not_equal(pc.round(values, scale, "towards_zero"), values)
        for value in values.filter(is_rounded)[:1].to_pylist():
            return f"{value} would be rounded to {counted(scale, 'decimal')}"
    return None
