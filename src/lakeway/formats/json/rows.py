"""Parse a block of JSON records: by Arrow where that is exact, and otherwise by Python."""

import json
import re
from collections.abc import Set
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from lakeway.core.errors import LakewayError
from lakeway.formats.base import BadRow, Record, Rows
from lakeway.formats.cells.numbers import read_plain_numbers
from lakeway.formats.cells.reading import Fit, Reading, Spelling
from lakeway.formats.json import values
from lakeway.formats.json.blocks import Block
from lakeway.formats.json.scan import brackets, long_fractions
from lakeway.formats.textual import Bytes
from lakeway.sql.types import MAX_NESTING

_KEY = re.compile(rb'"[^"]*+"(?=\s*+:)')
_EXACT_DOUBLE = Reading(pa.float64(), Fit.EXACT, Spelling())
_PROBE_SIZE = 32 << 10


class BlockParser:
    """Parses the blocks of one file."""

    def __init__(self, file: str, *, keeps_number_text: bool) -> None:
        self._file = file
        self._keeps_number_text = keeps_number_text
        # Arrow turns text that looks like a date into a timestamp, unless a schema forbids it.
        self._schema: pa.Schema | None = None

    def parse(self, block: Block, text_paths: Set[str]) -> Rows:
        records = cache(block.records)
        table = None if self._keeps_number_text or text_paths else self._parse_with_arrow(block)
        if table is not None and (len(table) == block.count or len(table) == len(records())):
            return Rows(table, lambda row: records()[row])
        return self._parse_with_python(records(), text_paths)

    def _parse_with_arrow(self, block: Block) -> pa.Table | None:
        if _may_be_too_deep(block):
            return None
        if self._schema is None and len(block.data) > 4 * _PROBE_SIZE:
            self._infer(block.data[: _end_of_probe(block)], block.count)
        table = _read(block.data, self._schema) if self._schema else None
        if table is None:
            table = self._infer(block.data, block.count)
        is_exact = table is not None and table.num_columns and _doubles_are_exact(table, block.data)
        return table if is_exact else None

    def _infer(self, data: Bytes, count: int) -> pa.Table | None:
        if len(data) > _PROBE_SIZE * 2:
            keys = list(map(bytes, _KEY.findall(data)))
            if values.keys_are_data(len(set(keys)), len(keys), count):
                return None
        # The keys of earlier blocks are kept, since a rare one may come again.
        table = _read(data, self._schema, adds_keys=True) if self._schema else None
        if table is None and (table := _read(data, None, adds_keys=True)) is None:
            return None
        self._schema = schema = _with_text_for_times(table.schema)
        return table if schema == table.schema else _read(data, schema)

    def _parse_with_python(self, records: list[Record], text_paths: Set[str]) -> Rows:
        objects, kept, malformed = [], [], []
        for record in records:
            try:
                objects.append(_decode_object(record.text or ""))
                kept.append(record)
            except (ValueError, RecursionError) as error:
                malformed.append(self._bad_row(record, error))
        if (keys := values.column_keys(objects)) is None:
            raise LakewayError(
                "the records have so many different keys that these cannot be columns",
                place=self._file,
                remedy="Load the file as TEXT.",
            )
        columns = {
            key: values.to_array([each.get(key) for each in objects], key, text_paths)
            for key in keys
        }
        no_columns = pa.table({"": pa.nulls(len(objects))}).select([])
        return Rows(pa.table(columns) if columns else no_columns, kept.__getitem__, malformed)

    def _bad_row(self, record: Record, error: Exception) -> BadRow:
        reason = values.TOO_DEEP if isinstance(error, RecursionError) else str(error)
        if isinstance(error, json.JSONDecodeError):
            record = record._replace(line=record.line + error.lineno - 1)
            reason = f"not valid JSON ({error.msg.removesuffix(' at')} at character {error.colno})"
        return BadRow(self._file, record, reason, remedy="Correct the record.")


def _decode_object(text: str) -> dict[str, Any]:
    value = values.decode(text)
    if not isinstance(value, dict):
        raise ValueError("expected a JSON object")
    if text.count("{") + text.count("[") > MAX_NESTING < brackets(text.encode())[1].max():
        raise ValueError(values.TOO_DEEP)
    if "\\ud" in text.lower() and re.search("[\ud800-\udfff]", values.encode(value)):
        raise ValueError("a \\u escape holds half of a character")
    return value


def _read(data: Bytes, schema: pa.Schema | None, *, adds_keys: bool = False) -> pa.Table | None:
    """None if the text does not fit the schema, or a key has values of several kinds."""
    read = pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    parse = pyarrow.json.ParseOptions(
        explicit_schema=schema,
        newlines_in_values=data[-1:] != b"\n",
        unexpected_field_behavior="infer" if adds_keys else "error",
    )
    try:
        return pyarrow.json.read_json(pa.BufferReader(data), read, parse)
    except pa.ArrowException:
        return None


def _end_of_probe(block: Block) -> int:
    if block.spans is None:
        return block.data.find(b"\n", _PROBE_SIZE) + 1 or len(block.data)
    return next((end for _, end in block.spans if end > _PROBE_SIZE), len(block.data))


def _may_be_too_deep(block: Block) -> bool:
    """Arrow follows nesting by recursion, and would crash on a few thousand levels."""
    if block.spans is None:
        # Such a record would be a line so long that it fills one of these stretches.
        stretches = np.frombuffer(block.data, np.uint8, len(block.data) // 512 * 512)
        if (stretches.reshape(-1, 512) == ord("\n")).any(axis=1).all():
            return False
    return bool(brackets(block.data)[1].max(initial=0) > MAX_NESTING)


def _leaves(column: pa.ChunkedArray) -> list[pa.ChunkedArray]:
    if pa.types.is_struct(column.type):
        return [leaf for field in column.flatten() for leaf in _leaves(field)]
    return _leaves(pc.list_flatten(column)) if pa.types.is_list(column.type) else [column]


def _doubles_are_exact(table: pa.Table, data: Bytes) -> bool:
    leaves = [leaf for column in table.columns for leaf in _leaves(column)]
    doubles = [leaf for leaf in leaves if leaf.type == pa.float64()]
    if any((pc.max(pc.abs(leaf)).as_py() or 0) >= 2**53 for leaf in doubles):
        return False
    fractions = long_fractions(data) if doubles else []
    return not len(fractions) or read_plain_numbers(fractions, _EXACT_DOUBLE) is not None


def _with_text_for_times(schema: pa.Schema) -> pa.Schema:
    def respelt(type_: pa.DataType) -> pa.DataType:
        if pa.types.is_struct(type_):
            return pa.struct([field.with_type(respelt(field.type)) for field in type_])
        if pa.types.is_list(type_):
            return pa.list_(respelt(type_.value_type))
        return pa.string() if pa.types.is_timestamp(type_) else type_

    return pa.schema([field.with_type(respelt(field.type)) for field in schema])
