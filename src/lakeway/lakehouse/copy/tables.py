"""`tables:`, a copy for each of many tables. They run side by side, and fail on their own."""

import logging
import re
import time
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

from lakeway.connectors.databases.base import Table
from lakeway.connectors.databases.catalog import (
    ListsTables,
    find_table,
    matching,
    short_name,
    split_table_name,
)
from lakeway.core import interrupts, threads
from lakeway.core.errors import (
    LakewayError,
    PartlyDoneError,
    require_none,
    system_errors,
)
from lakeway.core.wording import counted
from lakeway.formats.globs import is_glob
from lakeway.lakehouse.copy.checks import problems
from lakeway.lakehouse.copy.copier import copy_one
from lakeway.lakehouse.copy.per_table import for_table
from lakeway.lakehouse.copy.settings import ROW_COUNTS, CopySettings, Source
from lakeway.lakehouse.copy.sources import open_tables
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes.database import RECEIPTS

log = logging.getLogger(__name__)


class _Job(NamedTuple):
    entry: str  # of `tables`
    name: str  # for its destination


def copy_tables(site: Site, settings: CopySettings) -> dict[str, Any]:
    require_none(problems(settings, site.connections))
    with site.connections.reusing(str(settings.source.connection)) as connections:
        return _copy_each(replace(site, connections=connections), settings)


def _copy_each(site: Site, settings: CopySettings) -> dict[str, Any]:
    started = time.perf_counter()
    with open_tables(site, settings.source.connection) as database:
        jobs = _jobs(database, settings.source)
    each = {table: for_table(settings, job.entry, table, job.name) for table, job in jobs.items()}
    _require_own_destinations(each)

    def run(table: str) -> dict[str, Any]:
        interrupts.check()
        entry = jobs[table].entry
        inherits_cursor = "watermark" not in (settings.source.tables or {})[entry]
        try:
            with system_errors():
                result = copy_one(site, each[table], may_lack_cursor=inherits_cursor)
        except LakewayError as error:
            return {"status": "failed", "error": str(error)}
        log.info("%s: %s", table, result.summary)
        return {"status": "succeeded", **result.output}

    kinds = map(
        site.connections.kind_of,
        [site.target.connection, settings.source.connection, settings.to.connection],
    )
    catching = interrupts.catching() if "databricks" in kinds else nullcontext()
    with catching, threads.pool(settings.source.parallel) as pool:
        results = dict(zip(jobs, pool.map(run, jobs), strict=True))
    output = {key: sum(result.get(key, 0) for result in results.values()) for key in ROW_COUNTS}
    output |= {"tables": results, "seconds": round(time.perf_counter() - started, 3)}
    if failed := [
        f"  {table}: {each['error']}" for table, each in results.items() if "error" in each
    ]:
        head = f"{len(failed):,} of {counted(len(results), 'table')} failed:"
        raise PartlyDoneError("\n".join([head, *failed]), output)
    return output


def _jobs(database: ListsTables, source: Source) -> dict[str, _Job]:
    """By the table's name. An entry that names it counts first, and then the first wildcard."""
    tables = [table for table in database.tables() if table.name != RECEIPTS]
    excluded = {
        table for pattern in source.exclude for table in matching(database, pattern, tables)
    }
    jobs: dict[str, _Job] = {}
    for entry in sorted(source.tables or (), key=is_glob):
        schema, name = split_table_name(entry)
        found: list[Table] = []
        if not is_glob(entry):
            table = find_table(database, entry, tables)
            # One that is missing fails in its turn.
            jobs.setdefault(
                short_name(database, table) if table else entry, _Job(entry, _plain(name))
            )
        elif not (found := matching(database, entry, tables)):
            remedy = "Check the schema, and that this user may see its tables."
            raise LakewayError(
                f"no table matches {entry}", place=f"connection {source.connection}", remedy=remedy
            )
        for table in found:
            own = f"{table.schema}_{table.name}" if is_glob(schema) else table.name
            if table not in excluded:
                jobs.setdefault(short_name(database, table), _Job(entry, _plain(own)))
    return jobs


def _plain(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name).lower()


def _require_own_destinations(each: dict[str, CopySettings]) -> None:
    first: dict[str, str] = {}
    for table, settings in each.items():
        destination = str(settings.to.table or settings.to.path).lower()
        if (other := first.setdefault(destination, table)) != table:
            remedy = "Under `tables`, give one of them a `table` of its own."
            raise LakewayError(f"{other} and {table} would both go to {destination}", remedy=remedy)
