"""Statements that make or change a table, sent to its stand-in."""

from lakeway.sql import effects
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import TableName
from lakeway.sql.parsing import UnreadableError
from lakeway.targets.databricks.sandbox.context import Context, Result

# After these comes a table's name, and no other.
CHANGES = ("TRUNCATE TABLE", "ALTER TABLE", "COMMENT ON TABLE", "COPY INTO")

_CREATES_OUTSIDE = ("LOCATION", "OPTIONS", "SCHEDULE")
_ALTERS_OUTSIDE = (
    *("SET LOCATION", "OWNER TO", "SET MANAGED", "SET EXTERNAL", "REFERENCES"),
    *("ADD SCHEDULE", "ALTER SCHEDULE", "DROP SCHEDULE"),
)
_KEYS = ("CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY", "REFERENCES")
_QUERY_STARTS = ("SELECT", "VALUES", "( SELECT", "( WITH")


def change_rows(context: Context, cursor: Cursor) -> Result:
    name = context.existing(effects.changed_name(cursor.sql))
    with context.clones.changing(name):
        own = context.clones.table_for(name)
        sql = context.reading().rewrite(cursor.sql)
        if effects.changed_name(sql) != list(own):
            raise UnreadableError("its target was not found")
        return context.send(sql)


def change(context: Context, cursor: Cursor) -> Result:
    phrase = cursor.expect(*CHANGES)
    name = context.existing(cursor.name())
    with context.clones.changing(name):
        if cursor.accept("RENAME TO"):
            _rename(context, name, context.new_name(cursor))
            return None
        rest = _without(cursor, _ALTERS_OUTSIDE)
        return context.send(f"{phrase} {context.clones.table_for(name).sql} {rest}")


def create(context: Context, cursor: Cursor) -> Result:
    """A clone cannot be replaced, so each new table is one of its own."""
    phrase, may_exist = cursor.expect(*effects.CREATE_TABLE), cursor.accept("IF NOT EXISTS")
    clones, name = context.clones, context.new_name(cursor)
    with clones.locks[name]:
        if may_exist and clones.exists(name):
            return None
        if "REPLACE" not in phrase or clones.is_view(name):
            context.require_free(name)
        elif "CREATE" not in phrase:
            context.existing(list(name))
        own, rest = clones.names.fresh(name), _definition(context, cursor)
        with clones.changing(name):
            state = clones.state_of(name).emptied("REPLACE")
            clones.prepare_schema()
            result = context.send(f"CREATE TABLE {own.sql} {rest}")
            clones.adopt(own, state)
            clones.stand_in(name, table=own)
    return result


def restore(context: Context, cursor: Cursor) -> Result:
    """Versions are numbered as those of the real table."""
    cursor.accept("RESTORE TABLE", "RESTORE")
    clones, name = context.clones, context.existing(cursor.name())
    stand_in = clones.names.stand_ins().get(name)
    first = stand_in.first_version if stand_in else clones.first_version(name)
    with clones.changing(name):
        if first is None:
            return context.send(f"RESTORE TABLE {clones.table_for(name).sql} {cursor.rest()}")
        if not cursor.accept("TO VERSION AS OF", "VERSION AS OF"):
            raise UnreadableError("a clone has other times")
        if (version := cursor.integer()) > first:
            own = clones.table_for(name)
            return context.send(f"RESTORE TABLE {own.sql} TO VERSION AS OF {version - first}")
        clones.clone(name, version)
    return None


def _rename(context: Context, old: TableName, new: TableName) -> None:
    context.require_free(new)
    with context.clones.changing(new):
        context.clones.stand_in(new, table=context.clones.table_for(old))
        context.clones.stand_in(old)


def _definition(context: Context, cursor: Cursor) -> str:
    """What follows the name in CREATE TABLE."""
    clones = context.clones
    if phrase := cursor.accept("LIKE", "SHALLOW CLONE", "DEEP CLONE", "CLONE"):
        name = context.existing(cursor.name())
        is_past = bool(cursor.sees("VERSION AS OF", "TIMESTAMP AS OF"))
        is_own = not is_past and (clones.as_of or name in clones.names.stand_ins())
        source = clones.table_for(name) if is_own else name
        verb = "DEEP CLONE" if is_own and phrase != "LIKE" else phrase
        return f"{verb} {source.sql} {_without(cursor, _CREATES_OUTSIDE)}"
    head = _without(Cursor(cursor.until("AS", "WITH", "TABLE", *_QUERY_STARTS)), _CREATES_OUTSIDE)
    head = _without_keys(Cursor(head))
    cursor.accept("AS")
    return head if cursor.at_end else f"{head} AS {context.reading().rewrite(cursor.rest())}"


def _without_keys(cursor: Cursor) -> str:
    """They are not enforced, and would tie the stand-in to real tables and names."""
    if not cursor.sees("("):
        return cursor.rest()

    def column() -> str:
        own = Cursor(cursor.until(",", ")"))
        name = own.accept("REFERENCES") and own.sql[: own.token.start]  # It is no reserved word.
        return (name or "") + own.until(*_KEYS)

    columns = cursor.bracketed(column)
    return f"({', '.join(filter(None, columns))}) {cursor.rest()}"


def _without(cursor: Cursor, clauses: tuple[str, ...]) -> str:
    """The rest of it, if that has none of these clauses."""
    rest = cursor.until(*clauses)
    if not cursor.at_end:
        raise UnreadableError("it reaches outside the sandbox")
    return rest
