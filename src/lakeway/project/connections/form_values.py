"""A connection's settings as the values of its form, and back. In both, secrets are hidden."""

import re
from functools import partial

from lakeway.connectors.connections import parse_connection, without_values
from lakeway.connectors.databricks.addresses import attributes, settings_in
from lakeway.connectors.settings import CONNECTION_TYPES, Basic
from lakeway.core.errors import require_none
from lakeway.core.secrets import MASK
from lakeway.core.settings import KeyPath, SettingError, problems_in
from lakeway.definitions.editing.values import Map, first_difference, value_at
from lakeway.project.connections.databases import KINDS, Address, fields_of
from lakeway.project.connections.hiding import HIDDEN, hidden


def shown(written: Map) -> Map:
    """With each key in its usual spelling."""
    model = CONNECTION_TYPES[written["type"].lower()]
    given = {key: value for key, value in model.respell_keys(written).items() if value is not None}
    settings: Map = hidden(given | {"type": model.kind})
    if basic := value_at(settings, ("auth", "basic")):
        settings["auth"]["basic"] = Basic.respell_keys(basic)
    return settings


def with_fields(settings: Map) -> Map:
    """A database's `url` becomes an `address` of fields, if these can say it."""
    if settings["type"] != "database" or not (address := fields_of(settings["url"])):
        return settings
    return {key: value for key, value in settings.items() if key != "url"} | {"address": address}


def settings_of(values: Map, before: Map) -> Map:
    """Valid ones. An address that was not edited keeps the spelling that it had `before`."""
    settings = _pruned(hidden(values, is_typed=True))
    if (fields := settings.pop("address", None)) is not None:
        if before and not first_difference(fields, with_fields(before).get("address"), ("url",)):
            url = before["url"]
        elif lacking := (address := _parsed(fields)).lacking:
            raise SettingError(("address", lacking), "this key is required")
        else:
            url = address.url
        settings = {"type": settings.get("type"), "url": url} | settings
    _require_valid(problems_in(partial(parse_connection, settings)))
    return {"type": settings["type"]} | settings


def respelt(values: Map) -> Map:
    """A database's fields as its plain address, or the other way round."""
    own: Map = hidden(values, is_typed=True)
    if fields := own.pop("address", None):
        return own | {"url": _parsed(fields).url}
    url = str(own.pop("url", ""))
    if not (fields := fields_of(url) if url else {"kind": next(iter(KINDS))}):
        cause = "the fields cannot say all that this address says"
        raise SettingError(("url",), cause, "Keep it as it is, or empty it first.")
    return own | {"address": fields}


def summary(settings: Map) -> str:
    """Where it leads."""
    url = str(settings.get("url", ""))
    if settings["type"] == "databricks":
        given = settings_in(url) | settings
        where = given.get("host") or given.get("profile") or attributes(url).get("dsn") or url
        parts = [
            str(where).removeprefix("https://") or "From DATABRICKS_* or ~/.databrickscfg",
            given.get("catalog") and f"catalog {given['catalog']}",
        ]
    elif fields := with_fields(settings).get("address"):
        server = ":".join(fields[key] for key in ("host", "port") if key in fields)
        parts = [
            KINDS.get(fields["kind"], fields["kind"]),
            fields.get("file") or fields.get("dsn") or server or fields.get("driver"),
            fields.get("database"),
        ]
    else:
        parts = [re.sub(r"(?s)[?;].*", "", url)]
    return HIDDEN.sub(MASK, " · ".join(filter(None, parts)))


def _parsed(fields: object) -> Address:
    _require_valid(problems_in(partial(Address.parse, fields), ("address",)))
    return Address.parse(fields)


def _require_valid(problems: list[SettingError]) -> None:
    require_none(map(_without_value, problems))


def _without_value(problem: SettingError) -> SettingError:
    safe = without_values(SettingError(("connections", *problem.path), problem.cause))
    path: KeyPath = getattr(safe, "path", ())
    return SettingError(path[1:], safe.cause, problem.remedy)


def _pruned(values: Map) -> Map:
    """A group of fields that were all emptied is not set."""
    inner = {key: _pruned(item) if isinstance(item, dict) else item for key, item in values.items()}
    return {key: item for key, item in inner.items() if item not in (None, {})}
