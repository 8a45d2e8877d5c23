"""Rows into a database, in one transaction."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from uuid import uuid4

import pyarrow as pa

from lakeway.connectors.databases.base import Database
from lakeway.connectors.databases.catalog import find_table
from lakeway.connectors.databases.loading import DatabaseTable
from lakeway.connectors.databases.scripts import run_script
from lakeway.core.values import masked
from lakeway.formats.export import as_text
from lakeway.formats.parquet_files import subset
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes.batches import row_groups, statements_for
from lakeway.lakehouse.writes.external import Announce, ExternalOutlet, Receipt
from lakeway.lakehouse.writes.keyed import require_no_conflict, rules_for
from lakeway.lakehouse.writes.outlet import Batch
from lakeway.sql.changes import listed
from lakeway.targets.local import LocalTarget
from lakeway.targets.local.folders import Folders
from lakeway.targets.protocol import Counts, Lookup, conforming

RECEIPTS = "lakeway_deliveries"
_SHOWN_ROWS = 5
_RECEIPT_COLUMNS = pa.schema({"destination": pa.string(), "receipt": pa.string()})


class _Transactional(ExternalOutlet):
    """Where a repeat would double rows, the transaction also stores its receipt."""

    def send(self, batch: Batch, announce: Announce | None) -> Counts:
        if not batch.schema.names:
            return Counts()
        with self.site.connections.database(str(self.to.connection), writes=True) as database:
            receipts = None
            if announce and batch.rows and not self.to.takes_rows_again:
                # First, since on MySQL creating a table ends the transaction.
                receipts = DatabaseTable.prepare(
                    database, RECEIPTS, _RECEIPT_COLUMNS, ["destination"], adds=False
                )
            counts = self.apply(database, batch)
            if announce and receipts:
                receipt = {"destination": str(self.table), "receipt": uuid4().hex}
                receipts.merge([pa.RecordBatch.from_pylist([receipt])], ["destination"], [])
                announce(receipt)
            database.commit()
        return counts

    def finish(self, receipt: Receipt) -> bool:
        with self.site.connections.database(str(self.to.connection)) as database:
            table, dialect = find_table(database, RECEIPTS, database.tables()), database.dialect
            where = f"{dialect.quote('receipt')} = {dialect.literal(receipt['receipt'])}"
            return bool(table and database.rows(f"{database.select_all(table)} WHERE {where}"))

    @abstractmethod
    def apply(self, database: Database, batch: Batch) -> Counts: ...


class DatabaseOutlet(_Transactional):
    @classmethod
    def identity(cls, site: Site, to: Destination) -> list[str]:
        return [str(to.connection), str(to.table).lower()]

    @property
    def name(self) -> str:
        return f"{self.to.connection}: {self.to.table}"

    def rehearse(self, batch: Batch) -> Counts:
        def first_rows() -> str:
            return "\n".join(as_text(masked(row)) for row in next(row_groups(batch, _SHOWN_ROWS)))

        return self.withhold(batch, f"write ({self.to.mode or 'append'})", first_rows)

    def apply(self, database: Database, batch: Batch) -> Counts:
        to, batch = self.to, replace(batch, schema=subset(batch.schema, batch.given), absent=())
        key = batch.columns(to.key, "key") if to.is_keyed else []
        table = DatabaseTable.prepare(
            database, str(to.table), batch.schema, key, adds=to.merge_schema
        )
        if to.is_keyed:
            order_by = [] if batch.has_implied_order else batch.columns(to.order_by, "order_by")
            return (
                Counts(*table.merge(self._latest(batch), key, order_by)) if batch.rows else Counts()
            )
        deleted = table.clear() if to.mode == "overwrite" else 0
        return Counts(table.append(batch.read()), deleted=deleted)

    def _latest(self, batch: Batch) -> Iterator[pa.RecordBatch]:
        """One row for each key, by the rules of a lakehouse table."""
        rules = rules_for(self.to, batch, batch.schema)
        lookup = Lookup(batch.files, batch.schema, rules.key, subset(batch.schema, rules.key))
        # The rows are on this machine, whatever the environment's target.
        engine = LocalTarget(Folders(self.write.folder, self.write.folder, self.table.catalog))
        with engine.writing(self.table) as write:
            edit = write.edit(batch.schema, rules)
            match = None if batch.is_known_distinct(rules.key) else edit.match(lookup)
            if match is None or match.is_all_new:
                yield from batch.read()
                return
            for piece in match.pieces:
                require_no_conflict(edit.query, rules, piece)
                query = f"SELECT {listed(batch.schema.names)} FROM {rules.latest(piece)}"
                yield from (
                    conforming(rows, batch.schema, self.table) for rows in edit.query(query)
                )


class DatabaseStatements(_Transactional):
    @property
    def name(self) -> str:
        return f"a statement on {self.to.connection}"

    def rehearse(self, batch: Batch) -> Counts:
        def first_statement() -> str:
            with self.site.connections.database(str(self.to.connection)) as database:
                return next(statements_for(self, batch, database.dialect))[0]

        return self.withhold(batch, "send", first_statement)

    def apply(self, database: Database, batch: Batch) -> Counts:
        for script, _ in statements_for(self, batch, database.dialect):
            run_script(database, script)
        return Counts(inserted=batch.rows)
