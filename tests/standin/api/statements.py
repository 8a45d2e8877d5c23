"""The Statement Execution API, and the warehouse behind it."""

import inspect
import re
import threading
import time
import traceback
from uuid import uuid4

from standin import sql
from standin.api.results import Result
from standin.errors import ApiError, SqlError, invalid

MAX_TEXT_BYTES = 16 << 20
_CHOICES = {
    "disposition": ("INLINE", "EXTERNAL_LINKS"),
    "format": ("JSON_ARRAY", "ARROW_STREAM", "CSV"),
    "on_wait_timeout": ("CONTINUE", "CANCEL"),
}
_FAILURES = {
    "conflict": ("DELTA_CONCURRENT_APPEND", "ConcurrentAppendException: Files were added by "
                 "a concurrent update. Please try the operation again."),
    "denied": ("INSUFFICIENT_PERMISSIONS", "Insufficient privileges: User does not have "
               "the permission that this statement needs."),
}  # fmt: skip


class _CancelledError(Exception):
    pass


class _Statement:
    def __init__(self, request, options, lock):
        self.id = str(uuid4())
        self.request, self.options = request, options
        self.sql, self._lock = request.sql, lock
        self.state = "PENDING"
        self.error = self.result = None
        self.is_held = request.fault == "hang"
        self.has_begun = self.has_effect = False
        self.ended = threading.Event()

    def take_effect(self):
        with self._lock:
            if self.state == "CANCELED":
                raise _CancelledError
            self.has_effect = True

    def end(self, state, error=None):
        with self._lock:
            if self.state != "CANCELED":
                self.error, self.state = error, state


