"""Choose how to read a column from a few of its cells."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from lakeway.formats.cells import numbers
from lakeway.formats.cells.arrays import Mask, matches
from lakeway.formats.cells.dates import read_moments
from lakeway.formats.cells.parse import is_number, parse
from lakeway.formats.cells.reading import Fit, NumberStyle, Reading, Spelling
from lakeway.sql.types import MAX_PRECISION, TIMESTAMP, TIMESTAMP_NTZ

# A quick test that spares most text the slow ones.
_MAY_BE_TYPED = re.compile(
    rf"true|false|{numbers.NOT_FINITE}|[+-]?[.,]?\d.{{0,100}}|[a-z]{{3,9}}\W.{{0,15}}\d{{4}}.{{0,40}}",
    re.IGNORECASE,
)
# 192.168.100.200 and 123 456 789 are no numbers, unless some cell shows a decimal mark.
_PROOF: dict[NumberStyle, str] = {"point": r".*[,.'\x{2019}].*", "comma": ".*,.*"}


def infer(cells: pa.Array, given: Spelling, *, dates_only: bool = False) -> list[Reading]:
    """The readings that fit all these trimmed cells, likeliest first. Two if they are ambiguous.

    None at all means that the column is text.
    """
    if not given.date_patterns and not all(map(_MAY_BE_TYPED.fullmatch, cells.to_pylist())):
        return []
    families = [_date_readings]
    if not dates_only:
        families.insert(len(families) if given.date_patterns else 0, _number_readings)
        families.append(_boolean_readings)
    for family in families:
        if readings := list(family(cells, given)):
            return readings
    return []


def spellings(cells: pa.Array, type_: pa.DataType, given: Spelling) -> list[Spelling]:
    """The spellings in which all these cells are numbers, or all are dates."""
    if is_number(type_):
        styles = [given.numbers] if given.numbers else _number_styles(cells)
        return [replace(given, numbers=style) for style in styles]
    if given.dates or read_moments(cells, given).valid.all():
        return [given]
    ordered = [replace(given, dates="dmy"), replace(given, dates="mdy")]
    return [spelling for spelling in ordered if read_moments(cells, spelling).valid.all()]


def lack_proof(cells: pa.Array) -> Mask:
    """Which cells are numbers only if some other cell shows that they are."""
    return matches(cells, rf"{numbers.NOT_FINITE}|-?[1-9]\d{{0,2}}([. \x{{a0}}\x{{202f}}]\d{{3}})*")


def in_any_spelling(cells: pa.Array, type_: pa.DataType, given: Spelling) -> Mask:
    """Which cells are numbers, or dates, however they are spelt."""
    if is_number(type_):
        return matches(cells, "|".join(numbers.SHAPES.values()))
    day_first, month_first = replace(given, dates="dmy"), replace(given, dates="mdy")
    return read_moments(cells, day_first).valid | read_moments(cells, month_first).valid


def _number_styles(cells: pa.Array) -> list[NumberStyle]:
    def all_match(style: NumberStyle) -> bool:
        return bool(matches(cells, f"{numbers.SHAPES[style]}|{numbers.NOT_FINITE}").all())

    if all_match("plain"):
        # 1.234 may be thousands, which matters if other columns have decimal commas.
        return ["plain", "comma"] if _has(cells, r".*\..*") and all_match("comma") else ["plain"]
    return [style for style, proof in _PROOF.items() if all_match(style) and _has(cells, proof)]


def _number_readings(cells: pa.Array, given: Spelling) -> Iterator[Reading]:
    if not _has(cells, r".*\d.*"):
        return
    for spelling in spellings(cells, pa.float64(), given):
        types = _number_types(numbers.to_plain(cells, spelling.numbers or "plain"))
        yield from _first_that_fits(cells, types, spelling)


def _number_types(plain: pa.Array) -> Iterator[pa.DataType]:
    if _has(plain, ".*[.e].*") or plain.null_count:
        yield pa.float64()
    else:
        yield pa.int64()
    fractions = pc.replace_substring_regex(numbers.without_exponents(plain), r"^[^.]*\.?", "")
    if (scale := pc.max(pc.binary_length(fractions)).as_py() or 0) <= MAX_PRECISION:
        yield pa.decimal128(MAX_PRECISION, scale)


def _date_readings(cells: pa.Array, given: Spelling) -> Iterator[Reading]:
    types = [pa.date32(), TIMESTAMP] if given.zone else [pa.date32(), TIMESTAMP_NTZ, TIMESTAMP]
    for spelling in spellings(cells, pa.date32(), given):
        yield from _first_that_fits(cells, iter(types), spelling)


def _boolean_readings(cells: pa.Array, given: Spelling) -> Iterator[Reading]:
    return _first_that_fits(cells, iter([pa.bool_()]), given)


def _first_that_fits(
    cells: pa.Array, types: Iterator[pa.DataType], spelling: Spelling
) -> Iterator[Reading]:
    for type_ in types:
        reading = Reading(type_, Fit.TYPICAL, spelling)
        if parse(cells, reading).misfits is None:
            yield reading
            return


def _has(cells: pa.Array, pattern: str) -> bool:
    return bool(matches(cells, pattern).any())
