"""Results on standard output: as a table for people, or as JSON or CSV for programs."""

import base64
import datetime as dt
import json
import math
import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from lakeway.cli.terminal import bar, printable, say
from lakeway.formats.cells.parse import is_number

MAX_TABLE_ROWS = 1000
_CSV_SPECIAL = re.compile(r'[",\r\n]')


def print_rows(result: pa.Table | pa.RecordBatchReader, output: str, null: str = "NULL") -> None:
    bar.clear()
    reader = result.to_reader() if isinstance(result, pa.Table) else result
    names, rows = reader.schema.names, _rows(reader)
    if output == "json":
        _print_json_rows(_distinct(names), rows)
    elif output == "csv" and names:
        sys.stdout.writelines(",".join(map(_csv_field, row)) + "\n" for row in chain([names], rows))
    elif names:
        _print_table(reader.schema, list(islice(rows, MAX_TABLE_ROWS)), null)
        if next(rows, None):
            say(
                f"Only the first {MAX_TABLE_ROWS:,} rows are shown. --output csv or json gives all."
            )


def print_json(value: object) -> None:
    bar.clear()
    print(json.dumps(_plain(value), ensure_ascii=False, indent=2))


def _print_json_rows(names: list[str], rows: Iterator[tuple[Any, ...]]) -> None:
    before = "[\n  "
    for row in rows:
        record = dict(zip(names, map(_plain, row), strict=True))
        print(before + json.dumps(record, ensure_ascii=False), end="")
        before = ",\n  "
    print("[]" if before.startswith("[") else "\n]")


def _csv_field(value: Any) -> str:
    """Empty text is quoted, which sets it apart from NULL."""
    text = _text(value, "")
    needs_quotes = value == "" or _CSV_SPECIAL.search(text)
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def _print_table(schema: pa.Schema, rows: list[tuple[Any, ...]], null: str) -> None:
    from rich.cells import cell_len

    lines = [[printable(_text(value, null)) for value in row] for row in [schema.names, *rows]]
    widths = [min(max(map(cell_len, column)), 100) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = []
        for cell, width, field in zip(line, widths, schema, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if is_number(field.type) else cell + padding)
        print("  ".join(cells).rstrip())


def _rows(reader: pa.RecordBatchReader) -> Iterator[tuple[Any, ...]]:
    for batch in reader:
        yield from zip(*map(_values, batch.columns), strict=True)


def _values(column: pa.Array) -> list[Any]:
    if column.type == pa.float32():  # 0.1, and not 0.10000000149
        column = column.cast(pa.string()).cast(pa.float64())
    try:
        return list(column.to_pylist(maps_as_pydicts="lossy"))
    except (OverflowError, ValueError):  # a time that Python cannot hold
        return list(column.cast(pa.string()).to_pylist())


def _distinct(names: list[str]) -> list[str]:
    """An object cannot have one key twice."""
    return [
        f"{name}_{names[:at].count(name) + 1}" if name in names[:at] else name
        for at, name in enumerate(names)
    ]


def _plain(value: Any) -> Any:
    """The value in JSON's kinds. Decimals are text, so that no reader rounds them."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else json.dumps(value)
        case Decimal():
            return f"{value:f}"
        case dt.date() | dt.time():
            return value.isoformat()
        case bytes():
            return base64.b64encode(value).decode()
        case dict():
            return {_text(key, "null"): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
    return str(value)


def _text(value: Any, null: str) -> str:
    plain = null if value is None else _plain(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
