"""What editing activities and editing steps have in common. A file may be only half built."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from typing import Any, ClassVar

from lakeway.core.errors import UsageError, suggest
from lakeway.core.settings import KeyPath
from lakeway.core.templates import texts_in
from lakeway.definitions.editing.edits import Add
from lakeway.definitions.editing.setting import set_value
from lakeway.definitions.editing.template_names import PARAMETER_READS, in_template
from lakeway.definitions.editing.values import (
    DerivedKey,
    Map,
    dotted,
    insert,
    rename_keys,
    replace_at,
    value_at,
)

Names = dict[str, str]  # new ones, by the old

_PARAMETERS = ("parameters",)


def one_renamed(before: Sequence[str], after: Sequence[str]) -> Names:
    """Empty unless the two differ in just one place, by a name that is new."""
    moves = {old: new for old, new in zip(before, after, strict=False) if old != new}
    is_one = len(moves) == 1 and len(before) == len(after) and not set(moves.values()) & set(before)
    return moves if is_one else {}


@dataclass
class Nodes(ABC):
    root: Map

    noun: ClassVar[str]
    name_pattern: ClassVar[str]
    name_remedy: ClassVar[str]

    @abstractmethod
    def graphs(self) -> Iterator[KeyPath]:
        """Where nodes can be, outer places first."""

    @abstractmethod
    def link(self, path: KeyPath, source: str, port: str) -> None: ...

    @abstractmethod
    def unlink(self, path: KeyPath, source: str, port: str) -> None: ...

    @abstractmethod
    def _predecessors(self, path: KeyPath) -> Iterable[str]: ...

    @abstractmethod
    def _attach(self, path: KeyPath, after: str, splice: bool) -> None: ...

    @abstractmethod
    def _detach(self, paths: list[KeyPath], among: list[KeyPath]) -> None:
        """Free the nodes `among` of those that are about to go."""

    @abstractmethod
    def _follow(self, paths: list[KeyPath], names: Names) -> None:
        """Make these nodes refer to the new names."""

    def _rename_reads(self, path: KeyPath, names: Names, reads: re.Pattern[str]) -> None:
        for at, text in list(texts_in(node := self.settings(path))):
            replace_at(node, at, in_template(text, names, reads))

    def _new_node(self, type_: str) -> Map:
        return {"type": type_}

    def _node_in(self, reference: str) -> str:
        return reference

    def _folded(self, name: str) -> str:
        """Equal for names that cannot be told apart."""
        return name

    def names_in(self, graph: KeyPath) -> list[str]:
        return list(nodes) if isinstance(nodes := value_at(self.root, graph), dict) else []

    def paths(self) -> list[KeyPath]:
        return [(*graph, name) for graph in self.graphs() for name in self.names_in(graph)]

    def settings(self, path: KeyPath) -> Map:
        return node if isinstance(node := value_at(self.root, path), dict) else {}

    def require(self, path: KeyPath) -> KeyPath:
        return self._outermost([path])[0]

    def assign(self, path: KeyPath, value: Any) -> None:
        """The readers of a parameter follow its new name."""
        before = self.names_in(_PARAMETERS)
        set_value(self.root, path, value)
        if names := one_renamed(before, self.names_in(_PARAMETERS)):
            for each in self.paths():
                self._rename_reads(each, names, PARAMETER_READS)

    def add(self, edit: Add) -> KeyPath:
        under = self._graph_at(edit.under)
        name = self._unused(self._valid(edit.name or edit.type), self._taken())
        node = self._new_node(edit.type)
        node |= {k: deepcopy(v) for k, v in (edit.settings or {}).items() if k != "type"}
        behind = self._node_in(edit.after) if edit.after and edit.splice else None
        insert(value_at(self.root, under), name, node, behind=behind)
        if edit.after:
            self._attach((*under, name), edit.after, edit.splice)
        return (*under, name)

    def remove(self, paths: Sequence[KeyPath]) -> None:
        self._detach(going := self._outermost(paths), among=self.paths())
        for path in going:
            del value_at(self.root, path[:-1])[path[-1]]

    def cut_loose(self, paths: Sequence[KeyPath]) -> None:
        """Leave them only their links to each other."""
        going = self._outermost(paths)
        self._detach(going, among=[each for each in self.paths() if each not in going])
        self._detach([each for each in self.paths() if each not in going], among=going)

    def move(self, paths: Sequence[KeyPath], under: KeyPath) -> dict[KeyPath, KeyPath]:
        """Gives the new paths, by the old."""
        going, under = self._outermost(paths), self._graph_at(under)
        if holder := next((each for each in going if under[: len(each)] == each), None):
            raise UsageError(f"{holder[-1]} cannot be inside itself", remedy="Put it elsewhere.")
        graph = value_at(self.root, under)
        for path in going:
            if (name := str(path[-1])) in graph and path[:-1] != under:
                raise UsageError(f"another {self.noun} is named {name}", remedy="Rename one.")
            graph[name] = value_at(self.root, path[:-1]).pop(name)
        return {path: (*under, path[-1]) for path in going}

    def rename(self, path: KeyPath, name: str) -> KeyPath:
        path = self.require(path)
        old = str(path[-1])
        if name != old:
            others = {self._folded(str(each[-1])) for each in self.paths() if each != path}
            if self._folded(self._valid(name)) in others:
                cause = f"another {self.noun} is named {name}"
                raise UsageError(cause, remedy="Choose another name.")
            self._follow(self.paths(), {old: name})
            rename_keys(value_at(self.root, path[:-1]), {old: name})
        return (*path[:-1], name)

    def duplicate(self, paths: Sequence[KeyPath]) -> list[KeyPath]:
        originals, taken, names = self._outermost(paths), self._taken(), Names()
        for name in (str(path[-1]) for path in self._within(originals)):
            names[name] = self._unused(name, taken)
            taken.add(self._folded(names[name]))
        copies: list[KeyPath] = []
        for path in originals:
            graph, name = value_at(self.root, path[:-1]), str(path[-1])
            insert(graph, DerivedKey.of(names[name], name), deepcopy(graph[name]), behind=name)
            copies.append((*path[:-1], names[name]))
        self._follow(copied := self._within(copies), names)
        for inner in dict.fromkeys(path[:-1] for path in reversed(copied) if path not in copies):
            rename_keys(value_at(self.root, inner), names)
        return copies

    def _graph_at(self, path: KeyPath) -> KeyPath:
        """It is made, if it is missing."""
        under = tuple(map(str, path))
        if under and not value_at(self.root, under):
            set_value(self.root, under, {})
        if under not in self.graphs() or not isinstance(value_at(self.root, under), dict):
            remedy = f"Add it to a map of them, such as {dotted(next(self.graphs()))}."
            raise UsageError(f"{dotted(under)} cannot hold a new {self.noun}", remedy=remedy)
        return under

    def _outermost(self, paths: Sequence[KeyPath]) -> list[KeyPath]:
        given, known = dict.fromkeys(tuple(map(str, path)) for path in paths), set(self.paths())
        for path in (each for each in given if each not in known):
            remedy = suggest(path[-1], self.names_in(path[:-1])) if path else ""
            raise UsageError(f"there is no {self.noun} at {dotted(path)}", remedy=remedy)
        return [p for p in given if not any(p[:end] in given for end in range(len(p)))]

    def _within(self, outer: list[KeyPath]) -> list[KeyPath]:
        """These nodes, and those inside them."""
        roots = set(outer)
        return [p for p in self.paths() if any(p[: end + 1] in roots for end in range(len(p)))]

    def _writable(self, path: KeyPath) -> Map:
        if value_at(self.root, path) is None:
            replace_at(self.root, path, {})
        if not isinstance(node := value_at(self.root, path), dict):
            raise UsageError(f"{dotted(path)} has no keys", remedy="Give it a `type` first.")
        return node

    def _upstream_of(self, graph: KeyPath, *names: str) -> set[str]:
        """With these themselves."""
        found, waiting = set(names), list(names)
        while waiting:
            waiting += (new := set(self._predecessors((*graph, waiting.pop()))) - found)
            found |= new
        return found

    def _require_no_cycle(self, path: KeyPath, source: str) -> None:
        if (name := path[-1]) in self._upstream_of(path[:-1], source):
            cause = f"a link from {source} to {name} would make a cycle"
            raise UsageError(cause, remedy=f"Remove the links from {name} to {source} first.")

    def _taken(self) -> set[str]:
        return {self._folded(str(path[-1])) for path in self.paths()}

    def _valid(self, name: str) -> str:
        if not re.fullmatch(self.name_pattern, name) or name == "<<":
            raise UsageError(f"{name!r} is not a valid name", remedy=self.name_remedy)
        return name

    def _unused(self, name: str, taken: set[str]) -> str:
        if self._folded(name) not in taken:
            return name
        stem = re.sub(r"_\d\d?$", "", name)[:90]  # short enough for either kind
        return next(new for n in count(2) if self._folded(new := f"{stem}_{n}") not in taken)
