"""Tell the user why a new column is text, where that may surprise."""

import re

import pyarrow as pa

from lakeway.core.wording import excerpt
from lakeway.formats.cells.parse import is_number
from lakeway.lakehouse.columns.cell_reader import CellReader
from lakeway.sql.types import type_name

_NUMBER = r"-?\d[\d.,]*"
_NEAR_MISSES = {
    r"\d\d?([/.-])(\d\d?|[a-z]{3})\1\d\d(\s.*)?": (
        "has no century. The option dateFormat, such as dd/MM/yy, would read it as a date"
    ),
    rf"-?[$€£¥] ?{_NUMBER}|{_NUMBER}( ?[$€£¥%]| [a-z]{{1,3}})": "has a unit",
    r"-?[1-9]\d{0,2}(\.\d{3})*": "may be no number. The option locale would read it as one",
}


def why_text(column: str, reader: CellReader) -> str | None:
    if (cell := reader.odd_cells.first) and reader.odd_cells.usual:
        usual = reader.odd_cells.usual.type
        most = "numbers" if is_number(usual) else f"of type {type_name(usual)}"
        return (
            f"Column {column} stays text because of {excerpt(cell.text)} at {cell.place}; "
            f"most of its values are {most}"
        )
    if reader.type == pa.string() and reader.witnesses:
        for pattern, problem in _NEAR_MISSES.items():
            if all(re.fullmatch(pattern, cell, re.IGNORECASE) for cell in reader.witnesses):
                example = excerpt(max(reader.witnesses, key=len))
                return f"Column {column} stays text, since {example} {problem}"
    return None
