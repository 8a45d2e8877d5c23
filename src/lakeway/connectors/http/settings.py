"""What an activity says about its requests."""

import datetime as dt
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from lakeway.connectors.http.body import map_strings, parse_body
from lakeway.connectors.http.json_paths import compile_path
from lakeway.core.durations import Duration
from lakeway.core.errors import LakewayError
from lakeway.core.secrets import REFERENCE
from lakeway.core.settings import ANY_CASE, OneOrMore, Settings, Text, checked_by, mistake
from lakeway.sql.dialects import DATABRICKS
from lakeway.sql.row_statement import split_at_macros

JsonPath = Annotated[Text, checked_by(compile_path)]


class Paging(Settings):
    type: Annotated[Literal["link", "cursor", "offset", "page", "none"], ANY_CASE]
    next: JsonPath | None = None
    """Where a reply has the next link or cursor. For links, the Link header by default."""
    param: Text | None = None
    """The parameter that takes the cursor, the offset or the page. By default, that word."""
    size: Annotated[int, Field(gt=0)] | None = None
    size_param: Text = "limit"
    first: int | None = None
    """The number of the first page, by default 1, or the first offset, by default 0."""
    more: JsonPath | None = None
    """Where a reply says whether there are more pages."""
    send_in: Annotated[Literal["url", "body"], ANY_CASE] | None = None
    """By default in the body, if that is an object."""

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
    pending: OneOrMore[str] = Field(["PENDING", "RUNNING", "QUEUED", "IN_PROGRESS", "PROCESSING"])
    failed: OneOrMore[str] = Field(
        ["FAILED", "FAILURE", "ERROR", "CANCELED", "CANCELLED", "ABORTED"]
    )
    id: JsonPath | None = None
    path: Text | None = None
    """With {id} for the id. By default, the id follows the request's own path."""
    timeout: Duration = dt.timedelta(hours=1)


def _switch(value: Any) -> Any:
    return {True: {}, False: None}[value] if isinstance(value, bool) else value


MaybePoll = Annotated[Poll | None, BeforeValidator(_switch)]


class RequestSettings(Settings):
    path: Text | None = None
    method: Annotated[Literal["get", "post", "put", "patch", "delete"], ANY_CASE] | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    headers: dict[str, Any] = Field(default_factory=dict)
    body: Any = None
    poll: MaybePoll = Field(default_factory=Poll)
    """`false` takes every reply as it comes."""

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
    """Where a reply has its records."""
    names: list[str] | JsonPath | None = None
    """For records that are arrays: the names of their values, or where a reply has them."""
    paging: Paging | None = None
    read_only: bool = False
    """Its POST changes nothing, so a debug run may send it."""


REQUEST_KEYS = ("method", "params", "headers", "body", "poll")
