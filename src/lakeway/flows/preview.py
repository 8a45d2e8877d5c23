"""The first rows of a step, or what a sink would change. Nothing is written."""

import json
from dataclasses import replace

import pyarrow as pa

from lakeway.flows import sinks
from lakeway.flows.cache import Cache
from lakeway.flows.compiler import Compiler
from lakeway.flows.part import Part
from lakeway.flows.steps import Sink
from lakeway.lakehouse.writes import open_outlet
from lakeway.lakehouse.writes.keyed import require_no_conflict
from lakeway.lakehouse.writes.outlet import Batch
from lakeway.lakehouse.writes.table import TableOutlet
from lakeway.sql import writing
from lakeway.sql.changes import ACTION, ROW, Relations, listed
from lakeway.sql.names import quote
from lakeway.sql.types import storage_type
from lakeway.targets.protocol import Held, TableInfo

CHANGE = "_change"
SAMPLED, CHANGES = b"lakeway.sampled", b"lakeway.changes"  # in the result's metadata

_ACTIONS = ("insert", "update", "delete")


def preview(compiler: Compiler, step: str, count: int, cache: Cache) -> pa.Table:
    part, build = compiler.part(step), compiler.build
    cache.require_checks_met(part)
    query, sink = part.select(cache.given(part)), compiler.steps.get(step)
    with build.blaming(part):
        if isinstance(sink, Sink):
            rows, counts = _changes(compiler, sink, part, query, count)
            return noted(rows, part, {CHANGES: json.dumps(counts)})
        rows = build.sources.run(f"{query}\nLIMIT {count}").read_all()
    if len(rows) < count:
        cache.offer(part, rows)
    return noted(rows, part)


def noted(rows: pa.Table, part: Part, more: dict[bytes, str] | None = None) -> pa.Table:
    return rows.replace_schema_metadata({SAMPLED: json.dumps(part.is_sampled), **(more or {})})


def _changes(
    compiler: Compiler, sink: Sink, part: Part, query: str, count: int
) -> tuple[pa.Table, dict[str, int]]:
    """Up to so many rows of each kind, and how many there are."""
    sources = compiler.build.sources
    site, run = replace(sources.site, scope=compiler.scope, max_rows=None), sources.run
    sinks.require_writable({part.label: (sink, part)}, site)
    queries = {"insert": query}
    if sinks.stays(sink, site):
        with open_outlet(site, sink.to, validates=True) as outlet:
            assert isinstance(outlet, TableOutlet)
            rows = Held(f"({query}\n)", part.schema, 1, run)
            batch, table = sinks.fitted(sink, part, outlet, rows), outlet.write.table
            if sink.to.is_keyed or sink.to.replace_by or sink.to.mode == "overwrite":
                queries = _queries(outlet, batch, rows, table)
    shown, counts = [], dict.fromkeys(_ACTIONS, 0)
    for action, own in queries.items():
        first = run(
            f"SELECT * FROM ({own}\n) LIMIT {count + 1}"
            if own != query
            else f"{own}\nLIMIT {count + 1}"
        ).read_all()
        is_all = len(first) <= count
        counts[action] = (
            len(first)
            if is_all
            else run(f"SELECT count(*) FROM ({own}\n)").read_all()[0][0].as_py()
        )
        first = first[:count].cast(pa.schema((f.name, storage_type(f.type)) for f in first.schema))
        shown.append(
            first.add_column(0, CHANGE + "_" * part.has(CHANGE), pa.repeat(action, len(first)))
        )
    return pa.concat_tables(shown, promote_options="permissive"), counts


def _queries(
    outlet: TableOutlet, batch: Batch, rows: Held, table: TableInfo | None
) -> dict[str, str]:
    """By the same rules as a write. A deleted row is shown as it is stored."""
    to, schema = outlet.to, outlet.schema_after(batch)
    own = table.schema if table and table.schema.names else schema
    source = table.name.sql if table and table.schema.names else writing.no_rows(schema)
    stored = writing.stored(source, own, schema, schema.names, schema.names)
    if to.mode == "overwrite":
        return {
            "insert": f"SELECT * FROM {rows.as_rows(schema)}",
            "delete": f"SELECT {listed(schema.names)} FROM {stored}",
        }
    rules = outlet.rules(batch)
    piece = Relations(rows.as_rows(rules.schema if to.mode == "delete" else batch.schema), stored)
    if to.mode in ("merge", "scd2"):
        require_no_conflict(rows.ask, rules, piece)
    changes = rules.removal(piece) if to.replace_by else rules.changes(piece)
    as_stored = ", ".join(f"{ROW}.{quote(name)} AS {quote(name)}" for name in schema.names)
    queries = {"insert": f"SELECT * FROM {rows.as_rows(schema)}"} if to.replace_by else {}
    for action in _ACTIONS if to.mode in ("merge", "scd2") else ["delete"]:
        columns = as_stored if action == "delete" else listed(schema.names)
        queries[action] = f"SELECT {columns} FROM ({changes}) WHERE {ACTION} = '{action}'"
    return queries
