"""Settle the columns that can be read in two ways, by what the other columns show."""

from collections.abc import Mapping

from lakeway.core.errors import LakewayError
from lakeway.core.wording import excerpt
from lakeway.formats.cells.parse import is_number
from lakeway.formats.cells.reading import Reading
from lakeway.lakehouse.columns.cell_reader import CellReader
from lakeway.lakehouse.columns.shared import Cell


def settle(readers: Mapping[str, CellReader]) -> None:
    shown = {_convention(each.readings[0]) for each in readers.values() if _is_proof(each)}
    for column, reader in readers.items():
        if len(reader.readings) < 2 or reader.ambiguous_cell is None:
            continue
        backed = [each for each in reader.readings if _convention(each) in shown]
        # A neighbour's comma is too little reason to read 1.234 as a thousand.
        if len(backed) != 1 or (reader.is_plain and backed != reader.readings[:1]):
            raise _ambiguous(column, reader.ambiguous_cell, is_number(reader.type))
        reader.choose(backed)


def _is_proof(reader: CellReader) -> bool:
    if len(reader.readings) != 1:
        return False
    return not reader.is_plain or any("." in cell for cell in reader.witnesses)


def _convention(reading: Reading) -> str | None:
    if is_number(reading.type):
        return "point" if reading.spelling.numbers == "plain" else reading.spelling.numbers
    return reading.spelling.dates


def _ambiguous(column: str, cell: Cell, is_numeric: bool) -> LakewayError:
    doubt, remedy = (
        "whether the day or the month comes first",
        "Set the option dateFormat to dd/MM/yyyy or MM/dd/yyyy.",
    )
    if is_numeric:
        doubt = "whether its mark sets off thousands or decimals"
        remedy = "Set the option locale: en-US for 1,234.5 or de-DE for 1.234,5."
    cause = f"{excerpt(cell.text)} is ambiguous: no value shows {doubt}"
    return LakewayError(cause, place=f"{cell.place}, column {column}", remedy=remedy)
