"""CREATE VIEW. A temporary one is checked, and then gone."""

import pyarrow as pa

from standin.errors import SqlError
from standin.metastore import View
from standin.sql.context import read_query
from standin.sql.tables import already_exists
from standin.types import require_distinct

CREATE_PHRASES = [
    f"CREATE {or_replace}{temporary}VIEW"
    for or_replace in ("", "OR REPLACE ")
    for temporary in ("", "TEMP ", "TEMPORARY ")
]


def create(context, cursor):
    def column():
        name = cursor.identifier()
        if cursor.accept("COMMENT"):
            cursor.string()
        return name

    phrase = cursor.expect(*CREATE_PHRASES)
    may_exist = cursor.accept("IF NOT EXISTS")
    name = context.name(cursor)
    listed = cursor.bracketed(column) if cursor.sees("(") else []
    comment = cursor.string() if cursor.accept("COMMENT") else None
    properties = cursor.options() if cursor.accept("TBLPROPERTIES") else {}
    cursor.expect("AS")
    query = read_query(cursor)
    own = context.columns_of(query)
    if listed and len(listed) != len(own):
        raise SqlError("CREATE_VIEW_COLUMN_ARITY_MISMATCH", "The query has other columns.")
    require_distinct(listed or own.names)
    if "TEMP" in phrase:
        return
    context.require_right(name)
    schema = pa.schema(zip(listed or own.names, own.types, strict=True))
    siblings = context.metastore.schema(name).tables
    with context.metastore.lock(name):
        if old := siblings.get(name[2]):
            if may_exist:
                return
            if "REPLACE" not in phrase or not isinstance(old, View):
                raise already_exists(name)
        context.take_effect()
        siblings[name[2]] = View(query, context.namespace, schema, own.names, comment, properties)
        if old:
            try:
                context.columns_of(query)  # It may now read itself.
            except SqlError:
                siblings[name[2]] = old
                raise
