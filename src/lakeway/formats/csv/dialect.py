"""How a CSV file separates and quotes its fields."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import NamedTuple

from lakeway.formats.base import MAX_RECORD_SIZE
from lakeway.formats.header import SAMPLE_ROWS

SEPARATORS = ",;\t|"
# Stands in for a separator that Arrow cannot take: it wants one byte.
UNIT_SEPARATOR = "\x1f"

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_SIZE))


class Fields(NamedTuple):
    cells: list[str]
    lines: range  # counted from 0


@dataclass(frozen=True)
class Dialect:
    sep: str
    quote: str  # empty if nothing is quoted
    escape: str  # empty if a quote inside a field is only ever doubled
    comment: str
    newline: bytes

    @property
    def standard_sep(self) -> str:
        return self.sep if len(self.sep.encode()) == 1 else UNIT_SEPARATOR

    def records(self, lines: Iterator[str] | list[str]) -> Iterator[Fields]:
        """The records of standard CSV text, blank ones included."""
        reader = csv.reader(
            lines,
            delimiter=self.standard_sep,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
        )
        start = 0
        for cells in reader:
            yield Fields(cells, range(start, reader.line_num))
            start = reader.line_num


def lines_of(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def with_likeliest_separator(dialect: Dialect, head: str, preferred: str) -> Dialect:
    """The separator that splits the most rows, and splits them the most evenly."""
    if dialect.comment:
        head = re.sub(f"(?m)^{re.escape(dialect.comment)}.*", "", head)
    quote, edge = re.escape(dialect.quote), rf"[^{SEPARATORS}\r\n ]"
    # The head may end inside a quoted field.
    quoted = rf"(?<!{edge})(?:{quote}[^{quote}]*+(?:{quote}|\Z))++(?!{edge})" if quote else "(?!)"
    records = (match[0] for match in re.finditer(rf"(?:[^\r\n{quote}]++|{quoted}|[^\r\n])++", head))
    rows = [re.sub(quoted, "x", row) for row in islice(filter(str.strip, records), SAMPLE_ROWS)]

    def score(sep: str) -> tuple[int, ...]:
        counts = [row.count(sep) for row in rows]
        usual, agreeing = max(Counter(counts).items(), key=lambda pair: pair[::-1], default=(0, 0))
        split_at_end = len(list(takewhile(bool, reversed(counts))))
        # Commas stand inside values and names far more often than tabs and semicolons do.
        rank = 2 if sep == preferred != "," else int(sep in ";\t")
        return sum(map(bool, counts)), split_at_end, agreeing, rank, usual

    best = max(preferred + SEPARATORS, key=score)
    split_rows = score(best)[0]
    # A stray | or ; in one column of text does not make a table.
    is_one_column = best not in "".join(rows[:1]) and split_rows < max(2, len(rows) / 4)
    return replace(dialect, sep=preferred if is_one_column else best)
