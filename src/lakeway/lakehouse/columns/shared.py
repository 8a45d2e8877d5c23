"""What the columns of one load share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import RLock
from typing import NamedTuple

import pyarrow as pa

from lakeway.formats.base import FileFormat


@dataclass
class Learning:
    format: FileFormat
    adds_fields: bool  # to the table's own structs
    lock: RLock = field(default_factory=RLock)  # held for every change to a column
    revision: int = 0
    column_count: int = 0
    saw_decimal_comma: bool = False


@dataclass(frozen=True)
class Origin:
    """Where the values of an array come from."""

    order: int  # of their batch in the load
    place: Callable[[int], str]
    file: str  # the first, if there are several

    def through(self, rows: Callable[[int], int]) -> "Origin":
        """The origin of values that belong to other rows, such as the elements of arrays."""
        return Origin(self.order, lambda index: self.place(rows(index)), self.file)


class Misfit(NamedTuple):
    row: int
    column: str
    value: str | None
    reason: str


class Converted(NamedTuple):
    values: pa.Array | None  # None if they are all NULL and the column has no type yet
    misfits: tuple[Misfit, ...] = ()
