"""Keep a query's rows in a table of Lakeway's own, on a remote target."""

import time
from collections.abc import Callable

import pyarrow as pa

from lakeway.sql.names import TableName, quote
from lakeway.targets.protocol import Held

KEPT_HOURS = 48  # What a killed run left is removed after so long.


def hour() -> int:
    return int(time.time() // 3600)


def creation(table: TableName, query: str, schema: pa.Schema) -> str:
    """Its columns are numbered, since not every name is one that a table can have."""
    names = ", ".join(f"c{at}" for at in range(len(schema)))
    return f"CREATE TABLE IF NOT EXISTS {table.sql} AS\nSELECT * FROM ({query}\n) AS held({names})"


def held_in(
    table: TableName, schema: pa.Schema, ask: Callable[[str], pa.RecordBatchReader]
) -> Held:
    names = ", ".join(f"c{at} AS {quote(name)}" for at, name in enumerate(schema.names))
    count = ask(f"SELECT count(*) FROM {table.sql}").read_all()[0][0].as_py()
    return Held(f"(SELECT {names} FROM {table.sql})", schema, count, ask)
