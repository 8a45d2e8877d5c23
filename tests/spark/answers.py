"""A result in a form that compares: names, types and rows in any order."""

from typing import NamedTuple

import pyarrow as pa

from lakeway.sql.types import storage_type, type_name


class Answer(NamedTuple):
    names: list[str]
    types: list[str]
    rows: list[str]


def answer(table):
    columns = map(_within_reach, table.columns)
    rows = zip(*(map(_plain, each.to_pylist()) for each in columns), strict=True)
    return Answer(table.column_names, list(map(_name, table.schema.types)), sorted(map(repr, rows)))


def _within_reach(column):
    """Python's dates end with the year 9999."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return column.cast(storage_type(column.type)).cast(pa.string())
    return column.cast(pa.int64()) if pa.types.is_duration(column.type) else column


def _plain(value):
    """A sum of doubles depends on their order, so 13 digits count."""
    if isinstance(value, float):
        return float(f"{value:.13g}") + 0.0
    if isinstance(value, dict | list | tuple):
        return list(map(_plain, value.values() if isinstance(value, dict) else value))
    return str(value) if hasattr(value, "isoformat") else value


def _name(type_):
    is_interval = pa.types.is_duration(type_) or pa.types.is_interval(type_)
    return str(type_) if is_interval else type_name(storage_type(type_))
