"""Users' statements in a sandbox. One is sent only if all that it can change is the sandbox's."""

import pyarrow as pa

from lakeway.core.errors import LakewayError, suggest
from lakeway.core.journal import WithheldError
from lakeway.sql import effects
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import Namespace
from lakeway.sql.parsing import UnreadableError
from lakeway.sql.tokens import tokenize
from lakeway.targets.databricks.sandbox import objects, reports, tables
from lakeway.targets.databricks.sandbox.clones import Clones
from lakeway.targets.databricks.sandbox.context import Context
from lakeway.targets.databricks.session import DatabricksSession

_HANDLERS = {
    **dict.fromkeys(effects.ROW_CHANGES, tables.change_rows),
    **dict.fromkeys(tables.CHANGES, tables.change),
    **dict.fromkeys(effects.CREATE_TABLE, tables.create),
    "RESTORE": tables.restore,
    **dict.fromkeys(["CREATE VIEW", "CREATE OR REPLACE VIEW"], objects.create_view),
    **dict.fromkeys(["DROP TABLE", "DROP VIEW"], objects.drop),
    **dict.fromkeys(["CREATE SCHEMA", "CREATE DATABASE"], objects.create_schema),
    **dict.fromkeys(["DROP SCHEMA", "DROP DATABASE"], objects.drop_schema),
}
# Any other first word is a typo, which a real run would fail on.
_VERBS = (
    *(
        "SELECT",
        "INSERT",
        "UPDATE",
        "DELETE",
        "MERGE",
        "ALTER",
        "ANALYZE",
        "BEGIN",
        "CACHE",
        "CALL",
    ),
    *(
        "CLEAR",
        "COMMENT",
        "CONVERT",
        "CREATE",
        "DENY",
        "DROP",
        "EXECUTE",
        "FROM",
        "FSCK",
        "GENERATE",
    ),
    *("GET", "GRANT", "MSCK", "OPTIMIZE", "PUT", "REFRESH", "REMOVE", "REORG", "REPAIR", "REVOKE"),
    *("SET", "SYNC", "TRUNCATE", "UNCACHE", "UNDROP", "UNSET", "VACUUM"),
)


class SandboxSession(DatabricksSession):
    def __init__(self, clones: Clones, namespace: Namespace) -> None:
        super().__init__(clones.real, namespace)
        self._clones = clones

    def _schemas(self, catalog: str) -> list[str]:
        return self._clones.schemas(catalog)

    def _run(self, sql: str) -> pa.RecordBatchReader:
        cursor, effect = Cursor(sql), f"send to {self._workspace.name}: {sql.strip()}"
        handler = (
            reports.read
            if effects.only_reads(sql)
            else _HANDLERS.get(cursor.sees(*_HANDLERS) or "")
        )
        if not (handler or cursor.sees(*_VERBS)):
            word = cursor.token.text
            raise LakewayError(f"no statement starts with {word}", remedy=suggest(word, _VERBS))
        if not handler or any(each.text.upper() == "HTTP_REQUEST" for each in tokenize(sql)):
            raise WithheldError(effect)
        try:
            result = handler(Context(self._clones, self.namespace, self._send), cursor)
        except UnreadableError as error:
            raise WithheldError(f"{effect}\n-- {error.cause}") from None
        return pa.table({}).to_reader() if result is None else result
