"""Files that a workspace can reach: by the Files API in a volume, and otherwise by SQL."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, Protocol

from lakeway.connectors.databricks.errors import NotFoundError, StatementError
from lakeway.connectors.databricks.warehouse import Statement, Warehouse
from lakeway.core import interrupts
from lakeway.core.errors import LakewayError
from lakeway.sql.literals import literal, without_globs

if TYPE_CHECKING:
    from lakeway.connectors.databricks.api import Api

MAX_UPLOAD_BYTES = 5 << 30
_FILES, _FOLDERS = "/api/2.0/fs/files", "/api/2.0/fs/directories"
_OLD_MAX_LISTED, _MAX_LISTED = 1001, 1_000_000


class Listed(NamedTuple):
    name: str
    is_folder: bool
    size: int
    modified_ms: int


class Files(Protocol):
    def listing(self, folder: str) -> list[Listed] | None:
        """None if there is no such folder."""

    def read(self, path: str, into: BinaryIO, span: range | None = None) -> None:
        """All of it, or the bytes of this span."""


class VolumeFiles:
    def __init__(self, api: "Api") -> None:
        self._api = api

    def listing(self, folder: str) -> list[Listed] | None:
        with suppress(NotFoundError):
            return [
                Listed(
                    each["name"].rstrip("/"),
                    each.get("is_directory", False),
                    each.get("file_size", 0),
                    each.get("last_modified", 0),
                )
                for each in self._api.pages(_FOLDERS + folder, "contents")
            ]
        return None

    def read(self, path: str, into: BinaryIO, span: range | None = None) -> None:
        start = into.tell()
        wanted = {} if span is None else {"Range": f"bytes={span.start}-{span.stop - 1}"}

        def download(send: Callable[..., Any]) -> None:
            into.seek(start)
            reply = send("GET", _FILES + path, headers=wanted, raw=True)
            with reply["contents"] as pieces:
                for piece in pieces:
                    interrupts.check()
                    into.write(piece)

        try:
            self._api.repeating(download)
        except NotFoundError:
            raise FileNotFoundError(2, "No such file", path) from None

    def upload(self, file: Path, path: str) -> None:
        """It overwrites, which makes it safe to repeat: no name is ever used twice."""

        def put(send: Callable[..., Any]) -> None:
            with file.open("rb") as data:
                headers = {"Content-Type": "application/octet-stream"}
                send("PUT", _FILES + path, query={"overwrite": True}, headers=headers, data=data)

        try:
            self._api.repeating(put)
        except NotFoundError:
            raise no_volume(path) from None

    def delete(self, path: str, *, is_folder: bool = False) -> None:
        """A folder must be empty."""
        with suppress(NotFoundError):
            self._api.call("DELETE", (_FOLDERS if is_folder else _FILES) + path)


class WarehouseFiles:
    """It needs no credentials for the cloud, and reads files of up to 2 GB."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse

    def listing(self, folder: str) -> list[Listed] | None:
        try:
            rows = self._warehouse.rows(f"LIST {literal(folder + '/')} LIMIT {_MAX_LISTED}")
        except StatementError as error:
            if re.search("not.found|no such file|does not exist", error.cause, re.IGNORECASE):
                return None
            raise
        if len(rows) in (_OLD_MAX_LISTED, _MAX_LISTED):
            cause = f"the warehouse lists {len(rows):,} files, and there may be more"
            raise LakewayError(cause, place=folder, remedy="Give it a storage connection.")
        return [
            Listed(name.rstrip("/"), name.endswith("/"), row["size"], row["modification_time"])
            for row in rows
            for name in [row["name"]]
        ]

    def read(self, path: str, into: BinaryIO, span: range | None = None) -> None:
        part = "content" if span is None else f"substr(content, {span.start + 1}, {len(span)})"
        rows = f"read_files({literal(without_globs(path))}, format => 'binaryFile')"
        query = Statement(f"SELECT {part} FROM {rows}", has_few_rows=False)
        contents = self._warehouse.run(query).read_all()[0]
        if not len(contents):
            raise FileNotFoundError(2, "No such file", path)
        into.write(contents[0].as_py())


def no_volume(path: str) -> LakewayError:
    name = ".".join(path.split("/")[2:5])
    remedy = f"Make it with CREATE VOLUME {name}."
    return LakewayError(
        f"there is no volume {name}", place="/".join(path.split("/")[:5]), remedy=remedy
    )
