"""A target, with the rules that are the same on all of them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from lakeway.core import journal
from lakeway.core.errors import LakewayError
from lakeway.core.journal import WithheldError
from lakeway.lakehouse.load.loader import Loader
from lakeway.lakehouse.load.settings import LoadResult, LoadSettings
from lakeway.lakehouse.site import Site
from lakeway.sql.copy_into import read_copy_into
from lakeway.sql.cursor import Cursor
from lakeway.sql.effects import only_reads
from lakeway.sql.tokens import split_script
from lakeway.targets.protocol import Session

if TYPE_CHECKING:
    from lakeway.lakehouse.copy.settings import CopySettings


@dataclass(frozen=True)
class Lakehouse(Site):
    def load(self, settings: LoadSettings, *, validate: bool = False) -> LoadResult:
        return Loader(self, settings, validate).run()

    def copy(self, settings: "CopySettings") -> dict[str, Any]:
        if not settings.source.tables:
            from lakeway.lakehouse.copy.copier import copy_one

            return copy_one(self, settings).output
        from lakeway.lakehouse.copy.tables import copy_tables

        return copy_tables(self, settings)

    def sql(self, script: str, source: str = "SQL") -> pa.RecordBatchReader:
        """Run each statement in turn, and stream the result of the last."""
        statements = split_script(script)
        if not statements:
            raise LakewayError(f"the {source} holds no statement")
        if self.plan is not None and not all(only_reads(each.text) for each in statements):
            self.plan.extend(each.text for each in statements)
            return pa.table({}).to_reader()
        session = self.target.session(self.namespace)
        for statement in statements:
            try:
                result = self._execute(session, statement.text)
                if statement is not statements[-1]:
                    for _ in result:  # A query can fail at any row.
                        pass
            except WithheldError as error:
                if statement is statements[-1]:
                    raise
                journal.withheld(error.effect)
            except LakewayError as error:
                if len(statements) > 1:
                    error.place = ": ".join(
                        filter(None, [f"{source} line {statement.line}", error.place])
                    )
                raise
        return result

    def _execute(self, session: Session, sql: str) -> pa.RecordBatchReader:
        cursor = Cursor(sql)
        if not cursor.sees("COPY INTO"):
            result = session.execute(sql)
            if self.sandbox:
                self.sandbox.hints.note_statement(self.target.connection, session.namespace, sql)
            return result
        if self.target.connection:
            from lakeway.lakehouse.remote_copy_into import remote_copy_into

            return remote_copy_into(sql, self, session)
        from lakeway.lakehouse.copy_into import copy_into

        statement = read_copy_into(cursor)
        return copy_into(statement, self, session).to_reader()
