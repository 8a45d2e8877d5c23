"""Time a whole process."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1] / "build" / "bench"
WORK = ROOT / "work"
LAKEWAY = str(Path(sys.executable).with_name("lakeway"))
PEERS = str(Path(__file__).with_name("peers.py"))
_COUNT_ROWS = (
    "import deltalake, pathlib;"
    "logs = [log for log in pathlib.Path().rglob('_delta_log') if '_dlt' not in str(log)];"
    "print(sum(deltalake.DeltaTable(log.parent).count() for log in logs))"
)


class Timing(NamedTuple):
    seconds: float
    megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,} MB"


def start_afresh(like: Path | None = None) -> None:
    """With an empty folder, or with links to another's files."""
    shutil.rmtree(WORK, ignore_errors=True)
    if like:
        shutil.copytree(like, WORK, copy_function=_link_data)
    WORK.mkdir(parents=True, exist_ok=True)
    os.sync()  # No run pays for the writes of the one before.


def _link_data(source: str, copy: str) -> None:
    (os.link if source.endswith(".parquet") else shutil.copy2)(source, copy)


def time_once(command: list[str]) -> Timing:
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=WORK, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    messages = process.stderr.read().decode() if process.stderr else ""
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"failed: {' '.join(command)}\n{messages}")
    return Timing(seconds, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10))


def median(timings: list[Timing]) -> Timing:
    seconds, megabytes = zip(*timings, strict=True)
    return Timing(statistics.median(seconds), max(megabytes))


def rows_written() -> int:
    return int(subprocess.check_output([sys.executable, "-c", _COUNT_ROWS], cwd=WORK))


def peer(way: str, *arguments: object) -> list[str]:
    return [sys.executable, PEERS, way, *map(str, arguments)]


def race(job: str, commands: dict[str, list[str]], runs: int, starts: dict[str, Path]) -> None:
    """A row of the table. Each way's name begins with lakeway, dlt or bare."""
    timings: dict[str, list[Timing]] = {way: [] for way in commands}
    counts = set()
    for _ in range(runs):  # in turns, so that a slow minute hits all alike
        for way, command in commands.items():
            start_afresh(starts.get(way))
            timings[way].append(time_once(command))
            counts.add(rows_written())
    if len(counts) > 1:
        sys.exit(f"{job}: the tables have different numbers of rows: {counts}")

    def fastest(prefix: str) -> tuple[Timing, str]:
        return min((median(timings[way]), way) for way in timings if way.startswith(prefix))

    (ours, _), (dlt, dlt_way), (bare, bare_way) = map(fastest, ("lakeway", "dlt", "bare"))
    print(
        f"| {job}, {counts.pop():,} rows | {ours} | {dlt} ({dlt_way.removeprefix('dlt_')}) "
        f"| {bare} ({bare_way.removeprefix('bare_')}) "
        f"| {dlt.seconds / ours.seconds:.1f} | {ours.seconds / bare.seconds:.2f} |",
        flush=True,
    )


def print_race_heading() -> None:
    print("\n| Job | Lakeway | dlt | Bare script | Times as fast as dlt | Time against bare |")
    print("|---|---|---|---|---|---|")


def print_alone_heading() -> None:
    print("\n| Job | Lakeway |\n|---|---|")


def alone(
    job: str,
    command: list[str],
    runs: int,
    *,
    start: Path | None = None,
    goes_on: bool = False,
    before: Callable[[], None] = lambda: None,
) -> None:
    """It begins with the tables in `start`, or `goes_on` with those of the last job."""
    timings = []
    for _ in range(runs):
        if not goes_on:
            start_afresh(start)
        before()
        timings.append(time_once(command))
    print(f"| {job} | {median(timings)} |", flush=True)


def prepared(name: str, command: list[str], files: dict[str, str] | None = None) -> Path:
    """A folder for jobs to begin with, as this command leaves it."""
    start_afresh()
    for path, text in (files or {}).items():
        (WORK / path).parent.mkdir(exist_ok=True)
        (WORK / path).write_text(text)
    time_once(command)
    folder = ROOT / "starts" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(exist_ok=True)
    return WORK.rename(folder)
