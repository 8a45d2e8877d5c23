"""An API's credentials reach its own host, and no other host or message."""

import base64
import json
import os

import pytest
import servers
from test_http_paging import by_header
from test_http_source import API, FIVE, WHOLE

from lakeway import LakewayError

SECRET = "s3cr3t/+&value"
AUTHS = {
    "bearer": ({"auth": {"bearer": "${KEY}"}}, f"Bearer {SECRET}"),
    "basic": (
        {"auth": {"basic": {"user": "me", "password": "${KEY}"}}},
        base64.b64encode(f"me:{SECRET}".encode()).decode(),
    ),
    "header": ({"auth": {"api_key": {"value": "${KEY}"}}}, f"X-API-Key: {SECRET}"),
    "param": ({"auth": {"api_key": {"value": SECRET, "param": "key"}}}, f"'key': '{SECRET}'"),
    "own": ({"headers": {"X-Token": SECRET}}, f"X-Token: {SECRET}"),
}


@pytest.mark.parametrize(("settings", "proof"), AUTHS.values(), ids=AUTHS)
@pytest.mark.parametrize("way", ["link", "redirect"])
def test_credentials_stay_with_their_host_and_out_of_messages(
    project, api, other_host, settings, proof, way
):
    project.write(".env", f"KEY={SECRET}\n")
    project.connect(api={"type": "http", "url": api.url, **settings})
    away = (
        (200, [], {"Link": f'<{other_host.url}>; rel="next"'})
        if way == "link"
        else (307, b"", {"Location": other_host.url})
    )
    api.answer_in_turn((301, b"", {"Location": "/moved"}), away)
    other_host.answer = lambda _: FIVE
    assert project.copy(API | {"headers": {"X-Own": "1"}}, WHOLE)["rows"] == 5
    assert all(proof in f"{each.headers}{each.params}" for each in api.requests)
    [seen] = other_host.requests
    assert (set(seen.headers), seen.params) == (
        {"Host", "Accept", "Accept-Encoding", "User-Agent"},
        {},
    )
    api.answer = lambda request: (401, {"echo": [request.params, dict(request.headers)]})
    for command in (["run", "p", "--output", "json"], ["connections", "test"]):
        result = project.cli(*command, status=1)
        said = result.stdout + result.stderr
        assert "401" in said and "s3cr3t" not in said and proof not in said


def test_a_body_does_not_follow_a_redirect_to_another_host(project, api, other_host):
    api.answer = lambda _: (307, b"", {"Location": other_host.url})
    with pytest.raises(LakewayError, match="not sent on"):
        project.copy(API | {"body": {"a": 1}}, WHOLE)
    assert other_host.requests == []


@pytest.mark.parametrize("wants_form", [False, True])
def test_oauth_client_credentials(project, api, other_host, wants_form):
    def issue(request):
        is_known = (
            "client_secret=shh-42" in request.text
            if wants_form
            else "Authorization" in request.headers
        )
        assert "grant_type=client_credentials&scope=all" in request.text
        return {"access_token": f"token-{len(api.requests)}"} if is_known else (401, {})

    def answer(request):  # The first token expires after one page.
        is_expired = len(api.requests) > 1 and request.headers["Authorization"] == "Bearer token-0"
        return (401, {}) if is_expired else by_header(request)

    other_host.answer, api.answer = issue, answer
    oauth = {
        "token_url": other_host.url,
        "client_id": "me",
        "client_secret": "shh-42",
        "scope": "all",
    }
    project.connect(api={"type": "http", "url": api.url, "auth": {"oauth": oauth}})
    assert project.copy(API | {"root": "$.data"}, WHOLE)["rows"] == 5
    assert [each.headers["Authorization"][-1] for each in api.requests] == ["0", "0", "2", "2"]


def test_loopback_goes_through_no_proxy_and_a_refusal_is_one_line(project, api, other_host):
    environment = os.environ | {
        "HTTP_PROXY": other_host.url,
        "http_proxy": other_host.url,
        "NO_PROXY": "",
        "no_proxy": "",
    }
    project.connect(down={"type": "http", "url": f"http://127.0.0.1:{servers.free_port()}"})
    result = project.cli("connections", "test", "--output", "json", status=1, env=environment)
    assert [each["status"] for each in json.loads(result.stdout)] == ["ok", "failed"]
    assert "Connection refused. Check the URL" in result.stdout
    assert other_host.requests == []


def test_a_test_of_the_connection_signs_in(project, api):
    oauth = {"token_url": "/token", "client_id": "me", "client_secret": "shh-42"}
    project.connect(api={"type": "http", "url": api.url, "auth": {"oauth": oauth}})
    api.answer = lambda _: (400, {"error": "invalid_client"})
    assert "invalid_client" in project.cli("connections", "test", status=1).stdout


@pytest.mark.parametrize(
    "connection",
    [
        "postgresql://u:SECRET123@127.0.0.1/x",
        "{type: http, url: 'http://127.0.0.1', auth: 'Bearer SECRET123'}",
        "{type: http, url: 'http://127.0.0.1', auth: {basic: 'bob:SECRET123'}}",
        "{type: http, url: 'http://127.0.0.1', auth: {bearer:SECRET123}}",
        "{type: http, url: 'http://127.0.0.1', auth: {bearer: *SECRET123}}",
        "{type: http, url: 'http://127.0.0.1', headers: ['Authorization: SECRET123']}",
        "{type: storage, url: 's3://b', endpoint: 'SECRET123@127.0.0.1'}",
    ],
)
def test_a_mistake_in_a_connection_shows_no_secret(project, connection):
    project.write("lakeway.yml", f"connections:\n  c: {connection}\n")
    said = project.cli("validate", status=2).stderr
    assert "lakeway.yml:2" in said and "SECRET123" not in said
