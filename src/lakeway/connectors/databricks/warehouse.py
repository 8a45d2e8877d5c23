"""A SQL warehouse, however it is reached, and which of its failures are tried again."""

import datetime as dt
import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

import pyarrow as pa

from lakeway.connectors.databricks.errors import NO_EFFECT, StatementError, UnknownOutcomeError
from lakeway.core import interrupts, journal
from lakeway.core.errors import LakewayError
from lakeway.sql.effects import only_reads
from lakeway.sql.names import Namespace

MAX_STATEMENT_BYTES = 16 << 20
_MAX_LOST_REPLIES = 4
_MAX_CONFLICTS = 12


@dataclass(frozen=True)
class Statement:
    sql: str
    namespace: Namespace | None = None  # None if all its names are full
    has_few_rows: bool = True  # in its result, most likely
    # Asked after a lost reply: whether running it twice does the same as running it once.
    may_repeat: Callable[[], bool] = lambda: True
    is_brief: bool = False  # so that its reply is awaited, before which it cannot be cancelled


class Warehouse(ABC):
    def __init__(self, timeout: dt.timedelta | None) -> None:
        self.timeout = timeout

    @abstractmethod
    def _run_once(self, statement: Statement) -> pa.RecordBatchReader: ...

    def test(self) -> str:
        """What can be told without a statement, which would start it at a cost."""
        return ""

    def rows(self, sql: str) -> list[dict[str, Any]]:
        """Of one of Lakeway's own statements that is safe to repeat."""
        result = self.run(Statement(sql, is_brief=True))
        return list(result.read_all().to_pylist(maps_as_pydicts="lossy"))

    def run(self, statement: Statement) -> pa.RecordBatchReader:
        if len(statement.sql.encode()) > MAX_STATEMENT_BYTES:
            cause = f"the statement is larger than Databricks' {MAX_STATEMENT_BYTES >> 20} MB"
            raise LakewayError(cause, remedy="Split it, or load its values from a file.")
        journal.sent(statement.sql)
        conflicts, losses = count(1), 0
        while True:
            try:
                with interrupts.catching():
                    return self._run_once(statement)
            except NO_EFFECT as error:
                failure = error if isinstance(error, StatementError) else None
                if (
                    failure
                    and failure.is_conflict
                    and (number := next(conflicts)) <= _MAX_CONFLICTS
                ):
                    interrupts.sleep(random.uniform(0, min(0.05 * 2**number, 5)))
                elif not losses or only_reads(statement.sql) or (failure and failure.is_missing):
                    raise
                elif isinstance(error, KeyboardInterrupt):  # The first try may have worked.
                    raise KeyboardInterrupt from None
                else:
                    raise UnknownOutcomeError(
                        f"a reply was lost, and then: {error.cause}"
                    ) from None
            except UnknownOutcomeError:
                if (losses := losses + 1) > _MAX_LOST_REPLIES or not statement.may_repeat():
                    raise
                interrupts.sleep(0.02 * 2**losses)
