"""Fill a request's templates. Wherever a value stands, it stays a value."""

import datetime as dt
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from lakeway.connectors.http.body import map_strings, parse_body
from lakeway.connectors.http.client import HttpClient, Request
from lakeway.connectors.http.settings import RequestSettings
from lakeway.core.templates import Scope, render_all
from lakeway.formats.cells.date_patterns import EPOCH, EPOCH_UNITS, spell_time
from lakeway.formats.export import as_text, plain
from lakeway.sql.dialects import DATABRICKS
from lakeway.sql.highwatermark import PLACEHOLDER, Binding, bind
from lakeway.sql.templates import render_sql

_LEFT_OUT: Any = object()


@dataclass(frozen=True)
class Bound:
    """The least cursor that a request asks for. None asks for everything."""

    least: Any
    format: str | None = None
    is_zoned: bool = True

    @property
    def in_json(self) -> Any:
        value = EPOCH if self.least is None else self.least
        if not isinstance(value, dt.datetime):
            return plain(value)
        if self.format in EPOCH_UNITS:
            return (value - EPOCH) // EPOCH_UNITS[self.format]
        return (
            spell_time(value, self.format)
            if self.format
            else value.isoformat() + "Z" * self.is_zoned
        )

    def in_sql(self, query: str) -> str:
        value = EPOCH if self.least is None else self.least
        if self.format:
            value = self.in_json
        elif isinstance(value, dt.datetime) and self.is_zoned:
            value = value.replace(tzinfo=dt.UTC)
        at_least = None if self.least is None else "{0} >= {1} OR {0} IS NULL".format
        return bind(query, DATABRICKS, Binding(lambda: DATABRICKS.literal(value), at_least))


def mentions_watermark(settings: RequestSettings) -> bool:
    return bool(
        PLACEHOLDER.search(str([settings.path, settings.params, settings.headers, settings.body]))
    )


def build(
    client: HttpClient,
    settings: RequestSettings,
    scope: Scope,
    bound: Bound | None = None,
    fill_sql: Callable[[str], str] | None = None,
) -> Request:
    """With nothing to bind, a parameter or a key that is only @highwatermark is left out."""

    def text(template: str, key: str = "") -> Any:
        if bound and PLACEHOLDER.fullmatch(template.strip()):
            return _LEFT_OUT if bound.least is None else bound.in_json
        spell = _in_graphql if key == "query" else as_text
        return plain(render_all(bound_in(template), {**scope, **names}, spell))

    def bound_in(template: str) -> str:
        return PLACEHOLDER.sub("{{ highwatermark }}", template) if bound else template

    def sql(template: str) -> str:
        query = fill_sql(template) if fill_sql else render_sql(template, scope)
        return bound.in_sql(query) if bound else query

    names = {"highwatermark": bound.in_json} if bound else {}
    path = settings.path or ""
    if bound and bound.least is None:
        path = re.sub(r"(?i)(?<=[?&])[^=&]*=@highwatermark(&|$)", "", path).rstrip("?&")
    url = client.url(fill_url(bound_in(path), {**scope, **names}))
    for name, value in _pruned(map_strings(settings.params, sql, text)).items():
        for each in value if isinstance(value, list) else [value]:
            url = url.copy_add_param(name, as_text(each))
    body = plain(_pruned(map_strings(parse_body(settings.body), sql, text)))
    method = settings.method or ("get" if body is None else "post")
    headers = _pruned({name: text(as_text(value)) for name, value in settings.headers.items()})
    return Request(method.upper(), url, {name: as_text(headers[name]) for name in headers}, body)


def fill_url(template: str, scope: Scope) -> str:
    return str(render_all(template, scope, _percent_encoded))


def _in_graphql(value: Any) -> str:
    """Its strings are escaped as JSON's are."""
    return json.dumps(as_text(value), ensure_ascii=False)[1:-1]


def _percent_encoded(value: Any) -> str:
    text = quote(as_text(value), safe="")
    return text.replace(".", "%2E") if text in (".", "..") else text


def _pruned(value: Any) -> Any:
    if isinstance(value, list):
        return [_pruned(item) for item in value if not _is_only_a_bound(item)]
    if not isinstance(value, dict):
        return value
    kept = {key: _pruned(item) for key, item in value.items() if item is not _LEFT_OUT}
    # A filter such as {updated: {gte: @highwatermark}} goes as a whole.
    return {key: item for key, item in kept.items() if item != {} or not value[key]}


def _is_only_a_bound(item: Any) -> bool:
    """As a filter in a list is: {field: updated, op: GTE, value: @highwatermark}."""
    return item is _LEFT_OUT or (
        isinstance(item, dict) and any(map(_is_only_a_bound, item.values()))
    )
