"""Let in only the browser that was given the studio's address."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lakeway.server.problems import Problem, refusal

MAX_REQUEST_SIZE = 32 << 20
UPLOADS = "/api/files/upload"  # It has a limit of its own.

_HEADERS = {
    # The editor and the canvas set styles of their own.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    """The token is in no cookie, since a browser sends those to every port of a host."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._token, self._tickets = app, secrets.token_urlsafe(24), set[str]()
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._root = f"http://127.0.0.1:{port}/"
        self.address = f"{self._root}?token={self._token}"

    def address_for_one_visit(self) -> str:
        """For a browser's command line, which the machine's other users can read."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return f"{self._root}?ticket={ticket}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                lasting = "max-age=31536000, immutable" if _is_code(request) else "no-store"
                MutableHeaders(scope=message).update(_HEADERS | {"Cache-Control": lasting})
            await send(message)

        app = self._app
        if (ticket := request.query_params.get("ticket", "")) in self._tickets:
            self._tickets.remove(ticket)
            app = RedirectResponse(self.address)
        elif objection := self._objection_to(request):
            app = refusal(objection[0], [Problem("", (), *objection[1:])])
        await app(scope, receive, send_guarded)

    def _objection_to(self, request: HTTPConnection) -> tuple[int, str, str] | None:
        headers, remedy = request.headers, "Open the address that `lakeway studio` printed."
        host = headers.get("host", "")
        if host not in self._hosts or headers.get("origin") not in (None, f"http://{host}"):
            return 403, "this request comes from another site", remedy
        token = headers.get("authorization", "").removeprefix("Bearer ")
        token = token or request.query_params.get("token", "")
        if not (_is_code(request) or secrets.compare_digest(token.encode(), self._token.encode())):
            return 401, "the token is missing, or is that of an earlier studio", remedy
        is_large = int(headers.get("content-length", 0)) > MAX_REQUEST_SIZE
        if (is_large or "transfer-encoding" in headers) and request.scope["path"] != UPLOADS:
            return 413, f"a request must state its size, of up to {MAX_REQUEST_SIZE >> 20} MB", ""
        return None


def _is_code(request: HTTPConnection) -> bool:
    """The page's scripts and fonts, which hold nothing of the project."""
    return str(request.scope["path"]).startswith("/assets/")
