"""What a copy is told."""

import datetime as dt
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from lakeway.connectors.connections import Connections
from lakeway.connectors.http.settings import REQUEST_KEYS, ApiSourceSettings
from lakeway.connectors.settings import TARGET_KINDS
from lakeway.core.durations import parse_duration
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import (
    ANY_CASE,
    OneOrMore,
    SettingError,
    Settings,
    Text,
    checked_by,
    mistake,
)
from lakeway.core.wording import excerpt, listing
from lakeway.formats.cells.date_patterns import EPOCH_UNITS, from_java
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.load.settings import FileSettings, RowSettings

# Their templates are filled in once it is known what they are part of.
LATE_TEMPLATES = ("query", "path", "params", "headers", "body")
ROW_COUNTS = ("rows", "rows_read", "rows_inserted", "rows_updated", "rows_deleted", "bad_rows")
SourceKind = Literal["table", "database", "http", "files"]

_KEYS: dict[SourceKind, tuple[str, ...]] = {
    "table": ("table", "query", "deletes"),
    "database": ("table", "query", "tables", "exclude", "parallel", "deletes"),
    "http": ("path", "root", "names", "paging", "options", "read_only", *REQUEST_KEYS),
    "files": ("path", "format", "options", "pattern"),
}


def _lookback(value: Any) -> dt.timedelta | Decimal:
    if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
        value = parse_duration(value)
    if isinstance(value, dt.timedelta):
        return value
    if not str(value).replace(".", "", 1).isdigit():
        raise mistake(f"{excerpt(value)} is no lookback", "Write a length of time, or a number.")
    return Decimal(str(value))


def _start(value: Any) -> Any:
    if re.match(r"\d{1,4}([./])\d\d?\1\d|\d\d?[- ]\w+[- ]\d{4}|[A-Za-z]{3,9} \d", str(value)):
        raise mistake(f"{excerpt(value)} is not in ISO 8601", "Write it like 2026-03-01 12:00:00.")
    return value


def _share(value: Any) -> Any:
    is_percent = isinstance(value, str) and value.strip().endswith("%")
    return float(value.strip()[:-1]) / 100 if is_percent else value


def _check_format(text: str) -> None:
    if text not in EPOCH_UNITS:
        from_java(text)


class Incremental(Settings):
    """How a copy finds what has changed."""

    watermark: Text | None = None
    """The cursor: a column, or a path such as meta.updated."""
    start: Annotated[Any, AfterValidator(_start)] = None
    lookback: Annotated[Any, PlainValidator(_lookback)] = Decimal(0)
    watermark_format: Annotated[str, checked_by(_check_format)] | None = None
    changes: bool = False
    deletes: Annotated[Literal["keys"], ANY_CASE] | None = None
    max_delete_share: Annotated[float, BeforeValidator(_share), Field(ge=0, le=1)] = 0.5

    form = FormHints(lookback=Hint(shape=str, default=None))

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        """`watermark` may also hold `column`, `start`, `lookback` and `format`."""
        if not isinstance(inner := data.get("watermark"), dict):
            return data
        names = {"column": "watermark", "format": "watermark_format"}
        return data | {"watermark": None} | {names.get(key, key): inner[key] for key in inner}


def _by_name(tables: Any) -> Any:
    names = [tables] if isinstance(tables, str) else tables
    if isinstance(names, list):
        return {str(name): {} for name in names}
    return {name: own or {} for name, own in names.items()} if isinstance(names, dict) else names


class Source(Incremental, ApiSourceSettings, FileSettings):
    connection: Text | None = None
    table: Text | None = None
    query: Text | None = None
    tables: (
        Annotated[dict[str, dict[str, Any]], BeforeValidator(_by_name), Field(min_length=1)] | None
    ) = None
    """Names or wildcards, each with the settings in which it differs."""
    exclude: OneOrMore[Text] = Field(default_factory=list)
    parallel: Annotated[int, Field(ge=1, le=32)] = 4

    def kind(self, connections: Connections) -> SourceKind:
        connection = connections.kind_of(self.connection, at=("from", "connection"))
        if connection in ("database", "http", *TARGET_KINDS):
            return "http" if connection == "http" else "database"
        return "files" if connection or self.path else "table"

    def problems(self, connections: Connections) -> Iterator[SettingError]:
        kind = self.kind(connections)
        shared = {"connection", *Incremental.key_names()} - {"deletes"}
        for key in self.given(*sorted(self.model_fields_set - {*shared, *_KEYS[kind]})):
            remedy = f"A source of this kind ({kind}) takes {listing(_KEYS[kind], 20)}."
            yield SettingError(("from", key), "not a setting here", remedy)
        if "table" in _KEYS[kind] and len(self.given("table", "query", "tables")) != 1:
            yield SettingError(("from",), "give one of table, query and tables")


class CopySettings(RowSettings):
    source: Source = Field(alias="from")
    to: Destination
