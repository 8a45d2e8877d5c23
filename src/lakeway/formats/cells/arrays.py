"""Short forms of array operations that the cell readers share."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def as_mask(flags: pa.Array) -> Mask:
    mask: Mask = flags.fill_null(False).to_numpy(zero_copy_only=False)
    return mask


def matches(cells: pa.Array, pattern: str) -> Mask:
    """Which cells match the whole pattern, in any letter case."""
    return as_mask(pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True))


def only(values: pa.Array, keep: Mask) -> pa.Array:
    """The values, with NULL wherever `keep` is false."""
    return values if keep.all() else values.take(pa.array(np.arange(len(keep)), mask=~keep))


def text_layout(cells: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes of a string array, and where in them each cell starts and the last one ends."""
    _, offsets, data = cells.buffers()
    return (
        np.frombuffer(data or b"\0", np.uint8),
        np.frombuffer(offsets, np.int32, len(cells) + 1, cells.offset * 4),
    )
