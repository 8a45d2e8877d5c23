"""The ORC format."""

from collections.abc import Iterator
from typing import ClassVar

import pyarrow as pa

from lakeway.core.form_hints import FormHints
from lakeway.formats.base import Chunk, FileFormat, typed_chunks
from lakeway.formats.contents import Contents


class Orc(FileFormat):
    """ORC files, whose columns keep their types."""

    name: ClassVar[str] = "ORC"
    extensions: ClassVar[tuple[str, ...]] = (".orc",)

    infer_schema: bool = True
    """It changes nothing, since a file's own types are always used. Scripts written for Databricks
    often give it."""

    form = FormHints(
        "ORC", "columnar, Hive", group="Typed", main=["merge_schema", "recursive_file_lookup"]
    )

    def chunks(self, contents: Contents) -> Iterator[Chunk]:
        from pyarrow.orc import ORCFile

        with contents.open_seekable() as stream:
            file = ORCFile(stream)
            stripes = map(file.read_stripe, range(file.nstripes))
            empty = iter([pa.RecordBatch.from_pylist([], file.schema)])
            yield from typed_chunks(contents, stripes if file.nstripes else empty)