class Warehouse:
    def __init__(self, workspace):
        self._workspace = workspace
        self._statements = {}
        self._changed = threading.Condition()
        self.start_seconds = 0
        self.ready_at = None

    def describe(self, _, warehouse_id):
        self._require_own(warehouse_id)
        if self.ready_at is None:
            state = "STOPPED" if self.start_seconds else "RUNNING"
        else:
            state = "STARTING" if time.monotonic() < self.ready_at else "RUNNING"
        return {"id": warehouse_id, "name": "Stand-in", "state": state, "warehouse_type": "PRO"}

    def submit(self, request):
        options = self._options(request)
        statement = _Statement(request, options, self._changed)
        with self._changed:
            self._statements[statement.id] = statement
            self._workspace.statements.append(request.sql)
            self.ready_at = self.ready_at or time.monotonic() + self.start_seconds
        threading.Thread(target=self._run, args=[statement], daemon=True).start()
        if request.fault in ("500", "drop_after"):
            statement.ended.wait()
        if not (seconds := int(options["wait_timeout"][:-1])):
            return {"statement_id": statement.id, "status": {"state": "PENDING"}}
        if not statement.ended.wait(seconds) and options["on_wait_timeout"] == "CANCEL":
            self.cancel(request, statement.id)
            statement.ended.wait()
        return self.poll(request, statement.id)

    def poll(self, request, statement_id):
        statement = self._find(statement_id)
        state = statement.state
        reply = {"statement_id": statement.id, "status": {"state": state}}
        if state == "FAILED":
            error = {"error_code": "BAD_REQUEST", "message": str(statement.error)}
            reply["status"]["error"] = error
            if isinstance(statement.error, SqlError):
                reply["status"]["sql_state"] = statement.error.state
        elif state == "SUCCEEDED":
            result = statement.result
            first = result.chunk(0, request) if result.chunks else {}
            reply |= {"manifest": result.manifest, "result": first}
        return reply

    def chunk(self, request, statement_id, index):
        statement = self._find(statement_id)
        if statement.state != "SUCCEEDED" or int(index) >= len(statement.result.chunks):
            raise invalid(f"The statement has no chunk {index}.")
        return statement.result.chunk(int(index), request)

    def cancel(self, _, statement_id):
        """It loses the race against a statement that has begun to commit."""
        statement = self._find(statement_id)
        with self._changed:
            if not statement.has_effect and statement.state in ("PENDING", "RUNNING"):
                self._workspace.cancelled.append(statement.request.sql)
                statement.state = "CANCELED"
                self._changed.notify_all()
        return {}

    def release(self):
        with self._changed:
            held = [each for each in self._statements.values() if each.is_held]
            for statement in held:
                statement.is_held = False
            self._changed.notify_all()
        for statement in held:
            statement.ended.wait()

    def stop(self):
        with self._changed:
            statements = list(self._statements.values())
            for statement in statements:
                if not statement.has_begun:
                    statement.state = "CANCELED"
            self._changed.notify_all()
        for statement in statements:
            statement.ended.wait(30)

    def _run(self, statement):
        try:
            if self._may_begin(statement):
                self._execute(statement)
                statement.end("SUCCEEDED")
        except _CancelledError:
            pass
        except (SqlError, ApiError) as error:
            statement.end("FAILED", error)
        except BaseException:
            statement.end("FAILED", SqlError("INTERNAL_ERROR", traceback.format_exc()))
        finally:
            statement.ended.set()

    def _may_begin(self, statement):
        def is_cancelled():
            return statement.state == "CANCELED"

        with self._changed:
            if self._changed.wait_for(is_cancelled, (self.ready_at or 0) - time.monotonic()):
                return False
            statement.state = "RUNNING"
            self._changed.wait_for(lambda: is_cancelled() or not statement.is_held)
            statement.has_begun = not is_cancelled()
            return statement.has_begun

    def _execute(self, statement):
        request, options = statement.request, statement.options
        if request.fault in _FAILURES:
            raise SqlError(*_FAILURES[request.fault])
        self._call_hooks(request, "before")
        try:
            namespace = options.get("catalog"), options.get("schema")
            rows = sql.execute(
                self._workspace, request.sql, *namespace, options.get("parameters"), statement
            )
        finally:
            self._call_hooks(request, "after")
        statement.result = Result(self._workspace, statement.id, rows, options)

    def _call_hooks(self, request, moment):
        for pattern, callback, when in list(self._workspace.hooks):
            if when == moment and (pattern.search(request.sql) or pattern.search(request.text)):
                try:
                    inspect.signature(callback).bind()
                    arguments = []
                except (TypeError, ValueError):
                    arguments = [request.sql]
                callback(*arguments)

    def _options(self, request):
        if not request.sql:
            raise invalid("The statement field is required.")
        options = {name: choices[0] for name, choices in _CHOICES.items()}
        options |= {"wait_timeout": "10s"}
        options |= {name: value for name, value in request.json.items() if value is not None}
        if "warehouse_id" not in options:
            raise invalid("The warehouse_id field is required.")
        self._require_own(options["warehouse_id"])
        for name, choices in _CHOICES.items():
            if options[name] not in choices:
                raise invalid(f"The {name} field must be one of {', '.join(choices)}.")
        if not re.fullmatch(r"(0|[5-9]|[1-4]\d|50)s", str(options["wait_timeout"])):
            raise invalid("The wait_timeout field must be 0s, or between 5s and 50s.")
        if len(request.sql.encode(errors="replace")) > MAX_TEXT_BYTES:
            raise invalid(f"The statement is longer than the limit of {MAX_TEXT_BYTES} bytes.")
        if options["disposition"] == "INLINE" and options["format"] != "JSON_ARRAY":
            raise invalid("The INLINE disposition takes only the JSON_ARRAY format.")
        if options["disposition"] == "EXTERNAL_LINKS" and not self._workspace.allows_links:
            raise invalid("The EXTERNAL_LINKS disposition is not enabled for this workspace.")
        for name in ("row_limit", "byte_limit"):
            if not str(options.get(name, 0)).isdecimal():
                raise invalid(f"The {name} field must be a whole number.")
        parameters = options.get("parameters", [])
        size = sum(len(each.get("value") or "") for each in parameters)
        if len(parameters) > 10_000 or size > 1 << 20:
            raise invalid("The parameters are too many or too long.")
        return options

    def _require_own(self, warehouse_id):
        if warehouse_id != self._workspace.warehouse_id:
            message = f"SQL warehouse {warehouse_id} does not exist."
            raise ApiError(404, "RESOURCE_DOES_NOT_EXIST", message)

    def _find(self, statement_id):
        if statement_id not in self._statements:
            raise ApiError(404, "NOT_FOUND", f"The statement {statement_id} was not found.")
        return self._statements[statement_id]
