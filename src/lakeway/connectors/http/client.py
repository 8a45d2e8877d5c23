"""Send a request: with credentials only to the connection's own host, and again if that is safe."""

import datetime as dt
import logging
import random
import ssl
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any
from urllib.parse import urlencode

import httpx
import truststore

from lakeway.connectors.http.credentials import Credentials
from lakeway.connectors.settings import HttpConnection
from lakeway.core import interrupts
from lakeway.core.errors import LakewayError
from lakeway.core.secrets import redact, redact_record
from lakeway.core.values import masked
from lakeway.core.wording import excerpt, one_line
from lakeway.formats.export import as_text
from lakeway.formats.json.values import decode, encode

log = logging.getLogger(__name__)
logging.getLogger("httpx").addFilter(redact_record)

MAX_REPLY_SIZE = 256 << 20
MAX_WAIT_SECONDS = 15 * 60
_MAX_REDIRECTS = 10
_FIRST_WAIT = 0.25
_NOT_ACCEPTED = (429, 503)  # so the request may come again, whatever it does
_PASSING_TROUBLE = (408, 500, 502, 504, *_NOT_ACCEPTED)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_UNKNOWN_OUTCOME = "The request may have taken effect, so it was not sent again."


@dataclass(frozen=True)
class Request:
    method: str
    url: httpx.URL
    headers: dict[str, str] = field(default_factory=dict)
    body: Any = None  # JSON, or bytes that are sent as they are
    is_write: bool = False

    @property
    def is_repeatable(self) -> bool:
        return not self.is_write or self.method in ("PUT", "DELETE")

    @property
    def in_full(self) -> str:
        """All but the connection's credentials, which are added as it is sent."""
        headers = (f"{name}: {value}" for name, value in masked(self.headers).items())
        body = [] if self.body is None else [encode(masked(self.body))]
        query = urlencode(masked(dict(self.url.params)), safe="*${}")
        return "\n".join([f"{self}{'?' * bool(query)}{query}", *headers, *body])

    def following(self, url: str) -> "Request":
        try:
            return Request("GET", self.url.join(url), self.headers)
        except (httpx.InvalidURL, ValueError):
            raise LakewayError(f"{excerpt(url)} is not a URL", place=str(self)) from None

    def __str__(self) -> str:
        """Without the parts of its URL that may hold a secret."""
        url = self.url.copy_with(userinfo=b"", query=None, fragment=None)
        return redact(f"{self.method} {url}")


@dataclass(frozen=True)
class Reply:
    request: Request
    response: httpx.Response
    content: bytes

    def json(self) -> Any:
        """None if it is empty."""
        try:
            text = self.content.decode(self.response.charset_encoding or "utf-8")
            return decode(text.removeprefix("\ufeff")) if text.strip() else None
        except (ValueError, LookupError, RecursionError):
            cause = f"the reply is not JSON: {excerpt(self.text)}"
            raise LakewayError(cause, place=str(self.request), remedy="Check the path.") from None

    @property
    def text(self) -> str:
        return one_line(self.content[:5000].decode(errors="replace"))


class RefusedError(LakewayError):
    def __init__(self, reply: Reply, remedy: str = "") -> None:
        self.status = reply.response.status_code
        if self.status in (401, 403):
            remedy = "Check the connection's credentials."
        said = f": {reply.text}" if reply.text else ""
        cause = f"{self.status} {reply.response.reason_phrase}{said}"
        super().__init__(cause, place=str(reply.request), remedy=remedy)


