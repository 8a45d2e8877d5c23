"""A column of simple values: anything but structs, arrays and maps."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakeway.core.errors import LakewayError
from lakeway.formats.base import Typing
from lakeway.formats.cells.arrays import Mask, as_mask, matches, only
from lakeway.formats.cells.parse import Parsed, is_number, parse
from lakeway.formats.cells.reading import Fit, Reading, Spelling
from lakeway.formats.json.values import JSON_TEXT
from lakeway.lakehouse.columns.cell_reader import CellReader
from lakeway.lakehouse.columns.shared import Converted, Learning, Misfit, Origin
from lakeway.sql.types import common_type, storage_type, type_name, widens_to

# What JSON's own kinds teach a column, as a cell of each.
_JSON_EXAMPLES = {pa.int64(): "0", pa.float64(): "0.0", pa.bool_(): "true"}


class Simple:
    def __init__(
        self, path: str, learning: Learning, type_: pa.DataType | None, fit: Fit, casts: bool
    ) -> None:
        self._path = path
        self._learning = learning
        self._given_type = type_
        self._fit = fit
        self._casts = casts  # a typed file's values to the given type, even where that narrows
        self._file_type: pa.DataType | None = None  # as typed files have it
        self.reader = CellReader(learning, type_, fit)

    @property
    def type(self) -> pa.DataType | None:
        return self.reader.type if self._file_type is None else self._file_type

    def convert(self, values: pa.Array, origin: Origin, typing: Typing) -> Converted:
        if typing == "typed":
            return self._convert_typed(values, origin)
        if self._file_type is not None:  # A folder's name fills a column that other files have.
            return self._checked(
                values, parse(values, Reading(self._file_type, Fit.EXACT, Spelling()))
            )
        if not self._learning.format.infers_types:
            self.reader.keep_as_text()
        if typing == "text":
            return self._read(values, origin)
        if values.type == JSON_TEXT:
            cells, strings = _unquoted(values.storage)
            return self._read(cells, origin, strings)
        if values.type == pa.string():
            return self._read(values, origin, strings=values)
        self.reader.expect(_JSON_EXAMPLES[values.type], origin)
        if values.type == self.type:
            return Converted(values)
        converted = self._read(values.cast(pa.string()), origin)
        if values.type == pa.float64() and (converted.misfits or self.type == pa.string()):
            self._learning.require_json_text(self._path, origin)
        return converted

    def _read(self, cells: pa.Array, origin: Origin, strings: pa.Array | None = None) -> Converted:
        parsed = self.reader.read(cells, origin, strings)
        if parsed and parsed.misfits is not None and self._takes_fractions(cells, parsed):
            parsed = self.reader.read(cells, origin, strings)
        return self._checked(cells, parsed)

    def _takes_fractions(self, cells: pa.Array, parsed: Parsed) -> bool:
        """Widen a column that was only inferred to hold whole numbers, if that is all it takes."""
        is_inferred = self._fit == Fit.EXACT and parsed.values.type == pa.int64()
        if not (is_inferred and self._may_widen(pa.int64(), pa.int64())):
            return False
        fractions = Reading(pa.float64(), Fit.EXACT, Spelling(numbers="plain"))
        misfits = parse(cells.filter(parsed.misfits), fractions).misfits
        if misfits is not None and misfits.all():
            return False
        with self._learning.lock:
            if self.reader.type == pa.int64():
                self.reader = CellReader(self._learning, pa.float64(), self._fit)
                self._learning.revision += 1
        return True

    def _checked(self, cells: pa.Array, parsed: Parsed | None) -> Converted:
        if parsed is None or parsed.misfits is None:
            return Converted(parsed and parsed.values)
        reason = f"does not fit the column's type, {type_name(parsed.values.type)}"
        return Converted(parsed.values, self._misfits(cells, parsed.misfits, reason))

    def _convert_typed(self, values: pa.Array, origin: Origin) -> Converted:
        stored, misfits = self._stored(values)
        target = self._given_type
        if target is None and self.reader.type is not None:  # as a folder's name gave it
            return self._read(stored.cast(pa.string()), origin)
        if target is None or self._may_widen(target, stored.type):
            target = self._widen(stored.type, origin)
        if widens_to(stored.type, target):
            return Converted(stored.cast(target), misfits)
        if stored.type == pa.string() or self._casts:
            return self._read(values.cast(pa.string()) if self._casts else stored, origin)
        raise mismatch(self._path, origin, stored.type, target)

    def _may_widen(self, own: pa.DataType, arriving: pa.DataType) -> bool:
        if not self._learning.widens or self._casts or "." in self._path:
            return False
        is_same_family = pa.types.is_floating(own) == pa.types.is_floating(arriving)
        return is_number(own) and is_number(arriving) and is_same_family

    def _widen(self, type_: pa.DataType, origin: Origin) -> pa.DataType:
        with self._learning.lock:
            known = self.type
            common = type_ if known is None else common_type(known, type_)
            if common is None:
                raise mismatch(self._path, origin, type_, known)
            self._learning.revision += known is not None and common != known
            self._file_type = common
            return common

    def _stored(self, values: pa.Array) -> tuple[pa.Array, tuple[Misfit, ...]]:
        type_ = storage_type(values.type)
        if pa.types.is_duration(values.type):
            counts = values.cast(pa.int64()).cast(pa.string())
            return pc.binary_join_element_wise(counts, values.type.unit, " "), ()
        if not (pa.types.is_timestamp(values.type) and values.type.unit == "ns"):
            return values.cast(type_), ()
        stored = pc.floor_temporal(values.cast(pa.timestamp("ns")), unit="microsecond")
        too_fine = as_mask(pc.not_equal(stored.cast(pa.int64()), values.cast(pa.int64())))
        too_fine &= bool(self._fit)
        reason = f"has nanoseconds, and {type_name(type_)} holds microseconds"
        return only(stored.cast(type_), ~too_fine), self._misfits(values, too_fine, reason)

    def _misfits(self, values: pa.Array, mask: Mask, reason: str) -> tuple[Misfit, ...]:
        texts = values.filter(mask).cast(pa.string()).to_pylist()
        rows = np.flatnonzero(mask).tolist()
        return tuple(
            Misfit(row, self._path, text, reason) for row, text in zip(rows, texts, strict=True)
        )


def mismatch(path: str, origin: Origin, found: pa.DataType, expected: pa.DataType) -> LakewayError:
    return LakewayError(
        f"column {path} is {type_name(storage_type(found))} here, "
        f"but {type_name(expected)} in the table or an earlier file",
        place=origin.file,
        remedy="To convert it, declare the table's type in `columns` (--column), or CAST it. "
        "In a copy, merge_schema lets a column of numbers widen.",
    )


def _unquoted(texts: pa.Array) -> tuple[pa.Array, pa.Array | None]:
    """JSON text as cells, and those of them that are neither numbers nor booleans."""
    is_string = as_mask(pc.starts_with(texts, '"'))
    is_other = is_string | matches(texts, r"(?s)[\[{].*")
    if is_string.any():
        plain = [json.loads(text) for text in texts.filter(is_string).to_pylist()]
        texts = pc.replace_with_mask(texts, pa.array(is_string), pa.array(plain))
    return texts, texts.filter(is_other) if is_other.any() else None
