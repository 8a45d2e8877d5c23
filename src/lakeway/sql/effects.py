"""What can be told about a statement from its text, before it is sent."""

import re
from itertools import islice

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.dialects import Dialect
from lakeway.sql.tokens import tokenize

FEW_ROWS = 1000

_QUERY_STARTS = {"SELECT", "VALUES", "TABLE", "(", "FROM", "WITH"}
ROW_CHANGES = ("INSERT", "MERGE", "UPDATE", "DELETE", "WITH")  # which take a WITH clause
CREATE_TABLE = ("CREATE TABLE", "CREATE OR REPLACE TABLE", "REPLACE TABLE")
_OTHER_CHANGES = (
    "COPY INTO",
    "TRUNCATE",
    "DROP TABLE",
    "ALTER TABLE",
    "RESTORE",
    "OPTIMIZE",
    "VACUUM",
)
_CHANGING_WORDS = {
    *(";", "INSERT", "UPDATE", "DELETE", "MERGE", "INTO", "DROP", "ALTER", "CREATE", "GRANT"),
    *("EXEC", "EXECUTE", "COMMIT", "NEXTVAL", "SETVAL", "DBLINK_EXEC"),
}
_REPORTS = {"SHOW", "DESCRIBE", "DESC", "EXPLAIN", "LIST"}
_SAFE_TO_REPEAT = re.compile(
    r"CREATE (\w+ ){1,2}IF NOT EXISTS |DROP \w+ IF EXISTS |CREATE OR REPLACE VIEW "
    r"|(TRUNCATE|OPTIMIZE|VACUUM|GRANT|COMMENT ON) "
)
_REPLACES = (
    "CREATE OR REPLACE TABLE",
    "REPLACE TABLE",
    "INSERT OVERWRITE TABLE",
    "INSERT OVERWRITE",
)


def is_query(sql: str) -> bool:
    """False if in doubt."""
    first = _first_words(sql, 1)
    if first not in ("WITH", "FROM"):
        return first in _QUERY_STARTS
    try:
        cursor = _after_with_clause(sql)
    except LakewayError:
        return False
    if cursor.sees("FROM"):  # It may go on with an INSERT.
        cursor.until("INSERT")
        return cursor.at_end
    return bool(cursor.sees(*_QUERY_STARTS - {"WITH"}))


def _after_with_clause(sql: str) -> Cursor:
    def skip_brackets() -> None:
        cursor.bracketed(lambda: cursor.until(")"))

    def skip_query() -> None:
        cursor.identifier()
        if cursor.sees("(") and not cursor.sees(*(f"( {each}" for each in _QUERY_STARTS)):
            skip_brackets()
        if cursor.accept("MAX RECURSION LEVEL"):
            cursor.integer()
        cursor.accept("AS")
        skip_brackets()

    cursor = Cursor(sql)
    if cursor.accept("WITH RECURSIVE", "WITH"):
        cursor.separated(skip_query)
    return cursor


def only_reads(sql: str) -> bool:
    return _first_words(sql, 1) in _REPORTS or is_query(sql)


def is_plain_query(sql: str, dialect: Dialect) -> bool:
    """One statement of another database that, by its words, changes nothing."""
    words = [token.text.upper() for token in dialect.tokenize(sql)]
    while words[-1:] == [";"]:
        words.pop()
    is_query = bool(words) and words[0] in _QUERY_STARTS | {"SHOW"}
    return is_query and _CHANGING_WORDS.isdisjoint(words)


def is_safe_to_repeat(sql: str) -> bool:
    if _first_words(sql, 2) == "COPY INTO":
        return not re.search(r"\bforce\b", sql, re.IGNORECASE)
    return only_reads(sql) or bool(_SAFE_TO_REPEAT.match(_first_words(sql, 8)))


def changed_name(sql: str) -> list[str] | None:
    """Of the table that this changes, if it must exist."""
    cursor = _after_with_clause(sql)
    if not cursor.accept("INSERT", "MERGE", "DELETE FROM", "UPDATE", *_OTHER_CHANGES):
        return None
    cursor.accept("WITH SCHEMA EVOLUTION")
    cursor.accept("INTO", "OVERWRITE")
    cursor.accept("TABLE")
    cursor.accept("IF EXISTS")
    return cursor.name() if cursor.token.kind in ("word", "quoted") else None


def created_table(sql: str) -> list[str] | None:
    """Its name, if this is sure to make it anew."""
    cursor = Cursor(sql)
    creates = cursor.accept(*CREATE_TABLE)
    return cursor.name() if creates and not cursor.sees("IF NOT EXISTS") else None


def replaced_table(sql: str) -> list[str] | None:
    """Its name, if this replaces all of a table's rows."""
    cursor = Cursor(sql)
    return cursor.name() if cursor.accept(*_REPLACES) else None


def tables_read(sql: str) -> list[list[str]] | None:
    """The name of each table in a statement, as often as it stands there. None if in doubt."""
    from sqlglot import exp

    from lakeway.sql.parsing import UnreadableError, parse

    try:
        tables = list(parse(sql).find_all(exp.Table))
    except UnreadableError:
        return None
    is_named = all(isinstance(each.this, exp.Identifier) for each in tables)
    return [[part.name for part in each.parts] for each in tables] if is_named else None


def has_few_rows(query: str) -> bool:
    """Most likely."""
    is_count = _first_words(query, 3) == "SELECT COUNT ("
    is_total = is_count and not re.search(r"(?i)\b(group|over)\b", query)
    limit = re.search(r"(?i)\bLIMIT\s+(\d+)\s*\Z", query[-40:])
    has_no_source = not re.search(r"(?i)\b(from|table|explode|sequence)\b", query)
    return bool(is_total or has_no_source or (limit and int(limit[1]) <= FEW_ROWS))


def _first_words(sql: str, count: int) -> str:
    return " ".join(token.text.upper() for token in islice(tokenize(sql), count))
