"""Find a format by its name or by a file's extension."""

from lakeway.core.errors import UsageError, suggest
from lakeway.formats.avro import Avro
from lakeway.formats.base import FileFormat
from lakeway.formats.binary import BinaryFile
from lakeway.formats.csv import Csv
from lakeway.formats.excel import Excel
from lakeway.formats.json import Json
from lakeway.formats.orc import Orc
from lakeway.formats.parquet import Parquet
from lakeway.formats.text import Text

FORMATS: dict[str, type[FileFormat]] = {
    each.name: each for each in (Csv, Json, Parquet, Avro, Orc, Text, BinaryFile, Excel)
}
BY_EXTENSION = {extension: each for each in FORMATS.values() for extension in each.extensions}
_SYNONYMS = {"JSONL": "JSON", "NDJSON": "JSON", "XLSX": "EXCEL"}


def format_named(name: str) -> type[FileFormat]:
    if found := FORMATS.get(_SYNONYMS.get(name.upper(), name.upper())):
        return found
    raise UsageError(f"unknown format {name!r}", remedy=suggest(name, FORMATS))
