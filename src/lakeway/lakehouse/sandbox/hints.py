"""What identifies a table's rows, as far as the writes to it tell. It pairs old rows with new."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from lakeway.core.errors import LakewayError
from lakeway.core.stored import StoredJson
from lakeway.sql import effects
from lakeway.sql.cursor import Cursor
from lakeway.sql.merge import Assignment, read_assignments, read_merge
from lakeway.sql.names import Namespace, TableName


class KeyHints:
    def __init__(self, path: Path) -> None:
        self._stored = StoredJson(path)

    def note(
        self,
        connection: str | None,
        table: TableName,
        *,
        key: Sequence[str] = (),
        assigned: Sequence[str] = (),
    ) -> None:
        with self._stored.changing() as hints:
            own = hints.setdefault(f"{connection} {table}", {"key": [], "assigned": []})
            own["key"] = list(map(str.lower, key)) or own["key"]
            own["assigned"] = sorted({*own["assigned"], *map(str.lower, assigned)})

    def note_statement(self, connection: str | None, namespace: Namespace, sql: str) -> None:
        with suppress(LakewayError):  # Without a hint, an update shows as a delete and an insert.
            if not (parts := effects.changed_name(sql)):
                return
            table, cursor = namespace.table_name(parts), Cursor(sql)
            cursor.until("MERGE", "UPDATE", "INSERT")
            if cursor.sees("MERGE"):
                self.note(connection, table, **_of_merge(cursor))
            elif cursor.sees("UPDATE"):
                cursor.until("SET")
                cursor.expect("SET")
                self.note(connection, table, assigned=_columns(read_assignments(cursor, "WHERE")))

    def key(self, connection: str | None, table: TableName, columns: Sequence[str]) -> list[str]:
        """After statements that set some columns, that is all the others."""
        own = self._stored.read().get(f"{connection} {table}", {"key": [], "assigned": []})
        if own["key"] or not own["assigned"]:
            return [each for each in columns if each.lower() in own["key"]]
        return [each for each in columns if each.lower() not in own["assigned"]]


def _columns(assignments: Iterable[Assignment]) -> list[str]:
    return [part.lower() for each in assignments for part in each.column]


def _of_merge(cursor: Cursor) -> dict[str, list[str]]:
    """What it matches on is the last resort, since that of a bad merge is no key."""
    cursor.until("INTO")
    cursor.expect("INTO")
    alias = cursor.name()[-1]
    cursor.accept("AS")
    alias = alias if cursor.sees("USING") else cursor.identifier()
    merge = read_merge(cursor)
    matched = _equated_columns(Cursor(merge.on), alias)
    updates = [each for each in merge.clauses if each.verb == "UPDATE SET"]
    if any(each.star_except is not None for each in updates):
        return {"key": matched}
    assigned = _columns(one for each in updates for one in each.assignments)
    return {"assigned": [each for each in assigned if each not in matched]}


def _equated_columns(cursor: Cursor, alias: str) -> list[str]:
    """Those of one table that a condition sets equal to another's."""
    found = []
    for part in cursor.separated(lambda: cursor.until("AND"), "AND"):
        with suppress(LakewayError):
            equation = Cursor(part.strip("()"))
            left = equation.name()
            equation.expect("< = >", "= =", "=", "IS NOT DISTINCT FROM")
            names = (left, equation.name())
            own = [each for each in names if len(each) > 1 and each[-2].lower() == alias.lower()]
            found += [each[-1].lower() for each in own]
    return found
