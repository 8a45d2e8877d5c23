"""The LOCATION that makes a table external. Its rows are stored as any other's."""

import re

from lakeway.sql.cursor import Cursor
from lakeway.sql.literals import string_value
from standin.errors import SqlError
from standin.metastore import quoted
from standin.sql.text import Text


def split_location(cursor):
    """A cursor on CREATE TABLE without the clause, and the clause's URL or None."""
    if re.search(r"(?i)\bLOCATION\b", cursor.sql):
        text, at = Text(cursor.sql), 0
        while text.word(at) not in ("AS", ""):
            if text.sees(at, "LOCATION '"):
                word, url = text.tokens[at : at + 2]
                return Cursor(text.sql[: word.start] + text.sql[url.end :]), string_value(url.text)
            at = text.after(at)
    return cursor, None


def require_usable(context, name, url):
    if not re.match(r"\w+://", url):
        raise SqlError("INVALID_PARAMETER_VALUE", f"The location {url} is not in cloud storage.")
    if context.is_user and not any(_holds(each, url) for each in context.storage.locations):
        message = f"No parent external location was found for the path {url}."
        raise SqlError("NO_PARENT_EXTERNAL_LOCATION_FOR_PATH", message)
    for other, table in context.metastore.tables():
        if other != name and table.url and (_holds(table.url, url) or _holds(url, table.url)):
            message = f"The path {url} overlaps with that of {quoted(other)}."
            raise SqlError("INVALID_PARAMETER_VALUE.LOCATION_OVERLAP", message)


def _holds(outer, inner):
    return f"{inner}/".startswith(f"{outer}/")
