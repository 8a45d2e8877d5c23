"""The keys of a batch, for finding the stored rows that have them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lakeway.formats.cells.arrays import Mask, as_array, as_mask

Codes = NDArray[np.uint64]


def sortable(values: pa.Array) -> pa.Array:
    """Values that Arrow can search, equal just where SQL finds the given ones equal."""
    if pa.types.is_floating(values.type):
        return pc.add(values, pa.scalar(0, values.type)).cast(pa.string())  # -0.0 is 0.0.
    return values.cast(pa.string()) if pa.types.is_decimal(values.type) else values


class _Column:
    def __init__(self, values: pa.Array) -> None:
        self.has_null = values.null_count > 0
        self.distinct = values.unique().drop_null().sort()

    def between(self, bounds: pa.Array) -> pa.Array:
        first = pc.search_sorted(self.distinct, bounds[0]).as_py()
        return self.distinct[
            first : pc.search_sorted(self.distinct, bounds[1], side="right").as_py()
        ]

    def may_have(self, values: pa.Array) -> Mask:
        """A quick test, which may let too many through."""
        if values.null_count:
            return np.ones(len(values), bool)
        extremes = pc.min_max(values)
        near = self.between(pa.array([extremes["min"], extremes["max"]], values.type))
        is_quicker = len(near) <= len(values)  # The set is hashed anew in each call.
        return as_mask(pc.is_in(values, near)) if is_quicker else np.ones(len(values), bool)

    def find(self, values: pa.Array) -> tuple[Codes, Mask]:
        """A number for each value, and whether the batch has that value."""
        count, is_null = len(self.distinct), as_mask(values.is_null())
        if not count:
            return np.zeros(len(values), np.uint64), is_null & self.has_null
        places = np.minimum(
            pc.search_sorted(self.distinct, values).fill_null(0).to_numpy(), count - 1
        )
        found = as_mask(pc.equal(self.distinct.take(places), values))
        return np.where(is_null, count, places), found | (is_null & self.has_null)


class KeyIndex:
    """Among very many keys, two may share a code. That costs some work, and changes no result."""

    def __init__(self, keys: pa.Table) -> None:
        columns = [sortable(as_array(column)) for column in keys.columns]
        self._columns = list(map(_Column, columns))
        self._codes: Codes | None = None
        if len(columns) == 1:
            distinct = len(self._columns[0].distinct) + self._columns[0].has_null
        else:
            self._codes = np.sort(self._find(columns)[0])
            distinct = np.count_nonzero(np.diff(self._codes)) + 1
        self.has_repeats = bool(distinct < len(keys))

    def may_lie_within(self, position: int, bounds: pa.Array) -> bool:
        """Whether a value of this key column may be among stored values with these bounds."""
        column = self._columns[position]
        return column.has_null or len(column.between(bounds)) > 0

    def mask(self, keys: pa.RecordBatch) -> Mask:
        columns = list(map(sortable, keys.columns))
        lead = max(range(len(columns)), key=lambda at: len(self._columns[at].distinct))
        mask = self._columns[lead].may_have(columns[lead]).copy()
        codes, found = self._find([column.filter(mask) for column in columns])
        if self._codes is not None:
            places = np.minimum(np.searchsorted(self._codes, codes), len(self._codes) - 1)
            found &= self._codes[places] == codes
        mask[mask.copy()] = found
        return mask

    def _find(self, columns: Sequence[pa.Array]) -> tuple[Codes, Mask]:
        codes, found = np.zeros(len(columns[0]), np.uint64), np.ones(len(columns[0]), bool)
        for column, values in zip(self._columns, columns, strict=True):
            own, is_there = column.find(values)
            codes = codes * np.uint64((len(column.distinct) + 1) | 1) + own.astype(np.uint64)
            found &= is_there
        return codes, found
