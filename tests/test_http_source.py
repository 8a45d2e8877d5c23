"""HTTP APIs as sources."""

import base64
import datetime as dt
import email.utils
import json
import os
import random
import time
from decimal import Decimal

import pytest
import servers

from lakeway import LakewayError
from lakeway.connectors.http import client

API = {"connection": "api", "path": "/items"}
WHOLE = {"table": "t", "mode": "overwrite"}
MERGE = {"table": "t", "mode": "merge", "key": "id"}
FIVE = [{"id": number} for number in range(1, 6)]


@pytest.fixture
def waits(monkeypatch):
    """The seconds that requests would wait."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


def ids(project):
    return [row[0] for row in project.rows("SELECT id FROM t ORDER BY id")]


@pytest.mark.parametrize(
    ("reply", "settings"),
    [
        ([{"id": 1, "v": "a"}], {}),
        ({"id": 1, "v": "a"}, {}),
        ({"data": {"items": [{"id": 1, "v": "a"}]}}, {"root": "$.data.items"}),
        ({"data": {"items": [{"id": 1, "v": "a"}]}}, {"root": "data.items[*]"}),
        ({"edges": [{"node": {"id": 1, "v": "a"}}]}, {"root": "$.edges[*].node"}),
        ({"rows": [[1, "a"]]}, {"root": "$.rows", "names": ["id", "v"]}),
        ({"rows": [[1, "a"]], "columns": ["id", "v"]}, {"root": "$.rows[*]"}),
        (
            {"rows": [[1, "a"]], "f": [{"n": "id"}, {"n": "v"}]},
            {"root": "$.rows", "names": "$.f[*].n"},
        ),
    ],
)
def test_where_the_records_are(project, api, reply, settings):
    api.answer = lambda _: reply
    project.copy(API | settings, WHOLE)
    assert project.sql("SELECT * FROM t").to_pylist() == [{"id": 1, "v": "a"}]


@pytest.mark.parametrize(
    ("reply", "root"),
    [
        ([], None),
        ({"data": []}, "$.data[*]"),
        ({"count": 0}, "$.data"),
        ({"data": [], "detail": "OK"}, "data"),
        ({"data": None, "links": [{}]}, "data"),
        ((204, b""), None),
    ],
)
def test_no_records(project, api, reply, root):
    api.answer = lambda _: reply
    assert project.copy(API | {"root": root, "watermark": "id"})["rows"] == 0
    assert not project.has_table()


@pytest.mark.parametrize(
    ("reply", "settings", "message"),
    [
        ({"data": FIVE}, {}, r"Set root to \$.data"),
        ({"data": FIVE}, {"root": "$.dta"}, r"nothing at \$.dta. Did you mean \$.data\?"),
        ({"data": [[1]]}, {"root": "$.data"}, "Set `names`"),
        ({"data": FIVE, "has_more": True}, {"root": "$.data"}, "has_more says that there are more"),
        ({"data": FIVE, "page": {"hasNextPage": True}}, {"root": "data"}, "hasNextPage says"),
        ({"data": FIVE, "total": 9}, {"root": "data"}, "total says"),
        ({"data": FIVE, "meta": {"total": 9}}, {"root": "data", "paging": "link"}, "total says"),
        (
            {"data": FIVE, "next": "/2"},
            {"root": "data", "paging": {"type": "link", "next": "nxt"}},
            "next says",
        ),
        (
            {"data": FIVE},
            {"root": "data", "paging": {"type": "cursor", "next": "data[*].id"}},
            "not one cursor",
        ),
        ({"data": FIVE}, {"root": "$.data[*].nod"}, "nothing at"),
        ({"error": {"message": "quota"}}, {"root": "data"}, "no records, and says: .*quota"),
        ({"count": 0}, {"root": "data"}, "Nothing was erased"),
        (b"", {}, "the reply is empty"),
        ((202, {}), {}, "only accepted"),
        ({"statement_id": "1", "status": {"state": "CLOSED"}}, {}, "result is gone"),
        (FIVE, {"body": {"statement": None}}, "bare # for a comment"),
        (b"<html>Sign in</html>", {}, "not JSON: '<html>Sign in"),
        (
            (404, {"error": "no such list"}),
            {},
            "^GET http://127.0.0.1:\\d+/items: 404 .*no such list",
        ),
        ({"errors": [{"message": "bad field"}], "data": None}, {"root": "$.data.x"}, "bad field"),
        (FIVE, {"root": "$.["}, "not a JSONPath"),
        (FIVE, {"headers": {"X": "${TOKEN}"}}, "read only in a connection"),
        (FIVE, {"headers": {"X": "a\r\nY: b"}}, "line break"),
        (FIVE, {"body": "{oops"}, "the body is not JSON"),
        ((302, b"", {"Location": "/items"}), {}, "more than 10 redirects"),
    ],
)
def test_replies_and_settings_that_are_refused(project, api, reply, settings, message):
    api.answer = lambda _: reply
    with pytest.raises(LakewayError, match=message):
        project.copy(API | settings, WHOLE)


def test_a_reply_past_the_limit(project, api, monkeypatch):
    monkeypatch.setattr(client, "MAX_REPLY_SIZE", 20)
    api.answer = lambda _: FIVE
    with pytest.raises(LakewayError, match="larger than the limit"):
        project.copy(API, WHOLE)


def test_numbers_keep_their_digits_and_types_may_not_drift(project, api):
    api.answer_in_turn(
        b'[{"id":1,"qty":4,"x":12345678901234567890.12,"refund":null}]',
        *[[{"id": 2, "qty": "four"}, {"id": 2, "refund": 2.5}]] * 3,
    )
    source = API | {"watermark": "id"}
    project.copy(source, columns={"x": "DECIMAL(22,2)"})
    with pytest.raises(LakewayError, match="column qty: 'four'"):
        project.copy(source)
    for _ in range(2):
        project.copy(source, on_bad_rows="quarantine")
    assert project.rows() == [
        (1, 4, Decimal("12345678901234567890.12"), None),
        (2, None, None, 2.5),
    ]
    assert project.rows("SELECT value FROM t_quarantine") == [("four",)]


def by_header(request):
    at = int(request.params.get("at", 0))
    return (
        200,
        {"data": FIVE[at : at + 2]},
        {"Link": f'</items?at={at + 2}>; rel="next"'} if at < 4 else {},
    )


def by_link(request):
    at = int(request.params.get("at", 0))
    link = f"?at={at + 1}" if at < 4 else None
    return {"data": [FIVE[:2], [], FIVE[2:4], [], FIVE[4:]][at], "meta": {"to": link}, "next": link}


def by_cursor(request):
    at = int(
        request.json["variables"].get("after", 0)
        if request.json
        else request.params.get("cursor", 0)
    )
    return {"data": FIVE[at : at + 2], "end": min(at + 2, 5), "more": at + 2 < 5}


def by_records_url(request):
    at = int(request.params.get("at", 0))  # Its pages overlap.
    return {"data": FIVE[at : at + 3], "totalSize": 5} | (
        {} if at else {"nextRecordsUrl": "/items?at=2"}
    )


def by_scroll():
    pages = iter([FIVE[:2], FIVE[2:4], FIVE[4:], []])
    return lambda _: {"data": next(pages), "scroll": "same"}


def by_sort_values(request):
    [at] = request.json.get("after", [0])
    return {"data": [each | {"sort": [each["id"]]} for each in FIVE[at : at + 2]]}


def by_offset(size, multiples=False):
    def answer(request):
        at = int(request.params["offset"])
        at -= at % size if multiples else 0
        return {"data": FIVE[at : at + size]}

    return answer


def by_page(past_the_end):
    def answer(request):
        at = int(request.params["page"]) * 2 - 2
        return {"data": FIVE[at : at + 2]} if at < 5 else past_the_end

    return answer


@pytest.mark.parametrize(
    ("answer", "settings"),
    [
        (by_header, {}),
        (by_link, {}),
        (by_link, {"paging": {"type": "link", "next": "$.meta.to"}}),
        (by_cursor, {"paging": {"type": "cursor", "next": "$.end"}}),
        (
            by_cursor,
            {
                "body": {"variables": {"n": 2}},
                "paging": {
                    "type": "cursor",
                    "next": "end",
                    "param": "variables.after",
                    "more": "more",
                },
            },
        ),
        (by_offset(2), {"paging": {"type": "offset", "size": 100}}),
        (by_records_url, {}),
        (lambda _: {"data": FIVE, "sum": {"total": 990}}, {}),
        (lambda _: {"data": FIVE, "total": 5}, {"paging": "page"}),
        (
            lambda r: {"data": FIVE, "total_pages": 1} if r.params["page"] == "1" else (400, {}),
            {"paging": "page"},
        ),
        (
            lambda _: {"data": FIVE, "next_cursor": 0},
            {"paging": {"type": "cursor", "next": "next_cursor"}},
        ),
        (by_scroll(), {"paging": {"type": "cursor", "next": "scroll"}}),
        (
            by_sort_values,
            {"body": {}, "paging": {"type": "cursor", "next": "$.data[-1].sort", "param": "after"}},
        ),
        (by_offset(1), {"paging": "offset"}),
        (by_offset(9), {"paging": "offset"}),
        (by_offset(2, multiples=True), {"paging": "offset"}),
        (by_page({"data": []}), {"paging": "page"}),
        (by_page((404, {})), {"paging": "page"}),
        (by_page({"data": FIVE[4:]}), {"paging": "page"}),
    ],
)
def test_paging(project, api, answer, settings):
    api.answer = answer
    project.copy(API | {"root": "$.data"} | settings, WHOLE)
    assert ids(project) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("paging", ["link", {"type": "cursor", "next": "$.next"}, "offset", "page"])
def test_a_loop_is_detected(project, api, paging):
    api.answer = lambda _: {"data": FIVE, "next": "/items?again"}
    with pytest.raises(LakewayError, match="loop"):
        project.copy(API | {"root": "$.data", "paging": paging}, WHOLE)
    assert len(api.requests) < 4


@pytest.mark.parametrize("paging", ["offset", "page"])
def test_rows_move_between_pages(project, api, paging):
    rows = [{"id": number, "at": number} for number in range(1, 6)]

    def answer(request):
        if len(api.requests) == 2:
            rows.append(rows.pop(0) | {"at": 9})
        at = int(request.params.get("offset") or int(request.params["page"]) * 2 - 2)
        return rows[at : at + 2]

    api.answer = answer
    project.copy(API | {"paging": paging, "watermark": "at"}, MERGE)
    assert project.rows() == [(1, 9), (2, 2), (3, 3), (4, 4), (5, 5)]


@pytest.mark.parametrize("seed", range(5))
def test_offsets_miss_nothing_in_a_list_that_keeps_changing(project, api, seed):
    chance, rows = random.Random(seed), [{"id": number, "at": number} for number in range(80)]
    clock = iter(range(100, 10_000))

    def answer(request):
        for _ in range(chance.choice([0, 0, 1, 7]) if len(api.requests) < 25 else 0):
            moved = rows.pop(chance.randrange(len(rows)))
            rows.extend([moved | {"at": next(clock)}] * (chance.random() < 0.8))
        return rows[int(request.params["offset"]) :][:5]

    api.answer = answer
    project.copy(API | {"paging": "offset", "watermark": "at"}, MERGE)
    assert {(each["id"], each["at"]) for each in rows} <= set(project.rows())


@pytest.mark.parametrize(
    ("cursor", "format_", "sent"),
    [
        ("2026-03-01T12:00:00.123456+02:00", None, "2026-03-01T09:59:00.123456Z"),
        ("2026-03-01T10:00:00.123456789Z", None, "2026-03-01T09:59:00.123456Z"),
        ("2026-03-01 10:00:00", None, "2026-03-01T09:59:00"),
        ("2026-03-01T10:00:00Z", "yyyy-MM-dd'T'HH:mm:ssxxx", "2026-03-01T09:59:00+00:00"),
        ("13/03/2026 10:00", "dd/MM/yyyy HH:mm", "13/03/2026 09:59"),
        ("2026-03-01T10:00:00Z", "epoch_millis", "1772359140000"),
        (1772359200, "epoch_seconds", "1772359140"),
        (1000, None, "940"),
        ("1000", None, "940"),
    ],
)
def test_the_watermark_in_a_url(project, api, cursor, format_, sent):
    api.answer = lambda _: [{"id": 1, "meta": {"at": cursor}}]
    watermark = {"column": "meta.at", "format": format_, "lookback": 60}
    source = API | {"path": "/items?since=@highwatermark&all=1", "watermark": watermark}
    assert [project.copy(source)["rows"] for _ in range(2)] == [1, 0]
    assert [each.params for each in api.requests] == [{"all": "1"}, {"since": sent, "all": "1"}]


@pytest.mark.parametrize(
    "body",
    [
        {"name": "{{ params.x }}", "filter": {"id": {"gte": "@highwatermark"}}},
        '{"name": {{ params.x }},\n "filter": {"id": {"gte": @highwatermark}}}',
        '{"name": "{{ params.x }}", "filter": {"id": {"gte": "@highwatermark"}}}',
    ],
)
def test_values_in_a_body_and_a_path_stay_values(project, api, body):
    odd, api.answer = '../a"b&c=@highwatermark {{ 1 }}', lambda _: FIVE
    for _ in range(2):
        project.copy(
            API | {"path": "/x/{{ params.x }}", "body": body, "watermark": "id"}, params={"x": odd}
        )
    assert [each.json for each in api.requests] == [
        {"name": odd},
        {"name": odd, "filter": {"id": {"gte": 5}}},
    ]
    assert (api.requests[0].method, api.requests[0].path.count("/"), api.requests[0].params) == (
        "POST",
        2,
        {},
    )
    assert ids(project) == [1, 2, 3, 4, 5]


def statement_reply(state, rows=None, **manifest):
    columns = [{"name": "id", "type_text": "INT"}, {"name": "at", "type_text": "TIMESTAMP"}]
    done = {"manifest": {"schema": {"columns": columns}, **manifest}, "result": rows}
    return {"statement_id": "s/1", "status": {"state": state}} | (done if rows is not None else {})


def test_a_statement_that_is_pending_and_comes_in_chunks(project, api, waits):
    first = {"data_array": [["1", "2026-03-01T10:00:00Z"]], "next_chunk_internal_link": "/chunks/1"}
    api.answer_in_turn(
        statement_reply("PENDING"),
        statement_reply("RUNNING"),
        statement_reply("SUCCEEDED", first, total_row_count=2),
        {"data_array": [["2", None]]},
        statement_reply("SUCCEEDED", {}, total_row_count=0),
        statement_reply("SUCCEEDED", {"data_array": [["3", None]]}, truncated=True),
    )
    sql = "SELECT * FROM t\nWHERE at > @highwatermark AND v = '\")'"
    body = f'{{"statement": #singleline("{sql}"), "x": 1}}'
    source = API | {"body": body, "root": "$.result.data_array", "watermark": "at"}
    assert [project.copy(source)["rows"] for _ in range(2)] == [2, 0]
    assert project.rows() == [(1, dt.datetime(2026, 3, 1, 10, tzinfo=dt.UTC)), (2, None)]
    assert [each.path for each in api.requests[:4]] == [
        "/items",
        "/items/s%2F1",
        "/items/s%2F1",
        "/chunks/1",
    ]
    assert api.requests[0].json["statement"] == "SELECT * FROM t\nWHERE (1 = 1) AND v = '\")'"
    assert "(at >= TIMESTAMP '2026-03-01 10:00:00+00:00' OR at IS NULL)" in api.requests[4].text
    with pytest.raises(LakewayError, match="not whole"):
        project.copy(source)


def test_other_ways_to_be_pending(project, api, waits):
    api.answer_in_turn((202, b"", {"Location": "/job"}), (202, b""), FIVE)
    assert project.copy(API, WHOLE)["rows"] == 5
    poll = {"state": "$.phase", "pending": "busy", "id": "$.job.no", "path": "/jobs?id={id}"}
    api.answer_in_turn({"phase": "Busy", "job": {"no": 7}}, {"phase": "Failed"})
    with pytest.raises(LakewayError, match="the reply says FAILED"):
        project.copy(API | {"poll": poll}, WHOLE)
    assert api.requests[-1].params == {"id": "7"}
    api.answer = lambda _: {"id": 1, "status": "pending"}
    with pytest.raises(LakewayError, match="still PENDING"):
        project.copy(API | {"poll": {"timeout": "10ms"}}, WHOLE)
    assert project.copy(API | {"poll": False}, {"table": "u", "mode": "append"})["rows"] == 1


def test_backoff_and_retry_after(project, api, waits):
    later = email.utils.formatdate(time.time() + 100, usegmt=True)
    api.answer_in_turn(
        (500, {}), None, (429, {}, {"Retry-After": "7"}), (503, {}, {"Retry-After": later}), FIVE
    )
    assert project.copy(API, WHOLE)["rows"] == 5
    assert waits[0] < waits[1] < 1 and waits[2] == 7 and 90 < waits[3] <= 100
    for answer, count in [((502, {}), 6), ((429, {}, {"Retry-After": "86400"}), 1), ((400, {}), 1)]:
        api.requests, api.answer = [], lambda _, answer=answer: answer
        with pytest.raises(LakewayError, match=str(answer[0])):
            project.copy(API, WHOLE)
        assert len(api.requests) == count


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


@pytest.mark.parametrize("records", [FIVE, []])
def test_a_loop_with_a_fresh_cursor_each_time(project, api, records):
    api.answer = lambda _: {"data": records, "next": f"c{len(api.requests)}"}
    with pytest.raises(LakewayError, match="loop"):
        project.copy(API | {"root": "data", "paging": {"type": "cursor", "next": "next"}}, WHOLE)


def test_pages_that_start_at_zero_and_an_empty_one_between(project, api):
    pages = [FIVE[:2], FIVE[2:4], [], FIVE[4:]]
    api.answer = lambda request: {
        "data": pages[number := int(request.params["page"])],
        "more": number < 3,
        "total": 5,
    }
    paging = {"type": "page", "more": "more"}
    with pytest.raises(LakewayError, match="hold 3 of 5 records. Set paging.first to 0"):
        project.copy(API | {"root": "data", "paging": paging}, WHOLE)
    assert project.copy(API | {"root": "data", "paging": paging | {"first": 0}}, WHOLE)["rows"] == 5


def test_offsets_where_id_is_not_a_key(project, api):
    lines = [{"id": 1, "line": number} for number in range(7)]
    api.answer = lambda request: lines[int(request.params["offset"]) :][:3]
    assert project.copy(API | {"paging": "offset"}, WHOLE)["rows"] == 7


def test_each_value_in_a_header_has_its_own_watermark(project, api):
    api.answer = lambda _: FIVE
    source = API | {
        "headers": {"Tenant": "{{ params.x }}", "Since": "@highwatermark"},
        "watermark": "id",
    }
    for tenant in "aba":
        project.copy(source, MERGE, {"x": tenant})
    assert [(each.headers["Tenant"], each.headers["Since"]) for each in api.requests] == [
        ("a", None),
        ("b", None),
        ("a", "5"),
    ]


def test_other_kinds_of_body(project, api):
    body = {
        "query": '{ x(name: "{{ params.x }}") }',
        "filters": [{"op": "GTE", "value": "@highwatermark"}],
    }
    project.copy(API | {"body": body, "watermark": "id"}, params={"x": '5" nail'})
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    project.copy(API | {"body": {"a": "b&c"}, "headers": form}, WHOLE)
    assert api.requests[0].json == {"query": '{ x(name: "5\\" nail") }', "filters": []}
    assert api.requests[1].text == "a=b%26c"


def test_a_rate_limit_that_answers_403(project, api, waits):
    api.answer_in_turn((403, {}, {"Retry-After": "3"}), FIVE)
    assert (project.copy(API, WHOLE)["rows"], waits) == (5, [3])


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


def test_pages_that_have_the_same_ids(project, api):
    api.answer = lambda request: (
        [{"id": 1, "day": day}] if (day := request.params["page"]) < "4" else []
    )
    assert project.copy(API | {"paging": "page"}, WHOLE)["rows"] == 3


@pytest.mark.parametrize("first", [10, 2**60 + 1])
def test_a_field_of_whole_numbers_takes_fractions_with_merge_schema(project, api, first):
    api.answer_in_turn([{"id": 1, "n": first}], [{"id": 2, "n": 10.5}])
    project.copy(API, MERGE)
    if first == 10:
        project.copy(API, MERGE | {"merge_schema": True})
    else:
        with pytest.raises(LakewayError, match=f"cannot be rewritten.*{first}"):
            project.copy(API, MERGE | {"merge_schema": True})
    assert project.rows() == ([(1, 10), (2, 10.5)] if first == 10 else [(1, first)])


@pytest.mark.parametrize("mode", ["merge", "scd2"])
def test_a_date_far_ahead_can_be_corrected(project, api, mode):
    api.answer_in_turn(
        [{"id": 1, "at": "2962-01-01", "v": "a"}], [{"id": 1, "at": "2026-02-01", "v": "b"}]
    )
    for _ in range(2):
        project.copy(API | {"watermark": "at"}, MERGE | {"mode": mode})
    assert project.rows("SELECT v FROM t") == [("b",)]
