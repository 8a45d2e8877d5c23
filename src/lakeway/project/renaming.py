"""What else a new name means: for the files that call it, and for state that is kept under it."""

from collections.abc import Iterable
from contextlib import suppress

from lakeway.connectors.connections import Connections
from lakeway.core.errors import UsageError
from lakeway.core.templates import is_template
from lakeway.definitions.editing import Set, edited
from lakeway.definitions.folder import Folder, Kind
from lakeway.definitions.outline import OutlineNode, outline
from lakeway.project.lookups.draft import as_map


def nodes_in(folder: Folder, name: str) -> list[OutlineNode]:
    """None while the file is not YAML."""
    with suppress(UsageError):
        graphs = outline(folder.read(name).data, folder.kind).graphs
        return [node for graph in graphs for node in graph.all_nodes()]
    return []


def calling_new_name(folder: Folder, called: Kind, old: str, new: str) -> dict[str, str]:
    """The texts of those files that must change."""
    key, texts = called.removesuffix("s"), {}
    for name in folder.files:
        edits = [
            Set(path=(*node.path, key), value=new)
            for node in nodes_in(folder, name)
            if node.type == key and node.settings.get(key) == old
        ]
        if edits:
            texts[name] = edited(folder.saved_text(name), folder.kind, edits).text
    return texts


def require_no_state_by_name(activities: Iterable[OutlineNode], connections: Connections) -> None:
    for each in activities:
        if _is_incremental(each) and _sends_rows(each.settings.get("to"), connections):
            raise UsageError(
                f"{each.name} remembers what it has sent by its name and its pipeline's, "
                "so under a new one it would send everything again",
                remedy="If you mean that, change the name in the file.",
            )


def _is_incremental(activity: OutlineNode) -> bool:
    source = as_map(activity.settings.get("from"))
    return activity.type == "load" or bool(source.get("watermark") or source.get("changes"))


def _sends_rows(to: object, connections: Connections) -> bool:
    """In statements or requests, which name no place that the state could be kept under."""
    own = as_map(to)
    connection = own.get("connection")
    if connection in connections.names and connections.kind_of(connection) == "http":
        return True
    return bool(own.get("sql") or (own.get("path") and is_template(str(connection))))
