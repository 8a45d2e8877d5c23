"""Merges into TPC-H's lineitem. Of each batch, a tenth is new and the rest changes a quantity."""

from pathlib import Path

import data
from loads import load
from timing import (
    ROOT,
    alone,
    peer,
    prepared,
    print_alone_heading,
    print_race_heading,
    race,
)


def merge(folder: Path) -> list[str]:
    return [*load(folder), "--mode", "merge", "--key", "l_orderkey", "--key", "l_linenumber"]


def run(runs: int, large: int) -> None:
    rows, scattered = data.lineitem(ROOT, "parquet", 1), data.changes(ROOT, "scattered", 1)
    starts = {
        "lakeway": prepared("lakeway", load(rows)),
        "dlt_upsert": prepared("dlt", peer("dlt_upsert", rows)),
        "bare_merge": prepared("bare", peer("bare_copy", rows)),
    }
    peers = {way: peer(way, scattered) for way in ("dlt_upsert", "bare_merge")}
    print_race_heading()
    race("Merge of 1% scattered rows", {"lakeway": merge(scattered)} | peers, runs, starts)

    print_alone_heading()
    small = starts["lakeway"]
    alone(
        "Merge of 70,000 recent keys into 6M rows",
        merge(data.changes(ROOT, "recent", 1)),
        runs,
        start=small,
    )
    alone("Merge of 6M rows into 6M", merge(data.changes(ROOT, "all", 1)), 1, start=small)
    alone("Merge of 6M rows into a new table", merge(rows), 1)
    if large:
        big = prepared("large", load(data.lineitem(ROOT, "parquet", large)))
        recent, scattered = (
            merge(data.changes(ROOT, kind, large)) for kind in ("recent", "scattered")
        )
        alone(f"Merge of 70,000 recent keys into {6 * large}M rows", recent, runs, start=big)
        alone(f"Merge of 1% scattered rows into {6 * large}M", scattered, 1, start=big)
