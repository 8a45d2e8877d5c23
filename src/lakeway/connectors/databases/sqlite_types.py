"""How to read SQLite, whatever the driver. A declared type is only a promise there."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from lakeway.connectors.databases.base import Database
from lakeway.connectors.databases.columns import Column, as_type, decimal_column, from_python
from lakeway.core.errors import LakewayError
from lakeway.sql.types import TIMESTAMP, TIMESTAMP_NTZ

# The first that is found in a declared type counts, much as in SQLite's own rules.
_TYPES = {
    "BOOL": pa.bool_(),
    "TIMESTAMPTZ|WITH TIME ZONE": TIMESTAMP,
    "TIMESTAMP|DATETIME": TIMESTAMP_NTZ,
    "DATE": pa.date32(),
    r"INT(EGER|\d*)\b(?<!POINT)": pa.int64(),
    "BLOB|BINARY": pa.binary(),
    "REAL|FLOA|DOUB": pa.float64(),
    "CHAR|CLOB|TEXT|TIME|JSON|UUID": pa.string(),
}
_DECIMAL = re.compile(r"(?:DEC|NUMERIC|NUMBER)\w*(?: *\( *(\d+)(?: *, *(\d+))?)?")


def columns_of(database: Database, names: Sequence[str], query: str) -> list[Column]:
    declared = [""] * len(names)
    if database.dialect.can_nest(query):  # No driver tells the declared types, but a view does.
        database.execute(f"CREATE TEMP VIEW lakeway_query AS SELECT * FROM ({query}\n)")
        declared = [
            row[0] or ""
            for row in database.rows("SELECT type FROM pragma_table_info('lakeway_query')")
        ]
        database.execute("DROP VIEW temp.lakeway_query")
    return list(map(_column, names, declared))


def _column(name: str, declared: str) -> Column:
    if size := _DECIMAL.match(declared.upper()):
        return decimal_column(name, int(size[1] or 0), int(size[2] or 0))
    found = (type_ for pattern, type_ in _TYPES.items() if re.search(pattern, declared.upper()))
    return Column(name, next(found, None), may_be_text=True)


def to_arrow(values: Sequence[Any], type_: pa.DataType | None) -> pa.Array:
    with suppress(LakewayError):
        return as_type(from_python(values, type_), type_)
    if type_ == TIMESTAMP_NTZ:  # Some have an offset. SQLite itself turns those to UTC.
        with suppress(LakewayError):
            return as_type(from_python(values, pa.string()), TIMESTAMP)
    elif type_ is not None and pa.types.is_decimal(type_):
        # Its decimals are doubles, whose digits past the 15th are noise from arithmetic.
        values = [f"{each:.15g}" if type(each) is float else each for each in values]
    return from_python(values, type_)


def spelt_out(column: str) -> str:
    """SQL for a value and its kind as plain text, which no driver converts by the declared type."""
    value = f"iif(typeof({column}) IN ('text', 'blob'), hex({column}), quote({column}))"
    return f"substr(typeof({column}), 1, 1) || {value}"


def read_back(text: str) -> Any:
    kind, value = text[0], text[1:]
    if kind in "tb":
        return bytes.fromhex(value).decode() if kind == "t" else bytes.fromhex(value)
    return None if kind == "n" else int(value) if kind == "i" else float(value)
