"""The BINARYFILE format: a row for each file."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.form_hints import FormHints
from lakeway.formats.base import Chunk, FileFormat, typed_chunks
from lakeway.formats.contents import MAX_SIZE_IN_MEMORY, Contents, SourceFile
from lakeway.sql.types import TIMESTAMP

BINARY_FILE_COLUMNS = pa.schema(
    {
        "path": pa.string(),
        "modificationTime": TIMESTAMP,
        "length": pa.int64(),
        "content": pa.binary(),
    }
)


class BinaryFile(FileFormat):
    """Any files, with a row for each: its path, time of modification, length and content."""

    name: ClassVar[str] = "BINARYFILE"
    form = FormHints(
        "Binary files",
        "blob, image, PDF, tFileInputRaw",
        group="Documents",
        main=["path_glob_filter", "recursive_file_lookup"],
    )

    def contents(self, file: SourceFile) -> list[Contents]:
        return [Contents(file)]  # An archive is stored as it is.

    def chunks(self, contents: Contents) -> Iterator[Chunk]:
        file = contents.file
        if file.size > MAX_SIZE_IN_MEMORY:
            raise LakewayError(
                f"larger than the limit of {MAX_SIZE_IN_MEMORY >> 30} GB for one value",
                place=file.name,
                remedy="Leave it out with a pattern.",
            )
        row = (file.name, file.modified_ns // 1000, file.size, Path(file.path).read_bytes())
        batch = pa.record_batch([[value] for value in row], BINARY_FILE_COLUMNS)
        return typed_chunks(contents, iter([batch]))
