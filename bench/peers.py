"""Other ways to do each job: `python peers.py WAY FOLDER_OR_URL`, into ./out."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

OUT = Path("out").absolute()
KEY = ["l_orderkey", "l_linenumber"]


def read_with_pyarrow(path: Path) -> Any:
    import pyarrow as pa
    from pyarrow import csv, json, parquet

    if path.suffix != ".parquet":
        return csv.read_csv(path) if path.suffix == ".csv" else json.read_json(path)
    # dlt refuses the string views that these files ask for.
    fields = parquet.read_schema(path)
    plain = [
        f.with_type(pa.string()) if f.type in (pa.string_view(), pa.large_string()) else f
        for f in fields
    ]
    return parquet.read_table(path, schema=pa.schema(plain))


def scan_with_polars(paths: list[Path]) -> Any:
    import polars as pl

    if paths[0].suffix == ".csv":
        return pl.scan_csv(paths, try_parse_dates=True)
    return pl.scan_ndjson(paths) if paths[0].suffix == ".jsonl" else pl.scan_parquet(paths)


def dlt_pipeline() -> Any:
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    import dlt

    destination = dlt.destinations.filesystem(str(OUT))
    return dlt.pipeline("bench", "work", destination=destination, dataset_name="data")


def run_dlt(tables: Iterator[Any], **hints: Any) -> None:
    dlt_pipeline().run(tables, table_name="t", table_format="delta", **hints)


def dlt_upsert(paths: list[Path]) -> None:
    upsert = {"disposition": "merge", "strategy": "upsert"}
    run_dlt((read_with_pyarrow(path) for path in paths), write_disposition=upsert, primary_key=KEY)


def dlt_connectorx(url: str) -> None:
    pipeline = dlt_pipeline()
    from dlt.sources.sql_database import sql_table

    credentials = url.replace("postgresql", "postgresql+psycopg")
    table = sql_table(credentials, "orders", backend="connectorx", backend_kwargs={"conn": url})
    pipeline.run(table, table_format="delta")


def bare_connectorx(url: str) -> None:
    import connectorx
    from deltalake import write_deltalake

    write_deltalake(
        OUT, connectorx.read_sql(url, "SELECT * FROM orders", return_type="arrow_stream")
    )


def bare_adbc(url: str) -> None:
    from adbc_driver_postgresql import dbapi
    from deltalake import write_deltalake

    with dbapi.connect(url) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT * FROM orders")
        write_deltalake(OUT, cursor.fetch_record_batch())


def bare_merge(paths: list[Path]) -> None:
    from deltalake import DeltaTable

    same_key = " AND ".join(f"s.{name} = t.{name}" for name in KEY)
    merge = DeltaTable(OUT).merge(read_with_pyarrow(paths[0]), same_key, "s", "t")
    merge.when_matched_update_all().when_not_matched_insert_all().execute()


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
    way, source = sys.argv[1:]
    globals()[way](source if "://" in source else sorted(Path(source).iterdir()))
