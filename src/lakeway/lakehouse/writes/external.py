"""A destination in another system. Its state is kept in an empty table of the schema `lakeway`.

The two cannot share a commit. So the state first records the delivery, with a receipt by which the
next run can find out whether it took place.
"""

import logging
import re
from abc import abstractmethod
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import pyarrow as pa

from lakeway.core import journal
from lakeway.core.wording import counted
from lakeway.formats.base import FileFormat
from lakeway.lakehouse.columns.table import Evolution
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.site import Site, digest
from lakeway.lakehouse.writes.outlet import Batch, Outlet
from lakeway.sql.names import STATE_SCHEMA, TableName
from lakeway.targets.protocol import Change, Counts, Delivery, TableState

log = logging.getLogger(__name__)

Receipt = dict[str, Any]
Announce = Callable[[Receipt], None]


class ExternalOutlet(Outlet):
    @classmethod
    def identity(cls, site: Site, to: Destination) -> list[str]:
        """The same for the same destination in every run."""
        names = re.findall(r"\{\{[^}]*\|\s*identifier\s*\}\}", f"{to.sql} {to.body}")
        place = re.findall(
            r"\{\{\s*(?:params|vars|item)\b[^}]*\}\}", f"{to.path} {to.params} {to.headers}"
        )
        values = site.lasting_values([*names, *place])
        return [site.activity, *([digest(values)] if values else [])]

    @classmethod
    def state_table(cls, site: Site, to: Destination) -> TableName:
        identity = cls.identity(site, to)
        words = re.findall(r"[a-z0-9]+", " ".join(identity).lower())
        name = f"{'_'.join(words)[-60:]}_{digest(identity)}"
        return site.namespace.table_name([STATE_SCHEMA, name])

    @property
    def columns(self) -> pa.Schema:
        """Types that were inferred are kept, so that each run gives a value the same one."""
        return self.write.table.schema if self.write.table else pa.schema([])

    def columns_beside(self, declared: Collection[str]) -> pa.Schema:
        return pa.schema(each for each in self.columns if each.name.lower() not in declared)

    def evolution(self, format_: FileFormat) -> Evolution:
        return Evolution(adds=True, omits=True, widens=True)

    def state(self) -> TableState:
        state = self.write.state()
        if (delivery := state.delivery) and self.site.plan is None:
            self.write.claim()
            if self.finish(delivery.receipt):
                files = state.files | delivery.files
                state = replace(state, files=files, watermarks=delivery.watermarks)
            self.store(replace(state, delivery=None))
        return super().state()

    def put(self, batch: Batch, state: TableState, operation: str) -> Counts:
        if self.site.plan is not None:
            log.info("%s would get %s", self.name, counted(batch.rows, "row"))
            return Counts()
        before = self.write.state()
        schema = batch.schema if batch.has_inferred_types else None

        def announce(receipt: Receipt) -> None:
            files = {
                name: file for name, file in state.files.items() if before.files.get(name) != file
            }
            self.store(replace(before, delivery=Delivery(receipt, files, state.watermarks)), schema)

        if batch.rows or self.to.mode == "overwrite":
            self.write.claim()
        if self.site.sandbox:
            counts = self.rehearse(batch)
        else:
            counts = self.send(batch, None if state == before else announce)
        self.store(state, schema)
        return counts

    def store(self, state: TableState, schema: pa.Schema | None = None) -> None:
        if state != self.write.state():
            self.write.commit(
                Change("STATE", self.columns if schema is None else schema, state=state)
            )

    @abstractmethod
    def send(self, batch: Batch, announce: Announce | None) -> Counts:
        """Call `announce` just before the rows take effect, if a receipt can show that they did."""

    @abstractmethod
    def rehearse(self, batch: Batch) -> Counts:
        """In a sandbox: send only what stays inside it."""

    def withhold(self, batch: Batch, verb: str, example: Callable[[], str]) -> Counts:
        if batch.rows or self.to.mode == "overwrite":
            shown = f", beginning with:\n{example()}" if batch.rows else ""
            journal.withheld(f"{verb} {counted(batch.rows, 'row')} to {self.name}{shown}")
        return Counts()

    def finish(self, receipt: Receipt) -> bool:
        """Complete an announced delivery if that is possible, and say whether it took place."""
        return False
