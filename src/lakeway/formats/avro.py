"""The Avro format."""

import base64
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from lakeway.core.form_hints import FormHints
from lakeway.formats.base import Chunk, FileFormat, UnreadableFileError, typed_chunks
from lakeway.formats.contents import Contents
from lakeway.formats.json.values import encode
from lakeway.sql.types import MAX_NESTING, MAX_PRECISION, TIMESTAMP, TIMESTAMP_NTZ, list_of

BATCH_ROWS = 16_384

_SIMPLE = {
    "null": pa.null(),
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "bytes": pa.binary(),
    "fixed": pa.binary(),
    "string": pa.string(),
    "enum": pa.string(),
}
_LOGICAL = {
    "date": pa.date32(),
    "time-millis": pa.time32("ms"),
    "time-micros": pa.time64("us"),
    "timestamp-millis": TIMESTAMP,
    "timestamp-micros": TIMESTAMP,
    "timestamp-nanos": pa.timestamp("ns", "UTC"),
    "local-timestamp-millis": TIMESTAMP_NTZ,
    "local-timestamp-micros": TIMESTAMP_NTZ,
    "local-timestamp-nanos": pa.timestamp("ns"),
}


class Avro(FileFormat):
    """Avro files, whose fields keep their types."""

    name: ClassVar[str] = "AVRO"
    extensions: ClassVar[tuple[str, ...]] = (".avro",)

    infer_schema: bool = True
    """It changes nothing, since a file's own types are always used. Scripts written for Databricks
    often give it."""

    form = FormHints(
        "Avro",
        "Event Hubs Capture, tAvroInput",
        group="Typed",
        main=["merge_schema", "recursive_file_lookup"],
    )

    def chunks(self, contents: Contents) -> Iterator[Chunk]:
        yield from typed_chunks(contents, _batches(contents))


class _Mapping(NamedTuple):
    type: pa.DataType
    prepare: Callable[[Any], Any] | None = None  # for values that Arrow cannot take as they are

    def apply(self, value: Any) -> Any:
        return self.prepare(value) if self.prepare and value is not None else value


def plain_schema(stream: Any) -> pa.Schema:
    """From a file's header. A column whose values need our own conversion has no type."""
    import fastavro

    schema: Any = fastavro.reader(stream).writer_schema
    fields, mapper = schema["fields"], _SchemaMapper()
    mapper.map(schema)  # It learns the named types.
    mappings = {each["name"]: mapper.map(each["type"]) for each in fields}
    return pa.schema({name: pa.null() if m.prepare else m.type for name, m in mappings.items()})


def _batches(contents: Contents) -> Iterator[pa.RecordBatch]:
    import fastavro

    with contents.open() as stream:
        reader = fastavro.reader(stream)
        mapping = _SchemaMapper().map(reader.writer_schema)
        is_first = True
        while (records := list(islice(reader, BATCH_ROWS))) or is_first:
            values = pa.array(map(mapping.apply, records), mapping.type, size=len(records))
            is_record, is_first = pa.types.is_struct(mapping.type), False
            yield pa.record_batch(values) if is_record else pa.record_batch({"value": values})


class _SchemaMapper:
    def __init__(self) -> None:
        self._named: dict[str, Any] = {}

    def map(self, schema: Any, depth: int = 0) -> _Mapping:
        if depth > MAX_NESTING:
            raise UnreadableFileError(
                f"the schema contains itself, or is nested more than {MAX_NESTING} deep",
                remedy="Delta has no such type. Export the data as JSON.",
            )
        if isinstance(schema, list):
            return self._union([self.map(each, depth) for each in schema if each != "null"])
        if isinstance(schema, str):
            return self.map(self._named.get(schema, {"type": schema}), depth)
        if "name" in schema:
            self._named[schema["name"]] = schema
        match schema.get("logicalType"), schema["type"]:
            case "decimal", _ if schema["precision"] <= MAX_PRECISION:
                return _Mapping(pa.decimal128(schema["precision"], schema.get("scale", 0)))
            case "decimal", _:
                return _Mapping(pa.string(), lambda value: f"{Decimal(value):f}")
            case "uuid", "string":
                return _Mapping(pa.string(), str)
            case logical, "int" | "long" if logical in _LOGICAL:
                return _Mapping(_LOGICAL[logical])
            case _, "record":
                fields = schema["fields"]
                return _record({each["name"]: self.map(each["type"], depth + 1) for each in fields})
            case _, "array":
                return _array(self.map(schema["items"], depth + 1))
            case _, "map":
                return _map(self.map(schema["values"], depth + 1))
        return _Mapping(_SIMPLE[schema["type"]])

    def _union(self, branches: list[_Mapping]) -> _Mapping:
        types = {branch.type for branch in branches}
        if len(branches) <= 1:
            return branches[0] if branches else _Mapping(pa.null())
        if types in ({pa.int32(), pa.int64()}, {pa.float32(), pa.float64()}):
            return _Mapping(max(types, key=lambda type_: type_.bit_width))
        return _Mapping(pa.string(), _as_text)


def _record(fields: dict[str, _Mapping]) -> _Mapping:
    type_ = pa.struct([(name, field.type) for name, field in fields.items()])
    if not any(field.prepare for field in fields.values()):
        return _Mapping(type_)
    return _Mapping(type_, lambda row: {name: fields[name].apply(row[name]) for name in fields})


def _array(item: _Mapping) -> _Mapping:
    return _Mapping(list_of(item.type), item.prepare and (lambda row: list(map(item.apply, row))))


def _map(item: _Mapping) -> _Mapping:
    prepare = item.prepare and (lambda row: {key: item.apply(row[key]) for key in row})
    return _Mapping(pa.map_(pa.string(), item.type), prepare)


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return encode(value) if isinstance(value, dict | list | bool) else str(value)
