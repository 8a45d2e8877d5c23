"""Wait for work that a reply says is not done, and fail where a reply says that it failed."""

import logging
import time
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from lakeway.connectors.http.client import HttpClient, Reply, Request, retry_after
from lakeway.connectors.http.json_paths import dig, find_one
from lakeway.connectors.http.settings import Poll
from lakeway.core.errors import LakewayError
from lakeway.core.wording import one_line

log = logging.getLogger(__name__)

_STATES = (("status", "state"), ("status",), ("state",))
_IDS = ("statement_id", "job_id", "jobId", "id")
_MAX_INTERVAL = 10.0


def completed(
    client: HttpClient, request: Request, poll: Poll | None, *, needs_json: bool = True
) -> tuple[Reply, Any]:
    """The last reply, and its JSON."""
    reply = client.send(request)
    started, interval, asking = time.monotonic(), 0.1, None
    while True:
        data = None
        with suppress(*(() if needs_json else [LakewayError])):
            data = reply.json()
        if poll is None:
            return reply, data
        state = _state(data, poll)
        if state in map(str.upper, poll.failed) or _reports_errors(data):
            said = dig(data, "status", "error", "message") or reply.text
            cause = f"the reply says {state or 'that it failed'}: {one_line(said)}"
            raise LakewayError(cause, place=str(request))
        location = reply.response.headers.get("location")
        is_accepted = reply.response.status_code == 202 and not state and bool(location or asking)
        if not (is_accepted or state in map(str.upper, poll.pending)):
            return reply, data
        asking = asking or _status_request(client, reply, data, poll)
        if time.monotonic() - started > poll.timeout.total_seconds():
            cause = f"still {state or 'pending'} after {poll.timeout}"
            raise LakewayError(cause, place=str(asking), remedy="Raise poll.timeout.")
        if interval < _MAX_INTERVAL <= interval * 1.5:
            log.info("%s is still %s", request, state or "pending")
        time.sleep(retry_after(reply) or min(interval, _MAX_INTERVAL))
        reply, interval = client.send(asking), interval * 1.5


def _state(data: Any, poll: Poll) -> str:
    found = [find_one(poll.state, data)] if poll.state else [dig(data, *keys) for keys in _STATES]
    return next((each.upper() for each in found if isinstance(each, str)), "")


def _reports_errors(data: Any) -> bool:
    """As GraphQL and others do, under the status 200."""
    errors = dig(data, "errors")
    is_not_ok = dig(data, "ok") is False or dig(data, "success") is False
    return is_not_ok or errors is True or (isinstance(errors, list) and bool(errors))


def _status_request(client: HttpClient, reply: Reply, data: Any, poll: Poll) -> Request:
    request = reply.request
    if not (poll.path or poll.id) and (location := reply.response.headers.get("location")):
        return request.following(location)
    ids = [find_one(poll.id, data)] if poll.id else [dig(data, key) for key in _IDS]
    if (id_ := next((each for each in ids if isinstance(each, str)), None)) is None:
        raise LakewayError(
            f"the reply says that it is not done, and has no id to ask by: {reply.text}",
            place=str(request),
            remedy="Say where it is, with poll.id. If this is no job's state, set poll: false.",
        )
    own = str(request.url.copy_with(query=None)).rstrip("/")
    path = (poll.path or own + "/{id}").replace("{id}", quote(id_, safe=""))
    return Request("GET", client.url(path), request.headers)
