"""Rows that have been copied and may be read again, each as a hash."""

import base64
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from numpy.typing import NDArray

from lakeway.formats.cells.arrays import Mask
from lakeway.formats.json.values import to_json_text

Hashes = NDArray[np.uint64]


def hashes_of(batch: pa.RecordBatch, columns: Sequence[str]) -> Hashes:
    """Of the values as text, which stays the same if a column's type widens."""
    own = dict(zip(map(str.lower, batch.schema.names), batch.columns, strict=True))
    parts = [_as_bytes(own.get(name.lower(), pa.nulls(len(batch)))) for name in columns]
    rows = pc.binary_join_element_wise(*parts, b"\x1f\x00").to_pylist()
    return np.fromiter(map(xxhash.xxh3_64_intdigest, rows), np.uint64, len(rows))


def _as_bytes(values: pa.Array) -> pa.Array:
    if values.type.num_fields:
        values = to_json_text(values)
    elif values.type != pa.binary():
        values = values.cast(pa.string())
    return values.cast(pa.binary()).fill_null(b"\x00null")


def joined(parts: Iterable[Hashes]) -> Hashes:
    return np.concatenate([np.zeros(0, np.uint64), *parts])


def pack(hashes: Hashes) -> str:
    return base64.b64encode(np.sort(hashes).astype("<u8").tobytes()).decode()


def unpack(text: str) -> Hashes:
    return np.frombuffer(base64.b64decode(text), "<u8")


class Tally:
    """Equal rows count one by one: if two were copied and three are read, one is new."""

    def __init__(self, hashes: Hashes) -> None:
        self._hashes, self._left = np.unique(hashes, return_counts=True)

    def __len__(self) -> int:
        return len(self._hashes)

    def take(self, hashes: Hashes) -> Mask:
        """Which of these are new."""
        order = np.argsort(hashes, kind="stable")
        ordered = hashes[order]
        places = np.minimum(np.searchsorted(self._hashes, ordered), len(self) - 1)
        earlier_equals = np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
        is_known = (self._hashes[places] == ordered) & (earlier_equals < self._left[places])
        np.subtract.at(self._left, places[is_known], 1)
        is_new = np.ones(len(hashes), bool)
        is_new[order[is_known]] = False
        return is_new

    def untaken(self) -> Hashes:
        return np.repeat(self._hashes, self._left)
