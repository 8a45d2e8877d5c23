"""The rows of a finished statement, from its reply or over its external links."""

from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import requests

from lakeway.connectors.databricks.api import ATTEMPTS, REPLY_SECONDS, Api, Json, backoff
from lakeway.connectors.databricks.cells import from_cells, result_type
from lakeway.core import interrupts
from lakeway.core.errors import LakewayError
from lakeway.core.threads import mapped
from lakeway.core.wording import counted

STATEMENTS = "/api/2.0/sql/statements"
_DOWNLOADS = 4  # at a time, of about 20 MB each


class Result:
    def __init__(self, api: Api, reply: Json) -> None:
        self._api = api
        self._id = reply["statement_id"]
        self._manifest = reply.get("manifest", {})
        self._first = reply.get("result") or {}
        self.row_count = self._manifest.get("total_row_count", 0)
        columns = self._manifest.get("schema", {}).get("columns", ())
        # type_name lacks the newer types.
        self.schema = pa.schema((each["name"], result_type(each["type_text"])) for each in columns)
        if self._manifest.get("truncated"):
            raise LakewayError(
                f"Databricks cut the result short, at {counted(self.row_count, 'row')}",
                remedy="Read it in parts of under 100 GB, with a WHERE or a watermark.",
            )

    def reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, self._batches())

    def _batches(self) -> Iterator[pa.RecordBatch]:
        is_inline = self._manifest.get("format") == "JSON_ARRAY"
        numbers = range(self._manifest.get("total_chunk_count", 0))
        read, count = self._inline if is_inline else self._linked, 0
        for table in mapped(read, numbers, _DOWNLOADS) if len(numbers) > 1 else map(read, numbers):
            count += len(table)
            yield from table.to_batches()
        if count != self.row_count:
            cause = f"{count:,} of the result's {counted(self.row_count, 'row')} arrived"
            raise LakewayError(cause, place=self._api.place, remedy="Run it again.")

    def _chunk(self, number: int, *, anew: bool = False) -> Json:
        if number == 0 and self._first and not anew:
            return self._first
        return self._api.get(f"{STATEMENTS}/{self._id}/result/chunks/{number}")

    def _inline(self, number: int) -> pa.Table:
        return from_cells(self._chunk(number).get("data_array", []), self.schema)

    def _linked(self, number: int) -> pa.Table:
        """Whatever goes wrong, a new link is tried. No message shows one, since it is a secret."""
        for attempt in range(ATTEMPTS + 1):
            links = self._chunk(number, anew=attempt > 0).get("external_links", ())
            trouble = "it came damaged"
            for link in (each for each in links if each["chunk_index"] == number):
                try:
                    response = self._api.plain.get(
                        link["external_link"],
                        headers=link.get("http_headers"),
                        timeout=REPLY_SECONDS,
                    )
                except requests.RequestException:
                    trouble = "the connection failed"
                    continue
                if not response.ok:
                    trouble = f"the storage answered {response.status_code}"
                elif (table := self._decoded(response.content)) is not None:
                    return table
            interrupts.sleep(backoff(attempt * 2) * bool(attempt))
        raise LakewayError(
            f"a part of the result cannot be fetched: {trouble}",
            place=self._api.place,
            remedy="Check that this machine may reach the workspace's cloud storage.",
        )

    def _decoded(self, data: bytes) -> pa.Table | None:
        stream = pa.BufferReader(data)
        if self._manifest.get("result_compression") == "LZ4_FRAME":
            stream = pa.CompressedInputStream(stream, "lz4")
        with suppress(pa.ArrowInvalid, OSError):
            table = pa.ipc.open_stream(stream).read_all()
            return pa.table(list(map(_as_type, table.columns, self.schema.types)), self.schema)
        return None


def _as_type(values: pa.ChunkedArray, type_: pa.DataType) -> pa.ChunkedArray:
    if values.type == pa.string() and type_.num_fields:  # Nested values may come as JSON.
        return from_cells([[each] for each in values.to_pylist()], pa.schema({"v": type_}))[0]
    if type_ == pa.string() and not pa.types.is_string(values.type):  # as for an interval
        return pa.array([None if v is None else str(v) for v in values.to_pylist()], type_)
    return values.cast(type_)
