"""The one way in which staged rows reach a destination, together with the state of their source."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from lakeway.core.errors import UsageError, require_none
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes.outlet import Outlet
from lakeway.lakehouse.writes.table import TableOutlet
from lakeway.targets.protocol import OvertakenError

log = logging.getLogger(__name__)

T = TypeVar("T")
_MAX_RESTARTS = 50


@contextmanager
def open_outlet(site: Site, to: Destination, *, validates: bool = False) -> Iterator[Outlet]:
    """Waits for any other run that writes there."""
    outlet = _outlet_type(site, to)
    site = site.on(to.connection) if outlet is TableOutlet else site
    name, target = outlet.state_table(site, to), site.target
    if site.plan is not None and outlet is TableOutlet and not target.connection:
        cause = "a dry run shows the SQL for Databricks, and a local table takes none"
        raise UsageError(
            cause,
            remedy="Choose another with --env, or use debug, or load --validate.",
        )
    plan = [] if validates else site.plan
    size = to.batch_size if to.given("batch_size") else None
    opened = (
        target.writing(name, batch_size=size) if plan is None else target.rehearsing(name, plan)
    )
    with opened as write:
        yield outlet(site, to, name, write)


def until_first(work: Callable[[], T]) -> T:
    """Do it all again if another run wrote in the meantime, so that no row is read from before."""
    for _ in range(_MAX_RESTARTS):
        try:
            return work()
        except OvertakenError as error:
            log.info("Starting over, since %s", error.cause)
    return work()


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
