"""Run a user's statements on a database."""

from typing import Any

from lakeway.connectors.databases.base import Database
from lakeway.sql.tokens import split_script


def run_script(database: Database, script: str) -> tuple[int, dict[str, Any] | None]:
    """The outcome of its last statement."""
    dialect, parts = database.dialect, [script]
    # These drivers take one statement at a time. The body of a trigger or a procedure is one.
    if dialect.name in ("sqlite", "mysql") and not any(
        token.text.upper() == "BEGIN" for token in dialect.tokenize(script)
    ):
        parts = [statement.text for statement in split_script(script, dialect.pattern)] or parts
    return [database.outcome(database.execute(part)) for part in parts][-1]
