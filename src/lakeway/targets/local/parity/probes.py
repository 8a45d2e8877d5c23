"""Questions to the engine about types. None reads a row."""

from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.targets.local.engine import engine
from lakeway.targets.local.folders import stamp_of
from lakeway.targets.local.parity.value import Type, from_engine


def type_of(expression: str) -> Type:
    """It must read no table."""
    schema = schema_of(f"SELECT {expression}")
    return schema.field(0).type if schema else None


def schema_of(query: str, stamp: object = None) -> pa.Schema | None:
    """None if the engine refuses it, as it then will the whole statement, with its own message."""
    try:
        return remembered(query, stamp)
    except (LakewayError, ValueError):  # Arrow has no type for the empty `map()`.
        return None


def schema_at(source: str, path: str) -> pa.Schema | None:
    """Of a table or of files. A table's is remembered until its log changes."""
    return schema_of(f"SELECT * FROM {source}", stamp_of(Path(path)))


@lru_cache(maxsize=1024)
def remembered(query: str, stamp: object) -> pa.Schema:
    schema = engine().query(f"SELECT * FROM ({query}\n) LIMIT 0").read_all().schema
    return pa.schema((each.name, from_engine(each.type)) for each in schema)
