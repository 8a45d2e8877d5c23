"""Write SQL that people can read, and tell what a user's SQL does from its words."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from textwrap import indent

from lakeway.sql.names import quote, unquote
from lakeway.sql.tokens import tokenize
from lakeway.targets.local.parity.rules.aggregates import AGGREGATES
from lakeway.targets.local.parity.value import Value

_ONE_LINE = 80
READS_THE_CLOCK = re.compile(
    r"(?i)\b(current_(date|timestamp)\b|(curdate|now|getdate|localtimestamp|unix_timestamp)\(\s*\))"
)
# Words that one of the engines would not take for a name.
_KEYWORDS = frozenset(
    """all and anti any array as between both by case cast check collate column constraint create
    cross cube current_date current_time current_timestamp current_user default distinct div drop
    else end escape except exists false fetch filter for foreign from full grant group having if
    ilike in inner insert intersect interval into is join lateral leading left like limit map minus
    natural not null offset on only or order outer over overlaps partition pivot primary qualify
    range references regexp right rlike rollup rows select semi session_user set some struct table
    then to trailing true union unique unknown unpivot update user using values when where window
    with""".split()  # noqa: SIM905
)


def spelt(name: str) -> str:
    """In quotes only where it needs them."""
    is_plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) and name.lower() not in _KEYWORDS
    return name if is_plain else quote(name)


def is_fickle(sql: str) -> bool:
    """Whether it may give something else a moment later."""
    return Value(sql).is_random or bool(READS_THE_CLOCK.search(sql))


def select(items: Iterable[str], source: object, *clauses: str) -> str:
    items = list(items)
    is_short = sum(map(len, items)) < _ONE_LINE and not any("\n" in each for each in items)
    listed = f" {', '.join(items)}" if is_short else "\n  " + ",\n  ".join(items)
    return "\n".join([f"SELECT{listed}", f"FROM {source}", *filter(None, clauses)])


def nested(query: str) -> str:
    """It is indented, unless that would change a string of several lines."""
    is_safe = not any("\n" in each.text for each in tokenize(query))
    return f"(\n{indent(query, '  ') if is_safe else query}\n)"


def aliased(sql: str, name: str) -> str:
    return sql if sql == spelt(name) else f"{sql} AS {spelt(name)}"


def with_columns(names: Sequence[str], new: Mapping[str, str]) -> list[str]:
    """Each new one takes the place of its namesake, or else comes last."""
    own = {name.lower(): (name, sql) for name, sql in new.items()}
    if own.keys().isdisjoint(map(str.lower, names)):
        return ["*", *(aliased(sql, name) for name, sql in own.values())]
    kept = [aliased(own.pop(name.lower(), (name, spelt(name)))[1], name) for name in names]
    return [*kept, *(aliased(sql, name) for name, sql in own.values())]


def over(partition_by: Sequence[str], order_by: Sequence[str], frame: str = "") -> str:
    parts = [
        partition_by and f"PARTITION BY {', '.join(partition_by)}",
        order_by and f"ORDER BY {', '.join(order_by)}",
        frame,
    ]
    return f"OVER ({' '.join(str(each) for each in parts if each)})"


def words_in(*texts: str) -> set[str]:
    tokens = (token for text in texts for token in tokenize(text))
    return {unquote(each.text).lower() for each in tokens if each.kind in ("word", "quoted")}


def aggregates_in(sql: str) -> set[str]:
    """Those outside windows and subqueries, as far as that can be told at a glance."""
    pairs = pairwise(each.text.lower() for each in tokenize(sql))
    called = {
        name for name, after in pairs if after == "(" and name in AGGREGATES - {"any", "some"}
    }
    return set() if words_in(sql) & {"over", "select"} else called
