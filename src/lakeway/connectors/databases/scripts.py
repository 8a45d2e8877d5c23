"""Run a user's statements on a database."""

from typing import Any

from lakeway.connectors.databases.base import Database
from lakeway.sql.tokens import split_script


def run_script(database: Database, script: str) -> Any:
    """The last statement's cursor."""
    dialect = database.dialect
    # These drivers take one statement at a time. Elsewhere, a script's parts may belong together.
    if dialect.name not in ("sqlite", "mysql"):
        return database.execute(script)
    cursor = None
    for statement in split_script(script, dialect.pattern):
        cursor = database.execute(statement.text)
    return cursor
