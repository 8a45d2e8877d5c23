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
    [(width, _)] = Counter(len(rows[at]) for at in reversed(used[len(used) // 2 :])).most_common(1)
    full = max(filled[index] for index in used if len(rows[index]) == width)

    def is_sure_header(index: int) -> bool:
        has_only_words = not any(map(_VALUE.fullmatch, rows[index]))
        return filled[index] == full and has_only_words and _heads_values(rows, index)

    def stands_apart(index: int) -> bool:
        """Whether a blank row lies between these lines and a table."""
        gap = next((at for at in range(index, len(rows)) if not filled[at]), len(rows))
        table = next((at for at in used if at > gap), None)
        if table is None or filled[table] != full:
            return False
        if max(filled[index:gap]) < full:
            return not looks_like_data(rows[table:])
        has_values = any(_VALUE.fullmatch(cell) for row in rows[index:gap] for cell in row)
        return gap - index <= 3 and not has_values and table + 1 in used and is_sure_header(table)

    def is_title(index: int) -> bool:
        row = rows[index]
        # pandas leaves the name of its index empty.
        lacks_only_first = filled[index] == full - 1 and not row[0].strip()
        if stands_apart(index) or (filled[index] * 2 <= full and not lacks_only_first):
            return True
        return _is_caption(row, width) and index + 1 in used and is_sure_header(index + 1)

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
    """Whether the line directly above this row cannot be the header instead."""
    above, names = rows[header - 1], rows[header]
    cells = [cell for cell in above if cell.strip()]
    if len(cells) > 1:
        return _is_caption(above, len(names)) and _heads_values(rows, header)
    # Under one column's name, "Smith, John" is a value.
    is_title = len(cells[0].split()) > 1 and not any(name.startswith(" ") for name in names)
    return is_title or _heads_values(rows, header)


def _is_caption(row: Row, width: int) -> bool:
    """Too short for the table, a label such as "Report:", or a sentence."""
    return len(row) < width or row[0].rstrip().endswith(":") or _is_sentence(row)


def _is_sentence(row: Row) -> bool:
    """Such as "Sales report, spring 2026", which its comma has split."""
    parts = [cell for cell in row if cell]
    return (
        len(parts) > 1
        and parts[1].startswith(" ")
        and len(" ".join(parts).split()) >= len(parts) + 2
    )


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
