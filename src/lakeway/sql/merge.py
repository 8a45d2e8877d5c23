"""The parts of a MERGE statement that follow its target."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lakeway.sql.cursor import Cursor
from lakeway.sql.names import quote

_NEXT_CLAUSE = ("WHEN MATCHED", "WHEN NOT MATCHED")


class Assignment(NamedTuple):
    column: list[str]  # with any table before it, or field after it
    value: str

    @property
    def target(self) -> str:
        return ".".join(map(quote, self.column))


@dataclass
class When:
    condition: str  # from WHEN up to THEN
    verb: str  # UPDATE SET, INSERT or DELETE
    assignments: list[Assignment] = field(default_factory=list)
    star_except: set[str] | None = None  # for `*`: the lower-case names that it leaves out

    @property
    def sql(self) -> str:
        """A `*` must first be spelt out as assignments."""
        details = assignments_sql(self.assignments)
        if self.verb == "INSERT":
            columns = ", ".join(each.target for each in self.assignments)
            details = f"({columns}) VALUES ({', '.join(each.value for each in self.assignments)})"
        return f"{self.condition} THEN {self.verb} {details}"


@dataclass
class Merge:
    source: str
    on: str
    clauses: list[When]

    @property
    def sql(self) -> str:
        return f"USING {self.source} ON {self.on} " + " ".join(each.sql for each in self.clauses)


def read_merge(cursor: Cursor) -> Merge:
    cursor.expect("USING")
    source = cursor.until("ON")
    cursor.expect("ON")
    merge = Merge(source, cursor.until(*_NEXT_CLAUSE), [_read_when(cursor)])
    while not cursor.at_end:
        merge.clauses.append(_read_when(cursor))
    return merge


def read_assignments(cursor: Cursor, *ends: str) -> list[Assignment]:
    def assignment() -> Assignment:
        column = cursor.name()
        cursor.expect("=")
        return Assignment(column, cursor.until(",", *ends))

    return cursor.separated(assignment)


def assignments_sql(assignments: list[Assignment]) -> str:
    return ", ".join(f"{each.target} = {each.value}" for each in assignments)


def _read_when(cursor: Cursor) -> When:
    if not cursor.sees(*_NEXT_CLAUSE):
        raise cursor.error(" or ".join(_NEXT_CLAUSE))
    condition = cursor.until("THEN UPDATE", "THEN INSERT", "THEN DELETE")
    cursor.expect("THEN")
    when = When(condition, cursor.expect("UPDATE SET", "INSERT", "DELETE"))
    if cursor.accept("*"):
        names = cursor.bracketed(cursor.identifier) if cursor.accept("EXCEPT") else []
        when.star_except = {name.lower() for name in names}
    elif when.verb == "UPDATE SET":
        when.assignments = read_assignments(cursor, *_NEXT_CLAUSE)
    elif when.verb == "INSERT":
        columns = cursor.bracketed(cursor.name)
        cursor.expect("VALUES")
        values = cursor.bracketed(lambda: cursor.until(",", ")"))
        if len(values) != len(columns):
            raise cursor.error("as many values as columns before this")
        when.assignments = list(map(Assignment, columns, values))
    return when
