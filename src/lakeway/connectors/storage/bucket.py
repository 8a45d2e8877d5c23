"""A bucket or a container: its objects as a tree of files, and a place to publish files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePath, PurePosixPath
from typing import Any
from uuid import uuid4

import xxhash
from obstore.exceptions import BaseError, PreconditionError

from lakeway.connectors.settings import CLOUD_URL, StorageConnection
from lakeway.connectors.storage.stores import open_store
from lakeway.core import interrupts
from lakeway.core.errors import LakewayError
from lakeway.core.wording import counted, one_line
from lakeway.formats.contents import PrivateFile, SourceFile, changed_while_read
from lakeway.formats.globs import is_glob
from lakeway.formats.trees import Entry

_SCHEMES = {"s3a": "s3", "abfs": "abfss", "wasb": "abfss", "wasbs": "abfss"}


class Bucket:
    def __init__(self, url: str, settings: StorageConnection, project: Path) -> None:
        scheme, place, _ = _parts(url)
        self.url = f"{scheme}://{place}"
        with self._errors(""):
            self._store = open_store(scheme, place, settings, project)

    @staticmethod
    def path_of(url: str) -> PurePosixPath:
        return PurePosixPath("/", _parts(url)[2])

    def tree(self, downloads: Path) -> "BucketTree":
        return BucketTree(self, downloads)

    def test(self, url: str) -> str:
        listing = self.listing(self.path_of(url))
        files, folders = len(listing["objects"]), len(listing["common_prefixes"])
        return f"{counted(files, 'file')} and {counted(folders, 'folder')} at the top"

    def listing(self, folder: PurePath) -> Any:
        with self._errors(folder):
            return self._store.list_with_delimiter(_key(folder) or None)

    def head(self, path: PurePath) -> Any:
        """None if there is no such object."""
        with self._errors(path):
            try:
                return self._store.head(_key(path))
            except FileNotFoundError:
                return None

    def download(
        self, path: PurePath, e_tag: str | None, to: str, span: range | None = None
    ) -> None:
        """Only as it was listed."""
        options: Any = {"if_match": e_tag} if e_tag else {}
        options |= {"range": (span.start, span.stop)} if span else {}
        with self._errors(path), open(to, "wb") as file:
            for piece in self._store.get(_key(path), options=options).stream():
                interrupts.check()
                file.write(piece)

    def names(self, folder: PurePath) -> Iterator[str]:
        return (each["path"].rpartition("/")[2] for each in self.listing(folder)["objects"])

    def upload(self, file: Path, path: PurePath) -> None:
        with self._errors(path):
            self._store.put(_key(path), file)

    def rename(self, old: PurePath, new: PurePath) -> None:
        """A copy, which appears whole, and then a delete."""
        with self._errors(new):
            self._store.rename(_key(old), _key(new))

    def delete(self, path: PurePath) -> None:
        with self._errors(path):
            self._store.delete(_key(path))

    @contextmanager
    def _errors(self, path: object) -> Iterator[None]:
        place = f"{self.url}{path}"
        try:
            yield
        except PreconditionError:
            raise changed_while_read(place) from None
        except LakewayError as error:
            error.place = error.place or place
            raise
        except (BaseError, FileNotFoundError, ValueError) as error:
            remedy = "Check the URL, the endpoint, the region and the credentials."
            raise LakewayError(_explained(str(error)), place=place, remedy=remedy) from None


@dataclass
class BucketTree:
    """Its files are downloaded into the folder when they are first read."""

    bucket: Bucket
    downloads: Path

    def __post_init__(self) -> None:
        self._listing = cache(self.bucket.listing)
        self._objects: dict[str, Any] = {}

    def is_file(self, path: PurePath) -> bool:
        found = self.bucket.head(path) if _key(path) and not is_glob(str(path)) else None
        # A folder may have an empty object of its own name.
        if found is None or (not found["size"] and self.entries(str(path))):
            return False
        self._objects[f"/{found['path']}"] = found
        return True

    def is_folder(self, path: PurePath) -> bool:
        """A store has no empty folders, so one that has had no files yet is taken on trust."""
        return bool(self.entries(str(path))) or not (path.suffix or is_glob(path.name))

    def exists(self, path: PurePath) -> bool:
        return any(entry.name == path.name for entry in self.entries(str(path.parent)))

    def entries(self, folder: str) -> list[Entry]:
        path = PurePosixPath("/", folder.lstrip("/"))
        listing = self._listing(path)
        files = [each for each in listing["objects"] if each["path"] != _key(path)]
        self._objects |= {f"/{each['path']}": each for each in files}
        return [
            *(Entry(each["path"].rpartition("/")[2], True, False) for each in files),
            *(Entry(each.rpartition("/")[2], False, True) for each in listing["common_prefixes"]),
        ]

    def is_delta_table(self, folder: str) -> bool:
        return any(entry.name == "_delta_log" for entry in self.entries(folder))

    def real(self, path: PurePath) -> PurePath:
        return path

    def name_of(self, path: PurePath) -> str:
        return f"{self.bucket.url}{path}"

    def file(self, path: str, name: str) -> SourceFile:
        """Its ETag stands for the time of its last change, which a store gives only in seconds."""
        own = PurePosixPath("/", path.lstrip("/"))
        facts = self._objects[str(own)]
        version = xxhash.xxh3_64_intdigest((facts["e_tag"] or "").strip('"').encode())
        modified = int(facts["last_modified"].timestamp()) * 10**9
        local = str(self.downloads / f"download-{uuid4().hex}")
        download = partial(self.bucket.download, own, facts["e_tag"])
        return PrivateFile(
            local, name, facts["size"], modified, version, download=download, download_part=download
        )


def _parts(url: str) -> tuple[str, str, str]:
    found = CLOUD_URL.fullmatch(url)
    if not found:
        raise LakewayError("not the URL of a store", place=url, remedy="Write s3://bucket/path.")
    scheme = found[1].lower()
    return (
        _SCHEMES.get(scheme, scheme),
        found[2].replace(".blob.", ".dfs.", 1) if "@" in found[2] else found[2],
        found[3],
    )


def _key(path: PurePath) -> str:
    return path.as_posix().strip("/")


def _explained(message: str) -> str:
    """The store's own words, without the request's URL, which may be signed."""
    said = re.findall(r"<(?:Code|Message)>([^<\n]+)", message)[:2]
    first = re.sub(r"\?\S*", "", message.partition("Debug source")[0])
    if "ConnectionRefused" in message:
        return "the connection was refused"
    return one_line(": ".join(said) or first)
