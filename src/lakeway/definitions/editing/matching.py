"""Tell which of the written entries each of the wanted ones continues."""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from lakeway.definitions.editing.style import entries_of
from lakeway.definitions.editing.values import DerivedKey, Map, Shortened, fingerprint

MERGE = "<<"


class Wanted(NamedTuple):
    key: str | None
    value: Any
    origin: int | None = None  # among the written ones
    is_copy: bool = False


def matched_items(old: list[Any], new: list[Any]) -> list[Wanted]:
    if isinstance(new, Shortened):
        return [Wanted(None, value, at + (at >= new.gone)) for at, value in enumerate(new)]
    before, after = list(map(fingerprint, old)), list(map(fingerprint, new))
    origins = {at: at for at, (a, b) in enumerate(zip(before, after, strict=False)) if a == b}
    if len(old) != len(new):
        blocks = SequenceMatcher(None, before, after).get_matching_blocks()
        origins = {b + step: a + step for a, b, size in blocks for step in range(size)}
    _pair_equals(origins, before, after)
    _pair_in_place(origins, len(old), len(new))
    return [Wanted(None, value, origins.get(at)) for at, value in enumerate(new)]


def matched_entries(written: list[str], old: Map, new: Map) -> list[Wanted]:
    places = {key: at for at, key in enumerate(written)}
    origins, copies = dict[int, int](), dict[int, int]()
    for at, key in enumerate(new):
        if isinstance(key, DerivedKey) and key.origin in places:
            (copies if key.origin in new else origins)[at] = places[key.origin]
        elif key in places:
            origins[at] = places[key]
    before = [fingerprint(old.get(key)) for key in written]
    _pair_equals(origins, before, list(map(fingerprint, new.values())))
    _pair_in_place(origins, len(written), len(new))
    return [
        Wanted(key, value, copies.get(at, origins.get(at)), at in copies)
        for at, (key, value) in enumerate(new.items())
    ]


def matched_by_name(names: list[Any], new: Map | list[Any]) -> list[Wanted]:
    """For a list of names that becomes a map, or the reverse, as `after` does."""
    origins: dict[int, int] = {}
    _pair_equals(origins, list(map(fingerprint, names)), list(map(fingerprint, new)))
    return [Wanted(*entry, origins.get(at)) for at, entry in enumerate(entries_of(new))]


def _pair_equals(origins: dict[int, int], old: Sequence[Hashable], new: Sequence[Hashable]) -> None:
    free = sorted(set(range(len(old))) - set(origins.values()))
    for at in (each for each in range(len(new)) if each not in origins):
        if (found := next((each for each in free if old[each] == new[at]), None)) is not None:
            origins[at] = found
            free.remove(found)


def _pair_in_place(origins: dict[int, int], old_count: int, new_count: int) -> None:
    """One that came where another went is taken for that one, changed."""
    free, place = set(range(old_count)) - set(origins.values()), 0
    for at in range(new_count):
        if at not in origins and place in free:
            origins[at] = place
            free.remove(place)
        place = origins.get(at, place - 1) + 1
