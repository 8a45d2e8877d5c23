"""A table's state, in small files beside its data.

A manifest counts only once a commit names it, in a `txn` action. It lists what changed since its
parent; every so often one lists everything, so that reading stays quick.
"""

import json
import time
from pathlib import Path
from typing import Any

from deltalake import DeltaTable

from lakeway.core.errors import LakewayError
from lakeway.targets.protocol import LoadedFile, TableState

APP_ID = "lakeway"
FORMAT_VERSION = 1
NO_MANIFEST = 0
_MAX_CHAIN = 50


class Manifests:
    def __init__(self, table_folder: Path, table: DeltaTable | None) -> None:
        self._folder = table_folder / "_lakeway"  # VACUUM spares folders named like this.
        self.current = (table and table.transaction_version(APP_ID)) or NO_MANIFEST
        self._state: TableState | None = None
        self._chain_length = 0

    def read(self) -> TableState:
        if self._state is None:
            chain, number = [], self.current
            while number != NO_MANIFEST:
                chain.append(self._read_one(number))
                number = chain[-1]["parent"]
            files = {
                name: LoadedFile(*file)
                for manifest in reversed(chain)
                for name, file in manifest["files"].items()
            }
            self._state = TableState(files, chain[0]["emptied_by"] if chain else None)
            self._chain_length = len(chain)
        return self._state

    def write(self, state: TableState, *, whole: bool) -> int:
        """Store the next state, and return the number for the commit to name."""
        old = {} if whole else self.read().files
        if self._chain_length >= _MAX_CHAIN or not old.keys() <= state.files.keys():
            old = {}
        manifest = {
            "format": FORMAT_VERSION,
            "parent": self.current if old else NO_MANIFEST,
            "emptied_by": state.emptied_by,
            "files": {name: file for name, file in state.files.items() if old.get(name) != file},
        }
        number = max(time.time_ns() // 1000, self.current + 1)
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / f"{number}.json").write_text(json.dumps(manifest), "ascii")
        return number

    def _read_one(self, number: int) -> dict[str, Any]:
        path = self._folder / f"{number}.json"
        try:
            manifest: dict[str, Any] = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            raise LakewayError(
                "the table's record of loaded files is missing or damaged",
                place=str(path),
                remedy="Restore this file, or forget all loaded files with `lakeway state reset`.",
            ) from None
        if manifest["format"] > FORMAT_VERSION:
            cause = "a later version of Lakeway wrote this table"
            raise LakewayError(cause, place=str(path), remedy="Upgrade Lakeway.")
        return manifest
