"""Runs, their activities and their changes, for people or as JSON. Secrets are masked."""

import datetime as dt
import json
import textwrap
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from lakeway.cli.output import print_json, print_rows
from lakeway.cli.reports import print_statements
from lakeway.cli.terminal import bar, printable, say
from lakeway.core.errors import UsageError, suggest
from lakeway.core.values import masked
from lakeway.core.wording import counted, listing, one_line
from lakeway.formats.export import as_text, plain
from lakeway.lakehouse.sandbox.report import Changes, Sample, TableChanges
from lakeway.runtime.records import ActivityRun, Run, is_told_of, now, without_indexes

_VERBS = ("inserted", "updated", "deleted")
_SHOWN_COLUMNS = 8
_SHOWN_WIDTH = 40
_SHOWN_EFFECTS = 20


def print_runs(runs: pa.Table, output: str) -> None:
    if output == "table":
        rows = [
            {key: row[key] for key in ("id", "pipeline", "environment", "mode", "status")}
            | {
                "started": _local_time(row["started"]),
                "seconds": round(((row["ended"] or now()) - row["started"]).total_seconds(), 1),
                "error": one_line(row["error"] or "", 60),
            }
            for row in runs.to_pylist()
        ]
        runs = pa.Table.from_pylist(rows)
    print_rows(runs, output, null="")
    if not len(runs):
        say("There are no such runs")


def print_run(run: Run, output: str, *, in_full: bool = False) -> None:
    """`in_full` is for someone who has not watched it."""
    if output == "json":
        print_json(masked(asdict(run)))
        return
    if run.mode == "dry":
        outputs = (each.output.get("statements", ()) for each in run.activities.values())
        print_statements([statement for each in outputs for statement in masked(each)], output)
        say(f"Nothing written: the dry run of {run.pipeline} {run.status}")
        return
    is_whole = in_full or output == "csv"
    rows = [
        _row(name, each)
        for name, each in run.activities.items()
        if is_whole or is_told_of(name) or each.status not in ("succeeded", "skipped")
    ]
    _print_activities(rows, output)
    if hidden := len(run.activities) - len(rows):
        say(f"... and {hidden:,} more, which `lakeway runs show {run.id}` lists")
    if output == "table":
        _print_withheld(run)
        if run.changes:
            print_changes(run.changes)
    if in_full:
        params = "".join(f", {key}={as_text(value)}" for key, value in masked(run.params).items())
        say(f"\nMode {run.mode}, in {run.environment}, started {_local_time(run.started)}{params}")
    say(
        f"Run {run.id} of {run.pipeline} {run.status}"
        + (f": {masked(run.error)}" if run.error else "")
    )
    if run.changes and run.changes.tables:
        say(f'To look inside its sandbox: lakeway sql --run {run.id} "SELECT ..."')
    if run.status in ("failed", "cancelled"):
        say(f"To go on from there: lakeway runs resume {run.id}")


def print_activity(run: Run, name: str, output: str) -> None:
    if name not in run.activities:
        if found := [each for each in run.activities if without_indexes(each) == name]:
            _print_activities([_row(each, run.activities[each]) for each in found], output)
            return
        remedy = suggest(name, run.activities)
        raise UsageError(f"the run {run.id} has no activity {name}", remedy=remedy)
    record = masked(asdict(run.activities[name]))
    if output != "table":
        print_json(record)
        return
    for key, value in record.items():
        if isinstance(value, list) and value:
            show(f"{key}:", *(textwrap.indent(each, "  ") for each in value))
        elif value or key == "output":
            show(f"{key}: {as_json(value) if isinstance(value, dict) else as_text(value)}")


def print_changes(changes: Changes) -> None:
    for table in changes.tables:
        show("", _headline(table))
        if table.samples:
            print_rows(_sample_rows(table), "table")
    if changes.views:
        show("", f"Views made, replaced or dropped: {listing(changes.views)}")
    if changes.files:
        show("", f"Files written in the sandbox: {listing(changes.files)}")
    if not changes.tables:
        show("", "No table changed")


