"""A query is worked out again for each use. That may give other rows, or take too long."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from lakeway.flows import sinks
from lakeway.flows.build import Build
from lakeway.flows.part import Part
from lakeway.flows.text import is_fickle
from lakeway.targets.local.parity.value import Value

_MAX_USES = 16


def held(build: Build, ends: Iterable[Part]) -> dict[Part, str]:
    """The rows of the steps that a run must work out only once."""

    def is_wanted(part: Part, uses: int) -> bool:
        is_much_used = part.reads and uses > _MAX_USES and not part.intervals()
        is_sample = part.is_sampled and not part.reads
        return bool(is_much_used or is_sample or is_fickle(_spelt_out(build, part)))

    return _held(build, ends, is_wanted)


def held_if_random(build: Build, end: Part) -> dict[Part, str]:
    return _held(build, [end], lambda part, _: is_random(build, part))


def is_random(build: Build, part: Part) -> bool:
    return Value(_spelt_out(build, part)).is_random


def _held(
    build: Build, ends: Iterable[Part], is_wanted: Callable[[Part, int], bool]
) -> dict[Part, str]:
    uses, wanted = Counter(ends), list[Part]()
    in_order = list(dict.fromkeys(each for part in list(uses) for each in part.upstream()))
    for part in reversed(in_order):
        if uses[part] > 1 and is_wanted(part, uses[part]):
            wanted.insert(0, part)
            uses[part] = 1
        uses.update({each: uses[part] * _mentions(each, part) for each in part.reads})
    given: dict[Part, str] = {}
    for part in wanted:
        with build.blaming(part):
            given[part] = f"SELECT * FROM {sinks.hold(build.sources, part, part.select(given)).sql}"
    return given


def _mentions(read: Part, reader: Part) -> int:
    """In its query or in any one of its checks. It may count too many."""
    as_a_table = re.compile(rf"(?i)(\bFROM|\bJOIN|,)\s+`?{re.escape(read.name)}(?![\w.]|`\.)")
    queries = [reader.query, *(check.query for check in reader.checks)]
    return max(1, *(len(as_a_table.findall(each)) for each in queries))


def _spelt_out(build: Build, part: Part) -> str:
    """A source's SQL with that of its views."""
    return (not part.reads and build.sources.stamp(part.query)) or part.query
