"""Statistics of each column of a step, worked out where its rows are."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import pyarrow as pa

from lakeway.flows import sinks
from lakeway.flows.cache import Cache
from lakeway.flows.compiler import Compiler
from lakeway.flows.part import Part
from lakeway.flows.preview import noted
from lakeway.formats.cells.parse import is_number
from lakeway.formats.export import each_row
from lakeway.sql.literals import literal
from lakeway.sql.names import quote
from lakeway.targets.local.parity.value import spelt
from lakeway.targets.protocol import Remote

FREQUENT, BINS = 5, 10

_TEXT, _COUNT, _NUMBER = pa.string(), pa.int64(), pa.float64()
_PROFILE = pa.schema(
    {"column": _TEXT, "type": _TEXT, "rows": _COUNT, "nulls": _COUNT, "distinct": _COUNT}
    | {"min": _TEXT, "max": _TEXT}
    | dict.fromkeys(["mean", "p25", "p50", "p75"], _NUMBER)
    | {
        "frequent": pa.list_(pa.struct({"value": _TEXT, "count": _COUNT})),
        "histogram": pa.list_(pa.struct({"from": _NUMBER, "to": _NUMBER, "count": _COUNT})),
    }
)
_COLUMNS_A_QUERY = 50


def profile(compiler: Compiler, step: str, cache: Cache, count: int | None) -> pa.Table:
    """With a `count`, of only so many rows."""
    part, build = compiler.part(step), compiler.build
    cache.require_checks_met(part)
    given, rows = cache.given(part), list[dict[str, Any]]()
    with build.blaming(part):
        # Each column reads it anew.
        is_local = not isinstance(build.sources.site.target, Remote)
        if count is not None:
            given = {part: f"{part.select(given)}\nLIMIT {count}"}
        is_costly = count is not None or (part.reads and part not in given)
        if is_local and is_costly and not part.intervals():
            given = {
                part: f"SELECT * FROM {sinks.hold(build.sources, part, part.select(given)).sql}"
            }
        for start in range(0, len(part.columns), _COLUMNS_A_QUERY):
            columns = list(part.schema)[start : start + _COLUMNS_A_QUERY]
            rows += _of_columns(
                columns,
                part,
                lambda sql: each_row(build.sources.run(part.with_clause(given) + sql)),
            )
    return noted(pa.Table.from_pylist(rows, _PROFILE), part)


def _of_columns(
    columns: list[pa.Field], part: Part, ask: Callable[[str], Iterator[dict[str, Any]]]
) -> list[dict[str, Any]]:
    totals = {
        f"{key}{at}": sql for at, each in enumerate(columns) for key, sql in _totals(each).items()
    }
    listed = ", ".join(f"{sql} AS {name}" for name, sql in totals.items())
    [found] = ask(f"SELECT count(*) AS n, {listed} FROM {part}")
    counted = defaultdict[tuple[int, str], list[dict[str, Any]]](list)
    queries = [q for at, each in enumerate(columns) for q in _countings(each, at, part, found)]
    for row in ask(f"SELECT * FROM ({' UNION ALL '.join(queries)})"):
        counted[row["at"], row["kind"]].append(row)
    rows = []
    for at, column in enumerate(columns):
        frequent = sorted(counted[at, "value"], key=lambda row: (-row["n"], row["value"]))
        bins = {int(each["value"]): each["n"] for each in counted[at, "bin"]}
        rows.append(
            {"column": column.name, "type": spelt(column.type), "rows": found["n"]}
            | {
                "nulls": found["n"] - found[f"filled{at}"],
                "distinct": counted[at, "distinct"][0]["n"],
            }
            | {key: found.get(f"{key}{at}") for key in ("min", "max", "mean")}
            | dict(zip(("p25", "p50", "p75"), found.get(f"quartiles{at}") or (), strict=False))
            | {"frequent": [{"value": each["value"], "count": each["n"]} for each in frequent]}
            | {"histogram": _histogram(found.get(f"low{at}"), found.get(f"high{at}"), bins)}
        )
    return rows


def _totals(column: pa.Field) -> dict[str, str]:
    name, totals = quote(column.name), {"filled": f"count({quote(column.name)})"}
    if not (column.type.num_fields or column.type in (pa.binary(), pa.null())):
        totals |= {key: f"CAST({key}({name}) AS STRING)" for key in ("min", "max")}
    if measure := _measure(column):
        totals |= {"low": f"min({measure})", "high": f"max({measure})"}
    if is_number(column.type):
        totals |= {
            "mean": f"avg({measure})",
            "quartiles": f"percentile({measure}, array(0.25, 0.5, 0.75))",
        }
    return totals


def _measure(column: pa.Field) -> str | None:
    """What its histogram is over: a number, seconds since 1970, or the length of a text."""
    name, type_ = quote(column.name), column.type
    if pa.types.is_floating(type_):
        return f"CASE WHEN abs({name}) < 1e300 THEN {name} * 1D END"
    if is_number(type_):
        return f"{name} * 1D"
    if pa.types.is_timestamp(type_) or type_ == pa.date32():
        return f"unix_micros(CAST({name} AS TIMESTAMP)) / 1e6"
    return f"length({name}) * 1D" if type_ == pa.string() else None


def _countings(column: pa.Field, at: int, part: Part, found: dict[str, Any]) -> list[str]:
    def counted(value: str) -> str:
        rows = f"{part} WHERE {value} IS NOT NULL"
        return f"SELECT {value} AS value, count(*) AS n FROM {rows} GROUP BY 1"

    def labelled(kind: str, rows: str) -> str:
        label = f"{at} AS at, '{kind}' AS kind"
        return f"SELECT {label}, CAST(value AS STRING) AS value, n FROM ({rows})"

    groups = counted(_comparable(column))
    queries = [
        labelled("distinct", f"SELECT '' AS value, count(*) AS n FROM ({groups})"),
        labelled("value", f"{groups} ORDER BY 2 DESC, 1 LIMIT {FREQUENT}"),
    ]
    if (low := found.get(f"low{at}")) is not None:
        measure, width = _measure(column), (found[f"high{at}"] - low) / BINS or 1.0
        bin_ = f"floor(({measure} - {literal(low)}) / {literal(width)})"
        queries.append(labelled("bin", counted(bin_)))
    return queries


def _comparable(column: pa.Field) -> str:
    name = quote(column.name)
    if column.type == pa.binary():
        return f"hex({name})"
    return f"to_json({name})" if column.type.num_fields else name


def _histogram(
    low: float | None, high: float | None, counts: dict[int, int]
) -> list[dict[str, Any]]:
    if low is None or high is None:
        return []
    edges = [low + (high - low) * at / BINS for at in range(BINS)] if high > low else [low]
    counts[len(edges) - 1] = counts.get(len(edges) - 1, 0) + counts.pop(
        len(edges), 0
    )  # the greatest
    return [
        {"from": a, "to": b, "count": counts.get(at, 0)}
        for at, (a, b) in enumerate(pairwise([*edges, high]))
    ]
