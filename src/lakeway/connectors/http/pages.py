"""Read every page of a list, also while the list changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from lakeway.connectors.http import records
from lakeway.connectors.http.client import HttpClient, RefusedError, Reply, Request
from lakeway.connectors.http.json_paths import dig, find_one
from lakeway.connectors.http.polling import completed
from lakeway.connectors.http.records import Record
from lakeway.connectors.http.settings import ApiSourceSettings, Paging
from lakeway.core.errors import LakewayError, placed
from lakeway.formats.json.values import encode

_NEXT_LINKS = (
    ("next",),
    ("@odata.nextLink",),
    ("nextLink",),
    ("links", "next"),
    ("paging", "next"),
)
_SIGNS_OF_MORE = (
    "has_more",
    "hasMore",
    "next_cursor",
    "nextCursor",
    "next_page_token",
    "nextPageToken",
)
_MAX_STEPS_BACK = 1000
_STATEMENT_ROOT = "$.result.data_array"


class _Page(NamedTuple):
    reply: Reply
    data: Any
    records: list[Record]


@dataclass
class Pages:
    """One pass over the pages."""

    client: HttpClient
    request: Request
    settings: ApiSourceSettings
    key: Sequence[str]  # tells records apart. Without one, `id` does, or else all of their values.
    cursor: str | None
    has_shifted: bool = False  # Records may have moved between pages, so some may be missing.
    types: dict[str, str] = field(default_factory=dict)  # of the columns, if the API tells
    _names: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[list[Record]]:
        paging = self.settings.paging or Paging(type="link")
        if paging.size:
            self.request = _with_value(self.request, paging, paging.size_param, paging.size)
        if paging.type in ("offset", "page"):
            return self._by_offset(paging) if paging.type == "offset" else self._by_number(paging)
        return self._by_link_or_cursor(paging)

    def _by_link_or_cursor(self, paging: Paging) -> Iterator[list[Record]]:
        request, asked = self.request, set[str]()
        while True:
            page = self._page(request)
            yield page.records
            if records.statement_columns(page.data):
                yield from self._further_chunks(page)
            following = None if _says_no_more(paging, page) else self._next(paging, page)
            if following in (None, "", False) or paging.type == "none":
                return
            if following in asked:
                if page.records:
                    raise _loop(request)
                return  # A feed of changes ends so: it hands back the cursor to come again with.
            asked.add(following)
            if paging.type == "cursor":
                request = _with_value(self.request, paging, paging.param or "cursor", following)
            else:
                request = page.reply.request.following(following)

    def _next(self, paging: Paging, page: _Page) -> Any:
        if paging.next:
            found = find_one(paging.next, page.data)
            if isinstance(found, dict | list):
                raise LakewayError(f"{paging.next} holds several values", place=str(self.request))
            if found is None and paging.more and page.records:
                cause = f"the reply says that there is more, and has nothing at {paging.next}"
                raise LakewayError(cause, place=str(self.request), remedy="Check paging.next.")
            if found is None and paging.type != "none":
                self._require_no_sign_of_more(page)
            return found
        links = [
            dig(page.reply.response.links, "next", "url"),
            *(dig(page.data, *keys) for keys in _NEXT_LINKS),
        ]
        link = next(
            (each for each in links if isinstance(each, str) and set(each) & set("/?")), None
        )
        if link is None and paging.type != "none":
            self._require_no_sign_of_more(page)
        return link

    def _require_no_sign_of_more(self, page: _Page) -> None:
        places = [page.data, *page.data.values()] if isinstance(page.data, dict) else []
        for sign in (key for place in places for key in _SIGNS_OF_MORE if dig(place, key)):
            raise LakewayError(
                f"the reply's {sign} says that there are more pages",
                place=str(self.request),
                remedy="Say how to ask for them under `paging`, or set paging: none.",
            )

    def _further_chunks(self, first: _Page) -> Iterator[list[Record]]:
        """Of a result from Databricks' Statement Execution API."""
        count, chunk = len(first.records), dig(first.data, "result")
        expected = int(dig(first.data, "manifest", "total_row_count") or 0)
        while (link := dig(chunk, "next_chunk_internal_link")) and count <= expected:
            chunk = self.client.send(first.reply.request.following(link)).json()
            rows = records.as_objects(dig(chunk, "data_array") or [], self._names)
            count += len(rows) or expected + 1
            yield rows
        if dig(first.data, "manifest", "truncated") or (expected and count != expected):
            remedy = "Ask for fewer rows, as INLINE and JSON_ARRAY, with no row_limit."
            raise LakewayError("the result is not whole", place=str(self.request), remedy=remedy)

    def _by_number(self, paging: Paging) -> Iterator[list[Record]]:
        number, seen, sizes = 1 if paging.first is None else paging.first, set[int](), list[int]()
        contents: list[int] = []
        while True:
            request = _with_value(self.request, paging, paging.param or "page", number)
            try:
                page = self._page(request)
            except RefusedError as error:
                if error.status == 404 and sizes:  # as some answer past the last page
                    return
                raise
            if not page.records:
                return
            names = [self._identity(record, with_cursor=False) for record in page.records]
            if (content := hash(tuple(map(self._identity, page.records)))) in contents:
                if content == contents[-1] and sizes[-1] < (paging.size or sizes[0]):
                    return  # Others give the last page again.
                raise _loop(request)
            self.has_shifted |= not seen.isdisjoint(names)
            seen.update(names)
            contents.append(content)
            sizes.append(len(names))
            yield page.records
            if _says_no_more(paging, page):
                return
            number += 1

    def _by_offset(self, paging: Paging) -> Iterator[list[Record]]:
        """Each page starts with the last record of the one before, unless the list has shifted."""
        offset = end = first = paging.first or 0
        seen, before, overlaps = set[int](), list[int](), True
        page_size = steps_back = strange_starts = 0
        while True:
            request = _with_value(self.request, paging, paging.param or "offset", offset)
            page = self._page(request)
            names = list(map(self._identity, page.records))
            if before and names == before:
                if not overlaps and len(names) < page_size:
                    return
                if not overlaps:
                    raise _loop(request)
                # Its pages hold one record, or start only at multiples of their size.
                offset, overlaps = end, False
                continue
            if not (before and overlaps):
                new = page.records
            elif names[:1] == before[-1:]:
                new = page.records[1:]
            elif offset == first or (names and names[0] in seen):
                new = [
                    each for each, name in zip(page.records, names, strict=True) if name not in seen
                ]
                strange_starts += seen.isdisjoint(names)
            else:
                offset, steps_back = max(first, offset - max(len(before) - 1, 1)), steps_back + 1
                continue
            if strange_starts > 2 or steps_back > _MAX_STEPS_BACK:
                remedy = "Have the API sort them, and give the copy a key."
                raise LakewayError(
                    "the records differ each time that they are read",
                    place=str(request),
                    remedy=remedy,
                )
            seen.update(names)
            yield new
            if (
                not names
                or (overlaps and len(names) == 1 < len(before))
                or _says_no_more(paging, page)
            ):
                return
            end, page_size = offset + len(names), max(page_size, len(names))
            offset, before = end - overlaps, names

    def _page(self, request: Request) -> _Page:
        reply, data = completed(self.client, request, self.settings.poll)
        self._names = self._names or records.column_names(self.settings.names, data)
        columns = records.statement_columns(data)
        self.types |= {each["name"]: each["type_text"] for each in columns if "type_text" in each}
        with placed(str(request)):
            # An empty result leaves out its list, and has only the list of its columns.
            without_columns = (
                {**data, "manifest": None, "columns": None}
                if self._names and isinstance(data, dict)
                else data
            )
            root = self.settings.root or (_STATEMENT_ROOT if columns else None)
            found = records.found_at(root, without_columns)
            return _Page(reply, data, records.as_objects(found, self._names))

    def _identity(self, record: Record, *, with_cursor: bool = True) -> int:
        values = {name.lower(): value for name, value in record.items()}
        key = [name.lower() for name in self.key or ["id"]]
        if not values.keys() >= set(key):
            return hash(encode(record))
        cursor = (
            dig(record, *self.cursor.removeprefix("$.").split("."))
            if self.cursor and with_cursor
            else None
        )
        return hash(repr([cursor, *(values[name] for name in key)]))


def _says_no_more(paging: Paging, page: _Page) -> bool:
    return bool(paging.more) and find_one(str(paging.more), page.data) is False


def _with_value(request: Request, paging: Paging, name: str, value: Any) -> Request:
    """In a body, a name such as `variables.after` leads into objects."""
    if paging.send_in == "url" or not isinstance(request.body, dict):
        return replace(request, url=request.url.copy_set_param(name, value))

    def put(body: Any, keys: list[str]) -> Any:
        return {**(body or {}), keys[0]: put(dig(body, keys[0]), keys[1:])} if keys else value

    return replace(request, body=put(request.body, name.split(".")))


def _loop(request: Request) -> LakewayError:
    return LakewayError(
        "the pages go round in a loop: the API gave the same one again",
        place=str(request),
        remedy="Check the names under `paging`.",
    )
