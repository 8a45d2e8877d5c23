"""`sql`: one statement or a script, on the lakehouse or on a database."""

from collections.abc import Iterator
from typing import ClassVar, Self

from pydantic import model_validator

from lakeway.activities.base import Activity
from lakeway.activities.context import Context, Output
from lakeway.connectors.connections import Connections
from lakeway.connectors.settings import TARGET_KINDS
from lakeway.core.errors import LakewayError
from lakeway.core.form_hints import FormHints
from lakeway.core.settings import KeyPath, SettingError, Text, mistake
from lakeway.core.templates import is_template
from lakeway.formats.export import python_rows
from lakeway.lakehouse.lakehouse import Lakehouse
from lakeway.sql.templates import render_sql
from lakeway.sql.tokens import split_script


class SqlActivity(Activity):
    sql: str
    """One statement, or several with semicolons between them. A template such as {{ params.day }}
    becomes a typed literal."""
    connection: Text | None = None
    """The database, warehouse or cluster to run on. By default the environment's lakehouse."""

    late_templates: ClassVar[tuple[KeyPath, ...]] = (("sql",),)
    form = FormHints(group="Data", main=["sql", "connection"])

    @model_validator(mode="after")
    def _can_be_split(self) -> Self:
        try:
            if not (self.connection or is_template(self.sql)):
                split_script(self.sql)
        except LakewayError as error:
            raise mistake(error.cause, error.remedy, at=["sql"]) from None
        return self

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        kind = connections.kind_of(self.connection, at=("connection",))
        if kind not in (None, "database", *TARGET_KINDS):
            yield SettingError(("connection",), f"{self.connection} is not a database")


class Sql(SqlActivity):
    """Run a SQL statement or a script, on the lakehouse or on a database."""

    output_keys: ClassVar[tuple[str, ...]] = ("rows", "first_row")
    idle_output: ClassVar[Output] = {"rows": 0, "first_row": None}
    form = FormHints("SQL", "Script, Stored procedure, tDBRow, Execute SQL script, DDL, MERGE")

    def run(self, context: Context) -> Output:
        """`rows` counts what the last statement changed or returned."""
        lakehouse = context.lakehouse
        if lakehouse.connections.kind_of(self.connection) == "database":
            return self._run_on_database(str(self.connection), lakehouse)
        lakehouse = lakehouse.on(self.connection)
        count, first_row = 0, None
        for batch in filter(len, lakehouse.sql(render_sql(self.sql, lakehouse.scope))):
            first_row = first_row or python_rows(batch[:1])[0]
            count += len(batch)
        return {"rows": (first_row or {}).get("num_affected_rows", count), "first_row": first_row}

    def _run_on_database(self, connection: str, lakehouse: Lakehouse) -> Output:
        from lakeway.connectors.databases.scripts import run_script

        writes = not lakehouse.is_rehearsal
        with lakehouse.connections.database(connection, writes=writes) as database:
            script = render_sql(self.sql, lakehouse.scope, database.dialect)
            if lakehouse.plan is not None:
                lakehouse.plan.append(script.strip().rstrip(";"))
                return self.idle_output
            lakehouse.withhold_unless_query(script, database.dialect, connection)
            count, first_row = run_script(database, script)
            if writes:
                database.commit()
        return {"rows": count, "first_row": first_row}
