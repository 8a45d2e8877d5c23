"""The folders and files that a source can name: the project's, volumes and cloud storage."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lakeway.core.errors import LakewayError
from lakeway.core.secrets import redact
from lakeway.formats.contents import is_hidden
from lakeway.formats.trees import Entry
from lakeway.project.lookups.draft import Draft
from lakeway.project.lookups.shown_files import locate
from lakeway.sql.names import SchemaName

MAX_ENTRIES = 300
_VOLUMES = "/Volumes"
_NO_DOWNLOADS = Path()  # Listing fetches no file.


@dataclass(frozen=True)
class Place:
    name: str
    path: str


@dataclass(frozen=True)
class Listed(Place):
    kind: Literal["file", "folder"]
    written: str  # as a source, with the template that the earlier one began with


@dataclass(frozen=True)
class Folder:
    roots: list[Place]
    trail: list[Place]  # from a root down to this folder
    written: str | None  # None if it cannot be a source
    entries: list[Listed]
    count: int  # of those that match, of which only the first are listed


@dataclass
class Browser:
    draft: Draft
    connection: str | None  # Paths are below its URL.
    source: str  # as it is written so far

    def open(self, folder: str | None, search: str) -> Folder:
        """By default the folder of the source."""
        roots = self._roots()
        folder = self._nearest() if folder is None else folder.rstrip("/")
        entries = sorted(
            (
                each
                for each in self._entries(folder)
                if search.lower() in each.name.lower() and _can_be_chosen(each.name)
            ),
            key=lambda each: (each.is_file, each.name.lower()),
        )
        listed = [
            Listed(each.name, path, "file" if each.is_file else "folder", self._written(path))
            for each in entries[:MAX_ENTRIES]
            for path in [_below(folder, each.name)]
        ]
        written = None if _above_volumes(folder) is not None else self._written(folder or ".")
        return Folder(roots, _trail(roots, folder), written, listed, len(entries))

    def _roots(self) -> list[Place]:
        if self.connection:
            return [Place(self.connection, "")]
        roots, connections = (
            [Place("Project", ""), Place("Volumes", _VOLUMES)],
            self.draft.setup.connections,
        )
        connections.conceal_secrets()
        for name in connections.names:
            with suppress(LakewayError):  # Its secrets may not be set.
                url = connections.kind_of(name) == "storage" and connections.cloud_url(name, "")
                if url and redact(url) == url:
                    roots.append(Place(name, url.rstrip("/")))
        return roots

    def _nearest(self) -> str:
        with suppress(LakewayError):
            path = str(self.draft.filled(self.source)).rstrip("/")
            while path and not path.endswith(":/") and _above_volumes(path) is None:
                tree, found = locate(self.draft.site, path, _NO_DOWNLOADS, self.connection)
                if tree.is_folder(found):
                    return "" if path == "." else path
                path = path.rpartition("/")[0]
        return ""

    def _entries(self, folder: str) -> list[Entry]:
        site = self.draft.site
        match None if self.connection else _above_volumes(folder):
            case []:
                names = site.target.catalogs()
            case [catalog]:
                names = site.target.schemas(catalog)
            case [catalog, schema]:
                objects = site.target.objects(SchemaName(catalog, schema)).items()
                names = [path.rpartition("/")[2] for path, kind in objects if kind == "volume"]
            case _:
                tree, path = locate(site, folder, _NO_DOWNLOADS, self.connection)
                if not tree.is_folder(path):
                    raise LakewayError("no such folder", place=folder, remedy="Choose another.")
                return [e for e in tree.entries(path.as_posix()) if e.is_file or e.is_folder]
        return [Entry(name, False, True) for name in names]

    def _written(self, path: str) -> str:
        """So that the source goes on following the environment."""
        with suppress(LakewayError):
            if template := re.match(r"\{\{.*?\}\}", self.source):
                start = str(self.draft.filled(template[0])).rstrip("/")
                if start and f"{path}/".startswith(f"{start}/"):
                    return template[0] + _literal(path[len(start) :])
        return "/" if self.connection and path == "." else _literal(path)


def _can_be_chosen(name: str) -> bool:
    """YAML cannot name a file whose name is not UTF-8."""
    return not (is_hidden(name) or re.search("[\ud800-\udfff]", name))


def _literal(path: str) -> str:
    """So that no part of it starts a template."""
    return re.sub(r"\{[{%#]", r"{{ '\g<0>' }}", path)


def _above_volumes(folder: str) -> list[str] | None:
    """The catalog and the schema, as far as a path that names no volume has them."""
    parts = folder.split("/")
    return parts[2:] if "/".join(parts[:2]) == _VOLUMES and len(parts) < 5 else None


def _below(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def _trail(roots: list[Place], folder: str) -> list[Place]:
    leading = [each for each in roots if f"{folder}/".startswith(_below(each.path, ""))]
    trail = [max(leading, key=lambda each: len(each.path))]
    if not trail[0].path and (start := re.match(r"\w+://[^/]+|/.*", folder)):
        trail = [Place(start[0], start[0])]
    for name in filter(None, folder[len(trail[0].path) :].split("/")):
        trail.append(Place(name, _below(trail[-1].path, name)))
    return trail
