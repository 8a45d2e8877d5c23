"""Settings of a copy that do not go together, and above all those that would lose rows."""

from collections.abc import Iterator

from lakeway.connectors.connections import Connections
from lakeway.core.errors import require_none
from lakeway.core.settings import SettingError, problems_in
from lakeway.formats.cells.date_patterns import EPOCH_UNITS
from lakeway.lakehouse.copy.per_table import for_table
from lakeway.lakehouse.copy.settings import LATE_TEMPLATES, CopySettings, Source
from lakeway.lakehouse.destination import KEYED_MODES, Destination, Kind
from lakeway.sql.highwatermark import PLACEHOLDER

_ONLY_NEW = "a watermark reads only the new rows, so"


def problems(settings: CopySettings, connections: Connections) -> Iterator[SettingError]:
    source, to = settings.source, settings.to
    own = [*source.problems(connections), *to.problems(connections)]
    if own:
        yield from own
    elif source.tables:
        yield from _of_many_tables(settings, connections)
    else:
        yield from _with_watermark(source, to) if source.watermark else _without_watermark(source)
        has_pattern = source.watermark_format not in (None, *EPOCH_UNITS)
        if has_pattern and (source.table or source.query):
            cause = "a database would compare such times as text"
            yield _problem("from.watermark_format", cause, "Convert the cursor in a query.")
        yield from _of_the_mode(source, to, to.kind(connections))


def _of_many_tables(settings: CopySettings, connections: Connections) -> Iterator[SettingError]:
    to = settings.to
    if "*" not in (to.table or to.path or "") or to.kind(connections) == "request":
        yield _problem("to", "several tables need several destinations", "Write table: raw.*")
        return
    for entry in settings.source.tables or ():

        def check(entry: str = entry) -> None:
            require_none(problems(for_table(settings, entry, "x", "x"), connections))

        for found in problems_in(check):
            path = found.path[1:] if found.path[0] in ("from", "to") else found.path
            yield SettingError(("from", "tables", entry, *path), found.cause, found.remedy)


def _with_watermark(source: Source, to: Destination) -> Iterator[SettingError]:
    if to.mode == "overwrite":
        cause = f"{_ONLY_NEW} overwrite would erase the earlier ones"
        yield _problem("to.mode", cause, "Use merge or append.")
    if to.replace_by and str(source.watermark).lower() not in map(str.lower, to.replace_by):
        cause = f"{_ONLY_NEW} this would erase earlier ones"
        yield _problem("to.replace_by", cause, "Use merge, or make the watermark one of these.")
    if source.changes:
        cause = f"{_ONLY_NEW} comparing would delete the earlier ones"
        yield _problem("from.changes", cause, "Beside a watermark, set deletes: keys.")


def _without_watermark(source: Source) -> Iterator[SettingError]:
    remedy = "Name the cursor in `watermark`."
    for key in source.given("start", "lookback", "watermark_format"):
        yield _problem(f"from.{key}", "this needs a watermark", remedy)
    for key in LATE_TEMPLATES:
        if PLACEHOLDER.search(str(getattr(source, key))):
            yield _problem(f"from.{key}", "@highwatermark needs a watermark", remedy)
    if source.deletes:
        yield _problem("from.deletes", "this needs a watermark", "Without one, set changes: true.")


def _of_the_mode(source: Source, to: Destination, kind: Kind) -> Iterator[SettingError]:
    mode = to.mode or ("merge" if source.changes else None)
    for key in source.given("changes", "deletes"):
        if kind != "table" or mode not in ("merge", "scd2"):
            yield _problem(f"from.{key}", "this needs the mode merge or scd2, into the lakehouse")
    if not (mode or to.replace_by or source.watermark or kind in ("statement", "request")):
        cause = "this key is required, since without a watermark a rerun would double the rows"
        modes = "append" if kind == "folder" else "overwrite or merge"
        yield _problem("to.mode", cause, f"Set it to {modes}, or add a watermark.")
    if mode in KEYED_MODES and not (to.key or (source.table and source.connection)):
        yield _problem("to.key", "this key is required", "Name the columns that identify a row.")
    if to.key and mode not in KEYED_MODES and not (mode == "append" and source.watermark):
        cause = f"not a setting of the mode {mode or 'append'}"
        yield _problem("to.key", cause, "Set mode to merge, or beside a watermark to append.")
    if "*" in (to.table or ""):
        yield _problem("to.table", "* stands for each name in `tables`, and there is none")


def _problem(keys: str, cause: str, remedy: str = "") -> SettingError:
    return SettingError(tuple(keys.split(".")), cause, remedy)