class HttpClient:
    def __init__(self, name: str, settings: HttpConnection) -> None:
        self._settings = settings
        try:
            self._base = httpx.URL(settings.url)
        except httpx.InvalidURL:
            raise LakewayError("the URL is not valid", place=f"connection {name}") from None
        self._client = httpx.Client(
            verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            timeout=settings.timeout.total_seconds(),
            mounts={f"all://{host}": None for host in _LOOPBACK},  # never through a proxy
        )
        self._credentials = Credentials(settings, self._base, self._fetch_token)

    def close(self) -> None:
        self._client.close()

    def url(self, path: str) -> httpx.URL:
        """Below the connection's URL."""
        base = str(self._base.copy_with(userinfo=b"", query=None))
        if path and not path.startswith("?"):
            base, path = f"{base.rstrip('/')}/", path.lstrip("/")
        try:
            return httpx.URL(path if path.startswith(("http://", "https://")) else base + path)
        except httpx.InvalidURL as error:
            raise LakewayError(f"{excerpt(path)} is not a valid path: {error}") from None

    def test(self) -> str:
        self._credentials.sign(self._base, httpx.Headers())  # which fetches an OAuth token
        try:
            status = self.send(Request("GET", self.url(""))).response.status_code
        except RefusedError as error:
            if error.status not in (400, 404, 405):  # Many APIs have nothing at their root.
                raise
            status = error.status
        return f"HTTP {status} from {self._base.host}"

    def send(self, request: Request) -> Reply:
        for _ in range(_MAX_REDIRECTS):
            reply = self._send_until_answered(request)
            status = reply.response.status_code
            if status == 401 and self._credentials.renew():
                reply = self._send_until_answered(request)
            if reply.response.is_success:
                return reply
            if not reply.response.has_redirect_location:
                is_unsure = status >= 500 and status != 503 and not request.is_repeatable
                raise RefusedError(reply, _UNKNOWN_OUTCOME if is_unsure else "")
            moved = request.following(reply.response.headers["location"])
            if request.is_write and status not in (307, 308):
                raise RefusedError(reply, f"It leads to {moved}. {_UNKNOWN_OUTCOME}")
            if status != 303 and request.body is not None:
                if not self._credentials.belong_to(moved.url):
                    raise RefusedError(reply, f"A body is not sent on to {moved.url.host}.")
                moved = replace(request, url=moved.url)
            request = moved
        raise LakewayError(f"more than {_MAX_REDIRECTS} redirects", place=str(request))

    def _fetch_token(self, url: str, headers: dict[str, str], form: bytes) -> Any:
        request = Request("POST", self.url(url), headers, form)
        reply = self._send_until_answered(request, is_signed=False)
        if not reply.response.is_success:
            raise RefusedError(reply, "Check the connection's credentials.")
        return reply.json()

    def _send_until_answered(self, request: Request, *, is_signed: bool = True) -> Reply:
        retried = _PASSING_TROUBLE if request.is_repeatable else _NOT_ACCEPTED
        for attempt in count():
            wait = min(_FIRST_WAIT * 2**attempt, 60) * random.uniform(1, 1.25)
            is_last = attempt >= self._settings.retries
            try:
                interrupts.check()
                sending = interrupts.start(lambda: self._send_once(request, is_signed))
                reply = interrupts.result(sending)
            except (httpx.HTTPError, UnicodeError) as error:
                was_sent = not isinstance(error, _NEVER_SENT)
                trouble = one_line(error) or type(error).__name__
                if isinstance(error, httpx.LocalProtocolError | UnicodeError):
                    cause = "a header holds a line break, or a character that HTTP does not allow"
                    raise LakewayError(cause, place=str(request)) from None
                if was_sent and not request.is_repeatable:
                    raise LakewayError(
                        trouble, place=str(request), remedy=_UNKNOWN_OUTCOME
                    ) from None
                if is_last or (not was_sent and attempt >= 2):
                    remedy = "Check the URL, and that the server is up."
                    raise LakewayError(trouble, place=str(request), remedy=remedy) from None
            else:
                status = reply.response.status_code
                is_throttled = status == 403 and "retry-after" in reply.response.headers
                if is_last or not (status in retried or is_throttled):
                    return reply
                wait, trouble = retry_after(reply) or wait, str(status)
            if wait > 2:
                log.info("%s: %s. Trying again in %.0f s", request, trouble, wait)
            interrupts.sleep(wait)
        raise AssertionError

    def _send_once(self, request: Request, is_signed: bool) -> Reply:
        url, headers = (
            request.url,
            httpx.Headers({"Accept": "application/json", "User-Agent": "lakeway"}),
        )
        headers["Accept-Encoding"] = "gzip"
        content = request.body
        is_form = "x-www-form-urlencoded" in httpx.Headers(request.headers).get("content-type", "")
        if is_form and isinstance(content, dict):
            content = urlencode({name: as_text(value) for name, value in content.items()}).encode()
        elif content is not None and not isinstance(content, bytes):
            content, headers["Content-Type"] = encode(content).encode(), "application/json"
        if is_signed:
            url = self._credentials.sign(url, headers)
        if not is_signed or self._credentials.belong_to(url):
            headers.update(request.headers)
        extensions = {"timeout": self._client.timeout.as_dict()}
        outgoing = httpx.Request(
            request.method, url, headers=headers, content=content, extensions=extensions
        )
        response = self._client.send(outgoing, stream=True)
        try:
            body = bytearray()
            for piece in response.iter_bytes():
                body += piece
                if len(body) > MAX_REPLY_SIZE:
                    cause = f"the reply is larger than the limit of {MAX_REPLY_SIZE >> 20} MB"
                    raise LakewayError(cause, place=str(request), remedy="Ask for it in pages.")
        finally:
            response.close()
        return Reply(request, response, bytes(body))


def retry_after(reply: Reply) -> float | None:
    """In seconds. The header has those, or a date."""
    text = reply.response.headers.get("retry-after", "")
    try:
        is_number = text.replace(".", "", 1).isdigit()
        now = dt.datetime.now(dt.UTC)
        seconds = float(text) if is_number else (parsedate_to_datetime(text) - now).total_seconds()
    except (ValueError, TypeError):
        return None
    if seconds > MAX_WAIT_SECONDS:
        raise RefusedError(reply, f"The server asks to wait {seconds / 60:,.0f} minutes.")
    return max(seconds, 0)
