"""Delta's deletion vectors: which rows of a data file no longer count."""

import base64
import string
import struct
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from uuid import UUID, uuid4

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap64

Descriptor = dict[str, Any]  # as the log has it
Positions = NDArray[np.int64]  # of rows in a file, in order

_MAGIC = struct.pack("<i", 1681511377)
_FILE_VERSION = b"\x01"
# Z85 is Python's base85 with another alphabet.
_BASE85 = (
    string.digits + string.ascii_uppercase + string.ascii_lowercase + "!#$%&()*+-;<=>?@^_`{|}~"
)
_Z85 = string.digits + string.ascii_lowercase + string.ascii_uppercase + ".-:+=^!/*?&<>()[]{}@%$#"


def write(table: Path, positions: Positions) -> Descriptor:
    bitmap, name = BitMap64(positions.tolist()), uuid4()
    bitmap.run_optimize()
    data = _MAGIC + bitmap.serialize()
    size, checksum = struct.pack(">I", len(data)), struct.pack(">I", zlib.crc32(data))
    (table / f"deletion_vector_{name}.bin").write_bytes(_FILE_VERSION + size + data + checksum)
    encoded = base64.b85encode(name.bytes).decode().translate(str.maketrans(_BASE85, _Z85))
    return {
        "storageType": "u",
        "pathOrInlineDv": encoded,
        "offset": len(_FILE_VERSION),
        "sizeInBytes": len(data),
        "cardinality": len(bitmap),
    }


def read(table: Path, vector: Descriptor) -> Positions:
    kind, text, size = vector["storageType"], vector["pathOrInlineDv"], vector["sizeInBytes"]
    if kind == "i":
        data = _decode(text)[:size]
    else:
        path = Path(unquote(urlsplit(text).path))
        if kind == "u":
            path = table / text[:-20] / f"deletion_vector_{UUID(bytes=_decode(text[-20:]))}.bin"
        with path.open("rb") as file:
            file.seek(vector.get("offset", 0) + 4)  # past the size
            data = file.read(size)
    return np.array(BitMap64.deserialize(data.removeprefix(_MAGIC)).to_array(), np.int64)


def _decode(text: str) -> bytes:
    return base64.b85decode(text.translate(str.maketrans(_Z85, _BASE85)))
