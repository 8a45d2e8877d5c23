"""`window`, `rank` and `surrogate_key`."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import ANY_CASE, KeyPath, OneOrMore, SettingError, Text, mistake
from lakeway.flows.part import Part
from lakeway.flows.steps.base import Expression, Expressions, Order, Transform
from lakeway.flows.text import nested, over, select, spelt, with_columns
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import quote, split_name
from lakeway.sql.renaming import Edit, applied
from lakeway.targets.local.parity.rules.aggregates import AGGREGATES

_WITHOUT_A_FRAME = (
    "row_number",
    "rank",
    "dense_rank",
    "percent_rank",
    "cume_dist",
    "ntile",
    "lag",
    "lead",
)
_BY_POSITION = (
    "row_number",
    "ntile",
    "lag",
    "lead",
    "first",
    "last",
    "first_value",
    "last_value",
    "nth_value",
)


def _as_offset(value: Any) -> str | None:
    """None is unbounded."""
    text = {"current": "0"}.get(str(value).lower(), str(value))
    if value is None or text.lower() == "unbounded":
        return None
    if not re.fullmatch(r"[+-]?\d+(\.\d+| +[A-Za-z]+)?", text):
        raise mistake("this is no offset", "Write it like -2, -7 days, current or unbounded.")
    return text


Offset = Annotated[str | None, BeforeValidator(_as_offset)]
Frame = tuple[Offset, Offset]


class Partitioned(Transform):
    partition_by: OneOrMore[Expression] = Field(default_factory=list)
    """Columns or expressions whose values make a group. With none, all rows are one."""

    is_costly: ClassVar[bool] = True
    form = FormHints(group="Summarise")

    def partitions(self, rows: Part) -> list[str]:
        return list(map(rows.value, self.partition_by))


class Window(Partitioned):
    """Add running totals, moving averages or values of neighbouring rows."""

    columns: Expressions
    """Expressions such as sum(amount) or lag(price), with no OVER. Each call of an aggregate or a
    window function gets the window."""
    order_by: Order | None = None
    """The order within a group, such as order_date or amount DESC."""
    rows: Frame | None = None
    """From and to, counted in rows from the current one: such as -2 and 0, or unbounded and
    current."""
    range: Frame | None = None
    """From and to, in the values that order the rows: such as -7 days and current. Give this or a
    frame of rows."""

    sql_keys: ClassVar[tuple[str, ...]] = ("columns", "partition_by", "order_by")
    form = FormHints(
        "Window",
        "running total, moving average, lag, lead, Analytic query",
        main=["partition_by", "order_by", "columns"],
        columns=Hint(keys="Column", values="Expression"),
        rows=Hint(title="Frame of rows", editor=None),
        range=Hint(title="Frame of values", editor=None),
    )

    @model_validator(mode="after")
    def _has_one_frame_and_its_order(self) -> Self:
        if self.rows and self.range:
            raise mistake("give `rows` or `range`, and not both", at=["range"])
        if (self.rows or self.range) and not self.order_by:
            raise mistake("a frame needs this key", at=["order_by"])
        return self

    def query(self, rows: Part) -> str:
        new = {
            name: self._windowed(sql, rows, ("columns", name)) for name, sql in self.columns.items()
        }
        return select(with_columns(rows.names, new), rows)

    def _windowed(self, sql: str, rows: Part, at: KeyPath) -> str:
        cursor, edits, calls = Cursor(sql), [], 0
        while not cursor.at_end:
            name = cursor.take().text.lower()
            if not (cursor.sees("(") and name in (*AGGREGATES, *_WITHOUT_A_FRAME, "nth_value")):
                continue
            cursor.bracketed(lambda: cursor.until(")"))
            if cursor.accept("FILTER"):
                cursor.bracketed(lambda: cursor.until(")"))
            cursor.accept("IGNORE NULLS", "RESPECT NULLS")
            if not cursor.sees("OVER"):
                edits.append(Edit(cursor.end, cursor.end, f" {self._over(name, rows)}"))
            calls += 1
        if not calls:
            raise SettingError(
                at, "this calls no aggregate or window function", "Use a `derive` step."
            )
        return applied(sql, edits)

    def _over(self, function: str, rows: Part) -> str:
        order, frame = rows.ordering(self.order_by or ()), self.rows or self.range
        if function in _WITHOUT_A_FRAME and not order:
            raise SettingError(("order_by",), f"{function} needs this key")
        has_frame = frame is not None and function not in _WITHOUT_A_FRAME
        counts_rows = self.rows if has_frame else function in _BY_POSITION
        order += rows.tie_breakers() if counts_rows and order else []
        if not (frame and has_frame):
            return over(self.partitions(rows), order)
        start, end = _edge(frame[0], "PRECEDING"), _edge(frame[1], "FOLLOWING")
        return over(
            self.partitions(rows),
            order,
            f"{'ROWS' if self.rows else 'RANGE'} BETWEEN {start} AND {end}",
        )


class Rank(Partitioned):
    """Number the rows of each group in an order, and keep the top ones if you like."""

    order_by: Order
    """Columns or expressions, such as amount DESC. The first row gets rank 1."""
    column: Text = "rank"
    """The name of the column for the rank."""
    method: Annotated[Literal["rank", "dense_rank", "row_number"], ANY_CASE] = "rank"
    """For ties, `rank` gives 1, 1, 3, `dense_rank` gives 1, 1, 2, and `row_number` gives 1, 2,
    3."""
    top: Annotated[int, Field(gt=0)] | None = None
    """Keep only the rows up to this rank."""

    sql_keys: ClassVar[tuple[str, ...]] = ("partition_by", "order_by")
    form = FormHints(
        "Rank",
        "row number, top N, dense rank",
        main=["order_by", "partition_by", "column", "top"],
        column=Hint(title="New column"),
    )

    def query(self, rows: Part) -> str:
        order = rows.ordering(self.order_by) + (
            rows.tie_breakers() if self.method == "row_number" else []
        )
        rank = f"{self.method}() {over(self.partitions(rows), order)}"
        ranked = select(with_columns(rows.names, {self.column: rank}), rows)
        return (
            select("*", nested(ranked), f"WHERE {spelt(self.column)} <= {self.top}")
            if self.top
            else ranked
        )


class SurrogateKey(Transform):
    """Add a column of consecutive numbers as a key."""

    column: Text
    """The name of the column for the key."""
    order_by: Order | None = None
    """The order in which rows are numbered. By default that of a sort before it."""
    start: int = 1
    """The first key, unless there is a table with keys to go on from."""
    after: Text | None = None
    """A table that has this column. The keys go on from its greatest."""

    sql_keys: ClassVar[tuple[str, ...]] = ("order_by",)
    is_costly: ClassVar[bool] = True
    form = FormHints(
        "Surrogate key",
        "identity, auto increment, Add sequence, Numeric.sequence",
        group="Columns",
        main=["column", "after"],
        column=Hint(title="New column"),
        after=Hint(title="Continue from table", editor="table"),
    )

    def query(self, rows: Part) -> str:
        before = f"({self.start - 1})" if self.start < 1 else str(self.start - 1)
        if self.after:
            table = ".".join(map(quote, split_name(self.after)))
            before = f"(SELECT coalesce(max({spelt(self.column)}), {before}) FROM {table})"
        order = [*rows.order_or(self.order_by), *rows.tie_breakers()]
        key = f"CAST(row_number() {over((), order)} AS BIGINT)" + (
            "" if before == "0" else f" + {before}"
        )
        return select(with_columns(rows.names, {self.column: key}), rows)


def _edge(offset: str | None, unbounded: str) -> str:
    if offset in (None, "0"):
        return "CURRENT ROW" if offset else f"UNBOUNDED {unbounded}"
    size, side = str(offset).lstrip("+-"), "PRECEDING" if "-" in str(offset) else "FOLLOWING"
    return f"{'INTERVAL ' if ' ' in size else ''}{size} {side}"
