"""Files into a new table."""

from pathlib import Path

import data
from timing import LAKEWAY, ROOT, alone, peer, print_alone_heading, print_race_heading, race


def load(folder: Path) -> list[str]:
    return [LAKEWAY, "load", str(folder), "t"]


def compare(job: str, folder: Path, bare_ways: list[str], runs: int) -> None:
    peers = {way: peer(way, folder) for way in ["dlt_pyarrow", "dlt_polars", *bare_ways]}
    race(job, {"lakeway": load(folder)} | peers, runs, {})


def run(runs: int, large: int) -> None:
    print_race_heading()
    parsing = ["bare_polars", "bare_pyarrow"]
    compare("CSV", data.lineitem(ROOT, "csv", 1), parsing, runs)
    compare("JSON Lines", data.orders_as_json(ROOT, 1), parsing, runs)
    compare("Parquet", data.lineitem(ROOT, "parquet", 1), ["bare_copy"], runs)
    compare("CSV", data.small_files(ROOT, 1, 1000), parsing, runs)

    print_alone_heading()
    many = load(data.small_files(ROOT, 10_000, 10))
    alone("First load of 10,000 small CSV files", many, runs)
    alone("Rerun over those 10,000 files", many, runs, goes_on=True)
    count = [LAKEWAY, "sql", "SELECT count(*) FROM t"]
    alone("`lakeway sql`, counting their rows", count, runs, goes_on=True)
    alone("`lakeway --help`", [LAKEWAY, "--help"], runs)
    if large:
        alone(f"CSV at {large} times the size", load(data.lineitem(ROOT, "csv", large)), 1)
        alone(f"JSON Lines at {large} times the size", load(data.orders_as_json(ROOT, large)), 1)
        alone(f"Parquet at {large} times the size", load(data.lineitem(ROOT, "parquet", large)), 1)
