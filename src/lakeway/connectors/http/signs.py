"""What a reply says about further pages, in the words that APIs commonly use."""

import re
from collections.abc import Iterator
from typing import Any

from lakeway.connectors.http.client import Reply
from lakeway.connectors.http.json_paths import dig

_FLAG = re.compile(r"has(more|next)(pages?|results|records)?|more")
_NEXT = re.compile(r"(odata)?next(page|records)?(cursor|token|link|ur[il]|offset)?")
_TOTAL = re.compile(r"total(count|size|elements|results|records|items)?")
_MAX_DEPTH = 4


class Signs:
    def __init__(self, reply: Reply, envelope: Any) -> None:
        self._header = dig(reply.response.links, "next", "url")
        self._values = list(_values(envelope, 0))
        self._envelope = envelope if isinstance(envelope, dict) else {}

    @property
    def link(self) -> str | None:
        own = (dig(value, "href") or dig(value, "link") or value for _, value in self._named(_NEXT))
        links = (each for each in [self._header, *own] if isinstance(each, str))
        return next((each for each in links if re.match(r"https?://|[/?]|\w+\?", each)), None)

    @property
    def of_more(self) -> str | None:
        """The name of something that says that there are more pages."""
        flags = dict(self._named(_FLAG))
        if False in flags.values():
            return None
        names = (
            name for name, value in [*flags.items(), *self._named(_NEXT)] if value and value != "0"
        )
        return "Link header" if self._header else next(names, None)

    @property
    def total(self) -> int:
        """Of all records, or 0. Elsewhere in a reply, a total may be one of money."""
        about_pages = [value for name, value in self._values if re.search("(?i)meta|pag", name)]
        places = [each for each in [self._envelope, *about_pages] if isinstance(each, dict)]
        totals = (
            own
            for name, own in self._named(_TOTAL)
            if any(each.get(name) is own for each in places)
        )
        return max((int(each) for each in totals if str(each).isdigit()), default=0)

    @property
    def page_count(self) -> int:
        counts = self._named(re.compile("totalpages|pagecount|lastpage"))
        return max((int(value) for _, value in counts if str(value).isdigit()), default=0)

    def _named(self, pattern: re.Pattern[str]) -> list[tuple[str, Any]]:
        return [
            each
            for each in self._values
            if pattern.fullmatch(re.sub("[^a-z]", "", each[0].lower()))
        ]


def _values(data: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """Outside the lists, which hold the records."""
    for name, value in data.items() if isinstance(data, dict) and depth < _MAX_DEPTH else ():
        yield name, value
        yield from _values(value, depth + 1)
