"""Statements that only read: queries, DESCRIBE and SHOW."""

import pyarrow as pa
import pyarrow.compute as pc

from lakeway.sql import effects
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import TableName, is_path
from lakeway.sql.renaming import Mention
from lakeway.targets.databricks.sandbox.context import Context, Result

_DESCRIBED = (" HISTORY", " DETAIL", " TABLE EXTENDED", " EXTENDED", " TABLE", "")
_SHOWN = ("COLUMNS IN", "COLUMNS FROM", "TBLPROPERTIES", "PARTITIONS", "CREATE TABLE")
_OF_A_TABLE = (
    *(verb + what for verb in ("DESCRIBE", "DESC") for what in _DESCRIBED),
    *(f"SHOW {what}" for what in _SHOWN),
)


def read(context: Context, cursor: Cursor) -> Result:
    sql, clones = cursor.sql, context.clones
    if not (clones.names.stand_ins() or clones.as_of or context.is_elsewhere):
        return context.send(sql)
    if cursor.accept("EXPLAIN", "DESCRIBE QUERY") or effects.is_query(sql):
        head = sql[: cursor.token.start]
        return context.send(head + context.reading().rewrite(cursor.rest()))
    phrase = cursor.accept(*_OF_A_TABLE)
    if not phrase or cursor.sees("SCHEMA", "DATABASE", "CATALOG", "VOLUME", "FUNCTION"):
        return context.send(sql)
    if is_path(parts := cursor.name()):
        return context.send(sql)
    name = context.namespace.table_name(parts)
    if clones.as_of and clones.exists(name) and not clones.is_view(name):
        clones.table_for(name)
    if not (stand_in := clones.names.stand_ins().get(name)):
        return context.send(sql)
    own = context.reading().own_source(Mention(name, False, False))
    if stand_in.view:
        return context.send(f"DESCRIBE QUERY SELECT * FROM {own}")
    if phrase.endswith("HISTORY") and stand_in.first_version is not None:
        limit = cursor.integer() if cursor.accept("LIMIT") else None
        return _history(context, name, str(own), stand_in.first_version)[:limit].to_reader()
    return context.send(f"{phrase} {own} {cursor.rest()}")


def _history(context: Context, name: TableName, clone: str, first_version: int) -> pa.Table:
    """The clone's versions go on from the real table's, as they would in a real run."""
    real, own = (context.send(f"DESCRIBE HISTORY {each}").read_all() for each in (name.sql, clone))
    own = own.filter(pc.field("version") > 0)
    own = own.set_column(0, own.field(0), pc.add(own["version"], first_version))
    return pa.concat_tables([own, real.filter(pc.field("version") <= first_version)])
