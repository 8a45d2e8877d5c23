"""A source file, and what is inside it once its compression is opened."""

import hashlib
import io
import os
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import xxhash

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError

MAX_SIZE_IN_MEMORY = 1 << 30  # for a file that must be held whole
MD5 = "md5:"

_CODECS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2"}


@dataclass(slots=True)
class SourceFile:
    path: str
    name: str  # relative to the project where it is inside it; the file's identity
    size: int
    modified_ns: int
    changed_ns: int  # Unlike the time of modification, no copying tool can keep this one.
    partitions: dict[str, str | None] = field(default_factory=dict)
    digest: str | None = None

    @classmethod
    def at(cls, path: str, name: str) -> "SourceFile":
        status = os.stat(path)
        return cls(path, name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    @property
    def stamp(self) -> tuple[int, int, int]:
        """Differs after any write to the file."""
        return self.size, self.modified_ns, self.changed_ns

    def fingerprint(self) -> str:
        """Of the content. It costs nothing if a reader has been through the whole file."""
        if self.digest is None:
            self.fetch()
            with _DigestingFile(self) as stream:
                buffer = bytearray(min(self.size + 1, 1 << 20))
                while stream.readinto(buffer):
                    pass
        return str(self.digest)

    def has_content(self, fingerprint: str) -> bool:
        """A warehouse has no XXH3, so one that it took is an MD5. An empty one matches nothing."""
        if not fingerprint.startswith(MD5):
            return bool(fingerprint) and fingerprint == self.fingerprint()
        self.fetch()
        with open(self.path, "rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
        return fingerprint == MD5 + digest.hexdigest()

    def fetch(self) -> None:
        """Make sure that it is at its path."""

    def has_changed(self) -> bool:
        return SourceFile.at(self.path, self.name).stamp != self.stamp

    def copy_to(self, path: Path) -> None:
        shutil.copyfile(self.path, path)  # A link would change with the original.


@dataclass(slots=True)
class PrivateFile(SourceFile):
    """A file in a staging folder, which nobody else writes."""

    download: Callable[[str], None] | None = None
    download_part: Callable[[str, range], None] | None = None

    @classmethod
    def spooled(cls, path: Path, name: str) -> SourceFile:
        return cls(str(path), name, path.stat().st_size, time.time_ns(), 0, digest="")

    def fetch(self) -> None:
        if self.download:
            self.download(self.path)
            self.download = None

    def has_changed(self) -> bool:
        return False

    def copy_to(self, path: Path) -> None:
        os.link(self.path, path)


class _DigestingFile(io.RawIOBase):
    """Reads a file from start to end, and leaves it its digest."""

    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._raw = io.FileIO(file.path)
        self._digest = xxhash.xxh3_128()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        interrupts.check()
        count = self._raw.readinto(buffer) or 0
        self._digest.update(memoryview(buffer)[:count])
        if len(buffer) and not count:
            self._file.digest = self._digest.hexdigest()
        return count

    def close(self) -> None:
        if hasattr(self, "_raw"):
            self._raw.close()
        super().close()


@dataclass(frozen=True)
class Contents:
    """One file's data, or one member's of a zip archive."""

    file: SourceFile
    member: str | None = None

    @property
    def name(self) -> str:
        return f"{self.file.name}/{self.member}" if self.member else self.file.name

    @property
    def extension(self) -> str:
        return data_extension(self.name)

    @property
    def is_packed(self) -> bool:
        return bool(self.member or self._codec)

    @property
    def _codec(self) -> str | None:
        return _CODECS.get(os.path.splitext(self.name)[1].lower())

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        with ExitStack() as stack:
            source: Any
            if self.member:
                archive = stack.enter_context(zipfile.ZipFile(self.file.path))
                source = stack.enter_context(archive.open(self.member))
            else:
                source = stack.enter_context(_DigestingFile(self.file))
            if self._codec:
                source = pa.CompressedInputStream(pa.PythonFile(source, "r"), self._codec)
            yield io.BufferedReader(source)

    @contextmanager
    def open_seekable(self) -> Iterator[pa.NativeFile]:
        if self.is_packed:
            with self.open() as stream:
                data = stream.read(MAX_SIZE_IN_MEMORY + 1)
            if len(data) > MAX_SIZE_IN_MEMORY:
                cause = f"unpacks to more than the limit of {MAX_SIZE_IN_MEMORY >> 30} GB"
                raise LakewayError(cause, place=self.name, remedy="Unpack it first.")
            yield pa.BufferReader(data)
        else:
            with pa.OSFile(os.fsencode(self.file.path)) as file:
                yield file


def changed_while_read(place: str) -> LakewayError:
    remedy = "Nothing was loaded. Run this again when the file is complete."
    return LakewayError("changed while it was read", place=place, remedy=remedy)


def data_extension(name: str) -> str:
    """That of the data itself: .csv for orders.CSV.gz."""
    stem, extension = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if extension in (*_CODECS, ".zip") else extension


def contents_of(file: SourceFile) -> list[Contents]:
    if not file.name.lower().endswith(".zip"):
        return [Contents(file)]
    file.fetch()
    with zipfile.ZipFile(file.path) as archive:
        return [
            Contents(file, member.filename)
            for member in archive.infolist()
            if not member.is_dir() and not any(map(is_hidden, member.filename.split("/")))
        ]


def is_hidden(name: str) -> bool:
    """Markers such as _SUCCESS, a system's own files, and Excel's lock files."""
    return name.startswith((".", "_", "~$")) and "=" not in name.lstrip("_")[1:]
