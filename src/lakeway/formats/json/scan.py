"""Find the structure of JSON text without parsing its values."""

import numpy as np
from numpy.typing import NDArray

from lakeway.formats.cells.numbers import DOUBLE_DIGITS
from lakeway.formats.textual import Bytes

Positions = NDArray[np.intp]


def brackets(data: Bytes) -> tuple[Positions, Positions]:
    """Where the brackets outside strings are, and how deep the text is after each."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    text = np.frombuffer(data, np.uint8)
    folded = text | 0x20  # turns [ into { and ] into }
    found = np.flatnonzero((folded == ord("{")) | (folded == ord("}")))
    found = found[np.searchsorted(np.flatnonzero(text == ord('"')), found) % 2 == 0]
    return found, np.cumsum(np.where(folded[found] == ord("{"), 1, -1))


def may_have_long_fraction(data: Bytes) -> bool:
    """Whether a number here may have more digits than a double holds."""
    is_digit = np.frombuffer(data, np.uint8) - np.uint8(ord(".")) <= ord("9") - ord(".")
    # A run that long covers three whole groups of four bytes, which is quick to look for.
    groups = is_digit[: len(is_digit) // 4 * 4].view(np.uint32) == 0x01010101
    middles = np.flatnonzero(groups[:-2] & groups[1:-1] & groups[2:]) * 4
    around = is_digit.take(middles[:, None] + np.arange(-4, 16), mode="clip")
    runs = np.lib.stride_tricks.sliding_window_view(around, DOUBLE_DIGITS + 1, axis=1)
    return bool(runs.all(axis=2).any())
