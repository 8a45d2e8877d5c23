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
    """A column whose values grow, such as updated_at, or a path such as meta.updated. Each run then
    reads on from the highest value so far."""
    start: Annotated[Any, AfterValidator(_start)] = None
    """The watermark's value from which the first run reads, such as 2026-03-01. Without it,
    everything is read."""
    lookback: Annotated[Any, PlainValidator(_lookback)] = Decimal(0)
    """Each run also reads this far behind the watermark, for rows that commit late: 5m, 2d or a
    number."""
    watermark_format: Annotated[str, checked_by(_check_format)] | None = None
    """epoch_seconds, epoch_millis, or for an API a pattern such as yyyy-MM-dd HH:mm. By default ISO
    8601, in UTC."""
    changes: bool = False
    """For a source with no watermark: read it all, and apply the inserts, updates and deletes. It
    needs the mode `merge` or `scd2`."""
    deletes: Annotated[Literal["keys"], ANY_CASE] | None = None
    """Beside a watermark, also read every key of the source, and delete the rows of other keys. It
    needs the mode `merge` or `scd2`."""
    max_delete_share: Annotated[float, BeforeValidator(_share), Field(ge=0, le=1)] = 0.5
    """A run that would delete more of the table than this stops. 0.5 is half."""

    form = FormHints(
        watermark=Hint(editor="column"),
        start=Hint(title="Start from", shape=str),
        lookback=Hint(shape=str, default=None),
        changes=Hint(title="Compare for changes"),
        deletes=Hint(title="Find deletes by"),
        max_delete_share=Hint(title="Largest share to delete"),
    )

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
    """The database, warehouse, storage or API to read. By default the environment's own lakehouse,
    or the files at the path."""
    table: Text | None = None
    """The table to read, such as sales.orders."""
    query: Text | None = None
    """A query in the source's own SQL, in place of a table."""
    tables: (
        Annotated[dict[str, dict[str, Any]], BeforeValidator(_by_name), Field(min_length=1)] | None
    ) = None
    """Several tables of a database, by names or wildcards such as sales.*. In YAML, a map gives
    each the settings in which it differs."""
    exclude: OneOrMore[Text] = Field(default_factory=list)
    """Names or wildcards, such as tmp_*, that are left out of the tables."""
    parallel: Annotated[int, Field(ge=1, le=32)] = 4
    """How many of the tables are copied side by side."""

    form = FormHints(
        main=["connection", "table", "query", "path", "watermark"],
        tables=Hint(shape=list[str], editor="table"),
        exclude=Hint(title="Tables to leave out", editor="table"),
        parallel=Hint(title="Tables at a time"),
        path=Hint(
            editor="path",
            help="A file, a folder or a glob, which each run reads in full. "
            "With an HTTP connection, the path below its URL, such as /contacts.",
        ),
    )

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
        if "table" in _KEYS[kind] and len(ways := self.given("table", "query", "tables")) != 1:
            cause = "give one of table, query and tables" if ways else "nothing says what to read"
            yield SettingError(("from",), cause, "" if ways else "Give a `table` or a `query`.")


class CopySettings(RowSettings):
    source: Source = Field(alias="from")
    """Where the rows come from: a table, a query, an API or files."""
    to: Destination
    """Where the rows go, and how they are written."""

    form = FormHints(main=["source", "to"], to=Hint(title="Destination"))
