"""`http`: one request."""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Self
from urllib.parse import urlsplit

from pydantic import model_validator

from lakeway.activities.base import Activity
from lakeway.activities.context import Context, Output
from lakeway.connectors.connections import Connections
from lakeway.connectors.http.settings import MaybePoll, RequestSettings
from lakeway.connectors.settings import HttpConnection
from lakeway.core.errors import LakewayError
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.secrets import REFERENCE
from lakeway.core.settings import KeyPath, SettingError, Text, mistake
from lakeway.lakehouse.site import Site

if TYPE_CHECKING:
    from lakeway.connectors.http.client import HttpClient


class Http(RequestSettings, Activity):
    """Send one HTTP request, and hand its reply to later activities."""

    connection: Text | None = None
    """The HTTP connection that has the address and the credentials."""
    url: Text | None = None
    """A whole address that needs no credentials, in place of a connection and a path."""
    read_only: bool = False
    """The request changes nothing, even as a POST. So it may be sent again after an error, and in a
    debug run."""
    poll: MaybePoll = None
    """Ask again while the reply says that its work is pending. It is off unless one of these is
    set."""

    output_keys: ClassVar[tuple[str, ...]] = ("status", "headers", "body")
    late_templates: ClassVar[tuple[KeyPath, ...]] = tuple(
        (key,) for key in ("url", "path", "params", "headers", "body")
    )
    form = FormHints(
        "HTTP request",
        "Web, Webhook, REST client, API, notify, tRESTClient, tHttpRequest",
        group="Other systems",
        main=["connection", "path", "url", "method", "body"],
        poll=Hint(title="Polling"),
    )

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.url) == bool(self.connection) or (self.url and self.path):
            raise mistake("this needs one address", "Give a `connection` and a `path`, or a `url`.")
        if found := REFERENCE.search(self.url or ""):
            cause = f"{found[0]} is read only in a connection"
            raise mistake(cause, "Define one with this `url`.", at=["url"])
        return self

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        if connections.kind_of(self.connection, at=("connection",)) not in (None, "http"):
            yield SettingError(("connection",), f"{self.connection} is not of the type http")

    def run(self, context: Context) -> Output:
        from lakeway.connectors.http.polling import completed
        from lakeway.connectors.http.requests import build

        site, settings = context.lakehouse, self.model_copy(update={"path": self.url or self.path})
        with self._client(site) as client:
            request = build(client, settings, site.scope)
            request = replace(request, is_write=request.method != "GET" and not self.read_only)
            if request.is_write:
                site.withhold(request.in_full)
            reply = completed(client, request, self.poll)[0] if self.poll else client.send(request)
        body = reply.content.decode(reply.response.encoding or "utf-8", "replace")
        with suppress(ValueError, RecursionError):
            body = json.loads(body.removeprefix("\ufeff"))
        headers = dict(reply.response.headers)
        return {"status": reply.response.status_code, "headers": headers, "body": body}

    def _client(self, site: Site) -> "closing[HttpClient]":
        from lakeway.connectors.http.client import HttpClient
        from lakeway.connectors.http.requests import fill_url

        if self.connection:
            return site.connections.http(self.connection)
        url = fill_url(str(self.url), site.scope)
        with suppress(ValueError):
            if (parts := urlsplit(url)).scheme in ("http", "https") and parts.netloc:
                origin = HttpConnection.parse({"url": f"{parts.scheme}://{parts.netloc}"})
                return closing(HttpClient(parts.hostname or "", origin))
        remedy = "A value inside a URL is percent-encoded, so join them: {{ vars.base ~ '/path' }}."
        raise LakewayError("it does not start with https://", place="url", remedy=remedy)
