"""What the columns of one load share."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import RLock
from typing import NamedTuple

import pyarrow as pa

from lakeway.formats.base import FileFormat
from lakeway.formats.cells.arrays import Mask


class ReadAgainError(Exception):
    """Chunks must be read again, since more of their JSON is wanted as text."""


@dataclass
class Learning:
    format: FileFormat
    adds_fields: bool  # to the table's own structs
    widens: bool = False
    lock: RLock = field(default_factory=RLock)  # held for every change to a column
    revision: int = 0
    column_count: int = 0
    suspects_decimal_commas: bool = False
    # The lower-case paths of the columns that want JSON as it was written.
    text_paths: frozenset[str] = frozenset()

    def suspect_decimal_commas(self) -> None:
        """From here on 1.234 may be a thousand, so the columns look at all their cells again."""
        with self.lock:
            self.revision += not self.suspects_decimal_commas
            self.suspects_decimal_commas = True

    def require_json_text(self, path: str, origin: "Origin") -> None:
        """Parsed JSON has lost its nulls, its order of keys and the spelling of its numbers."""
        if path.lower() not in origin.text_paths:
            with self.lock:
                self.text_paths |= {path.lower()}
            raise ReadAgainError


@dataclass(frozen=True)
class Origin:
    """Where the values of an array come from."""

    order: int  # of their batch in the load
    place: Callable[[int], str]
    file: str  # the first, if there are several
    text_paths: frozenset[str]  # as they were when the values were parsed

    def through(self, rows: Callable[[int], int]) -> "Origin":
        """The origin of values that belong to other rows, such as the elements of arrays."""
        return replace(self, place=lambda index: self.place(rows(index)))


@dataclass(frozen=True)
class Cell:
    """A cell worth telling the user about."""

    order: int
    place: str
    text: str

    @classmethod
    def first(cls, cells: pa.Array, among: Mask, origin: Origin) -> "Cell":
        row = int(among.argmax())
        return cls(origin.order, origin.place(row), cells[row].as_py())


class Misfit(NamedTuple):
    row: int
    column: str
    value: str | None
    reason: str


class Converted(NamedTuple):
    values: pa.Array | None  # None if they are all NULL and the column has no type yet
    misfits: tuple[Misfit, ...] = ()
