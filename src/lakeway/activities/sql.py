"""`sql`: one statement or a script."""

from typing import Annotated, Any, Self

from lakeway.activities.base import Activity, Output
from lakeway.core.settings import checked_by
from lakeway.core.templates import Scope
from lakeway.lakehouse.lakehouse import Lakehouse
from lakeway.sql.templates import render_sql
from lakeway.sql.tokens import split_script


class Sql(Activity):
    sql: Annotated[str, checked_by(split_script)]

    @classmethod
    def resolve(cls, settings: dict[str, Any], scope: Scope) -> Self:
        return cls.parse(settings | {"sql": render_sql(str(settings["sql"]), scope)})

    def run(self, lakehouse: Lakehouse) -> Output:
        """`rows` counts what the last statement changed or returned."""
        count, first_row = 0, None
        for batch in filter(len, lakehouse.sql(self.sql)):
            first_row = first_row or batch[:1].to_pylist()[0]
            count += len(batch)
        return {"rows": (first_row or {}).get("num_affected_rows", count), "first_row": first_row}
