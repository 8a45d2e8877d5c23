"""Find the row of column names in a sheet of cells, and the rows around it that are no data."""

import re
from collections import Counter
from collections.abc import Sequence

from lakeway.core.errors import LakewayError
from lakeway.core.wording import excerpt
from lakeway.formats.base import MAX_COLUMNS
from lakeway.formats.cells.parse import NO_VALUE

Row = Sequence[str]
SAMPLE_ROWS = 60

_VALUE = re.compile(r"\s*[+-]?\d[\d.,:/ T+Z-]*")
_PERIOD = re.compile(r"\s*(?:(?:19|20)\d\d(?:[-/.]\d\d?){0,2}|(?:\d\d?[-/.]){2}\d{2,4})\s*")
_TOTAL = re.compile(r"\W*(grand )?(total|totals|sum)\b:?\"?\s*[,;|\t]", re.IGNORECASE)
_NO_VALUE = re.compile(NO_VALUE, re.IGNORECASE)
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
        gap = next((at for at in range(index, len(rows)) if not filled[at]), len(rows))
        table = next((at for at in used if at > gap), None)
        if table is not None and filled[table] == full:
            is_narrower = max(filled[index:gap]) < full and not looks_like_data(rows[table:])
            words = [cell for row in (*rows[index:gap], rows[table]) for cell in row]
            is_brief = gap - index <= 3 and not any(map(_VALUE.fullmatch, words))
            if is_narrower or (is_brief and table + 1 in used and _heads_values(rows, table)):
                return True
        # pandas leaves the name of its index empty.
        lacks_only_first = filled[index] == full - 1 and not rows[index][0].strip()
        return filled[index] * 2 <= full and not lacks_only_first

    header = next(index for index in used if not is_title(index))
    if header > used[0] and filled[header - 1] and not _is_sure(rows, header):
        raise LakewayError(
            f"either {_show(rows[used[0]])} is a title above the header {_show(rows[header])}, "
            "or it is the header and the rows below have too many fields",
            place=place,
            remedy=remedy,
        )
    return header


def looks_like_data(rows: Sequence[Row]) -> bool:
    """Whether the first row holds numbers or dates, other than periods that head a report."""
    values = [column for column, cell in enumerate(rows[0]) if _VALUE.fullmatch(cell)]
    below = [row[column] for row in rows[1:6] for column in values if column < len(row)]
    amounts = [cell for cell in below if _VALUE.fullmatch(cell) and not _PERIOD.fullmatch(cell)]
    are_periods = all(_PERIOD.fullmatch(rows[0][column]) for column in values)
    # One year alone may as well be an amount, or an id.
    return bool(values) and not (are_periods and len(values) > 1 and amounts)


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


def _is_sure(rows: Sequence[Row], header: int) -> bool:
    """Whether the line above reads like a title, or the values below set the header apart."""
    above = [cell for cell in rows[header - 1] if cell.strip()]
    return (len(above) == 1 and len(above[0].split()) >= 3) or _heads_values(rows, header)


def _heads_values(rows: Sequence[Row], header: int) -> bool:
    """Whether some cell of this row is a word, with only numbers or dates below it."""
    for column, name in enumerate(rows[header]):
        cells = (row[column] for row in rows[header + 1 :] if column < len(row))
        below = [cell for cell in cells if not _NO_VALUE.fullmatch(cell.strip())]
        is_word = not (_VALUE.fullmatch(name) or _NO_VALUE.fullmatch(name.strip()))
        if is_word and below and all(map(_VALUE.fullmatch, below)):
            return True
    return False


def _show(row: Row) -> str:
    return excerpt(", ".join(cell for cell in row if cell.strip()), 60)
