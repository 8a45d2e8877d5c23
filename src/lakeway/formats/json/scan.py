"""Find the structure of JSON text without parsing its values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lakeway.formats.cells.numbers import DOUBLE_DIGITS
from lakeway.formats.textual import Bytes

Positions = NDArray[np.intp]

_IN_A_NUMBER = np.isin(np.arange(256), list(b"0123456789.eE+-"))
_BEFORE_A_VALUE = np.isin(np.arange(256), list(b":,[ \t\r\n"))


def brackets(data: Bytes) -> tuple[Positions, Positions]:
    """Where the brackets outside strings are, and how deep the text is after each."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    text = np.frombuffer(data, np.uint8)
    folded = text | 0x20  # turns [ into { and ] into }
    found = np.flatnonzero((folded == ord("{")) | (folded == ord("}")))
    found = found[np.searchsorted(np.flatnonzero(text == ord('"')), found) % 2 == 0]
    return found, np.cumsum(np.where(folded[found] == ord("{"), 1, -1))


def long_fractions(data: Bytes) -> pa.Array:
    """The numbers with a point that may have more digits than a double holds."""
    if not _has_long_run_of_digits(data):
        return pa.array([], pa.string())
    text = np.frombuffer(data, np.uint8)
    edges = np.flatnonzero(np.diff(_IN_A_NUMBER[text], prepend=False, append=False))
    starts, ends = edges[0::2], edges[1::2]
    is_long = (ends - starts > DOUBLE_DIGITS) & _BEFORE_A_VALUE[text[starts - 1]]
    # Cut at these offsets, the text falls into numbers and the stretches between them.
    offsets = np.append(edges.reshape(-1, 2)[is_long], len(data)).astype(np.int32)
    pieces = pa.Array.from_buffers(
        pa.binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    )
    numbers = pieces.take(np.arange(0, len(pieces), 2)).cast(pa.string())
    return numbers.filter(pc.match_substring(numbers, "."))


def _has_long_run_of_digits(data: Bytes) -> bool:
    is_digit = np.frombuffer(data, np.uint8) - np.uint8(ord(".")) <= ord("9") - ord(".")
    # A run that long covers three whole groups of four bytes, which is quick to look for.
    groups = is_digit[: len(is_digit) // 4 * 4].view(np.uint32) == 0x01010101
    middles = np.flatnonzero(groups[:-2] & groups[1:-1] & groups[2:]) * 4
    if len(middles) > 1000:
        return True  # Looking closer would cost as much as finding the numbers.
    around = is_digit.take(middles[:, None] + np.arange(-4, 16), mode="clip")
    runs = np.lib.stride_tricks.sliding_window_view(around, DOUBLE_DIGITS + 1, axis=1)
    return bool(runs.all(axis=2).any())
