"""A target, with the rules that are the same on all of them."""

from dataclasses import dataclass, replace

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.lakehouse.load.loader import Loader
from lakeway.lakehouse.load.settings import LoadResult, LoadSettings
from lakeway.lakehouse.load.staging import Progress
from lakeway.sql.copy_into import read_copy_into
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import Namespace
from lakeway.sql.tokens import split_script
from lakeway.sql.types import TIMESTAMP
from lakeway.targets.protocol import Change, Session, TableState, TableWrite, Target

_STATE = pa.schema({"file": pa.string(), "size": pa.int64(), "modified": TIMESTAMP})


@dataclass(frozen=True)
class Lakehouse:
    target: Target
    namespace: Namespace
    progress: Progress

    def load(self, settings: LoadSettings, *, validate: bool = False) -> LoadResult:
        table = self.namespace.table_name(settings.to.table)
        return Loader(self.target, table, settings, validate, self.progress).run()

    def sql(self, script: str, source: str = "SQL") -> pa.RecordBatchReader:
        """Run each statement in turn, and stream the result of the last."""
        statements = split_script(script)
        if not statements:
            raise LakewayError(f"the {source} holds no statement")
        session = self.target.session(self.namespace)
        for statement in statements:
            try:
                result = self._execute(session, statement.text)
                if statement is not statements[-1]:
                    for _ in result:  # A query can fail at any row.
                        pass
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
            return session.execute(sql)
        from lakeway.lakehouse.copy_into import copy_into

        statement = read_copy_into(cursor)
        return copy_into(statement, self.target, session, self.progress).to_reader()

    def loaded_files(self, table: str) -> pa.Table:
        with self.target.rehearsing(self.namespace.table_name(table)) as write:
            _require_table(write, table)
            files = sorted(write.state().files.items())
        rows = [(name, file.size, file.modified_ns // 1000) for name, file in files]
        return pa.table(pa.record_batch(pa.array(rows, pa.struct(_STATE))))

    def reset_state(self, table: str) -> None:
        """Forget the loaded files, so that the next load reads them all."""
        with self.target.writing(self.namespace.table_name(table)) as write:
            write.commit(Change("RESET STATE", _require_table(write, table), state=TableState()))

    def keep_state(self, table: str) -> None:
        """Go on counting files as loaded, although TRUNCATE or REPLACE removed their rows."""
        with self.target.writing(self.namespace.table_name(table)) as write:
            schema = _require_table(write, table)
            write.commit(
                Change("KEEP STATE", schema, state=replace(write.state(), emptied_by=None))
            )


def _require_table(write: TableWrite, name: str) -> pa.Schema:
    if write.table is None:
        raise LakewayError(f"there is no table {name}", remedy="`lakeway catalog` lists them.")
    return write.table.schema
