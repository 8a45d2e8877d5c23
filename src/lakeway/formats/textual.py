"""Options shared by the formats whose values arrive as text."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import Annotated, ClassVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa
from pydantic import AfterValidator

from lakeway.core.settings import checked_by, mistake
from lakeway.formats.base import MAX_RECORD_SIZE, FileFormat, UnreadableFileError
from lakeway.formats.cells import date_patterns
from lakeway.formats.cells.locales import conventions
from lakeway.formats.cells.reading import Spelling
from lakeway.formats.contents import Contents

Bytes = bytes | bytearray


def _known_encoding(name: str) -> str:
    try:
        return "".encode(name).decode(name) + codecs.lookup(name).name
    except (LookupError, UnicodeError):
        raise mistake(f"unknown encoding {name!r}", "Try cp1252, latin-1 or utf-16.") from None


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise mistake(f"unknown time zone {name!r}", "Use a name like Europe/Oslo.") from None


Encoding = Annotated[str, AfterValidator(_known_encoding)]
DatePattern = Annotated[str, checked_by(date_patterns.from_java)]


class SpeltFormat(FileFormat):
    """A format in which numbers and dates can be spelt in several ways."""

    place_unit: ClassVar[str] = "line"

    locale: Annotated[str, checked_by(conventions)] | None = None
    """Such as de-DE. It tells the decimal mark, and whether the day comes before the month."""
    date_format: DatePattern | None = None
    """A Java pattern such as dd/MM/yyyy, which is tried before the usual spellings."""
    timestamp_format: DatePattern | None = None
    """A Java pattern such as dd/MM/yyyy HH:mm:ss, which is tried before the usual spellings."""
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None
    """The zone of times that name none, such as Europe/Oslo."""

    @property
    def spelling(self) -> Spelling:
        patterns = [pattern for pattern in (self.date_format, self.timestamp_format) if pattern]
        numbers, order = conventions(self.locale) if self.locale else (None, None)
        order = next(filter(None, map(date_patterns.order_of, patterns)), order)
        regexes = tuple(map(date_patterns.from_java, patterns))
        return Spelling(numbers, order, regexes, self.time_zone)


@contextmanager
def open_as_utf8(contents: Contents, encoding: str) -> Iterator[BufferedReader]:
    with contents.open() as stream:
        try:
            is_utf8 = encoding == "utf-8"
            yield (
                stream
                if is_utf8
                else BufferedReader(
                    pa.transcoding_input_stream(pa.PythonFile(stream, "r"), encoding, "utf-8")
                )
            )
        except UnicodeError as error:
            raise not_in_encoding(contents.name, encoding) from error


def read_more(stream: BufferedReader, pending: Bytes, size: int) -> tuple[bytearray, bool]:
    """What was left over and the next bytes, with no copy of those, and whether that is all."""
    if not stream.peek(1):
        return bytearray(pending), True
    # Doubling keeps the search for the end of a very long record linear.
    data = bytearray(len(pending) + max(size, len(pending)))
    data[: len(pending)] = pending
    with memoryview(data) as view:
        count = stream.readinto(view[len(pending) :])
    del data[len(pending) + count :]
    return data, not stream.peek(1)


def split_off(data: bytearray, end: int) -> bytearray:
    """Shorten `data` in place, and return what followed."""
    rest = data[end:]
    del data[end:]
    return rest


def require_utf8(block: Bytes, contents: Contents, first_line: int) -> None:
    try:
        if not block.isascii():
            block.decode()
    except UnicodeDecodeError as error:
        line = first_line + block.count(b"\n", 0, error.start)
        raise not_in_encoding(f"{contents.name}, line {line}", "UTF-8") from None


def count_byte(block: Bytes, byte: bytes) -> int:
    # Four times as fast as bytes.count, and other threads keep running.
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == byte[0]))


def require_record_size(size: int, contents: Contents, line: int) -> None:
    if size > MAX_RECORD_SIZE:
        raise UnreadableFileError(
            f"one record is larger than the limit of {MAX_RECORD_SIZE >> 20} MB",
            place=f"{contents.name}, line {line}",
            remedy="Check the format, and look for a quote or a bracket that is never closed.",
        )


def not_in_encoding(place: str, encoding: str) -> UnreadableFileError:
    return UnreadableFileError(
        f"the text is not {encoding}",
        place=place,
        remedy="Set the option encoding: cp1252 and utf-16 are usual for files from Windows.",
    )
