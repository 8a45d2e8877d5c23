"""Dates and timestamps from text. What does not fit comes back as NULL."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lakeway.formats.cells.arrays import Mask, as_mask, cast_all, matches, only
from lakeway.formats.cells.date_patterns import usual_patterns
from lakeway.formats.cells.reading import Fit, Reading, Spelling
from lakeway.sql.types import TIMESTAMP, TIMESTAMP_NTZ

Integers = NDArray[np.int64]

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelt: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelt in (name, name[:3], str(number), f"{number:02}")
} | {"sept": 9}
_MINUTE = 60_000_000
_DAY = 1440 * _MINUTE
_FIRST_DAY = -719_162  # 0001-01-01


@dataclass
class Moments:
    """What a column of cells says, before it has a type."""

    valid: Mask
    has_time: Mask
    has_zone: Mask
    too_fine: Mask  # digits below a microsecond
    clock: Integers  # microseconds since 1970, as written
    offset: Integers  # microseconds ahead of UTC


def read_iso_dates(cells: pa.Array, reading: Reading) -> pa.Array | None:
    """The quick way, for cells that are all ISO 8601. None if there is any doubt."""
    if reading.spelling.date_patterns or (values := cast_all(cells, reading.type)) is None:
        return None
    # Arrow also takes the year 0, and 2026-01-01 10, which the full reader does not.
    is_short = pa.types.is_timestamp(reading.type) and _shortest(cells) < len("2026-01-01 10:00")
    earliest = pc.min(values).cast(pa.date32()).value or 0
    return None if is_short or earliest < _FIRST_DAY else values


def read_dates(cells: pa.Array, reading: Reading) -> pa.Array:
    """Trimmed cells in any spelling."""
    moments = read_moments(cells, reading.spelling)
    fits = moments.valid & ~(moments.too_fine & bool(reading.fit))
    if reading.type == pa.date32():
        fits &= ~moments.has_zone & (moments.clock % _DAY == 0)
        if reading.fit == Fit.TYPICAL:
            fits &= ~moments.has_time
        return pa.array((moments.clock // _DAY).astype(np.int32), pa.date32(), mask=~fits)
    if reading.type == TIMESTAMP_NTZ:
        return pa.array(moments.clock, TIMESTAMP_NTZ, mask=~fits | moments.has_zone)
    zone = reading.spelling.zone
    if zone is None and reading.fit == Fit.TYPICAL:
        fits &= moments.has_zone
    zoned = pa.array(moments.clock - moments.offset, TIMESTAMP, mask=~fits | ~moments.has_zone)
    local = pa.array(moments.clock, TIMESTAMP_NTZ, mask=~fits | moments.has_zone)
    return pc.coalesce(zoned, _in_zone(local, zone or "UTC"))


def read_moments(cells: pa.Array, spelling: Spelling) -> Moments:
    count = len(cells)
    moments = Moments(
        np.zeros(count, bool),
        np.zeros(count, bool),
        np.zeros(count, bool),
        np.zeros(count, bool),
        np.zeros(count, np.int64),
        np.zeros(count, np.int64),
    )
    unread = as_mask(cells.is_valid())
    for pattern in [*spelling.date_patterns, *usual_patterns(spelling.dates)]:
        rows = np.flatnonzero(unread)
        if not len(rows):
            break
        fields = pc.extract_regex(cells.take(rows), f"(?i)^(?:{pattern})$")
        if len(rows := rows[as_mask(fields.is_valid())]):
            unread[rows] = False
            for name, values in vars(_assemble(fields.drop_null())).items():
                getattr(moments, name)[rows] = values
    return moments


def _assemble(fields: pa.StructArray) -> Moments:
    """The moments that a pattern's groups spell."""

    def text(name: str) -> pa.Array:
        has_group = fields.type.get_field_index(name) >= 0
        return pc.ascii_lower(fields.field(name)) if has_group else pa.repeat("", len(fields))

    def given(name: str) -> Mask:
        return as_mask(pc.binary_length(text(name)).cast(pa.bool_()))

    year = _integers(text("year")) + 2000 * matches(text("year"), r"\d\d")
    month = np.where(given("month"), _month_numbers(text("month")), 1)
    day = np.where(given("day"), _integers(text("day")), 1)
    hour, minute, second = (_integers(text(name)) for name in ("hour", "minute", "second"))
    fraction = _integers(pc.ascii_rpad(text("fraction"), 12, "0"))

    valid = (year > 0) & (month > 0) & (minute < 60) & (second < 60)
    valid &= hour < np.where(given("half"), 13, 24)
    hour = np.where(given("half"), hour % 12 + 12 * matches(text("half"), "pm"), hour)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    valid &= dates.astype("datetime64[M]") == months
    clock = dates.astype(np.int64) * _DAY + (hour * 60 + minute) * _MINUTE
    clock += second * 10**6 + fraction // 10**6

    hhmm = _integers(pc.ascii_rpad(pc.replace_substring_regex(text("zone"), r"\D", ""), 4, "0"))
    valid &= (hhmm <= 1800) & (hhmm % 100 < 60)
    offset = (hhmm // 100 * 60 + hhmm % 100) * np.where(matches(text("zone"), "-.*"), -1, 1)
    too_fine = fraction % 10**6 > 0
    return Moments(valid, given("hour"), given("zone"), too_fine, clock, offset * _MINUTE)


def _integers(digits: pa.Array) -> Integers:
    integers: Integers = pc.ascii_lpad(digits, 1, "0").cast(pa.int64()).to_numpy()
    return integers


def _month_numbers(names: pa.Array) -> Integers:
    """Zero for what is no month."""
    found = pc.index_in(names, pa.array(_MONTH_NUMBERS)).fill_null(-1).to_numpy()
    numbers: Integers = np.array([*_MONTH_NUMBERS.values(), 0])[found]
    return numbers


def _in_zone(local: pa.Array, zone: str) -> pa.Array:
    """A repeated hour is its first; a time that the clocks skipped does not fit."""
    if zone == "UTC":
        return local.cast(TIMESTAMP)
    zoned = pc.assume_timezone(local, zone, ambiguous="earliest", nonexistent="latest")
    zoned = only(zoned, as_mask(pc.equal(pc.local_timestamp(zoned), local))).cast(TIMESTAMP)
    # Arrow knows of no daylight saving after 2037.
    is_late = pc.greater(pc.year(local), 2037).fill_null(False)
    shifts = list(map(ZoneInfo(zone).utcoffset, local.filter(is_late).to_pylist()))
    late = pc.subtract(local.filter(is_late), pa.array(shifts, pa.duration("us")))
    return pc.replace_with_mask(zoned, is_late, late.cast(TIMESTAMP))


def _shortest(cells: pa.Array) -> int:
    return int(pc.min(pc.binary_length(cells)).as_py() or 0)
