"""Time whole processes: Lakeway beside dlt and the fastest bare script. Prints Markdown."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import data

ROOT = Path(__file__).parents[1] / "build" / "bench"
WORK = ROOT / "work"
LAKEWAY = str(Path(sys.executable).with_name("lakeway"))
PEERS = str(Path(__file__).with_name("peers.py"))
COUNT_ROWS = (
    "import deltalake, pathlib;"
    "logs = [log for log in pathlib.Path().rglob('_delta_log') if '_dlt' not in str(log)];"
    "print(sum(deltalake.DeltaTable(log.parent).count() for log in logs))"
)


class Timing(NamedTuple):
    seconds: float
    megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,} MB"


def time_once(command: list[str], *, keeps_tables: bool = False) -> Timing:
    if not keeps_tables:
        shutil.rmtree(WORK, ignore_errors=True)
        WORK.mkdir(parents=True)
        os.sync()  # No run pays for the writes of the one before.
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=WORK, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Timing(seconds, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10))


def median(timings: list[Timing]) -> Timing:
    seconds, megabytes = zip(*timings, strict=True)
    return Timing(statistics.median(seconds), max(megabytes))


def rows_written() -> int:
    return int(subprocess.check_output([sys.executable, "-c", COUNT_ROWS], cwd=WORK))


def load(folder: Path) -> list[str]:
    return [LAKEWAY, "load", str(folder), "t"]


def compare(job: str, folder: Path, bare_ways: list[str], runs: int) -> None:
    ways = ["dlt_pyarrow", "dlt_polars", *bare_ways]
    commands = {"lakeway": load(folder)} | {
        w: [sys.executable, PEERS, w, str(folder)] for w in ways
    }
    timings: dict[str, list[Timing]] = {way: [] for way in commands}
    counts = set()
    for _ in range(runs):  # in turns, so that a slow minute hits all alike
        for way, command in commands.items():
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


def alone(job: str, command: list[str], runs: int, *, keeps_tables: bool = False) -> None:
    timings = [time_once(command, keeps_tables=keeps_tables) for _ in range(runs)]
    print(f"| {job} | {median(timings)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--large", type=int, default=10, help="scale of the memory test; 0 skips it"
    )
    arguments = parser.parse_args()
    runs, large = arguments.runs, arguments.large

    print("| Job | Lakeway | dlt | Bare script | Times as fast as dlt | Time against bare |")
    print("|---|---|---|---|---|---|")
    parsing = ["bare_polars", "bare_pyarrow"]
    compare("CSV", data.lineitem(ROOT, "csv", 1), parsing, runs)
    compare("JSON Lines", data.orders_as_json(ROOT, 1), parsing, runs)
    compare("Parquet", data.lineitem(ROOT, "parquet", 1), ["bare_copy"], runs)
    compare("CSV", data.small_files(ROOT, 1, 1000), parsing, runs)

    print("\n| Job | Lakeway |\n|---|---|")
    many = load(data.small_files(ROOT, 10_000, 10))
    alone("First load of 10,000 small CSV files", many, runs)
    alone("Rerun over those 10,000 files", many, runs, keeps_tables=True)
    count = [LAKEWAY, "sql", "SELECT count(*) FROM t"]
    alone("`lakeway sql`, counting their rows", count, runs, keeps_tables=True)
    alone("`lakeway --help`", [LAKEWAY, "--help"], runs)
    if large:
        alone(f"CSV at {large} times the size", load(data.lineitem(ROOT, "csv", large)), 1)
        alone(f"JSON Lines at {large} times the size", load(data.orders_as_json(ROOT, large)), 1)
        alone(f"Parquet at {large} times the size", load(data.lineitem(ROOT, "parquet", large)), 1)
    shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
