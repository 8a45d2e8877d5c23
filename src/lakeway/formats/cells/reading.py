"""One way to read the text of a column."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import pyarrow as pa

# 1234.5, 1,234.5 or 1.234,5
NumberStyle = Literal["plain", "point", "comma"]
# Which of 03/04/2026 is the day.
DateOrder = Literal["dmy", "mdy"]


class Fit(IntEnum):
    """How closely a cell must match its column's type."""

    DECLARED = 0  # A person chose the type: 007 is 7, and DOUBLE may round.
    EXACT = 1  # The type was inferred by an earlier load: no digit may be lost.
    TYPICAL = 2  # The type is still being inferred: 12.0 is no integer, and "yes" no boolean.


@dataclass(frozen=True)
class Spelling:
    """How numbers and dates are written."""

    numbers: NumberStyle | None = None
    dates: DateOrder | None = None
    date_patterns: tuple[str, ...] = ()  # regular expressions, tried before the usual forms
    zone: str | None = None  # of times that name none


@dataclass(frozen=True)
class Reading:
    type: pa.DataType
    fit: Fit
    spelling: Spelling
