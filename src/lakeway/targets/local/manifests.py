"""A table's state, in small files beside its data.

A manifest counts only once a commit names it, in a `txn` action. It lists what changed since its
parent; every so often one lists everything, so that reading stays quick.
"""

import json
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import xxhash
from deltalake import DeltaTable

from lakeway.core.errors import LakewayError
from lakeway.targets.protocol import Delivery, LoadedFile, TableState, Watermark

APP_ID = "lakeway"
FORMAT_VERSION = 1
NO_MANIFEST = 0
_MAX_CHAIN = 50
_MAX_INLINE = 4096


class Manifests:
    def __init__(self, table_folder: Path, table: DeltaTable | None) -> None:
        self.folder = table_folder / "_lakeway"  # VACUUM spares folders named like this.
        self.current = (table and table.transaction_version(APP_ID)) or NO_MANIFEST
        self._state: TableState | None = None
        self._chain_length = 0

    def read(self) -> TableState:
        if self._state is None:
            chain, number = [], self.current
            while number != NO_MANIFEST:
                chain.append(self._read_one(number))
                number = chain[-1]["parent"]
            files = {name: file for each in reversed(chain) for name, file in _files(each).items()}
            last = chain[0] if chain else {}
            self._state = TableState(
                files,
                {
                    source: replace(each, seen=list(map(self._fetched, each.seen)))
                    for source, each in _watermarks(last).items()
                },
                tuple(last.get("tombstones", ())),
                last.get("emptied_by"),
                _delivery(last.get("delivery")),
            )
            self._chain_length = len(chain)
        return self._state

    def write(self, state: TableState, *, whole: bool) -> int:
        """Store the next state, and return the number for the commit to name."""
        self.folder.mkdir(parents=True, exist_ok=True)
        old = {} if whole else self.read().files
        if self._chain_length >= _MAX_CHAIN or not old.keys() <= state.files.keys():
            old = {}
        manifest = {
            "format": FORMAT_VERSION,
            "parent": self.current if old else NO_MANIFEST,
            "emptied_by": state.emptied_by,
            "watermarks": {
                source: replace(each, seen=list(map(self._set_aside, each.seen)))
                for source, each in state.watermarks.items()
            },
            "tombstones": state.tombstones,
            "delivery": state.delivery,
            "files": {name: file for name, file in state.files.items() if old.get(name) != file},
        }
        number = max(time.time_ns() // 1000, self.current + 1)
        (self.folder / f"{number}.json").write_text(json.dumps(manifest, default=vars), "ascii")
        return number

    def _set_aside(self, text: str) -> str:
        """A long text is stored once, however many manifests have it."""
        if len(text) <= _MAX_INLINE:
            return text
        path = self.folder / f"{xxhash.xxh3_128_hexdigest(text.encode())}.txt"
        if not path.exists() or path.stat().st_size != len(text):
            path.write_text(text, "ascii")
        return path.name

    def _fetched(self, text: str) -> str:
        return (self.folder / text).read_text("ascii") if text.endswith(".txt") else text

    def _read_one(self, number: int) -> dict[str, Any]:
        path = self.folder / f"{number}.json"
        try:
            manifest: dict[str, Any] = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            raise LakewayError(
                "the table's record of loaded files and watermarks is missing or damaged",
                place=str(path),
                remedy="Restore this file, or start over with `lakeway state reset`.",
            ) from None
        if manifest["format"] > FORMAT_VERSION:
            cause = "a later version of Lakeway wrote this table"
            raise LakewayError(cause, place=str(path), remedy="Upgrade Lakeway.")
        return manifest


def _files(stored: dict[str, Any]) -> dict[str, LoadedFile]:
    return {name: LoadedFile(*file) for name, file in stored["files"].items()}


def _watermarks(stored: dict[str, Any]) -> dict[str, Watermark]:
    return {source: Watermark(**each) for source, each in stored.get("watermarks", {}).items()}


def _delivery(stored: dict[str, Any] | None) -> Delivery | None:
    return Delivery(stored["receipt"], _files(stored), _watermarks(stored)) if stored else None
