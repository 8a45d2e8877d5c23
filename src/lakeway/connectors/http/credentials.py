"""A connection's credentials, and the only host that may see them."""

import base64
import re
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

import httpx

from lakeway.connectors.http.json_paths import dig
from lakeway.connectors.settings import Auth, HttpConnection, OAuth
from lakeway.core.errors import LakewayError
from lakeway.core.secrets import conceal

FetchToken = Callable[[str, dict[str, str], bytes], Any]  # URL, headers and form, to JSON

_FORM = {"Content-Type": "application/x-www-form-urlencoded"}


class Credentials:
    """Whatever a connection adds to a request counts as one: its headers and parameters too."""

    def __init__(self, settings: HttpConnection, base: httpx.URL, fetch_token: FetchToken) -> None:
        auth = settings.auth or Auth()
        self._base = base
        self._oauth = auth.oauth
        self._fetch_token = fetch_token
        self._token: str | None = None
        self._expires = 0.0
        self._headers = dict(settings.headers)
        self._params = dict(base.params)
        if key := auth.api_key:
            (self._params if key.param else self._headers)[key.param or key.header] = key.value
        if auth.bearer:
            self._headers["Authorization"] = f"Bearer {auth.bearer.strip().removeprefix('Bearer ')}"
        elif auth.basic or base.username:
            pair = (
                (auth.basic.user, auth.basic.password)
                if auth.basic
                else (base.username, base.password)
            )
            self._headers["Authorization"] = _basic(*pair)
        for name, value in self._headers.items():  # A server may quote a token without its scheme.
            if not re.search("accept|content|agent|version", name.lower()) and len(value) > 8:
                conceal(value.split()[-1])

    def belong_to(self, url: httpx.URL) -> bool:
        is_same_place = (url.host, url.port) == (self._base.host, self._base.port)
        return is_same_place and url.scheme in (self._base.scheme, "https")

    def sign(self, url: httpx.URL, headers: httpx.Headers) -> httpx.URL:
        for name, value in self._params.items():
            if not self.belong_to(url):  # A server may copy the key into a link.
                url = url.copy_remove_param(name) if url.params.get(name) == value else url
            elif name not in url.params:
                url = url.copy_add_param(name, value)
        if self.belong_to(url):
            headers.update(self._headers)
            if self._oauth:
                headers["Authorization"] = f"Bearer {self._access_token(self._oauth)}"
        return url

    def renew(self) -> bool:
        """After a refusal: whether another try could go better."""
        self._token = None
        return self._oauth is not None

    def _access_token(self, oauth: OAuth) -> str:
        if self._token is None or time.monotonic() > self._expires:
            reply = self._ask_for_token(oauth)
            if not isinstance(token := dig(reply, "access_token"), str):
                raise LakewayError("the reply has no access_token", place="the OAuth token_url")
            conceal(token)
            lifetime = str(dig(reply, "expires_in"))
            self._token = token
            self._expires = time.monotonic() + 0.9 * (int(lifetime) if lifetime.isdigit() else 3600)
        return self._token

    def _ask_for_token(self, oauth: OAuth) -> Any:
        """The standard has the client's secret in a header. Some servers want it in the form."""
        form = {"grant_type": "client_credentials", **oauth.params}
        form |= {"scope": oauth.scope} if oauth.scope else {}
        client = {"client_id": oauth.client_id, "client_secret": oauth.client_secret}
        header = {"Authorization": _basic(*(quote(each, safe="") for each in client.values()))}
        try:
            return self._fetch_token(oauth.token_url, _FORM | header, urlencode(form).encode())
        except LakewayError as error:
            if getattr(error, "status", None) not in (400, 401):
                raise
        return self._fetch_token(oauth.token_url, _FORM, urlencode(form | client).encode())


def _basic(user: str, password: str) -> str:
    encoded = base64.b64encode(f"{user}:{password}".encode()).decode()
    conceal(encoded)
    return f"Basic {encoded}"
