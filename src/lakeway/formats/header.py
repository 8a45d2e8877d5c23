"""Find the row of column names in a sheet of cells, and the rows around it that are no data."""

import re
from collections import Counter
from collections.abc import Sequence

from lakeway.core.errors import LakewayError
from lakeway.core.wording import excerpt
from lakeway.formats.base import MAX_COLUMNS

Row = Sequence[str]
SAMPLE_ROWS = 60

_VALUE = re.compile(r"\s*[+-]?\d[\d.,:/ T+Z-]*")
_PERIOD = re.compile(r"\s*(?:(?:19|20)\d\d(?:[-/.]\d\d?){0,2}|(?:\d\d?[-/.]){2}\d{2,4})\s*")
_TOTAL = re.compile(r"\W*(grand )?(total|totals|sum)\b:?\"?\s*[,;|\t]", re.IGNORECASE)
_UNNAMED = re.compile(r"_c\d+")


def find_header(rows: Sequence[Row], place: str, remedy: str) -> int | None:
    """The index of the first row that is no title, or None if all are blank."""
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    used = [index for index, count in enumerate(filled) if count]
    if not used:
        return None
    width = Counter(len(rows[index]) for index in reversed(used[len(used) // 2 :])).most_common(1)
    full = max(filled[index] for index in used if len(rows[index]) == width[0][0])

    def is_title(index: int) -> bool:
        if filled[index] >= full or (filled[index] == full - 1 and not rows[index][0].strip()):
            return False
        gap = next((at for at in range(index, len(rows)) if not filled[at]), len(rows))
        stands_apart = max(filled[index:gap]) < full and _starts_table(rows[gap:], full)
        return filled[index] * 2 <= full or stands_apart

    header = next(index for index in used if not is_title(index))
    if header > used[0] and filled[header - 1] and not _is_sure(rows, header):
        raise LakewayError(
            f"either {_show(rows[used[0]])} is a title above the header {_show(rows[header])}, "
            "or it is the header and the rows below have too many fields",
            place=place,
            remedy=remedy,
        )
    return header


def looks_like_data(header: Row) -> bool:
    """Whether a row holds numbers or dates, other than periods that head columns of a report."""
    values = [cell for cell in header if _VALUE.fullmatch(cell)]
    are_periods = len(set(values)) == len(values) > 1 and all(map(_PERIOD.fullmatch, values))
    ends_with_them = list(header[len(header) - len(values) :]) == values
    return bool(values) and not (are_periods and ends_with_them and len(values) < len(header))


def missing_header_error(header: Row, place: str, remedy: str) -> LakewayError:
    cause = f"the first row, {_show(header)}, looks like data rather than column names"
    return LakewayError(cause, place=place, remedy=remedy)


def column_names(header: Row, place: str) -> list[str]:
    """Trimmed and distinct: the first column is _c0 if it has no name, and a second id is id_2."""
    if len(header) > MAX_COLUMNS:
        raise LakewayError(
            f"{len(header):,} columns are more than the limit of {MAX_COLUMNS:,}",
            place=place,
            remedy="Check the format and the separator.",
        )
    names: dict[str, str] = {}
    repeats = Counter[str]()
    for position, cell in enumerate(header):
        name = base = " ".join(cell.strip().splitlines()) or f"_c{position}"
        while name.lower() in names:
            repeats[base] += 1
            name = f"{base}_{repeats[base] + 1}"
        names[name.lower()] = name
    return list(names.values())


def is_unnamed(name: str) -> bool:
    return bool(_UNNAMED.fullmatch(name))


def title_notes(rows: Sequence[Row], place: str) -> tuple[str, ...]:
    titles = [row for row in rows if "".join(row).strip()]
    return (f"{place}: skipped {_show(titles[0])} above the header",) if titles else ()


def total_notes(last_row: str, place: str) -> tuple[str, ...]:
    """A row of totals may as well be data, so it is loaded and pointed out."""
    if not _TOTAL.match(last_row):
        return ()
    return (f"{place}: the last row, {excerpt(last_row, 60)}, looks like a total, and is loaded",)


def _starts_table(rows: Sequence[Row], full: int) -> bool:
    cells = next((row for row in rows if "".join(row).strip()), [])
    return sum(1 for cell in cells if cell.strip()) == full and not looks_like_data(cells)


def _is_sure(rows: Sequence[Row], header: int) -> bool:
    """Whether the line above reads like a title, or numbers below set the header apart."""
    above = [cell.strip() for cell in rows[header - 1] if cell.strip()]
    has_values_below = any(_VALUE.fullmatch(cell) for row in rows[header + 1 :] for cell in row)
    return (len(above) == 1 and not re.fullmatch(r"[\w-]+", above[0])) or has_values_below


def _show(row: Row) -> str:
    return excerpt(", ".join(cell for cell in row if cell.strip()), 60)
