"""Numbers from text. What does not fit comes back as NULL; nothing is rounded unasked."""

import math
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakeway.formats.cells.arrays import Mask, as_mask, cast_all, matches, only, text_layout
from lakeway.formats.cells.reading import Fit, NumberStyle, Reading

DOUBLE_DIGITS = 15  # A double holds any number with this many digits.

_EXPONENT = r"(?:e[+-]?\d{1,3})?"
_SPACES = r" \x{a0}\x{202f}"


def _grouped(marks: str) -> str:
    return rf"[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"


_POINT_MARKS = r",'\x{2019}" + _SPACES
_COMMA_MARKS = r"\." + _SPACES
SHAPES: dict[NumberStyle, str] = {
    "plain": rf"[+-]?(?:\d+\.?\d*|\.\d+){_EXPONENT}",
    "point": rf"[+-]?(?:(?:\d+|{_grouped(_POINT_MARKS)})(?:\.\d*)?|\.\d+){_EXPONENT}",
    "comma": rf"[+-]?(?:(?:\d+|{_grouped(_COMMA_MARKS)})(?:,\d+)?|,\d+){_EXPONENT}",
}
NOT_FINITE = r"[+-]?(?:nan|inf|infinity)"
# Such as 0042, +4722334455 and 2310009E13, which as numbers would lose characters.
CODE = r"[+-]?0\d.*|\+\d{7,}|\d{2,}e\d+"


def read_plain_numbers(cells: pa.Array, reading: Reading) -> pa.Array | None:
    """The quick way, for cells that all look like 12 or -3.5. None if there is any doubt."""
    if reading.spelling.numbers == "comma":
        return None
    data, offsets = text_layout(cells)
    starts, lengths = offsets[:-1], np.diff(offsets)
    # Arrow reads a decimal with a very long fraction, or a very small exponent, as zero.
    if pa.types.is_decimal(reading.type) and (lengths.max() > 38 or data.max() > ord("9")):
        return None
    first = data.take(starts, mode="clip")
    if first.min() <= ord("0"):
        if (negative := first == ord("-")).any():
            starts, lengths = starts + negative, lengths - negative
            first = data.take(starts, mode="clip")
        goes_on = (lengths > 1) & (data.take(starts + 1, mode="clip") != ord("."))
        if (goes_on & (first <= ord("0")) & (first != ord("."))).any():
            return None
    if (values := cast_all(cells, reading.type)) is None:
        return None
    if pa.types.is_floating(reading.type):
        if pc.any(pc.is_inf(values)).as_py():
            return None
        if reading.fit and data.max() > ord("9") and _has_code_with_e(cells):
            return None
        if reading.fit and _rounded(cells, values, lengths > DOUBLE_DIGITS).any():
            return None
    return values


def read_numbers(cells: pa.Array, reading: Reading) -> pa.Array:
    """Trimmed cells in any spelling."""
    plain = to_plain(cells, reading.spelling.numbers or "plain")
    if reading.fit:
        plain = only(plain, ~matches(cells, CODE))
    if pa.types.is_floating(reading.type):
        return _read_floats(cells, plain, reading)
    if pa.types.is_decimal(reading.type):
        return _read_decimals(plain, reading.type)
    if reading.fit == Fit.TYPICAL:
        plain = only(plain, matches(plain, r"-?\d+"))
    whole = _read_decimals(plain, pa.decimal128(19, 0))
    limit = 2 ** (reading.type.bit_width - 1)
    in_range = pc.and_(pc.greater_equal(whole, Decimal(-limit)), pc.less(whole, Decimal(limit)))
    return only(whole, as_mask(in_range)).cast(reading.type)


def to_plain(cells: pa.Array, style: NumberStyle) -> pa.Array:
    """The cells respelt like -1234.5, and NULL where they are no number in this style."""
    plain = pc.ascii_ltrim(only(cells, matches(cells, SHAPES[style])), "+")
    if style == "plain":
        return plain
    marks = _POINT_MARKS if style == "point" else _COMMA_MARKS
    return pc.replace_substring(pc.replace_substring_regex(plain, f"[{marks}]", ""), ",", ".")


def without_exponents(plain: pa.Array) -> pa.Array:
    scientific = matches(plain, ".*e.*")
    if not scientific.any():
        return plain
    expanded = [f"{Decimal(text):f}" for text in plain.filter(scientific).to_pylist()]
    return pc.replace_with_mask(plain, pa.array(scientific), pa.array(expanded))


def _read_decimals(plain: pa.Array, type_: pa.DataType) -> pa.Array:
    plain = without_exponents(plain)
    whole_digits = type_.precision - type_.scale
    fits = matches(plain, rf"-?0*\d{{0,{whole_digits}}}(?:\.\d{{0,{type_.scale}}}0*)?")
    if (pc.max(pc.binary_length(plain)).as_py() or 0) > type_.precision:
        # Arrow counts trailing zeros as digits.
        plain = pc.replace_substring_regex(plain, r"(\.\d+?)0+$", r"\1")
        plain = pc.replace_substring_regex(plain, r"(\d)\.0$", r"\1")
    return only(plain, fits).cast(type_)


def _read_floats(cells: pa.Array, plain: pa.Array, reading: Reading) -> pa.Array:
    values = plain.cast(reading.type)
    fits = ~as_mask(pc.is_inf(values))
    if reading.fit:
        fits &= ~_rounded(plain, values, matches(plain, rf".{{{DOUBLE_DIGITS + 1},}}|.*e-3\d\d"))
    not_finite = only(cells, matches(cells, NOT_FINITE)).cast(reading.type)
    return pc.coalesce(only(values, fits), not_finite)


def _has_code_with_e(cells: pa.Array) -> bool:
    data, _ = text_layout(cells)
    after_e = data.take(np.flatnonzero(data | 0x20 == ord("e")) + 1, mode="clip")
    return bool((after_e >= ord("0")).any() and matches(cells, CODE).any())


def _rounded(plain: pa.Array, values: pa.Array, long: Mask) -> Mask:
    """Which of the long cells have digits that their double has lost."""
    rounded = np.zeros(len(plain), bool)
    if not long.any():
        return rounded
    # Most long numbers were printed from a double, and print the same again.
    doubtful = long & as_mask(pc.not_equal(values.cast(pa.string()), plain))
    pairs = zip(
        plain.filter(doubtful).to_pylist(), values.filter(doubtful).to_pylist(), strict=True
    )
    rounded[doubtful] = [not double_holds(text, value) for text, value in pairs]
    return rounded


def double_holds(text: str, value: float) -> bool:
    """Whether printing `value` with as many digits as `text` has gives the same number."""
    if not math.isfinite(value):
        return False
    mantissa, exponent, _ = text.lower().partition("e")
    digits = mantissa.lstrip("-").replace(".", "")
    if not exponent and "." not in mantissa:
        return abs(value) < 2**53
    significant = len(digits.strip("0")) or 1
    printed = Decimal(f"{value:.{significant - 1}e}")
    return (significant <= 17 or bool(exponent)) and printed == Decimal(text)
