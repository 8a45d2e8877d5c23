"""Every page of an API's list is read, and a loop is found."""

import random

import pytest
from test_http_source import API, FIVE, MERGE, WHOLE, ids

from lakeway import LakewayError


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


def test_pages_that_have_the_same_ids(project, api):
    api.answer = lambda request: (
        [{"id": 1, "day": day}] if (day := request.params["page"]) < "4" else []
    )
    assert project.copy(API | {"paging": "page"}, WHOLE)["rows"] == 3
