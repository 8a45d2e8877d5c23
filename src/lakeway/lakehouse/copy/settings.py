"""What a copy is told."""

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from lakeway.connectors.connections import Connections
from lakeway.connectors.http.settings import REQUEST_KEYS, ApiSourceSettings
from lakeway.core.durations import parse_duration
from lakeway.core.errors import InvalidSettingsError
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
from lakeway.formats.cells.date_patterns import from_java
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.load.settings import FileSettings, RowSettings
from lakeway.sql.highwatermark import PLACEHOLDER

# Their templates are filled in once it is known what they are part of.
LATE_TEMPLATES = ("query", "path", "params", "body")
SourceKind = Literal["table", "database", "http", "files"]

_KEYS: dict[SourceKind, tuple[str, ...]] = {
    "table": ("table", "query", "deletes"),
    "database": ("table", "query", "tables", "exclude", "parallel", "deletes"),
    "http": ("path", "root", "names", "paging", "options", *REQUEST_KEYS),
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


def _share(value: Any) -> Any:
    is_percent = isinstance(value, str) and value.strip().endswith("%")
    return float(value.strip()[:-1]) / 100 if is_percent else value


def _check_format(text: str) -> None:
    if text not in ("epoch_seconds", "epoch_millis"):
        from_java(text)


class Incremental(Settings):
    """How a copy finds what has changed."""

    watermark: Text | None = None
    """The cursor: a column, or a path such as meta.updated."""
    start: Any = None
    lookback: Annotated[Any, PlainValidator(_lookback)] = Decimal(0)
    watermark_format: Annotated[str, checked_by(_check_format)] | None = None
    changes: bool = False
    deletes: Annotated[Literal["keys"], ANY_CASE] | None = None
    max_delete_share: Annotated[float, BeforeValidator(_share), Field(ge=0, le=1)] = 0.5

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
        return dict.fromkeys(map(str, names), {})  # noqa: RUF024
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
        if connection in ("database", "http"):
            return "database" if connection == "database" else "http"
        return "files" if connection or self.path else "table"

    def problems(self, connections: Connections) -> Iterator[SettingError]:
        kind = self.kind(connections)
        shared = {"connection", *Incremental.key_names()} - {"deletes"}
        for key in self.given(*sorted(self.model_fields_set - {*shared, *_KEYS[kind]})):
            remedy = (
                "Give a database's `connection`."
                if key == "tables"
                else f"It takes {listing(_KEYS[kind], 20)}."
            )
            yield SettingError(
                ("from", key), f"not a setting for this kind of source ({kind})", remedy
            )
        if "table" in _KEYS[kind] and len(self.given("table", "query", "tables")) != 1:
            yield SettingError(("from",), "give one of table, query and tables")


class CopySettings(RowSettings):
    source: Source = Field(alias="from")
    to: Destination

    def for_table(self, entry: str, table: str, name: str) -> "CopySettings":
        """For a table that an entry of `tables` stands for. `name` replaces the destination's *."""
        own = Incremental.respell_keys((self.source.tables or {})[entry])
        source = _written(self.source, "tables", "exclude", "parallel") | {"table": table}
        if (
            own.get("watermark")
            or own.get("changes")
            or own.get("mode") == "overwrite"
            or "watermark" in own
        ):
            inherited = ("watermark", "start", "lookback", "changes", "deletes")
            source = {
                k: v
                for k, v in source.items()
                if k not in inherited or (own.get("watermark") and k != "changes")
            }
        to, rest = _written(self.to), _written(self, "source", "to")
        to |= {key: to[key].replace("*", name) for key in ("table", "path") if to.get(key)}
        for key, value in own.items():
            part = (
                source
                if key in Incremental.key_names()
                else rest
                if key in RowSettings.key_names()
                else to
            )
            part[key] = value
        try:
            return CopySettings.parse({"from": source, "to": to, **rest})
        except InvalidSettingsError as error:
            raise InvalidSettingsError([_within(entry, each) for each in error.problems]) from None

    def problems(self, connections: Connections) -> Iterator[SettingError]:
        source, to = self.source, self.to
        yield from source.problems(connections)
        yield from to.problems(connections)
        kind = to.kind(connections)
        for key in source.given("changes", "deletes") if kind != "table" else ():
            yield SettingError(("from", key), "this needs a lakehouse table to compare with")
        if source.tables:
            if "*" not in (to.table or to.path or "") or kind in ("statement", "request"):
                yield SettingError(
                    ("to",), "several tables need several destinations", "Write table: raw.*"
                )
            return
        if "*" in (to.table or ""):
            yield SettingError(
                ("to", "table"), "* stands for each name in `tables`, and there is none"
            )
        if kind not in ("statement", "request") and not (
            to.mode or to.replace_by or source.watermark or source.changes
        ):
            cause = "this key is required, since without a watermark a rerun would double the rows"
            yield SettingError(
                ("to", "mode"), cause, "Set it, as to overwrite or merge, or add a watermark."
            )
        if (to.is_keyed or source.changes) and not (to.key or (source.table and source.connection)):
            yield SettingError(
                ("to", "key"), "this key is required", "Name the columns that identify a row."
            )

    @model_validator(mode="before")
    @classmethod
    def _changes_are_merged(cls, data: Any) -> Any:
        source, to = (data.get("from"), data.get("to")) if isinstance(data, dict) else (None, None)
        if (
            isinstance(source, dict)
            and source.get("changes") is True
            and isinstance(to, dict | str)
        ):
            return data | {
                "to": {"mode": "merge"} | (to if isinstance(to, dict) else {"table": to})
            }
        return data

    @model_validator(mode="after")
    def _erases_nothing(self) -> Self:
        if self.source.tables:
            for entry in self.source.tables:
                try:
                    self.for_table(entry, "x", "x")
                except InvalidSettingsError as error:
                    first = error.problems[0]
                    raise mistake(
                        first.cause, first.remedy, at=getattr(first, "path", ())
                    ) from None
        elif problem := next(_contradictions(self.source, self.to), None):
            raise mistake(problem.cause, problem.remedy, at=problem.path)
        return self


def _contradictions(source: Source, to: Destination) -> Iterator[SettingError]:
    only_new = "a watermark reads only the new rows, so"
    if not source.watermark:
        remedy = "Name the cursor in `watermark`."
        for key in source.given("start", "lookback", "watermark_format"):
            yield SettingError(("from", key), "this needs a watermark", remedy)
        if source.deletes:
            yield SettingError(
                ("from", "deletes"), "this needs a watermark", "Without one, set changes: true."
            )
        for key in LATE_TEMPLATES:
            if PLACEHOLDER.search(str(getattr(source, key))):
                yield SettingError(("from", key), "@highwatermark needs a watermark", remedy)
    elif to.mode == "overwrite":
        yield SettingError(
            ("to", "mode"),
            f"{only_new} overwrite would erase the earlier ones",
            "Use merge or append.",
        )
    elif to.replace_by and source.watermark.lower() not in map(str.lower, to.replace_by):
        remedy = "Use merge, or make the watermark one of its columns."
        yield SettingError(
            ("to", "replace_by"), f"{only_new} this would erase earlier ones", remedy
        )
    elif source.changes:
        cause = f"{only_new} comparing would delete the earlier ones"
        yield SettingError(("from", "changes"), cause, "Beside a watermark, set deletes: keys.")
    for key in source.given("changes", "deletes") if to.mode not in ("merge", "scd2") else ():
        yield SettingError(("from", key), "this needs the mode merge or scd2")
    if to.key and not to.is_keyed and not (to.mode == "append" and source.watermark):
        yield SettingError(
            ("to", "key"), f"not a setting of the mode {to.mode or 'append'}", "Set mode to merge."
        )


def _written(settings: Settings, *others: str) -> dict[str, Any]:
    return {key: getattr(settings, key) for key in settings.model_fields_set - set(others)}


def _within(entry: str, problem: Any) -> SettingError:
    return SettingError(("from", "tables", entry, *problem.path[1:]), problem.cause, problem.remedy)
