"""A workspace's REST API, through the SDK."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar
from urllib.parse import quote

import requests
from databricks.sdk import errors as sdk
from databricks.sdk.config import Config
from databricks.sdk.core import ApiClient, DatabricksError

from lakeway.connectors.databricks.errors import (
    GRANT_REMEDY,
    DeniedError,
    NotFoundError,
    RefusedError,
    UnknownOutcomeError,
)
from lakeway.connectors.databricks.sign_in import (
    RETRY_SECONDS,
    SIGN_IN_REMEDY,
    sdk_message,
    sign_in,
    sign_in_error,
)
from lakeway.connectors.databricks.transport import Transport, was_never_sent
from lakeway.core import interrupts
from lakeway.core.errors import LakewayError, placed
from lakeway.core.wording import one_line

T = TypeVar("T")
Json = dict[str, Any]

ATTEMPTS = 4
REPLY_SECONDS = 60
_NOT_STARTED = (429, 503)


def backoff(attempt: int, longest: float = 5.0) -> float:
    return float(min(0.05 * 1.5 ** min(attempt, 30), longest))


class Api:
    def __init__(self, connection: str, settings: Mapping[str, str]) -> None:
        self.place = f"connection {connection}"
        self._settings = settings
        self._transport = Transport()
        self.plain = self._transport.session()
        self._lock = threading.Lock()
        self._signed_in: tuple[Config, ApiClient] | None = None

    @property
    def config(self) -> Config:
        return self._current()[0]

    def get(self, path: str, **query: Any) -> Json:
        return self.call("GET", path, query=query)

    def call(self, method: str, path: str, **options: Any) -> Json:
        """Only for what is safe to repeat."""
        return self.repeating(lambda send: dict(send(method, path, **options)))

    def pages(self, path: str, key: str, **query: Any) -> Iterator[Json]:
        """A page may be empty, and still lead to another."""
        while True:
            page = self.get(path, **query)
            yield from page.get(key) or ()
            if not (token := page.get("next_page_token")):
                return
            query["page_token"] = token

    def repeating(self, action: Callable[[Callable[..., Any]], T]) -> T:
        """The SDK repeats a request that is throttled or cut off; this, the other mishaps."""
        for attempt in count(1):
            config, client = self._current()

            def send(method: str, path: str, client: Any = client, **options: Any) -> Any:
                headers = self._headers() | options.pop("headers", {})
                return client.do(method, quote(path), headers=headers, **options)

            try:
                with placed(self.place):
                    return action(send)
            except (sdk.Unauthenticated, sdk.PermissionDenied) as error:
                status = 401 if isinstance(error, sdk.Unauthenticated) else 403
                self._renew_or_fail(config, status, sdk_message(error), attempt)
            except sdk.NotFound as error:
                raise NotFoundError(sdk_message(error), place=self.place) from None
            except (DatabricksError, requests.RequestException, TimeoutError) as error:
                if attempt == ATTEMPTS or isinstance(error, sdk.BadRequest | TimeoutError):
                    cause = sdk_message(error.__cause__ or error)  # type: ignore[arg-type]
                    raise LakewayError(cause, place=self.place) from None
                interrupts.sleep(backoff(attempt * 2))
            except ValueError as error:  # from the token endpoint
                with placed(self.place):
                    raise sign_in_error(error) from None
        raise AssertionError

    def post_once(self, path: str, body: Json) -> Json:
        """The SDK would send this again after a lost reply. Here only what never began is."""
        deadline, refusals = time.monotonic() + RETRY_SECONDS, count(1)
        for attempt in count(1):
            config = self.config
            response = self._post(config, path, body)
            status = 503 if response is None else response.status_code
            reply = {} if response is None else _json_of(response)
            message = one_line(str(reply.get("message") or f"the reply is HTTP {status}"))
            if status == 200 and reply:
                return reply
            if status in (401, 403):
                self._renew_or_fail(config, status, message, next(refusals))
            elif status in _NOT_STARTED and time.monotonic() < deadline:
                asked = "" if response is None else response.headers.get("Retry-After", "")
                interrupts.sleep(
                    max(min(int(asked), 60) if asked.isdigit() else 0, backoff(attempt))
                )
            elif 300 <= status < 500 or status in _NOT_STARTED:
                raise RefusedError(message, place=self.place)
            else:
                raise UnknownOutcomeError(f"the workspace's reply was an error ({message})")
        raise AssertionError

    def _post(self, config: Config, path: str, body: Json) -> requests.Response | None:
        """None if it did not get as far as the workspace."""
        with placed(self.place):
            try:
                headers = self._headers() | config.authenticate()
            except (ValueError, OSError) as error:
                raise sign_in_error(error) from None
            try:
                return self.plain.post(
                    config.host + path,
                    json=body,
                    headers=headers | {"User-Agent": config.user_agent},
                    timeout=REPLY_SECONDS,
                    allow_redirects=False,
                )
            except requests.RequestException as error:
                if was_never_sent(error):
                    return None
                raise UnknownOutcomeError("the connection was lost before the reply") from None

    def _headers(self) -> dict[str, str]:
        workspace = self.config.workspace_id
        return {"X-Databricks-Workspace-Id": str(workspace)} if workspace else {}

    def _current(self) -> tuple[Config, ApiClient]:
        with self._lock, placed(self.place):
            if self._signed_in is None:
                config = sign_in(self._settings, self._transport)
                self._signed_in = config, ApiClient(config)
            return self._signed_in

    def _renew_or_fail(self, used: Config, status: int, message: str, attempt: int) -> None:
        """The SDK renews a token by its clock, and not when the workspace refuses it."""
        if status == 403 and "token" not in message.lower():
            raise DeniedError(message, place=self.place, remedy=GRANT_REMEDY) from None
        if used.auth_type == "pat" or attempt >= ATTEMPTS:
            cause = f"the sign-in was refused: {message}"
            raise RefusedError(cause, place=self.place, remedy=SIGN_IN_REMEDY) from None
        with self._lock:
            if self._signed_in and self._signed_in[0] is used:
                self._signed_in = None


def _json_of(response: requests.Response) -> Json:
    with suppress(ValueError, TypeError):
        return dict(response.json())
    return {}
