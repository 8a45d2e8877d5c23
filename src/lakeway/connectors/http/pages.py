"""Read every page of a list, also while the list changes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from lakeway.connectors.http.client import RefusedError, Request
from lakeway.connectors.http.json_paths import dig, find_all, find_one
from lakeway.connectors.http.page import Page, PageReader, content_of, signature_of
from lakeway.connectors.http.records import Record, statement_columns
from lakeway.connectors.http.settings import Paging
from lakeway.core.errors import LakewayError
from lakeway.formats.export import as_text

_MAX_IDLE_REQUESTS = 1000  # that bring no new records


@dataclass
class Pages:
    """One pass over the pages."""

    reader: PageReader
    request: Request
    is_filtered: bool = False  # by a watermark, which a total in the reply may not heed
    has_shifted: bool = False  # Records may have moved between pages, so some may be missing.

    def __post_init__(self) -> None:
        self._paging = self.reader.settings.paging or Paging(type="link")
        self._idle_requests = 0
        self._ends: set[tuple[int, ...]] = set()
        if self._paging.size:
            self.request = self._with(self._paging.size_param, self._paging.size)

    def __iter__(self) -> Iterator[list[Record]]:
        ways = {"offset": self._by_offset, "page": self._by_number}
        return ways.get(self._paging.type, self._by_link_or_cursor)()

    def _by_link_or_cursor(self) -> Iterator[list[Record]]:
        request, before, total = self.request, None, 0
        signatures, contents = set[int](), set[int]()
        while True:
            page = self._fetch(request)
            if page.records and (signature := signature_of(page)) in signatures:
                raise self._loop()
            signatures |= {signature} if page.records else set()
            # Pages may overlap. Only a key shows that equal records are one.
            keyed = [
                content_of(each) if self.reader.key_of(each) else None for each in page.records
            ]
            yield [
                each for each, own in zip(page.records, keyed, strict=True) if own not in contents
            ]
            contents.update(filter(None, keyed))
            total += len(page.records)
            if statement_columns(page.data):
                yield from self.reader.further_chunks(page)
                return
            following = self._following(page, total)
            # A feed of changes ends by handing back the cursor to come again with.
            if following is None or (following == before and not page.records):
                return
            before, is_link = following, self._paging.type == "link"
            request = (
                page.reply.request.following(following)
                if is_link
                else self._with("cursor", following, self._paging.param)
            )

    def _following(self, page: Page, total: int) -> Any:
        """The next link or cursor. If there is none, nothing else may say that there is more."""
        paging, signs = self._paging, page.signs
        if paging.type == "none" or self._says_more(page) is False:
            return None
        found = find_all(paging.next, page.data) if paging.next else [signs.link]
        found = [each for each in found if each not in (None, "", "0", False)]
        if len(found) > 1 or (found and paging.type == "link" and not isinstance(found[0], str)):
            remedy = "For the last record's value, write it like $.data[-1].id."
            raise self._error(f"{paging.next} is not one {paging.type}", remedy)
        if found:
            return found[0]
        sign = paging.more if self._says_more(page) and page.records else signs.of_more
        is_checked = not (self.is_filtered and self.reader.settings.paging)
        is_taken_for_all = is_checked and total == len(page.records)
        if is_taken_for_all and (signs.total > total or signs.page_count > 1):
            sign = sign or "total"
        if sign:
            remedy = "Say how to ask for them under `paging`, or set paging: none."
            raise self._error(f"the reply's {sign} says that there are more pages", remedy)
        return None

    def _by_number(self) -> Iterator[list[Record]]:
        paging, seen, sizes, signatures, total = (
            self._paging,
            set[int](),
            list[int](),
            list[int](),
            0,
        )
        is_complete = False  # by the totals in its replies
        for number in count(1 if paging.first is None else paging.first):
            try:
                page = self._fetch(self._with("page", number, paging.param))
            except RefusedError as error:
                if sizes and (error.status == 404 or (error.status == 400 and is_complete)):
                    break  # as some answer past the last page
                raise
            total = page.signs.total or total
            if (signature := signature_of(page)) in signatures and page.records:
                was_last = is_complete or sizes[-1] < (
                    sizes[0] if len(sizes) > 1 else paging.size or 0
                )
                if signature != signatures[-1] or not was_last or page.signs.of_more:
                    raise self._loop()
                break  # Others give the last page again.
            names = [self.reader.identity(each, with_cursor=False) for each in page.records]
            self.has_shifted |= not seen.isdisjoint(names)
            seen.update(names)
            signatures.append(signature)
            sizes.append(len(names))
            is_complete = 0 < total <= sum(sizes) or 0 < page.signs.page_count <= len(sizes)
            yield page.records
            if (more := self._says_more(page)) is False or not (more or page.records):
                break
        if paging.first is None and not self.is_filtered and total - sum(sizes) >= max([*sizes, 1]):
            cause = f"the pages from 1 on hold {sum(sizes):,} of {total:,} records"
            raise self._error(cause, "Set paging.first to 0 if they start there, or else to 1.")

    def _by_offset(self) -> Iterator[list[Record]]:
        """Each page starts with the last record of the one before, unless the list has shifted."""
        offset = end = first = self._paging.first or 0
        seen, before, overlaps = set[int](), list[int](), True
        page_size = strange_starts = last_signature = 0
        while True:
            page = self._fetch(self._with("offset", offset, self._paging.param))
            names, signature = (
                list(map(self.reader.identity, page.records)),
                signature_of(page),
            )
            if before and signature == last_signature:
                if not overlaps and len(names) < page_size:
                    return
                if not overlaps:
                    raise self._loop()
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
                offset = max(first, offset - max(len(before) - 1, 1))
                self._count_idle()
                continue
            if strange_starts > 2:
                remedy = "Have the API sort them, and give the copy a key."
                raise self._error("the records differ each time that they are read", remedy)
            seen.update(names)
            yield new
            is_only_overlap = overlaps and len(names) == 1 < len(before)
            if not names or is_only_overlap or self._says_more(page) is False:
                return
            end, page_size = offset + len(names), max(page_size, len(names))
            offset, before, last_signature = end - overlaps, names, signature

    def _fetch(self, request: Request) -> Page:
        page = self.reader.fetch(request)
        # A field that differs in each reply must not hide a loop for ever.
        ends = tuple(map(self.reader.identity, page.records[:1] + page.records[-1:]))
        if not ends or ends in self._ends:
            self._count_idle()
        self._ends.add(ends)
        return page

    def _count_idle(self) -> None:
        self._idle_requests += 1
        if self._idle_requests > _MAX_IDLE_REQUESTS:
            cause = f"{_MAX_IDLE_REQUESTS:,} requests brought nothing, so the pages may be a loop"
            raise self._error(cause, "Check the names under `paging`.")

    def _says_more(self, page: Page) -> bool | None:
        flag = find_one(self._paging.more, page.data) if self._paging.more else None
        return flag if isinstance(flag, bool) else None

    def _with(self, usual_name: str, value: Any, own_name: str | None = None) -> Request:
        """In a body, a name such as `variables.after` leads into objects."""
        request, name = self.request, own_name or usual_name
        if self._paging.send_in == "url" or not isinstance(request.body, dict):
            return replace(request, url=request.url.copy_set_param(name, as_text(value)))

        def put(body: Any, keys: list[str]) -> Any:
            return {**(body or {}), keys[0]: put(dig(body, keys[0]), keys[1:])} if keys else value

        return replace(request, body=put(request.body, name.split(".")))

    def _loop(self) -> LakewayError:
        cause = "the pages go round in a loop: the API gave the same one again"
        return self._error(cause, "Check the names under `paging`.")

    def _error(self, cause: str, remedy: str) -> LakewayError:
        return LakewayError(cause, place=str(self.request), remedy=remedy)
