"""Wait for work that a reply says is not done, and fail where a reply says that it failed."""

import logging
import re
import time
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from lakeway.connectors.http.client import HttpClient, RefusedError, Reply, Request, retry_after
from lakeway.connectors.http.json_paths import dig, find_one
from lakeway.connectors.http.settings import Poll
from lakeway.core import interrupts
from lakeway.core.errors import LakewayError
from lakeway.core.wording import one_line

log = logging.getLogger(__name__)

_STATES = (("status", "state"), ("status",), ("state",))
_IDS = ("statement_id", "job_id", "jobId", "id")
_MAX_INTERVAL = 10.0
_PATIENCE = 1.0
_NO_JOB = "If that is no job's state, set poll: false."


def completed(client: HttpClient, request: Request, poll: Poll | None) -> tuple[Reply, Any]:
    """The last reply, and its JSON."""
    reply = client.send(request)
    started, interval, asking = time.monotonic(), 0.1, None
    while True:
        data = None
        with suppress(*([LakewayError] if request.is_write and not _is_a_web_page(reply) else [])):
            data = reply.json()
        if poll is None:
            return reply, data
        state = _state(reply, data, poll)
        if state in map(_plain, poll.failed) or _reports_errors(data, request.is_write):
            said = dig(data, "status", "error", "message") or reply.text
            cause = f"the reply says {state or 'that it failed'}: {one_line(said)}"
            raise LakewayError(cause, place=str(request), remedy="If it did not, set poll: false.")
        location = reply.response.headers.get("location")
        is_accepted = reply.response.status_code == 202 and not state and bool(location or asking)
        if not (is_accepted or state in map(_plain, poll.pending)):
            return reply, data
        asking = asking or _status_request(client, reply, data, poll)
        if time.monotonic() - started > poll.timeout.total_seconds():
            cause = f"still {state or 'pending'} after {poll.timeout}"
            raise LakewayError(cause, place=str(asking), remedy="Raise poll.timeout.")
        if interval < _PATIENCE <= interval * 1.5:
            log.info("%s: the reply still says %s. %s", request, state or "accepted", _NO_JOB)
        interrupts.sleep(retry_after(reply) or min(interval, _MAX_INTERVAL))
        try:
            reply, interval = client.send(asking), interval * 1.5
        except RefusedError as error:
            error.remedy = f"This asked about {request}, which was {state or 'accepted'}. {_NO_JOB}"
            raise


def _state(reply: Reply, data: Any, poll: Poll) -> str:
    if poll.state:
        found = [find_one(poll.state, data)]
    else:  # A record that comes back, or that was created, has a status of its own.
        sent, is_created = reply.request.body, reply.response.status_code == 201
        own = [keys for keys in _STATES if len(keys) > 1 or not (is_created or dig(sent, *keys))]
        found = [dig(data, *keys) for keys in own]
    return next((_plain(each) for each in found if isinstance(each, str)), "")


def _plain(state: str) -> str:
    return re.sub("[^A-Z0-9]", "", state.upper())


def _is_a_web_page(reply: Reply) -> bool:
    """As a page for signing in is. A write's reply need not be JSON otherwise."""
    return reply.content.lstrip()[:9].lower().startswith((b"<html", b"<!doctype"))


def _reports_errors(data: Any, is_write: bool) -> bool:
    """As GraphQL and others do, under the status 200."""
    if isinstance(data, list):
        return is_write and any(dig(each, "success") is False for each in data)
    errors = dig(data, "errors")
    is_not_ok = dig(data, "ok") is False or dig(data, "success") is False
    has_error = (
        is_write
        and dig(data, "error")
        and not (dig(data, "id") or dig(data, "ok") or dig(data, "success"))
    )
    return bool(is_not_ok or has_error or errors is True or (isinstance(errors, list) and errors))


def _status_request(client: HttpClient, reply: Reply, data: Any, poll: Poll) -> Request:
    request = reply.request
    if not (poll.path or poll.id) and (location := reply.response.headers.get("location")):
        return request.following(location)
    ids = [find_one(poll.id, data)] if poll.id else [dig(data, key) for key in _IDS]
    if (id_ := next((each for each in ids if isinstance(each, str)), None)) is None:
        raise LakewayError(
            f"the reply says that it is not done, and has no id to ask by: {reply.text}",
            place=str(request),
            remedy=f"Say where it is, with poll.id. {_NO_JOB}",
        )
    own = str(request.url.copy_with(query=None)).rstrip("/")
    path = (poll.path or own + "/{id}").replace("{id}", quote(id_, safe=""))
    return Request("GET", client.url(path), request.headers)
