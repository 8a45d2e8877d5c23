"""The one way in which staged rows reach a destination, together with the state of their source."""

from collections.abc import Iterator
from contextlib import contextmanager

from lakeway.core.errors import require_none
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes.outlet import Outlet
from lakeway.lakehouse.writes.table import TableOutlet


@contextmanager
def open_outlet(site: Site, to: Destination, *, rehearses: bool = False) -> Iterator[Outlet]:
    """Waits for any other run that writes there."""
    outlet = _outlet_type(site, to)
    name = outlet.state_table(site, to)
    with (site.target.rehearsing if rehearses else site.target.writing)(name) as write:
        yield outlet(site, to, name, write)


def _outlet_type(site: Site, to: Destination) -> type[Outlet]:
    require_none(to.problems(site.connections))
    kind = to.kind(site.connections)
    if kind == "table":
        return TableOutlet
    from lakeway.lakehouse.writes import batches, database, folder

    if site.connections.kind_of(to.connection) == "database":
        return database.DatabaseStatements if kind == "statement" else database.DatabaseOutlet
    others = {
        "folder": folder.FolderOutlet,
        "statement": batches.Statements,
        "request": batches.Requests,
    }
    return others[kind]
