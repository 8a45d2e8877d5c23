"""The runtime: what an activity, a sandbox, the history and a cancel cost."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import data
from loads import load
from timing import LAKEWAY, ROOT, WORK, Timing, median, prepared, start_afresh, time_once

ITEMS = 1000
PAST_RUNS = 10_000
KEY = ["l_orderkey", "l_linenumber"]

# Prints how long a whole debug run takes in a warm process, and the bytes that its sandbox adds.
_SANDBOX = """
import lakeway, pathlib, time
project = lakeway.Project()
project.debug("p")
started = time.perf_counter()
run = project.debug("p")
seconds = time.perf_counter() - started
assert run.changes.tables[0].new_columns == ["note"]
files = [each.stat() for each in pathlib.Path(".lakeway/sandboxes", run.id).rglob("*.*")]
print(seconds, sum(each.st_size for each in files if each.st_nlink == 1))
"""
_MANY_RUNS = f"import lakeway; p = lakeway.Project(); [p.run('p') for _ in range({PAST_RUNS})]"


def run(runs: int, large: int) -> None:
    print("\n| Job | Lakeway | Compared with | Difference |\n|---|---|---|---|")
    _loops(runs)
    _small_debug_run(runs)
    table = prepared("lakeway", load(data.lineitem(ROOT, "parquet", 1)))
    _large_debug_runs(runs, table)
    _listing(runs)
    _cancels(runs)


def _loops(runs: int) -> None:
    def loop(items: int, parallel: int) -> dict[str, object]:
        inner = {"a": {"type": "set", "variables": {"x": "{{ item * 2 }}"}}}
        settings = {"items": f"range({items})", "parallel": parallel, "activities": inner}
        return {"loop": {"type": "for_each", **settings}}

    for verb, parallel in [("run", 1), ("debug", 4)]:
        many, one = (_timed(verb, loop(items, parallel), runs) for items in (ITEMS, 1))
        each = (many.seconds - one.seconds) * 1000 / (ITEMS - 1)
        job = f"`{verb}` of a loop over {ITEMS:,} items, {parallel} at a time"
        _print(job, many, f"1 item: {one}", f"{each:.2f} ms an activity")


def _small_debug_run(runs: int) -> None:
    start = prepared("sample", ["sh", "-c", f"{LAKEWAY} init . && {LAKEWAY} run daily"])
    (start / "new.csv").write_text("order_id,status\n1001,returned\n2001,paid\n")
    to = {"table": "raw.orders", "mode": "merge", "key": "order_id", "merge_schema": True}
    report = "SELECT status AS country, count(*) AS orders FROM raw.orders GROUP BY status"
    activities = {
        "a": {"type": "load", "source": "new.csv", "to": to},
        "b": {
            "type": "sql",
            "after": "a",
            "sql": f"CREATE OR REPLACE TABLE mart.revenue AS {report}",
        },
        "c": {"type": "check", "after": "b", "sql": "SELECT sum(orders) = 9 FROM mart.revenue"},
    }
    _debug_against_real("a merge, a report and a check", activities, runs, start)


def _large_debug_runs(runs: int, table: Path) -> None:
    _begin({"a": {"type": "sql", "sql": "ALTER TABLE t ADD COLUMN note STRING"}}, table)
    printed = [_python(_SANDBOX).split() for _ in range(runs)]
    seconds, size = statistics.median(float(each[0]) for each in printed), int(printed[0][1])
    _print(
        "A sandbox of 6M rows, with one change and its report",
        f"{seconds:.3f} s",
        "",
        f"{size:,} bytes written",
    )
    source = str(data.changes(ROOT, "scattered", 1))
    merge = {"type": "load", "source": source, "to": {"table": "t", "mode": "merge", "key": KEY}}
    _debug_against_real("a merge of 1% scattered rows into 6M", {"a": merge}, runs, table)


def _listing(runs: int) -> None:
    _begin({"a": {"type": "wait", "seconds": 0}})
    time_once([LAKEWAY, "run", "p"])
    one = median([time_once([LAKEWAY, "runs", "list"]) for _ in range(runs)])
    _python(_MANY_RUNS)
    many = median([time_once([LAKEWAY, "runs", "list"]) for _ in range(runs)])
    _print(f"`runs list` with {PAST_RUNS:,} runs", many, f"1 run: {one}", _ratio(many, one))


def _cancels(runs: int) -> None:
    endless = "CREATE TABLE t AS SELECT sum(id % 7) AS n FROM range(100000000000000)"
    jobs = {
        "a query": {"type": "sql", "sql": endless},
        "a load of 6M rows": {
            "type": "load",
            "source": str(data.lineitem(ROOT, "csv", 1)),
            "to": "t",
        },
    }
    for job, activity in jobs.items():
        seconds = []
        for _ in range(runs):
            _begin({"a": activity})
            process = subprocess.Popen(
                [LAKEWAY, "run", "p"],
                cwd=WORK,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            time.sleep(1)
            started = time.perf_counter()
            time_once([LAKEWAY, "runs", "cancel", "last"])
            if process.wait() != 1:
                sys.exit(f"{job} ended before it was cancelled")
            seconds.append(time.perf_counter() - started)
        _print(
            f"`runs cancel` of {job}, until both have exited",
            f"{statistics.median(seconds):.2f} s",
            "",
            "",
        )


def _debug_against_real(job: str, activities: dict, runs: int, start: Path) -> None:
    debug, real = (_timed(verb, activities, runs, start) for verb in ("debug", "run"))
    _print(f"`debug` of {job}", debug, f"`run`: {real}", _ratio(debug, real))


def _timed(verb: str, activities: dict, runs: int, start: Path | None = None) -> Timing:
    timings = []
    for _ in range(runs):
        _begin(activities, start)
        timings.append(time_once([LAKEWAY, verb, "p"]))
    return median(timings)


def _begin(activities: dict, start: Path | None = None) -> None:
    start_afresh(start)
    (WORK / "pipelines").mkdir(exist_ok=True)
    (WORK / "pipelines" / "p.yml").write_text(json.dumps({"activities": activities}))


def _python(script: str) -> str:
    return subprocess.check_output([sys.executable, "-c", script], cwd=WORK, text=True)


def _ratio(timing: Timing, other: Timing) -> str:
    return f"{timing.seconds / other.seconds:.2f} times"


def _print(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
