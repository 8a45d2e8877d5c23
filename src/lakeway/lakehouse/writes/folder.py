"""Rows into new files of a folder. They are written to a hidden folder, and then renamed."""

import datetime as dt
import os
from functools import cached_property
from pathlib import Path
from uuid import uuid4

import pyarrow as pa

from lakeway.core.templates import render_all
from lakeway.core.threads import mapped
from lakeway.formats.export import csv_lines, json_lines
from lakeway.formats.parquet_files import read_batches
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.site import Site, digest
from lakeway.lakehouse.writes.external import Announce, ExternalOutlet, Receipt
from lakeway.lakehouse.writes.outlet import Batch
from lakeway.targets.protocol import Counts, local_files

_EXTENSIONS = {"parquet": "parquet", "csv": "csv", "json": "jsonl", "jsonl": "jsonl"}


class FolderOutlet(ExternalOutlet):
    @classmethod
    def identity(cls, site: Site, to: Destination) -> list[str]:
        path = os.path.normpath(to.path or "")
        return [to.connection or "", path, *site.lasting_values(path), _EXTENSIONS[to.format]]

    @cached_property
    def name(self) -> str:
        path = str(render_all(self.to.path or "", self.site.scope))
        return self.site.connections.cloud_url(self.to.connection, path) or path

    def rehearse(self, batch: Batch) -> Counts:
        return self.send(batch, None)

    def send(self, batch: Batch, announce: Announce | None) -> Counts:
        if not batch.rows:
            return Counts()
        store, folder = self.site.store(self.name, self.to.connection)
        hidden = folder / self._hidden
        for name in list(store.names(hidden)):  # what a killed run left
            store.delete(hidden / name)
        stem = f"{dt.datetime.now(dt.UTC):%Y%m%dT%H%M%S%f}Z-{uuid4().hex[:12]}"
        encoded = mapped(lambda path: self._encode(path, batch.schema), local_files(batch.files))
        names = []
        for number, file in enumerate(encoded):
            names.append(f"{stem}-{number:05}.{_EXTENSIONS[self.to.format]}")
            store.upload(file, hidden / names[-1])
        receipt = {"folder": self.name, "names": names}
        if announce:
            announce(receipt)
        self.finish(receipt)
        return Counts(inserted=batch.rows)

    def finish(self, receipt: Receipt) -> bool:
        store, folder = self.site.store(receipt["folder"], self.to.connection)
        for name in sorted(set(store.names(folder / self._hidden)) & set(receipt["names"])):
            store.rename(folder / self._hidden / name, folder / name)
        return True

    @property
    def _hidden(self) -> str:
        """COPY INTO passes over such a name."""
        return f"_lakeway_{digest(self.table)}"

    def _encode(self, staged: Path, schema: pa.Schema) -> Path:
        if self.to.format == "parquet":
            return staged  # It leaves out a column with no values, which may yet get any type.
        path, is_csv = self.write.folder / uuid4().hex, self.to.format == "csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            if is_csv:
                print(csv_lines([pa.array([name]) for name in schema.names])[0], file=file)
            for batch in read_batches(staged, schema):
                lines = csv_lines(batch.columns) if is_csv else json_lines(batch)
                # Readers skip a blank line, which one NULL column would be.
                print("\n".join(line or '""' for line in lines.to_pylist()), file=file)
        return path
