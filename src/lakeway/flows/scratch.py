"""Local tables that last only as long as a flow needs them."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.lakehouse.copy.copier import copy_from
from lakeway.lakehouse.copy.settings import CopySettings
from lakeway.lakehouse.copy.sources import Reader, Reading, Spool
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.load.settings import RowSettings
from lakeway.lakehouse.load.stager import Stager
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes.table import TableOutlet
from lakeway.sql.names import Namespace
from lakeway.targets.holding import KEPT_HOURS
from lakeway.targets.local import LocalTarget
from lakeway.targets.local.folders import Folders

_NAME = Namespace().table_name("source")


class Table(NamedTuple):
    folder: Path
    schema: pa.Schema

    @property
    def files(self) -> list[Path]:
        """It has had one commit, so all are live."""
        return sorted(self.folder.glob("*.parquet"))


@dataclass
class Spooled(Reader):
    """A source whose files have been found."""

    spool: Spool
    label: str

    @property
    def name(self) -> str:
        return self.label

    def read(self, reading: Reading) -> Spool:
        return self.spool


def copied(reader: Reader, columns: dict[str, str], root: Path) -> Table:
    """Unless the folder has it already."""
    with _outlet(reader.site, root) as outlet:
        if outlet.write.table is None:
            copy_from(
                reader,
                outlet,
                CopySettings.model_construct(source=reader.settings, to=outlet.to, columns=columns),
            )
    with _outlet(reader.site, root) as outlet:
        if outlet.write.table is None:
            remedy = "A flow needs its columns: `copy` it into a table first."
            raise LakewayError("there are no records", place=reader.name, remedy=remedy)
        return Table(root.joinpath(*_NAME), outlet.write.table.schema)


@contextmanager
def stager(site: Site, columns: dict[str, str], root: Path) -> Iterator[Stager]:
    with _outlet(site, root) as outlet:
        yield Stager(outlet, RowSettings.model_construct(columns=columns))


def clear_old(folder: Path) -> None:
    """What killed runs have left."""
    for each in folder.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - each.stat().st_mtime > KEPT_HOURS * 3600:
                shutil.rmtree(each, ignore_errors=True)


@contextmanager
def _outlet(site: Site, root: Path) -> Iterator[TableOutlet]:
    to = Destination.parse({"table": _NAME.table, "mode": "append", "merge_schema": True})
    with LocalTarget(Folders(root, site.connections.project, _NAME.catalog)).writing(
        _NAME
    ) as write:
        yield TableOutlet(replace(site, plan=None), to, _NAME, write)
