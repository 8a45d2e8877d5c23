"""Excel workbooks. A sheet's cells are spelt as text and then read like those of a CSV file."""

import datetime as dt
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, dropwhile
from typing import Annotated, Any, ClassVar, NamedTuple

import pyarrow as pa
from pydantic import Field

from lakeway.core.errors import LakewayError, UsageError, suggest
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import checked_by
from lakeway.core.wording import listing
from lakeway.formats import header
from lakeway.formats.base import Chunk, Record, Rows, Typing
from lakeway.formats.contents import Contents
from lakeway.formats.textual import SpeltFormat

BATCH_CELLS = 500_000
_CELL = r"\$?([A-Za-z]{1,3})\$?([1-9]\d*)"
_RANGE = re.compile(rf"{_CELL}(?::{_CELL})?")

NumberedRow = tuple[int, list[str]]


class Address(NamedTuple):
    sheet: str | None
    rows: slice = slice(0, None)
    columns: slice = slice(0, None)


def parse_address(text: str) -> Address:
    """`Sheet1`, `Sheet1!B3`, `'My sheet'!B3:D20` or `B3:D20`."""
    sheet, mark, cells = text.rpartition("!")
    if not mark and ":" not in text:
        return Address(text.strip("'") or None)
    if not (corners := _RANGE.fullmatch(cells)):
        raise UsageError(
            f"{cells!r} is not a range of cells", remedy="Write it like Sheet1!B3:D20."
        )
    left, top, right, bottom = corners.groups()
    return Address(
        sheet.strip("'") or None,
        slice(int(top) - 1, bottom and int(bottom)),
        slice(_column_number(left) - 1, right and _column_number(right)),
    )


class Excel(SpeltFormat):
    """A sheet of an Excel or OpenDocument workbook."""

    name: ClassVar[str] = "EXCEL"
    extensions: ClassVar[tuple[str, ...]] = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
    typing: ClassVar[Typing] = "text"
    place_unit: ClassVar[str] = "row"
    copy_into_defaults: ClassVar[dict[str, object]] = {"headerRows": 0}

    data_address: Annotated[str, checked_by(parse_address)] = ""
    """Such as Orders, Orders!B3 or 'My sheet'!B3:D20. By default, all of the first visible
    sheet."""
    header_rows: Annotated[int, Field(ge=0, le=1)] = 1
    """1 if the first row has the names of the columns, and else 0."""
    null_value: str = ""
    """A text that means NULL."""
    infer_schema: bool = True
    """Work out the types of new columns from their values. If off, they are STRING."""

    form = FormHints(
        "Excel",
        "XLSX, ODS, spreadsheet, tFileInputExcel",
        group="Documents",
        main=["data_address", "header_rows"],
        data_address=Hint(title="Sheet and range"),
    )

    @property
    def infers_types(self) -> bool:
        return self.infer_schema

    @property
    def has_column_names(self) -> bool:
        return bool(self.header_rows)

    def chunks(self, contents: Contents) -> Iterator[Chunk]:
        address = parse_address(self.data_address)
        cells, notes = _read_sheet(contents, address.sheet)
        mark = "," if self.spelling.numbers == "comma" else "."
        guards = mark == "." and any(map(_has_decimal_comma, chain.from_iterable(cells)))
        numbered = enumerate(cells[address.rows], address.rows.start + 1)
        rows = [
            (at, [_spell(cell, mark, guards) for cell in row[address.columns]])
            for at, row in numbered
        ]
        rows = list(dropwhile(lambda row: not any(row[1]), rows))
        sample = [row for _, row in rows[: header.SAMPLE_ROWS]]
        index = self._header_index(sample, contents.name, is_given=address.rows.start > 0)
        if index is None:
            return
        names = sample[index] if self.header_rows else [""] * len(sample[index])
        names = header.column_names(names, contents.name)
        notes += header.title_notes(sample[:index], contents.name)
        data = [row for row in rows[index + self.header_rows :] if any(row[1])]
        notes += header.total_notes(", ".join(data[-1][1]) if data else "", contents.name)
        step = BATCH_CELLS // len(names)
        for start in range(0, len(data) or 1, step):
            batch = data[start : start + step]
            size = len(batch) * len(names) * 8
            yield Chunk(contents, size, partial(self._rows, batch, names), notes)

    def _header_index(self, rows: list[list[str]], place: str, is_given: bool) -> int | None:
        if is_given or not self.header_rows:
            return 0 if rows and rows[0] else None
        remedy = "Set the option dataAddress to the header's first cell, like Sheet1!A3."
        index = header.find_header(rows, place, remedy)
        is_assumed = "header_rows" not in self.model_fields_set
        if index is not None and is_assumed and header.looks_like_data(rows[index:]):
            remedy = "Set the option headerRows to 0, or to 1 if these are the names."
            raise header.missing_header_error(rows[index], place, remedy)
        return index

    def _rows(self, rows: list[NumberedRow], names: list[str], _: object) -> Rows:
        nulls = ("", self.null_value)
        columns = [
            pa.array([None if row[at] in nulls else row[at] for _, row in rows], pa.string())
            for at in range(len(names))
        ]
        return Rows(pa.table(columns, names), lambda row: Record(rows[row][0]))


def _read_sheet(contents: Contents, wanted: str | None) -> tuple[list[list[Any]], tuple[str, ...]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with contents.open_seekable() as stream:
        book = CalamineWorkbook.from_filelike(stream)
    visible = [
        each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    by_lower_case = {name.lower(): name for name in book.sheet_names}
    name = by_lower_case.get(wanted.lower()) if wanted else [*visible, *book.sheet_names][0]
    if name is None:
        remedy = suggest(wanted or "", book.sheet_names)
        raise LakewayError(f"there is no sheet {wanted!r}", place=contents.name, remedy=remedy)
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    if wanted or len(visible) < 2:
        return cells, ()
    note = f"read the sheet {name}, not {listing(visible[1:])}. The option dataAddress chooses"
    return cells, (f"{contents.name}: {note}",)


def _has_decimal_comma(cell: Any) -> bool:
    return isinstance(cell, str) and "," in cell and bool(re.fullmatch(r"[\d\s.+-]*,\d+\s*", cell))


def _spell(cell: Any, decimal_mark: str, guards_thousands: bool) -> str:
    match cell:
        case str():
            return cell
        case bool():
            return str(cell).lower()
        case float():
            # Excel shows 15 digits. Those beyond are the noise of binary arithmetic.
            is_whole = cell.is_integer() and abs(cell) < 2**53
            text = str(int(cell)) if is_whole else f"{cell:.15g}"
            # Beside text such as 2,5, the number 1.234 must not pass for a thousand.
            if guards_thousands and re.search(r"\.\d{3}$", text):
                text += "0"
            return text.replace(".", decimal_mark)
        case int() | dt.date() | dt.time() | dt.timedelta():
            return str(cell)
    return str(cell.value)  # an error such as #DIV/0!


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1]))
