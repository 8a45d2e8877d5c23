"""The Statement Execution API."""

import logging
import re
import time
from contextlib import suppress
from functools import cached_property
from itertools import count

import pyarrow as pa

from lakeway.connectors.databricks import addresses
from lakeway.connectors.databricks.api import REPLY_SECONDS, Api, Json, backoff
from lakeway.connectors.databricks.cells import has_times
from lakeway.connectors.databricks.errors import (
    NotFoundError,
    RefusedError,
    StatementError,
    StoppedError,
    StoppedInterrupt,
    UnknownOutcomeError,
)
from lakeway.connectors.databricks.results import STATEMENTS, Result
from lakeway.connectors.databricks.settings import DatabricksConnection
from lakeway.connectors.databricks.warehouse import Statement, Warehouse
from lakeway.core import interrupts
from lakeway.core.errors import LakewayError, UsageError
from lakeway.sql.effects import is_query, only_reads

log = logging.getLogger(__name__)

_INLINE = {"disposition": "INLINE", "format": "JSON_ARRAY"}
_LINKS = {"disposition": "EXTERNAL_LINKS", "format": "ARROW_STREAM"}
_UNFINISHED = ("PENDING", "RUNNING")
# The least that the API takes. Until it replies, there is no id by which to cancel.
_BRIEF_WAIT = "5s"
_QUIET_SECONDS = 3
_CANCEL_SECONDS = 30
_ABOUT_LINKS = re.compile(r"external.links", re.IGNORECASE)
_TOO_LARGE = re.compile(r"inline.*(limit|exceed)|(limit|exceed).*inline", re.IGNORECASE)


class RestWarehouse(Warehouse):
    def __init__(self, api: Api, settings: DatabricksConnection) -> None:
        super().__init__(settings.timeout)
        self._api = api
        self._written_id = settings.complete.get("warehouse_id")
        self._has_links = True

    @cached_property
    def id(self) -> str:
        if written := self._written_id or self._api.config.warehouse_id:
            return addresses.warehouse_id(written)
        remedy = "Give `warehouse_id`, or set DATABRICKS_WAREHOUSE_ID."
        raise UsageError("no SQL warehouse is named", place=self._api.place, remedy=remedy)

    def test(self) -> str:
        facts = self._facts()
        return f"warehouse {facts.get('name')} ({str(facts.get('state')).lower()})"

    def _facts(self) -> Json:
        try:
            return self._api.get(f"/api/2.0/sql/warehouses/{self.id}")
        except NotFoundError:
            remedy = "Take the id from the end of a warehouse's HTTP path."
            raise LakewayError(f"there is no SQL warehouse {self.id}", remedy=remedy) from None

    def _run_once(self, statement: Statement) -> pa.RecordBatchReader:
        if not is_query(statement.sql):
            return self._result(statement, _INLINE).reader()
        if statement.has_few_rows and (rows := self._if_exact_inline(statement)):
            return rows
        try:
            if self._has_links:
                return self._result(statement, _LINKS).reader()
        except (RefusedError, StatementError) as error:
            if not _ABOUT_LINKS.search(error.cause):
                raise
            self._has_links = False
        if not statement.has_few_rows and (rows := self._if_exact_inline(statement)):
            return rows
        raise LakewayError(
            "the workspace has external links turned off, "
            "and an inline result can neither pass 25 MB nor keep the microseconds of a time",
            remedy="Have them turned on, or select fewer rows and CAST times to STRING.",
        )

    def _if_exact_inline(self, statement: Statement) -> pa.RecordBatchReader | None:
        try:
            result = self._result(statement, _INLINE)
        except StatementError as error:
            if _TOO_LARGE.search(error.cause):
                return None
            raise
        return None if result.row_count and has_times(result.schema) else result.reader()

    def _result(self, statement: Statement, form: Json) -> Result:
        body = {"statement": statement.sql, "warehouse_id": self.id, **form}
        body["wait_timeout"] = _BRIEF_WAIT if statement.is_brief else "0s"
        body["on_wait_timeout"] = "CONTINUE"
        if namespace := statement.namespace:
            body["catalog"] = namespace.catalog
            body |= {} if namespace.schema == "default" else {"schema": namespace.schema}
        reply = self._finished(body)
        match reply["status"]["state"]:
            case "FAILED":
                raise StatementError(reply["status"].get("error", {}).get("message", "it failed"))
            case "CANCELED":
                raise StoppedError("the statement was cancelled in the workspace")
            case "CLOSED" if is_query(statement.sql):
                raise UnknownOutcomeError("the result expired before it was read")
        return Result(self._api, reply)

    def _finished(self, body: Json) -> Json:
        interrupts.check(StoppedInterrupt)
        started = time.monotonic()
        submission = interrupts.start(lambda: self._api.post_once(STATEMENTS, body))
        try:
            return self._followed(interrupts.result(submission), started)
        except KeyboardInterrupt:
            log.warning("Cancelling the statement")
            # What became of a look at the ledger or at a history does not matter.
            is_harmless = body["wait_timeout"] == _BRIEF_WAIT and only_reads(body["statement"])
            with suppress(LakewayError, TimeoutError):
                failure = submission.exception(1 if is_harmless else REPLY_SECONDS)
                was_never_taken = isinstance(failure, KeyboardInterrupt)
                if was_never_taken or _has_no_effect(self._cancelled(submission.result())):
                    log.warning("It was cancelled, and changed nothing")
                    raise StoppedInterrupt from None
            raise

    def _followed(self, reply: Json, started: float) -> Json:
        is_told = False
        while reply["status"]["state"] in _UNFINISHED:
            seconds = time.monotonic() - started
            if self.timeout and seconds > self.timeout.total_seconds():
                if _has_no_effect(reply := self._cancelled(reply)):
                    cause = f"the statement was cancelled after {self.timeout.total_seconds():g} s"
                    raise StoppedError(cause, remedy="Raise the connection's `timeout`.")
                break
            if reply["status"]["state"] == "PENDING" and seconds > _QUIET_SECONDS and not is_told:
                is_told = True
                self._tell_why_it_waits()
            interrupts.sleep(min(0.02 + seconds / 5, 5))  # Asking adds a fifth at most.
            reply = self._status(reply)
        return reply

    def _tell_why_it_waits(self) -> None:
        with suppress(LakewayError):
            facts = self._facts()
            name = facts.get("name", self.id)
            if facts.get("state") == "RUNNING":
                log.info("Waiting in the queue of the warehouse %s", name)
            else:
                log.warning("The warehouse %s is starting, which may take some minutes", name)

    def _status(self, reply: Json) -> Json:
        try:
            return self._api.get(f"{STATEMENTS}/{reply['statement_id']}")
        except LakewayError as error:
            raise UnknownOutcomeError(f"its state cannot be read ({error.cause})") from None

    def _cancelled(self, reply: Json) -> Json:
        """The final state, since a statement may finish before the cancel reaches it."""
        deadline = time.monotonic() + _CANCEL_SECONDS
        if reply["status"]["state"] in _UNFINISHED:
            with suppress(LakewayError):
                self._api.call("POST", f"{STATEMENTS}/{reply['statement_id']}/cancel")
        for attempt in count():
            if reply["status"]["state"] not in _UNFINISHED:
                break
            if time.monotonic() > deadline:
                raise UnknownOutcomeError("the warehouse did not confirm the cancel")
            time.sleep(backoff(attempt, 1))
            reply = self._status(reply)
        return reply


def _has_no_effect(reply: Json) -> bool:
    return reply["status"]["state"] in ("CANCELED", "FAILED")
