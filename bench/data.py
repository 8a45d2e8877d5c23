"""The benchmark's input: TPC-H, generated once."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

TPCHGEN = Path(sys.executable).with_name("tpchgen-cli")


def lineitem(root: Path, format_: str, scale: int) -> Path:
    def make(folder: Path) -> None:
        _tpch(format_, "lineitem", scale, 8 * scale, folder)

    return _cached(root / f"lineitem-{format_}-{scale}", make)


def table(root: Path, name: str) -> Path:
    return _cached(root / f"{name}-parquet-1", partial(_tpch, "parquet", name, 1, 2))


def orders_as_json(root: Path, scale: int) -> Path:
    def make(folder: Path) -> None:
        _tpch("parquet", "orders", scale, 4 * scale, folder)
        _in_a_child(_parquet_to_json_lines, folder)

    return _cached(root / f"orders-json-{scale}", make)


def orders_as_csv(root: Path, scale: int) -> Path:
    return _cached(root / f"orders-csv-{scale}", partial(_tpch, "csv", "orders", scale, 4))


def changes(root: Path, kind: str, scale: int) -> Path:
    """To lineitem: to rows that are `scattered` or `recent`, or to `all`."""
    make = partial(_in_a_child, _write_changes, lineitem(root, "parquet", scale), kind)
    return _cached(root / f"changes-{kind}-{scale}", make)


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


def _in_a_child(function: Callable[..., None], *arguments: object) -> None:
    """Since the timed processes would inherit this one's peak memory."""
    subprocess.run([sys.executable, __file__, function.__name__, *map(str, arguments)], check=True)


def _write_changes(rows: str, kind: str, folder: str) -> None:
    import polars as pl

    table, key = pl.scan_parquet(f"{rows}/*"), pl.col("l_orderkey")
    highest = table.select(key.max()).collect().item()
    hashed = pl.struct("l_orderkey", "l_linenumber").hash(1)
    chosen = {"scattered": hashed % 100 == 0, "recent": key > highest - 70_000, "all": pl.lit(True)}
    quantity = pl.col("l_quantity")
    table.filter(chosen[kind]).with_columns(
        pl.when(hashed // 100 % 10 == 0).then(key + highest).otherwise(key).alias("l_orderkey"),
        (quantity + 1).cast(table.collect_schema()["l_quantity"]),
    ).sink_parquet(f"{folder}/changes.parquet", compression="snappy")


def _parquet_to_json_lines(folder: str) -> None:
    import polars as pl

    for path in list(Path(folder).iterdir()):
        rows = pl.read_parquet(path).cast({"o_totalprice": pl.Float64})
        rows.write_ndjson(path.with_suffix(".jsonl"))
        path.unlink()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
