"""A flow's SQL and its columns, for people."""

import pyarrow as pa

from lakeway.flows.checks import checks_in
from lakeway.flows.compiler import Compiler
from lakeway.flows.part import Part, with_clause
from lakeway.targets.local.parity.value import spelt

_COLUMNS = pa.schema(
    {
        "step": pa.string(),
        "column": pa.string(),
        "type": pa.string(),
        "sources": pa.list_(pa.string()),
    }
)


def sql_of(compiler: Compiler, step: str | None) -> str:
    """A query for each check, and for each step that no other reads."""
    flow = compiler.flow
    read = {each for own in flow.graph.values() for each in own}
    ends = (
        [compiler.part(step)]
        if step
        else _parts(compiler, [n for n in flow.steps if n not in read])
    )
    queries = [
        f"-- {part.label} fails on any row of this\n{with_clause(part.reads)}{check.query}"
        for part, check in checks_in(ends)
    ]
    for part in ends:
        to = getattr(compiler.steps.get(part.label), "to", None)
        where = f": {to.mode or 'append'} into {to.table or to.path or to.connection}" if to else ""
        queries.append(f"-- {' '.join((part.label + where).split())}\n{part.select()}")
    return ";\n\n".join(queries) + ";"


def columns_of(compiler: Compiler, step: str | None) -> pa.Table:
    parts = [compiler.part(step)] if step else _parts(compiler, list(compiler.flow.steps))
    rows = [
        {"step": part.label, "column": name, "type": spelt(type_), "sources": sorted(origins)}
        for part in parts
        for name, type_, origins in part.columns
    ]
    return pa.Table.from_pylist(rows, _COLUMNS)


def _parts(compiler: Compiler, steps: list[str]) -> list[Part]:
    return [part for name in steps for part in compiler.branches(name).values()]
