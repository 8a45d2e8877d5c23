"""The settings of one of a copy's many tables."""

from typing import Any

from lakeway.core.settings import Settings
from lakeway.lakehouse.copy.settings import CopySettings, Incremental
from lakeway.lakehouse.load.settings import RowSettings

_WATERMARK_KEYS = ("watermark", "start", "lookback", "deletes")
_MODE_KEYS = ("key", "order_by", "delete_when", "track", "replace_by")


def for_table(settings: CopySettings, entry: str, table: str, name: str) -> CopySettings:
    """For a table that an entry of `tables` stands for. `name` replaces the destination's *."""
    own = Incremental.respell_keys((settings.source.tables or {})[entry])
    source = _written(settings.source, "tables", "exclude", "parallel", *_replaced(own))
    to = _written(settings.to, *(_MODE_KEYS if own.get("mode") == "overwrite" else ()))
    to |= {key: to[key].replace("*", name) for key in ("table", "path") if to.get(key)}
    rest = _written(settings, "source", "to")
    for key, value in own.items():
        if key in Incremental.key_names():
            source[key] = value
        else:
            (rest if key in RowSettings.key_names() else to)[key] = value
    return CopySettings.parse({"from": source | {"table": table}, "to": to, **rest})


def _replaced(own: dict[str, Any]) -> tuple[str, ...]:
    """The shared settings that give way to a table's own way of finding its changes."""
    if own.get("watermark"):
        # Another cursor may be of another kind. An append has no use for deletes.
        return "changes", "start", "lookback", *(["deletes"] if own.get("mode") == "append" else [])
    reads_all = own.get("changes") or own.get("mode") == "overwrite" or "watermark" in own
    return (*_WATERMARK_KEYS, "changes") if reads_all else ()


def _written(settings: Settings, *others: str) -> dict[str, Any]:
    return {key: getattr(settings, key) for key in settings.model_fields_set - set(others)}
