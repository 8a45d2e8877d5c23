"""Results on standard output: as a table for people, or as JSON or CSV for programs."""

import base64
import datetime as dt
import json
import math
import sys
from decimal import Decimal
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lakeway.cli.terminal import bar, printable, say
from lakeway.formats.cells.parse import is_number

MAX_TABLE_ROWS = 1000


def print_rows(result: pa.Table | pa.RecordBatchReader, output: str, null: str = "NULL") -> None:
    bar.clear()
    reader = result.to_reader() if isinstance(result, pa.Table) else result
    if output == "json":
        _print_json_rows(reader)
    elif reader.schema.names and output == "csv":
        _print_csv(reader)
    elif reader.schema.names:
        rows = (row for batch in reader for row in zip(*map(_values, batch.columns), strict=True))
        _print_table(reader.schema, list(islice(rows, MAX_TABLE_ROWS)), null)
        if next(rows, None):
            say(f"Only the first {MAX_TABLE_ROWS:,} rows are shown. JSON and CSV give all.")


def print_json(value: object) -> None:
    bar.clear()
    print(json.dumps(_plain(value), ensure_ascii=False, indent=2))


def _print_json_rows(reader: pa.RecordBatchReader) -> None:
    names, encode = _distinct(reader.schema.names), json.JSONEncoder(ensure_ascii=False).encode
    before = "[\n  "
    for batch in filter(len, reader):
        columns = (
            each.to_pylist() if _is_plain(each.type) else map(_plain, _values(each))
            for each in batch.columns
        )
        records = (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
        sys.stdout.write(before + ",\n  ".join(map(encode, records)))
        before = ",\n  "
    print("[]" if before.startswith("[") else "\n]")


def _print_csv(reader: pa.RecordBatchReader) -> None:
    print(",".join(_csv_fields(pa.array(reader.schema.names)).to_pylist()))
    for batch in filter(len, reader):
        lines = pc.binary_join_element_wise(*map(_csv_fields, batch.columns), ",")
        print("\n".join(lines.to_pylist()))


def _csv_fields(column: pa.Array) -> pa.Array:
    if _is_plain(column.type) or column.type == pa.date32():
        texts = column.cast(pa.string())
    else:
        values = _values(column)
        texts = pa.array(
            [None if each is None else _text(each, "") for each in values], pa.string()
        )
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    # Empty text is quoted, which sets it apart from NULL.
    return pc.if_else(pc.match_substring_regex(texts, '^$|[",\r\n]'), quoted, texts).fill_null("")


def _is_plain(type_: pa.DataType) -> bool:
    return pa.types.is_integer(type_) or type_ in (pa.string(), pa.bool_())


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
    if type(value) is float and math.isfinite(value):
        return repr(value)
    plain = null if value is None else _plain(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
