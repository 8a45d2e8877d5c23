"""Data flows: previews, and whole flows beside Spark and the bare engine."""

import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import data
from timing import LAKEWAY, ROOT, WORK, median, start_afresh, time_once

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import servers

PREVIEWS = {
    "row_wise": "a row-wise step",
    "selective": "a filter that keeps 4 rows",
    "by_priority": "a join with an aggregate",
}
QUERIES = ("q1", "q3", "q5")
# As one would run it on a laptop.
SPARK = {"driver.memory": "6g", "driver.extraJavaOptions": "-XX:+UseParallelGC"}


def write_project() -> None:
    start_afresh()
    shutil.copytree(Path(__file__).with_name("tpch"), WORK / "flows")
    (WORK / "pipelines").mkdir()
    for name in QUERIES:
        (WORK / f"pipelines/{name}.yml").write_text(
            f"activities: {{a: {{type: flow, flow: {name}}}}}"
        )
    for name, folder in _tables().items():
        time_once([LAKEWAY, "load", str(folder), name])


def run(runs: int, large: int) -> None:
    write_project()
    _previews(runs)
    # In a child, since the processes that are timed later would inherit this one's peak memory.
    subprocess.run([sys.executable, __file__, str(runs)], cwd=WORK, check=True)


def _tables() -> dict[str, Path]:
    small = ("orders", "customer", "supplier", "nation", "region")
    return {"lineitem": data.lineitem(ROOT, "parquet", 1)} | {n: data.table(ROOT, n) for n in small}


def _previews(runs: int) -> None:
    print("\n| `lakeway preview` | With no session | Again, in a session |\n|---|---|---|")
    for step, job in PREVIEWS.items():
        command, timings = [LAKEWAY, "preview", "previews", step], []
        for verb in ("start", "stop"):
            timings.append(median([time_once(command) for _ in range(runs)]))
            time_once([LAKEWAY, "sessions", verb])
        print(f"| {job} | {timings[0]} | {timings[1]} |", flush=True)


def _warm_previews(runs: int) -> None:
    import lakeway

    project = lakeway.Project()
    print("\n| `Project.preview` in a session | After a change | Again |\n|---|---|---|")
    project.start_session()

    def uncached(step: str) -> None:
        shutil.rmtree(WORK / ".lakeway/sessions/default/cache", ignore_errors=True)
        project.preview("previews", step)

    for step, job in PREVIEWS.items():
        first = _warm(runs, uncached, step)
        print(f"| {job} | {first:.3f} s | {_warm(runs, project.preview, 'previews', step):.3f} s |")
    project.stop_session()


def _whole_flows(runs: int) -> None:
    import deltalake

    import lakeway
    from lakeway.targets.local.engine import engine

    project, ours, bare, queries = lakeway.Project(), {}, {}, {}

    def run_flow(name: str) -> None:
        assert project.run(name).status == "succeeded"

    def bare_engine(sql: str) -> None:
        deltalake.write_deltalake(
            WORK / "bare", engine().query(sql).read_all(), mode="overwrite", schema_mode="overwrite"
        )

    for name in QUERIES:
        queries[name] = project.explain(name).rstrip(";")
        sql = re.sub(
            r"main\.default\.(\w+)", rf"delta.`{WORK}/lakehouse/main/default/\1`", queries[name]
        )
        ours[name] = _warm(runs, run_flow, name)
        bare[name] = _warm(runs, bare_engine, sql)
    print("\n| Flow | Lakeway | Bare engine | Spark | Time against bare | Times as fast as Spark |")
    print("|---|---|---|---|---|---|")
    with servers.spark("local[2]", **SPARK) as url:
        (WORK / "lakeway.yml").write_text(
            f"connections: {{spark: {{type: spark, url: '{url}'}}}}\n"
            "environments: {spark: {target: spark}}"
        )
        cluster = lakeway.Project()
        for name, folder in _tables().items():
            cluster.sql(f"CREATE TABLE {name} USING PARQUET LOCATION '{folder}'")
        for name in QUERIES:
            sql = queries[name].replace("main.default.", "")
            spark = _warm(runs, cluster.sql, sql)
            rows = (
                sorted(map(str, t.to_pylist()))
                for t in (cluster.sql(sql), project.sql(f"SELECT * FROM {name}"))
            )
            if next(rows) != next(rows):
                sys.exit(f"{name}: Spark has other rows")
            times = " | ".join(f"{each:.2f} s" for each in (ours[name], bare[name], spark))
            ratios = f"{ours[name] / bare[name]:.2f} | {spark / ours[name]:.1f}"
            print(f"| TPC-H {name[1:]} | {times} | {ratios} |", flush=True)


def _warm(runs: int, call: Callable[..., object], *arguments: object) -> float:
    """The median, after three calls that do not count."""
    seconds = []
    for _ in range(3 + runs):
        started = time.perf_counter()
        call(*arguments)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[3:])


if __name__ == "__main__":
    _warm_previews(int(sys.argv[1]))
    _whole_flows(int(sys.argv[1]))
