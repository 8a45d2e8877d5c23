"""The graphs of a pipeline, and the links and references between their activities."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from lakeway.activities import ACTIVITIES, Activity
from lakeway.activities.base import Container
from lakeway.core.errors import UsageError, suggest
from lakeway.core.settings import KeyPath
from lakeway.core.templates import is_template, texts_in
from lakeway.core.wording import listing
from lakeway.definitions.editing.nodes import Names, Nodes
from lakeway.definitions.editing.template_names import ACTIVITY_READS, in_expression, in_template
from lakeway.definitions.editing.values import (
    BlockMap,
    Map,
    as_list,
    insert,
    rename_keys,
    replace_at,
    value_at,
)
from lakeway.definitions.graph import Condition, Head
from lakeway.definitions.pipeline import ACTIVITY_NAME

_SUCCEEDED = "succeeded"
_CONDITIONS = get_args(get_args(Condition)[0])


class Activities(Nodes):
    noun = "activity"
    name_pattern = f"(?!on_failure$){ACTIVITY_NAME}"
    name_remedy = "Use up to 200 characters, no [ ] or /, and not on_failure."

    def graphs(self) -> Iterator[KeyPath]:
        waiting: list[KeyPath] = [("activities",), ("on_failure",)]
        for graph in waiting:
            yield graph
            for name in self.names_in(graph):
                waiting += [
                    (*graph, name, *each) for each in _branches(self.settings((*graph, name)))
                ]

    def link(self, path: KeyPath, source: str, port: str) -> None:
        graph, condition = path[:-1], _condition(port)
        if source not in self.names_in(graph):
            if source in self._taken():
                cause = f"{source} is not beside {path[-1]}, in the same list of activities"
                raise UsageError(cause, remedy="Link the activities that hold them.")
            remedy = suggest(source, self.names_in(graph))
            raise UsageError(f"no activity is named {source}", remedy=remedy)
        self._require_no_cycle(path, source)
        links = _links(node := self._writable(path))
        if condition not in _conditions(links.get(source)):
            own = as_list(links.get(source))
            _write(node, links | {source: [*own, condition] if own else condition})

    def unlink(self, path: KeyPath, source: str, port: str) -> None:
        links, condition = _links(node := self.settings(path)), _condition(port)
        if condition in _conditions(links.get(source)):
            others = [each for each in as_list(links[source]) if str(each).lower() != condition]
            links[source] = others[0] if len(others) == 1 else others
            _write(node, {name: own for name, own in links.items() if own or name != source})

    def _new_node(self, type_: str) -> Map:
        is_container = issubclass(ACTIVITIES.get(type_.lower(), Activity), Container)
        return BlockMap(type=type_) if is_container else {"type": type_}

    def _predecessors(self, path: KeyPath) -> Iterable[str]:
        return _links(self.settings(path))

    def _attach(self, path: KeyPath, after: str, splice: bool) -> None:
        for name in self.names_in(path[:-1]) if splice else ():
            node = self.settings((*path[:-1], name))
            if name != path[-1] and _conditions(_links(node).get(after)) == [_SUCCEEDED]:
                _rename_links(node, {after: str(path[-1])})
        self.link(path, after, _SUCCEEDED)

    def _detach(self, paths: list[KeyPath], among: list[KeyPath]) -> None:
        going = set(paths)
        for path in among:
            links = _links(node := self.settings(path))
            staying = {name: own for name, own in links.items() if (*path[:-1], name) not in going}
            if staying != links:
                _write(node, staying)

    def _follow(self, paths: list[KeyPath], names: Names) -> None:
        for path in paths:
            _rename_links(self.settings(path), names)
            self._rename_reads(path, names, ACTIVITY_READS)

    def _rename_reads(self, path: KeyPath, names: Names, reads: re.Pattern[str]) -> None:
        node = self.settings(path)
        activity = _type_of(node)
        not_own = {*Head.key_names(), *(branch[0] for branch in _branches(node))}
        for at, text in list(texts_in({k: v for k, v in node.items() if k not in not_own})):
            if is_template(text):
                replace_at(node, at, in_template(text, names, reads))
            elif len(at) == 1 and activity and at[0] in activity.expressions:
                replace_at(node, at, in_expression(text, names, reads))


def _type_of(node: Map) -> type[Activity] | None:
    return ACTIVITIES.get(str(node.get("type")).lower())


def _branches(node: Map) -> list[KeyPath]:
    """With its type missing or misspelt, it may be any container."""
    own = _type_of(node)
    types = (t for t in ([own] if own else ACTIVITIES.values()) if issubclass(t, Container))
    found = dict.fromkeys(branch for each in types for branch in each.branches(node))
    return [branch for branch in found if own or isinstance(value_at(node, branch), dict)]


def _condition(port: str) -> str:
    if port.lower() not in _CONDITIONS:
        raise UsageError(f"{port} is no condition", remedy=f"Choose from {listing(_CONDITIONS)}.")
    return port.lower()


def _conditions(written: Any) -> list[str]:
    return [str(each).lower() for each in as_list(written)]


def _links(node: Map) -> Map:
    """The conditions as they are written, by predecessor."""
    after = node.get("after") or None
    return dict(
        after if isinstance(after, dict) else dict.fromkeys(map(str, as_list(after)), _SUCCEEDED)
    )


def _is_short(links: Map) -> bool:
    return all(_conditions(each) == [_SUCCEEDED] for each in links.values())


def _write(node: Map, links: Map) -> None:
    is_long_by_choice = (
        isinstance(node.get("after"), dict) and node["after"] and _is_short(node["after"])
    )
    if links:
        after = list(links) if _is_short(links) and not is_long_by_choice else links
        insert(node, "after", after, behind="type")
    else:
        del node["after"]


def _rename_links(node: Map, names: Names) -> None:
    after = node.get("after")
    if isinstance(after, dict):
        rename_keys(after, names)
    elif isinstance(after, list):
        node["after"] = [names.get(str(each), each) for each in after]
    elif after is not None:
        node["after"] = names.get(str(after), after)
