"""`filter`, `split`, `sort` and `deduplicate`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import Field

from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import SettingError, Text
from lakeway.flows.part import Part
from lakeway.flows.steps.base import (
    SHARED,
    Expression,
    Expressions,
    Inputs,
    Names,
    Order,
    Transform,
    first_rows,
    require_row_wise,
)
from lakeway.flows.text import is_fickle, select, spelt

OTHERWISE = "other"


class Filter(Transform):
    """Keep the rows that meet a condition."""

    where: Expression
    """A SQL condition, such as status = 'paid' AND amount > 0."""

    sql_keys: ClassVar[tuple[str, ...]] = ("where",)
    keeps_order: ClassVar[bool] = True
    form = FormHints(
        "Filter", "where, Filter rows, tFilterRow", group="Rows", where=Hint(title="Condition")
    )

    def query(self, rows: Part) -> str:
        require_row_wise(self.where, ("where",), is_condition=True)
        return select("*", rows, f"WHERE {rows.value(self.where)}")


class Split(Transform):
    """Send rows to different branches, by conditions."""

    branches: Expressions
    """A SQL condition for each, such as amount >= 100. A row goes to the first that it meets."""
    otherwise: Text = OTHERWISE
    """The branch for the rows that meet no condition."""
    overlap: bool = False
    """A row goes to every branch whose condition it meets, and not only to the first."""

    sql_keys: ClassVar[tuple[str, ...]] = ("branches",)
    keeps_order: ClassVar[bool] = True
    form = FormHints(
        "Split",
        "conditional split, router, Switch / case, tMap",
        group="Rows",
        main=["branches", "otherwise"],
        branches=Hint(keys="Branch", values="Condition"),
        overlap=Hint(title="Send to every match"),
    )

    @classmethod
    def branches_in(cls, settings: Mapping[str, Any]) -> list[str]:
        named = settings.get("branches")
        return [
            *(named if isinstance(named, dict) else ()),
            str(settings.get("otherwise", OTHERWISE)),
        ]

    def shared(self, inputs: Inputs) -> str | None:
        """A random condition is asked once for each row, and not once for each branch."""
        if not any(map(is_fickle, self.branches.values())):
            return None
        answers = (f"{sql} AS _is{at}" for at, sql in enumerate(self.branches.values()))
        return select(["*", *answers], inputs[self.input])

    def queries(self, inputs: Inputs) -> dict[str, str]:
        rows, queries, unmet = inputs.get(SHARED, inputs[self.input]), {}, list[str]()
        items = list(map(spelt, inputs[self.input].names)) if SHARED in inputs else ["*"]
        for at, (name, written) in enumerate(self.branches.items()):
            require_row_wise(written, ("branches", name), is_condition=True)
            condition = f"_is{at}" if SHARED in inputs else rows.value(written)
            own = f"({condition})" if unmet and not self.overlap else condition
            queries[name] = select(items, rows, _where([own, *([] if self.overlap else unmet)]))
            unmet.append(f"({condition}) IS NOT TRUE")
        if self.otherwise in queries:
            raise SettingError(
                ("branches", self.otherwise), "the rest has this name", "Set `otherwise`."
            )
        return queries | {self.otherwise: select(items, rows, _where(unmet))}


class Sort(Transform):
    """Order the rows, and keep only the first if you like."""

    order_by: Order
    """Columns or expressions, such as amount DESC."""
    limit: Annotated[int, Field(ge=0)] | None = None
    """Keep only this many rows."""

    sql_keys: ClassVar[tuple[str, ...]] = ("order_by",)
    form = FormHints(
        "Sort",
        "order by, top, limit, Sort rows, tSortRow",
        group="Rows",
        main=["order_by", "limit"],
    )

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        return {"order_by" if key == "by" else key: value for key, value in data.items()}

    def query(self, rows: Part) -> str:
        order = rows.ordering(self.order_by)
        if self.limit is None:
            return select("*", rows, f"ORDER BY {', '.join(order)}")
        order = [*order, *rows.tie_breakers()]
        return select("*", rows, f"ORDER BY {', '.join(order)}", f"LIMIT {self.limit}")

    def order(self, inputs: Inputs) -> Sequence[str]:
        return inputs[self.input].ordering(self.order_by)


class Deduplicate(Transform):
    """Keep one row for each key."""

    key: Names = Field(default_factory=list)
    """The columns in which duplicates are alike. By default all."""
    order_by: Order | None = None
    """The first row of each key stays, so updated_at DESC keeps the latest. By default the order of
    a sort before it."""

    sql_keys: ClassVar[tuple[str, ...]] = ("order_by",)
    is_costly: ClassVar[bool] = True
    form = FormHints(
        "Deduplicate",
        "distinct, remove duplicates, Unique rows, tUniqRow",
        group="Rows",
        main=["key", "order_by"],
    )

    def query(self, rows: Part) -> str:
        if self.key:
            return first_rows(rows, rows.named(self.key, "key"), rows.order_or(self.order_by))
        if rows.has_maps():
            raise SettingError(("key",), "rows with a map cannot be compared", "Name their key.")
        return f"SELECT DISTINCT *\nFROM {rows}"


def _where(conditions: Sequence[str]) -> str:
    return "WHERE " + "\n  AND ".join(conditions)
