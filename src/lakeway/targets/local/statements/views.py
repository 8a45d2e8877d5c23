"""CREATE VIEW and DROP VIEW."""

from dataclasses import replace

from lakeway.core.errors import LakewayError
from lakeway.core.wording import counted
from lakeway.sql.create_table import require_distinct
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import quote
from lakeway.targets.local.engine import engine
from lakeway.targets.local.parity import restated
from lakeway.targets.local.statements.containers import already_exists
from lakeway.targets.local.statements.context import Context, read_query
from lakeway.targets.local.views import View
from lakeway.targets.local.write import locked

CREATE_PHRASES = [
    f"CREATE {or_replace}{temporary}VIEW"
    for or_replace in ("", "OR REPLACE ")
    for temporary in ("", "TEMP ", "TEMPORARY ")
]


def create(context: Context, cursor: Cursor) -> None:
    phrase = cursor.expect(*CREATE_PHRASES)
    may_exist = cursor.accept("IF NOT EXISTS")
    parts = cursor.name()
    name = context.namespace.table_name(parts)
    listed = cursor.bracketed(lambda: _read_column(cursor)) if cursor.sees("(") else []
    comment = cursor.string() if cursor.accept("COMMENT") else None
    if cursor.accept("TBLPROPERTIES"):
        cursor.options()
    cursor.expect("AS")
    view = View(read_query(cursor), context.namespace, comment=comment)

    def is_wanted(exists: bool) -> bool:
        if exists and "REPLACE" not in phrase and not may_exist:
            raise already_exists(f"the view {name}")
        return not (exists and may_exist)

    if "TEMP" in phrase:
        if len(parts) > 1:
            raise LakewayError(
                "a temporary view has no schema", remedy=f"Name it {quote(name.table)}."
            )
        if is_wanted(name.table in context.temporary_views):
            context.temporary_views[name.table] = _with_columns(context, name.table, view, listed)
        return
    context.folders.require_schema(name.parent)
    with locked(context.folders, name):
        kind = context.folders.kind_of(name)
        if kind == "table" and not may_exist:
            raise LakewayError(f"{name} is a table", remedy="Drop it, or choose another name.")
        if is_wanted(kind is not None):
            _with_columns(context, str(name), view, listed).write(
                context.folders.path(name, "view")
            )


def _read_column(cursor: Cursor) -> str:
    name = cursor.identifier()
    if cursor.accept("COMMENT"):
        cursor.string()
    return name


def _with_columns(context: Context, name: str, view: View, listed: list[str]) -> View:
    """A view keeps these columns, whatever is later added to its tables or moved in them."""
    query = f"SELECT * FROM {context.rewriter().expand(name, view)} LIMIT 0"
    own = engine().query(restated(query)).read_all().column_names
    if listed and len(listed) != len(own):
        cause = f"the view names {counted(len(listed), 'column')}, and its query gives {len(own)}"
        raise LakewayError(cause, remedy="Name each of them, or none.")
    require_distinct(own)
    require_distinct(listed)
    return replace(view, columns=dict(zip(listed or own, own, strict=True)))


def drop(context: Context, cursor: Cursor) -> None:
    cursor.expect("DROP VIEW")
    may_be_missing = cursor.accept("IF EXISTS")
    parts = cursor.name()
    cursor.expect_end()
    name = context.namespace.table_name(parts)
    if len(parts) == 1 and name.table in context.temporary_views:
        del context.temporary_views[name.table]
        return
    match context.folders.kind_of(name):
        case "view":
            with locked(context.folders, name):
                context.folders.path(name, "view").unlink()
        case "table":
            raise LakewayError(f"{name} is a table", remedy="Use DROP TABLE.")
        case None if not may_be_missing:
            raise context.folders.not_found(name)
