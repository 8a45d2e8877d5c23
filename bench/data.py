"""The benchmark's input: TPC-H, generated once."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path

TPCHGEN = Path(sys.executable).with_name("tpchgen-cli")


def lineitem(root: Path, format_: str, scale: int) -> Path:
    def make(folder: Path) -> None:
        _tpch(format_, "lineitem", scale, 8 * scale, folder)

    return _cached(root / f"lineitem-{format_}-{scale}", make)


def orders_as_json(root: Path, scale: int) -> Path:
    def make(folder: Path) -> None:
        _tpch("parquet", "orders", scale, 4 * scale, folder)
        # In a child, since a process inherits its parent's peak memory.
        subprocess.run([sys.executable, __file__, folder], check=True)

    return _cached(root / f"orders-json-{scale}", make)


def small_files(root: Path, files: int, rows: int) -> Path:
    def make(folder: Path) -> None:
        with min(lineitem(root, "csv", 1).iterdir()).open() as lines:
            header = next(lines)
            for number in range(files):
                (folder / f"{number}.csv").write_text(header + "".join(islice(lines, rows)))

    return _cached(root / f"small-{files}x{rows}", make)


def _cached(folder: Path, make: Callable[[Path], None]) -> Path:
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        make(draft)
        draft.rename(folder)
    return folder


def _tpch(format_: str, table: str, scale: int, parts: int, folder: Path) -> None:
    arguments = [format_, f"-s{scale}", f"-T{table}", f"--parts={parts}", f"-o{folder}"]
    subprocess.run([TPCHGEN, *arguments], check=True, capture_output=True)
    for part in (folder / table).iterdir():
        part.rename(folder / part.name)
    (folder / table).rmdir()


def _parquet_to_json_lines(folder: Path) -> None:
    import polars as pl

    for path in list(folder.iterdir()):
        rows = pl.read_parquet(path).cast({"o_totalprice": pl.Float64})
        rows.write_ndjson(path.with_suffix(".jsonl"))
        path.unlink()


if __name__ == "__main__":
    _parquet_to_json_lines(Path(sys.argv[1]))
