"""Short forms of array operations that the cell readers share."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def as_array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()  # This copies.


def as_mask(flags: pa.Array) -> Mask:
    mask: Mask = flags.fill_null(False).to_numpy(zero_copy_only=False)
    return mask


def matches(cells: pa.Array, pattern: str) -> Mask:
    """Which cells match the whole pattern, in any letter case."""
    return as_mask(pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True))


def only(values: pa.Array, keep: Mask) -> pa.Array:
    """The values, with NULL wherever `keep` is false."""
    return values if keep.all() else values.take(pa.array(np.arange(len(keep)), mask=~keep))


def cast_all(cells: pa.Array, type_: pa.DataType) -> pa.Array | None:
    """None unless Arrow can read every cell."""
    try:
        cells[:16].cast(type_)  # A failing cast goes on to the end, and is slow for each cell.
        return cells.cast(type_)
    except pa.ArrowInvalid:
        return None


def text_layout(cells: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes of a string array, and where in them each cell starts and the last one ends."""
    _, offsets, data = cells.buffers()
    return (
        np.frombuffer(data or b"\0", np.uint8),
        np.frombuffer(offsets, np.int32, len(cells) + 1, cells.offset * 4),
    )
