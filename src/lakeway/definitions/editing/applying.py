"""Apply edits to a text, one after the other."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

from lakeway.core.errors import UsageError
from lakeway.core.settings import KeyPath
from lakeway.definitions.editing import edits as ops
from lakeway.definitions.editing.activities import Activities
from lakeway.definitions.editing.carrying import with_moved
from lakeway.definitions.editing.nodes import Nodes
from lakeway.definitions.editing.saving import with_values
from lakeway.definitions.editing.setting import unset_value
from lakeway.definitions.editing.steps import Steps
from lakeway.definitions.editing.values import Map, value_at
from lakeway.definitions.folder import Kind
from lakeway.definitions.yaml_file import YamlFile

_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True)
class Edited:
    text: str
    created: list[KeyPath]  # of the nodes that were added, duplicated or renamed, as they are now


def edited(text: str, kind: Kind, edits: Sequence[ops.Edit]) -> Edited:
    """All of them, or else a UsageError."""
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    text, name, created = text.removeprefix(mark), kind.removesuffix("s"), list[KeyPath]()
    for edit in edits:
        old, nodes = _opened(text, kind)
        if isinstance(edit, ops.Move):
            nodes.cut_loose(edit.paths)
            old, nodes = _opened(text := with_values(text, old, nodes.root, name), kind)
            moves = nodes.move(edit.paths, edit.under)
            text, made = with_moved(text, old, nodes.root, name, moves), list(moves.values())
        else:
            made = _apply(edit, nodes)
            text = with_values(text, old, nodes.root, name)
        if isinstance(edit, ops.Rename):
            created = [_moved(path, edit.path, made[0]) for path in created]
        created = [p for p in created if p[-1] in (value_at(nodes.root, p[:-1]) or ())] + made
    return Edited(mark + text, list(dict.fromkeys(created)))


def _opened(text: str, kind: Kind) -> tuple[Map, Nodes]:
    """Its values, and a copy of them to edit."""
    old = YamlFile(text, name := kind.removesuffix("s")).data
    if not isinstance(old, dict):
        raise UsageError("expected keys with values", place=name, remedy="Correct the YAML.")
    return old, (Activities if kind == "pipelines" else Steps)(deepcopy(old))


def _apply(edit: ops.Edit, nodes: Nodes) -> list[KeyPath]:
    match edit:
        case ops.Add():
            return [nodes.add(edit)]
        case ops.Rename():
            return [nodes.rename(edit.path, edit.name)]
        case ops.Duplicate():
            return nodes.duplicate(edit.paths)
        case ops.Remove():
            nodes.remove(edit.paths)
        case ops.Link():
            nodes.link(nodes.require(edit.path), edit.source, edit.port)
        case ops.Unlink():
            nodes.unlink(nodes.require(edit.path), edit.source, edit.port)
        case ops.Set():
            nodes.assign(edit.path, edit.value)
        case ops.Unset():
            unset_value(nodes.root, edit.path)
    return []


def _moved(path: KeyPath, old: KeyPath, new: KeyPath) -> KeyPath:
    return new + path[len(old) :] if path[: len(old)] == old else path
