"""Set each table of a sandbox beside the one that it began as. Only samples leave the target."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.threads import mapped
from lakeway.core.values import abridged
from lakeway.formats.export import each_row
from lakeway.lakehouse.sandbox.report import Changes, Row, Sample, TableChanges
from lakeway.lakehouse.sandbox.sandbox import Sandbox
from lakeway.lakehouse.site import Site
from lakeway.sql.differences import HASH, Comparison
from lakeway.sql.names import STATE_SCHEMA, TableName
from lakeway.sql.types import storage_type, type_name
from lakeway.targets.protocol import SandboxTarget, Versions

SAMPLE_ROWS = 5  # of each kind
_TABLES = 4  # at a time


def changes_in(site: Site) -> Changes:
    sandbox, tables, views = site.sandbox, list[TableChanges](), list[str]()
    assert sandbox is not None
    for connection in sandbox.connections():
        own = site.on(connection)
        target = sandbox.over(own.target, own.namespace)
        names = [each for each in target.written() if each.schema != STATE_SCHEMA]
        comparers = (_Comparer(sandbox, target, name) for name in sorted(names))
        tables += filter(None, mapped(_Comparer.run, comparers, _TABLES))
        views += sorted(map(str, target.changed_views()))
    files = sorted(path for path in sandbox.files.written.rglob("*") if path.is_file())
    return Changes(tables, [os.path.relpath(f, site.connections.project) for f in files], views)


class _Comparer:
    def __init__(self, sandbox: Sandbox, target: SandboxTarget, name: TableName) -> None:
        self._hints, self._target, self._name = sandbox.hints, target, name
        self._found = TableChanges(str(name), target.connection, "changed")

    def run(self) -> TableChanges | None:
        """None if nothing differs."""
        found = self._found
        try:
            with self._target.versions(self._name) as versions:
                self._compare(versions)
        except LakewayError as error:
            found.error = str(error)
        columns = found.new_columns or found.dropped_columns or found.retyped_columns
        return (
            found if found.samples or columns or found.error or found.status != "changed" else None
        )

    def _compare(self, versions: Versions) -> None:
        found, (before, after) = self._found, versions
        old, new = (each.schema if each else pa.schema([]) for each in versions)
        if before and after:
            found.new_columns, found.dropped_columns = _lacking(old, new), _lacking(new, old)
            found.retyped_columns = _retyped(old, new)
        elif before or after:
            found.status = "created" if after else "dropped"
        if before and before.rows and after and after.rows:
            found.key = self._hints.key(self._target.connection, self._name, new.names)
            self._pair(Comparison(before.rows, old, after.rows, new, found.key))
        elif before and before.rows:
            found.deleted, rows = self._all_of(before.rows)
            found.samples = [Sample("deleted", row, None) for row in rows]
        elif after and after.rows:
            found.inserted, rows = self._all_of(after.rows)
            found.samples = [Sample("inserted", None, row) for row in rows]

    def _all_of(self, rows: str) -> tuple[int, list[Row]]:
        [total] = self._rows(f"SELECT count(*) AS n FROM {rows}")
        return total["n"], self._rows(f"SELECT * FROM {rows} LIMIT {SAMPLE_ROWS}")

    def _pair(self, comparison: Comparison) -> None:
        found, groups = self._found, self._rows(comparison.summary(), is_shown=False)
        found.inserted, found.updated, found.deleted = (
            sum(each[kind] for each in groups) for kind in ("inserted", "updated", "deleted")
        )
        picked = list(_picked(groups))
        before, after = (self._by_hash(comparison, side, picked) for side in ("before", "after"))
        samples = [
            Sample(each["kind"], before.get(each["before"]), after.get(each["after"]))
            for each in picked
        ]
        found.samples = sorted(samples, key=_in_order)

    def _by_hash(self, comparison: Comparison, side: str, picked: list[Row]) -> dict[int, Row]:
        hashes = [each[side] for each in picked if each[side] is not None]
        rows = self._rows(comparison.rows(side, hashes)) if hashes else []
        return {row.pop(HASH): row for row in rows}

    def _rows(self, query: str, *, is_shown: bool = True) -> list[Row]:
        rows = each_row(self._target.query(query))
        return list(map(abridged, rows) if is_shown else rows)


def _picked(groups: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for kind in ("inserted", "updated", "deleted"):
        yield from sorted(
            (each for each in groups if each["kind"] == kind), key=lambda each: each["bucket"]
        )[:SAMPLE_ROWS]


def _in_order(sample: Sample) -> tuple[int, int, str]:
    """By kind, and then by the first column, in which a longer number is a greater one."""
    first = str(next(iter((sample.after or sample.before or {}).values()), ""))
    return ("inserted", "updated", "deleted").index(sample.change), len(first), first


def _lacking(schema: pa.Schema, wanted: pa.Schema) -> list[str]:
    known = set(map(str.lower, schema.names))
    return [name for name in wanted.names if name.lower() not in known]


def _retyped(old: pa.Schema, new: pa.Schema) -> list[str]:
    types = {each.name.lower(): storage_type(each.type) for each in old}
    return [
        f"{each.name} {type_name(was)} -> {type_name(storage_type(each.type))}"
        for each in new
        if (was := types.get(each.name.lower())) and was != storage_type(each.type)
    ]
