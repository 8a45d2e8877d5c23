"""What goes wrong on a workspace."""

import re

from lakeway.core.errors import LakewayError
from lakeway.core.wording import one_line

_CONFLICT = re.compile(
    r"DELTA_CONCURRENT_|DELTA_METADATA_CHANGED|DELTA_PROTOCOL_CHANGED"
    r"|COPY_INTO_DUPLICATED_FILES|Concurrent\w+Exception"
)
_MISSING = (
    "CATALOG_NOT_FOUND",
    "TABLE_OR_VIEW_NOT_FOUND",
    "SCHEMA_NOT_FOUND",
    "NO_SUCH_CATALOG_EXCEPTION",
)
GRANT_REMEDY = "docs/databricks.md lists the grants that are needed."
_REMEDIES = {
    "DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES": (
        "Add TBLPROPERTIES ('delta.columnMapping.mode' = 'name') to the statement."
    ),
}


class NotFoundError(LakewayError):
    """The workspace has no such object or file."""


class RefusedError(LakewayError):
    """A request that was turned down, so that nothing ran."""


class DeniedError(RefusedError):
    """For lack of a privilege."""


class StatementError(LakewayError):
    """A statement that failed or was cancelled, and so changed nothing."""

    def __init__(self, message: str) -> None:
        found = re.search(r"\[([A-Z_]{4,})[\w.]*\]", message)
        self.kind = found[1] if found else ""
        self.is_conflict = bool(_CONFLICT.search(message.partition("== SQL")[0]))
        self.is_missing = self.kind in _MISSING
        self.is_denied = bool(re.search("INSUFFICIENT_PERMISSIONS|PERMISSION_DENIED", message))
        # What follows repeats the statement, or is the server's stack.
        said = re.split(r"\n+== SQL|\n\s+at ", message)[0]
        remedy = GRANT_REMEDY if self.is_denied else _REMEDIES.get(self.kind, "")
        super().__init__(one_line(said, 1000), remedy=remedy)


class StoppedError(LakewayError):
    """A statement that was called off in time, and so changed nothing."""


class StoppedInterrupt(KeyboardInterrupt):
    """The same, by Ctrl-C, a cancel or a timeout."""


class UnknownOutcomeError(LakewayError):
    """A statement that may or may not have taken effect."""

    def __init__(self, why: str) -> None:
        super().__init__(
            f"{why}, so the outcome of the statement is unknown",
            remedy="See in the table's history whether it took effect, before you run it again.",
        )


NO_EFFECT = (StatementError, RefusedError, StoppedError, StoppedInterrupt)