def show(*texts: str) -> None:
    bar.clear()
    for text in texts:
        print("\n".join(map(printable, text.split("\n"))), flush=True)


def as_json(value: Any) -> str:
    return json.dumps(plain(masked(value)), ensure_ascii=False, indent=2)


def _print_activities(rows: list[dict[str, Any]], output: str) -> None:
    if output == "table":
        rows = [row | {"note": one_line(row["note"], 60)} for row in rows]
    table = pa.Table.from_pylist(rows)
    has_items = output != "table" or not rows or any(row["item"] for row in rows)
    print_rows(table if has_items else table.drop_columns("item"), output, null="")


def _row(name: str, each: ActivityRun) -> dict[str, Any]:
    attempts = f"{each.attempts} attempts" if each.attempts > 1 else None
    notes = ["withheld" if each.withheld else None, attempts, masked(each.error)]
    return {
        "activity": name,
        "item": each.item,
        "status": each.status,
        "rows": _count(each.output.get("rows")),
        **{verb: _count(each.output.get(f"rows_{verb}")) for verb in _VERBS},
        "seconds": each.seconds if each.started else None,
        "note": ", ".join(filter(None, notes)),
    }


def _count(value: object) -> int | None:
    """A Python function's output may hold anything."""
    if isinstance(value, list):
        return len(value)
    return value if type(value) is int and abs(value) < 1 << 63 else None


def _print_withheld(run: Run) -> None:
    effects = [f"{name}: {one}" for name, each in run.activities.items() for one in each.withheld]
    if effects:
        show("", "Not done in the sandbox:")
        show(
            *(textwrap.indent(masked(each)[:2000], "    ")[2:] for each in effects[:_SHOWN_EFFECTS])
        )
    if len(effects) > _SHOWN_EFFECTS:
        show(f"  ... and {len(effects) - _SHOWN_EFFECTS:,} more")


def _headline(table: TableChanges) -> str:
    counts = [f"{getattr(table, verb):,} {verb}" for verb in _VERBS]
    parts = {
        "created": [f"created with {counted(table.inserted, 'row')}"],
        "dropped": [f"dropped with {counted(table.deleted, 'row')}"],
    }.get(table.status, counts)
    for kind in ("new", "dropped", "retyped"):
        if names := getattr(table, f"{kind}_columns"):
            parts.append(f"{kind} columns: {listing(names)}")
    if table.inserted and table.deleted and not table.key:
        parts.append("with no key known, so a changed row counts as deleted and inserted")
    return f"{table.table}: " + (
        f"could not be compared: {table.error}" if table.error else ", ".join(parts)
    )


def _sample_rows(table: TableChanges) -> pa.Table:
    """Of a wide table, the key and the columns that changed come first."""
    rows = [masked(row) for each in table.samples for row in (each.after, each.before) if row]
    columns = list({name: None for row in rows for name in row})
    changed = [name for name in columns if any(_differs(each, name) for each in table.samples)]
    first = list(dict.fromkeys([*table.key[:2], *changed, *columns]))[:_SHOWN_COLUMNS]
    shown = [name for name in columns if name in first]
    cells: list[list[str]] = [[each.change for each in table.samples]]
    cells += [[_cell(each, name) for each in table.samples] for name in shown]
    return pa.table(cells, names=["", *shown])


def _differs(sample: Sample, column: str) -> bool:
    before, after = sample.before, sample.after
    return bool(
        before
        and after
        and as_text(before.get(column), "NULL") != as_text(after.get(column), "NULL")
    )


def _cell(sample: Sample, column: str) -> str:
    rows = (
        [sample.before, sample.after]
        if _differs(sample, column)
        else [sample.after or sample.before]
    )
    texts = (as_text(masked((row or {}).get(column), column), "NULL") for row in rows)
    return " -> ".join(
        text if len(text) <= _SHOWN_WIDTH else f"{text[:_SHOWN_WIDTH]}..." for text in texts
    )


def _local_time(time: dt.datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S}"
