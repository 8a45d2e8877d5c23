"""HTTP APIs as sources: records, values in requests, polling and retries."""

import datetime as dt
import email.utils
import time
from decimal import Decimal

import pytest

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
    monkeypatch.setattr("lakeway.core.interrupts.sleep", asked.append)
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
