"""An HTTP API, read into a JSON Lines file."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from uuid import uuid4

from lakeway.connectors.http import requests
from lakeway.connectors.http.client import HttpClient
from lakeway.connectors.http.page import PageReader
from lakeway.connectors.http.pages import Pages
from lakeway.core.errors import LakewayError
from lakeway.core.journal import WithheldError
from lakeway.formats.contents import PrivateFile, SourceFile
from lakeway.formats.json import Json
from lakeway.formats.json.values import encode
from lakeway.lakehouse.copy.sources import Reader, Reading, Spool
from lakeway.sql.types import parse_type

_MAX_PASSES = 4


@dataclass
class ApiReader(Reader):
    client: HttpClient

    may_repeat_rows = True

    @property
    def binds_watermark(self) -> bool:
        return requests.mentions_watermark(self.settings)

    def read(self, reading: Reading) -> Spool:
        """If records have moved between pages, all is read again, until two passes agree."""
        settings, path, before = self.settings, reading.folder / uuid4().hex, None
        bound = requests.Bound(reading.least, settings.watermark_format, reading.is_zoned)
        request = requests.build(self.client, settings, self.site.scope, bound)
        if self.site.sandbox and request.method != "GET" and not settings.read_only:
            raise WithheldError(f"{request.in_full}\nIf it only reads, set read_only: true.")
        for _ in range(_MAX_PASSES):
            reader = PageReader(self.client, settings, reading.key, settings.watermark)
            pages = Pages(reader, request, self.binds_watermark and reading.least is not None)
            with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
                records = islice(chain.from_iterable(pages), self.site.max_rows)
                file.writelines(encode(record) + "\n" for record in records)
            if reading.replaces_all and not reader.has_found_root:
                cause = "the reply has no list of records, not even an empty one"
                raise LakewayError(
                    cause, place=str(request), remedy="Check `root`. Nothing was erased."
                )
            content = pages.has_shifted and SourceFile.at(str(path), "").fingerprint()
            if content in (False, before):
                format_ = Json.parse({**settings.options, "multiLine": False})
                files = [PrivateFile.spooled(path, str(request))] if path.stat().st_size else []
                return Spool(format_, files, types=_readable(reader.types))
            before = content
        raise LakewayError(
            f"records moved between pages in each of {_MAX_PASSES} passes, so some could be missed",
            place=str(request),
            remedy="Page by cursor or offset, or have the API sort by id.",
        )


def _readable(types: dict[str, str]) -> dict[str, str]:
    found = {}
    for name, text in types.items():
        with suppress(LakewayError):
            if parse_type(text) != parse_type("BINARY"):  # It comes in base64.
                found[name] = text
    return found
