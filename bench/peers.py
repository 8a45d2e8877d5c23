"""Other ways to load a folder into Delta: `python peers.py WAY FOLDER`, into ./out."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

OUT = Path("out").absolute()


def read_with_pyarrow(path: Path) -> Any:
    import pyarrow as pa
    from pyarrow import csv, json, parquet

    if path.suffix != ".parquet":
        return csv.read_csv(path) if path.suffix == ".csv" else json.read_json(path)
    # dlt refuses the string views that these files ask for.
    fields = parquet.read_schema(path)
    plain = [f.with_type(pa.string()) if f.type == pa.string_view() else f for f in fields]
    return parquet.read_table(path, schema=pa.schema(plain))


def scan_with_polars(paths: list[Path]) -> Any:
    import polars as pl

    if paths[0].suffix == ".csv":
        return pl.scan_csv(paths, try_parse_dates=True)
    return pl.scan_ndjson(paths) if paths[0].suffix == ".jsonl" else pl.scan_parquet(paths)


def run_dlt(tables: Iterator[Any]) -> None:
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    import dlt

    destination = dlt.destinations.filesystem(str(OUT))
    pipeline = dlt.pipeline("bench", "work", destination=destination, dataset_name="data")
    pipeline.run(dlt.resource(tables, name="t", table_format="delta"))


def dlt_pyarrow(paths: list[Path]) -> None:
    run_dlt(read_with_pyarrow(path) for path in paths)


def dlt_polars(paths: list[Path]) -> None:
    run_dlt(scan_with_polars([path]).collect().to_arrow() for path in paths)


def bare_polars(paths: list[Path]) -> None:
    from deltalake import convert_to_deltalake

    OUT.mkdir()
    scan_with_polars(paths).sink_parquet(OUT / "data.parquet", compression="snappy")
    convert_to_deltalake(OUT)


def bare_pyarrow(paths: list[Path]) -> None:
    import pyarrow as pa
    from deltalake import write_deltalake

    batches = (batch for path in paths for batch in read_with_pyarrow(path).to_batches())
    first = next(batches)
    stream = (batch for part in ([first], batches) for batch in part)
    write_deltalake(OUT, pa.RecordBatchReader.from_batches(first.schema, stream))


def bare_copy(paths: list[Path]) -> None:
    from deltalake import convert_to_deltalake

    shutil.copytree(paths[0].parent, OUT)
    convert_to_deltalake(OUT)


if __name__ == "__main__":
    globals()[sys.argv[1]](sorted(Path(sys.argv[2]).iterdir()))
