"""Fetch one page, and find its records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lakeway.connectors.http import records
from lakeway.connectors.http.client import HttpClient, Reply, Request
from lakeway.connectors.http.json_paths import dig
from lakeway.connectors.http.polling import completed
from lakeway.connectors.http.records import Record
from lakeway.connectors.http.settings import ApiSourceSettings
from lakeway.connectors.http.signs import Signs
from lakeway.core.errors import LakewayError, placed
from lakeway.formats.json.values import encode

_STATEMENT_ROOT = "$.result.data_array"
_TROUBLE = ("error", "error_code", "errorCode", "fault", "detail")


class Page(NamedTuple):
    reply: Reply
    data: Any
    records: list[Record]
    signs: Signs


@dataclass
class PageReader:
    client: HttpClient
    settings: ApiSourceSettings
    key: Sequence[str]  # tells records apart. Without one, `id` does, or else all of their values.
    cursor: str | None
    types: dict[str, str] = field(default_factory=dict)  # of the columns, if the API tells
    has_found_root: bool = False
    _names: list[str] = field(default_factory=list)

    def fetch(self, request: Request) -> Page:
        reply, data = completed(self.client, request, self.settings.poll)
        self._names = self._names or records.column_names(self.settings.names, data)
        columns = records.statement_columns(data)
        self.types |= {each["name"]: each["type_text"] for each in columns if "type_text" in each}
        root = self.settings.root or (_STATEMENT_ROOT if columns else None)
        with placed(str(request)):
            _require_answer(reply, data)
            # An empty result leaves out its list, and has only the list of its columns.
            is_described = self._names and isinstance(data, dict)
            found = records.found_at(
                root, {**data, "manifest": None, "columns": None} if is_described else data
            )
            if found is None and any(dig(data, key) for key in _TROUBLE):
                raise LakewayError(
                    f"the reply has no records, and says: {reply.text}",
                    remedy="Run this again, or check `root`.",
                )
            self.has_found_root |= found is not None or bool(columns)
            signs = Signs(reply, None if root in (None, "$") else data)
            return Page(reply, data, records.as_objects(found or [], self._names), signs)

    def further_chunks(self, first: Page) -> Iterator[list[Record]]:
        """Of a result from Databricks' Statement Execution API."""
        count, chunk = len(first.records), dig(first.data, "result")
        expected = int(dig(first.data, "manifest", "total_row_count") or 0)
        while (link := dig(chunk, "next_chunk_internal_link")) and count <= expected:
            chunk = self.client.send(first.reply.request.following(link)).json()
            rows = records.as_objects(dig(chunk, "data_array") or [], self._names)
            count += len(rows) or expected + 1
            yield rows
        if dig(first.data, "manifest", "truncated") or (expected and count != expected):
            remedy = "Ask for fewer rows, with no row_limit."
            raise LakewayError(
                "the result is not whole", place=str(first.reply.request), remedy=remedy
            )

    def identity(self, record: Record, *, with_cursor: bool = True) -> int:
        if (key := self.key_of(record)) is None:
            return content_of(record)
        path = self.cursor.removeprefix("$.").split(".") if self.cursor and with_cursor else []
        return hash(repr([key, path and dig(record, *path)]))

    def key_of(self, record: Record) -> list[Any] | None:
        key = self.key or ["id"]
        if not all(map(record.__contains__, key)):
            record = {name.lower(): value for name, value in record.items()}
            key = [name.lower() for name in key]
        return [record[name] for name in key] if all(map(record.__contains__, key)) else None


def signature_of(page: Page) -> int:
    return hash(repr(page.records))


def content_of(record: Record) -> int:
    return hash(encode(record))


def _require_answer(reply: Reply, data: Any) -> None:
    status = reply.response.status_code
    if status == 202:
        remedy = "Say under `poll` how to ask for the result."
        raise LakewayError(f"the request was only accepted: {reply.text}", remedy=remedy)
    if data is None and status != 204:
        raise LakewayError(
            f"the reply is empty, with the status {status}", remedy="Run this again."
        )
    if dig(data, "statement_id") and dig(data, "status", "state") == "CLOSED":
        raise LakewayError("the statement's result is gone", remedy="Run this again.")
    if dig(data, "result", "external_links"):
        raise LakewayError(
            "the result is in external links", remedy="Ask for INLINE and JSON_ARRAY."
        )
