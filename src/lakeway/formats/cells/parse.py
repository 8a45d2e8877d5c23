"""Read text cells as one type, and tell which of them do not fit."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakeway.formats.cells.arrays import Mask, as_mask, matches, only
from lakeway.formats.cells.dates import read_dates, read_iso_dates
from lakeway.formats.cells.numbers import read_numbers, read_plain_numbers
from lakeway.formats.cells.reading import Fit, Reading

# These mean NULL in any column but one of text.
NO_VALUE = r"|null|\\N|#?n/a|na"


class Parsed(NamedTuple):
    values: pa.Array
    misfits: Mask | None = None  # None if every cell fits


def parse(cells: pa.Array, reading: Reading) -> Parsed:
    type_ = reading.type
    if type_ in (pa.string(), pa.binary()):
        return Parsed(cells.cast(type_))
    if cells.null_count == len(cells):
        return Parsed(pa.nulls(len(cells), type_))
    if is_number(type_) and (values := read_plain_numbers(cells, reading)) is not None:
        return Parsed(values)
    if pa.types.is_temporal(type_) and (values := read_iso_dates(cells, reading)) is not None:
        return Parsed(values)
    # Each distinct cell is read once.
    encoded = cells.dictionary_encode()
    distinct = with_values(encoded.dictionary)
    values = _read(distinct, reading)
    unfit = pc.and_(distinct.is_valid(), values.is_null())
    misfits = as_mask(unfit.take(encoded.indices)) if unfit.true_count else None
    return Parsed(values.take(encoded.indices), misfits)


def with_values(cells: pa.Array) -> pa.Array:
    """The cells trimmed, and NULL where they only say that there is no value."""
    trimmed = pc.utf8_trim_whitespace(cells)
    return only(trimmed, ~matches(trimmed, NO_VALUE))


def is_number(type_: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_integer(type_) or types.is_floating(type_) or types.is_decimal(type_))


def _read(cells: pa.Array, reading: Reading) -> pa.Array:
    if is_number(reading.type):
        return read_numbers(cells, reading)
    if pa.types.is_temporal(reading.type):
        return read_dates(cells, reading)
    if reading.type == pa.bool_():
        typical = reading.fit == Fit.TYPICAL
        true = matches(cells, "true" if typical else "true|t|yes|y|1")
        false = matches(cells, "false" if typical else "false|f|no|n|0")
        return pa.array(true, mask=~np.logical_or(true, false))
    return pa.nulls(len(cells), reading.type)
