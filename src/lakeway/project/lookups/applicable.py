"""Which settings apply to a kind of source, a destination and a mode.

Each is put to the checks of `validate` in turn, so that no rule is written a second time.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from lakeway.connectors.connections import Connections
from lakeway.core.errors import LakewayError
from lakeway.core.settings import KeyPath, SettingError, problems_in
from lakeway.flows import steps
from lakeway.formats.registry import format_named
from lakeway.lakehouse.copy import checks
from lakeway.lakehouse.copy.settings import CopySettings, Incremental, Source
from lakeway.lakehouse.destination import Destination, Mode
from lakeway.lakehouse.load.settings import LoadSettings
from lakeway.project.lookups.draft import Draft, as_map, destination_of

Owner = Literal["load", "copy", "source", "sink"]
Values = dict[str, Any]

# Of each side's settings, one says what is read or written.
_SOURCE_WAYS = ("table", "query", "tables", "path")
_DESTINATION_WAYS = ("table", "path", "sql")
_MODES: tuple[str, ...] = get_args(get_args(Mode)[0])
_ANY = "x"
# These are no mistake by themselves, but have no effect without one of the others.
_GO_WITH = {
    "exclude": {"tables"},
    "parallel": {"tables"},
    "max_delete_share": {"changes", "deletes"},
}


@dataclass(frozen=True)
class Side:
    kind: str
    ways: list[str]
    way: str
    keys: list[str]  # that apply
    modes: list[str]


@dataclass(frozen=True)
class Applicable:
    """A side is None if there is none, or if its kind cannot be told."""

    source: Side | None
    to: Side | None
    default_mode: str | None
    leftovers: list[KeyPath]  # that are set, and are mistakes beside the others


def applicable(
    draft: Draft, owner: Owner, settings: Mapping[str, Any], ways: Mapping[str, str]
) -> Applicable:
    """`ways` has the choices for `source` and `to`, which count while no such key is written."""
    under = ("from",) if owner == "copy" else ()
    written = as_map(settings.get("from")) if owner == "copy" else dict(settings)
    written_to = destination_of(settings)
    trial = _Trial(owner, draft.setup.connections, {"query": _ANY}, {"table": _ANY})
    source = to = None
    leftovers: list[KeyPath] = []

    if owner in ("copy", "source"):
        source = trial.settle_source(draft, Source.respell_keys(written), ways.get("source"))
    if owner != "source":
        to = trial.settle_destination(draft, written_to, ways.get("to"))
    if to:
        refused = trial.refused_of_destination()
        keys = [key for key in Destination.key_names() if key not in refused]
        to = replace(to, keys=keys)
        leftovers += [("to", key) for key in written_to if key in refused]
        leftovers += [("to", "mode")] * ("mode" in written_to and "mode" not in trial.to)
    if source:
        refused = trial.refused_of_source()
        given = {source.way, *(key for key in written if written[key] and key not in refused)}
        idle = {key for key, others in _GO_WITH.items() if not others & given}
        keys = [key for key in Source.key_names() if key not in refused | idle]
        source = replace(source, keys=keys)
        leftovers += [(*under, key) for key in written if key in refused | idle]
    if (*under, "options") not in leftovers and (*under, "format") not in leftovers:
        leftovers += [(*under, "options", key) for key in _foreign_options(written)]
    return Applicable(source, to, trial.default_mode() if to else None, leftovers)


@dataclass
class _Trial:
    """Only the settings that decide about others, to which one more is added at a time."""

    owner: Owner
    connections: Connections
    source: Values
    to: Values
    source_way: str = ""
    destination_way: str = ""

    def settle_source(self, draft: Draft, written: Values, wanted: str | None) -> Side | None:
        if (known := self._deciding(draft, written, "connection")) is None:
            return None
        ways = [way for way in _SOURCE_WAYS if not self._source_fails(known | {way: _ANY})]
        self.source_way = way = _way(ways, written, wanted)
        self.source = known | {way: _ANY}
        kind = Source.model_construct(**self.source).kind(self.connections)
        self.source = known | {"table" if way == "tables" else way: _ANY}
        if written.get("watermark"):
            self.source["watermark"] = _ANY
        elif written.get("changes"):
            self.source["changes"] = True
        return Side(kind, ways, way, [], [])

    def settle_destination(self, draft: Draft, written: Values, wanted: str | None) -> Side | None:
        if (known := self._deciding(draft, written, "connection", "mode")) is None:
            return None
        mode = str(known.pop("mode", "")).lower()
        ways = [
            way for way in _DESTINATION_WAYS if not self._destination_fails(known | {way: _ANY})
        ]
        self.destination_way = way = _way(ways, written, wanted)
        self.to = known | {way: _ANY}
        kind = Destination.model_construct(**self.to).kind(self.connections)
        modes = [each for each in _MODES if not self._refuses("to", "mode", each)]
        self.to |= {"mode": mode} if mode in modes else {}
        if self.source.get("changes") and self._refuses("from", "changes", True):
            del self.source["changes"]
        return Side(kind, ways, way, [], modes)

    def default_mode(self) -> str | None:
        """None if there must be one."""
        to = {key: value for key, value in self.to.items() if key != "mode"}
        if any(each.path == ("to", "mode") for each in self._problems(self.source, to)):
            return None
        return "merge" if self.source.get("changes") else "append"

    def refused_of_source(self) -> set[str]:
        own = {"connection": self.source.get("connection"), self.source_way: _ANY}
        incremental = set(Incremental.key_names())

        def is_refused(key: str) -> bool:
            if self.owner == "copy" and key in incremental - {"watermark"}:
                value = "epoch_seconds" if key == "watermark_format" else _ANY
                return self._refuses("from", key, value)
            return self._source_fails({key: _ANY} | own)

        return set(filter(is_refused, set(Source.key_names()) - {"connection"}))

    def refused_of_destination(self) -> set[str]:
        keys = set(Destination.key_names()) - {"connection", "mode", *_DESTINATION_WAYS}
        refused = {key for key in keys if self._refuses("to", key, [_ANY])}
        return refused | set(_DESTINATION_WAYS) - {self.destination_way}

    def _deciding(self, draft: Draft, written: Values, *keys: str) -> Values | None:
        try:
            known: Values = draft.filled({key: written[key] for key in keys if written.get(key)})
            self.connections.kind_of(str(known["connection"]) if "connection" in known else None)
        except LakewayError:
            return None
        return known

    def _refuses(self, side: str, key: str, value: Any) -> bool:
        source = self.source | ({key: value} if side == "from" else {})
        to = self.to | ({key: value} if side == "to" else {})
        return any(each.path == (side, key) for each in self._problems(source, to))

    def _problems(self, source: Values, to: Values) -> Iterable[SettingError]:
        own = Destination.model_construct(**to)
        if self.owner == "load":
            yield from own.problems(self.connections)
            yield from _of_the_mode(lambda: LoadSettings.parse({"source": _ANY, "to": to}))
            return
        copy = CopySettings.model_construct(source=Source.model_construct(**source), to=own)
        yield from checks.problems(copy, self.connections)
        yield from _of_the_mode(lambda: Destination.parse(to), ("to",))

    def _source_fails(self, source: Values) -> bool:
        if self.owner == "source" and source.keys() & set(steps.Source.form.omit):
            return True
        return any(Source.model_construct(**source).problems(self.connections))

    def _destination_fails(self, to: Values) -> bool:
        return any(Destination.model_construct(**to).problems(self.connections))


def _of_the_mode(parse: Callable[[], object], under: KeyPath = ()) -> list[SettingError]:
    """The stand-in's type may be wrong too, which tells nothing."""
    return [each for each in problems_in(parse, under) if "of the mode" in each.cause]


def _way(ways: list[str], written: Values, wanted: str | None) -> str:
    given = [way for way in ways if written.get(way)]
    return next(way for way in (*given, wanted, *ways) if way in ways)


def _foreign_options(written: Values) -> list[str]:
    try:
        format_ = format_named(str(written.get("format")))
    except LakewayError:
        return []
    return [
        key
        for key in as_map(written.get("options"))
        if not format_.respell_keys({key: None}).keys() <= set(format_.key_names())
    ]
