"""What an activity says about its requests."""

import datetime as dt
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from lakeway.connectors.http.body import map_strings, parse_body
from lakeway.connectors.http.json_paths import compile_path
from lakeway.core.durations import Duration
from lakeway.core.errors import LakewayError
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.secrets import REFERENCE
from lakeway.core.settings import ANY_CASE, OneOrMore, Settings, Text, checked_by, mistake
from lakeway.sql.dialects import DATABRICKS
from lakeway.sql.row_statement import split_at_macros

JsonPath = Annotated[Text, checked_by(compile_path)]


class Paging(Settings):
    type: Annotated[Literal["link", "cursor", "offset", "page", "none"], ANY_CASE]
    """How the next page is asked for: at a link, with a cursor from the reply, by offset or by page
    number."""
    next: JsonPath | None = None
    """The JSONPath of the next link or cursor, such as $.next_cursor. For links, by default the
    Link header or a key such as `next`."""
    param: Text | None = None
    """The parameter that takes the cursor, the offset or the page. By default, that word."""
    size: Annotated[int, Field(gt=0)] | None = None
    """How many records to ask for in each request."""
    size_param: Text = "limit"
    """The parameter that takes the page size."""
    first: int | None = None
    """The number of the first page, by default 1, or the first offset, by default 0."""
    more: JsonPath | None = None
    """The JSONPath of a flag that says whether there are more pages, such as $.has_more."""
    send_in: Annotated[Literal["url", "body"], ANY_CASE] | None = None
    """Where the paging parameters go. By default in the body, if that is an object."""

    form = FormHints(
        main=["type", "next", "param", "size"],
        next=Hint(title="Next link or cursor"),
        param=Hint(title="Parameter"),
        size=Hint(title="Page size"),
        size_param=Hint(title="Page size parameter"),
        first=Hint(title="First page or offset"),
        more=Hint(title="Flag for more pages"),
    )

    @model_validator(mode="before")
    @classmethod
    def _from_type(cls, data: Any) -> Any:
        return {"type": data or "none"} if isinstance(data, str | bool) else data

    @model_validator(mode="after")
    def _can_find_its_cursor(self) -> Self:
        if self.type == "cursor" and not self.next:
            remedy = "Say where a reply has the next cursor, as in next: $.next_cursor."
            raise mistake("this key is required", remedy, at=["next"])
        return self


class Poll(Settings):
    """How a reply says that its work is not done, and where to ask again."""

    state: JsonPath | None = None
    """The JSONPath of the state in a reply. By default status.state, status or state."""
    pending: OneOrMore[str] = Field(["PENDING", "RUNNING", "QUEUED", "IN_PROGRESS", "PROCESSING"])
    """The states in which the work is not done yet."""
    failed: OneOrMore[str] = Field(
        ["FAILED", "FAILURE", "ERROR", "CANCELED", "CANCELLED", "ABORTED"]
    )
    """The states that are an error."""
    id: JsonPath | None = None
    """The JSONPath of the work's id. By default statement_id, job_id, jobId or id."""
    path: Text | None = None
    """Where to ask again, such as /jobs/{id}. By default, the id follows the request's own path."""
    timeout: Duration = dt.timedelta(hours=1)
    """How long the work may stay pending."""

    form = FormHints(
        main=["state", "timeout"],
        pending=Hint(title="Pending states"),
        failed=Hint(title="Failed states"),
        path=Hint(editor=None),
    )


def _switch(value: Any) -> Any:
    return {True: {}, False: None}[value] if isinstance(value, bool) else value


MaybePoll = Annotated[Poll | None, BeforeValidator(_switch)]


class RequestSettings(Settings):
    path: Text | None = None
    """The path below the connection's URL, such as /contacts."""
    method: Annotated[Literal["get", "post", "put", "patch", "delete"], ANY_CASE] | None = None
    """The HTTP method. By default GET, or POST with a body."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Parameters that are added to the request's URL."""
    headers: dict[str, Any] = Field(default_factory=dict)
    """Headers of the request. Secrets belong in the connection."""
    body: Any = None
    """The request's body, as YAML or JSON text. It is sent as JSON, or as a form if the
    Content-Type header says so."""
    poll: MaybePoll = Field(default_factory=Poll)
    """How an API's reply says that its work is pending, and where to ask again. In YAML, `poll:
    false` takes every reply as it comes."""

    form = FormHints(
        path=Hint(editor=None),
        params=Hint(title="URL parameters", shape=dict[str, str], editor=None),
        headers=Hint(shape=dict[str, str], keys="Header"),
        poll=Hint(title="Polling"),
    )

    @model_validator(mode="after")
    def _has_no_secrets(self) -> Self:
        for key in ("path", "params", "headers", "body"):
            if found := REFERENCE.search(str(getattr(self, key))):
                cause = f"{found[0]} is read only in a connection"
                raise mistake(cause, "Move it there, under `auth` or `headers`.", at=[key])
        return self

    @model_validator(mode="after")
    def _has_a_whole_body(self) -> Self:
        is_cut = isinstance(self.body, dict) and self.body.get("statement", "") is None
        if is_cut or ("body" in self.model_fields_set and self.body is None):
            remedy = "YAML takes a bare # for a comment: put the value in quotes, or after |."
            raise mistake("there is nothing to send", remedy, at=["body"])
        try:
            map_strings(
                parse_body(self.body), lambda sql: split_at_macros(sql, DATABRICKS), lambda *_: None
            )
        except LakewayError as error:
            raise mistake(error.cause, error.remedy, at=["body"]) from None
        return self


class ApiSourceSettings(RequestSettings):
    root: JsonPath | None = None
    """The JSONPath of the records in an API's reply, such as $.data. Without it, the reply is their
    list, or one record."""
    names: list[str] | JsonPath | None = None
    """For an API whose records are arrays: the names of their values. By default the reply's
    `columns`; YAML also takes a JSONPath here."""
    paging: Paging | None = None
    """How an API gives its next page. Without it, links are followed."""
    read_only: bool = False
    """The API's POST changes nothing, so a debug run may send it."""

    form = FormHints(
        root=Hint(title="Path of the records"), names=Hint(title="Column names", editor=None)
    )


REQUEST_KEYS = ("method", "params", "headers", "body", "poll")
