"""Previews, profiles and a flow's SQL, for people or as JSON."""

import json
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lakeway.cli.output import print_json, print_rows
from lakeway.cli.terminal import printable, say
from lakeway.core.secrets import redact
from lakeway.core.wording import one_line
from lakeway.flows.preview import CHANGES, SAMPLED
from lakeway.formats.export import each_row

_BARS = " ▁▂▃▄▅▆▇█"


def print_preview(
    rows: pa.Table, profile: pa.Table | None, output: str, sampling: Callable[[], dict[str, Any]]
) -> None:
    notes = {key: json.loads(text) for key, text in rows.schema.metadata.items()}
    if profile is not None and output == "json":
        tables = {"rows": rows, "profile": profile}
        print_json(
            {key: list(each_row(own.to_batches())) for key, own in tables.items()}
            | {"sampled": notes[SAMPLED]}
        )
    elif profile is not None and output == "csv":
        print_rows(profile, output)
    else:
        print_rows(rows, output)
    if profile is not None and output == "table":
        print()
        print_rows(pa.Table.from_pylist(list(map(_in_short, profile.to_pylist()))), output, null="")
    if counts := notes.get(CHANGES):
        say("Would " + ", ".join(f"{action} {count:,}" for action, count in counts.items()))
    if notes[SAMPLED]:
        told = (
            f"{name} ({', '.join(f'{k}: {v}' for k, v in own.items())})"
            for name, own in sampling().items()
        )
        say(f"This result is sampled: {', '.join(told)}. --reset reads all.")


def print_columns(columns: pa.Table, output: str) -> None:
    if output != "json":
        columns = columns.set_column(3, "sources", pc.binary_join(columns["sources"], ", "))
    print_rows(columns, output)


def print_sql(sql: str, output: str) -> None:
    if output == "json":
        print_json({"sql": redact(sql)})
    else:
        print("\n".join(map(printable, redact(sql).split("\n"))))


def _in_short(column: dict[str, Any]) -> dict[str, Any]:
    counts = [each["count"] for each in column["histogram"]]
    frequent = (
        f"{one_line(each['value'], 15)} ({each['count']:,})" for each in column["frequent"][:3]
    )
    return (
        {key: column[key] for key in ("column", "type", "nulls", "distinct")}
        | {key: column[key] and one_line(column[key], 20) for key in ("min", "max")}
        | {
            key: column[key] and float(f"{column[key]:.6g}")
            for key in ("mean", "p25", "p50", "p75")
        }
        | {"histogram": "".join(_BARS[-(-count * 8 // max(counts))] for count in counts)}
        | {"frequent": ", ".join(frequent)}
    )
