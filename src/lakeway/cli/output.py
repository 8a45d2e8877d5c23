"""Results on standard output: as a table for people, or as JSON or CSV for programs."""

import json
import sys
from itertools import islice
from typing import Any

import pyarrow as pa

from lakeway.cli.terminal import bar, printable, say
from lakeway.formats.cells.parse import is_number
from lakeway.formats.export import as_text, csv_lines, plain, python_values

MAX_TABLE_ROWS = 1000


def print_rows(result: pa.Table | pa.RecordBatchReader, output: str, null: str = "NULL") -> None:
    bar.clear()
    reader = result.to_reader() if isinstance(result, pa.Table) else result
    if output == "json":
        _print_json_rows(reader)
    elif reader.schema.names and output == "csv":
        _print_csv(reader)
    elif reader.schema.names:
        rows = (
            row for batch in reader for row in zip(*map(python_values, batch.columns), strict=True)
        )
        _print_table(reader.schema, list(islice(rows, MAX_TABLE_ROWS)), null)
        if next(rows, None):
            say(f"Only the first {MAX_TABLE_ROWS:,} rows are shown. JSON and CSV give all.")


def print_json(value: object) -> None:
    bar.clear()
    print(json.dumps(plain(value), ensure_ascii=False, indent=2))


def _print_json_rows(reader: pa.RecordBatchReader) -> None:
    names, encode = _distinct(reader.schema.names), json.JSONEncoder(ensure_ascii=False).encode
    before = "[\n  "
    for batch in filter(len, reader):
        columns = (
            each.to_pylist() if _is_plain(each.type) else map(plain, python_values(each))
            for each in batch.columns
        )
        records = (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
        sys.stdout.write(before + ",\n  ".join(map(encode, records)))
        before = ",\n  "
    print("[]" if before.startswith("[") else "\n]")


def _print_csv(reader: pa.RecordBatchReader) -> None:
    print(csv_lines([pa.array([name]) for name in reader.schema.names])[0])
    for batch in filter(len, reader):
        print("\n".join(csv_lines(batch.columns).to_pylist()))


def _is_plain(type_: pa.DataType) -> bool:
    return pa.types.is_integer(type_) or type_ in (pa.string(), pa.bool_())


def _print_table(schema: pa.Schema, rows: list[tuple[Any, ...]], null: str) -> None:
    from rich.cells import cell_len

    lines = [[printable(as_text(value, null)) for value in row] for row in [schema.names, *rows]]
    widths = [min(max(map(cell_len, column)), 100) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = []
        for cell, width, field in zip(line, widths, schema, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if is_number(field.type) else cell + padding)
        print("  ".join(cells).rstrip())


def _distinct(names: list[str]) -> list[str]:
    """An object cannot have one key twice."""
    return [
        f"{name}_{names[:at].count(name) + 1}" if name in names[:at] else name
        for at, name in enumerate(names)
    ]
