"""`check`: fail unless a query gives true, or finds no rows."""

from itertools import chain, islice
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator

from lakeway.activities.context import Context, Output
from lakeway.activities.lookup import QueryActivity, Row
from lakeway.core.errors import PartlyDoneError
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import Text
from lakeway.core.wording import counted, one_line
from lakeway.formats.export import as_text

_SAMPLE_ROWS = 5
_COUNTED_ROWS = 100_000


class Check(QueryActivity):
    """Fail unless a query gives true, or finds no rows."""

    expect: Annotated[
        Literal["true", "no_rows"] | None, BeforeValidator(lambda value: str(value).lower())
    ] = None
    """`true` needs at least one row and every value true, and `no_rows` needs none. By default
    `true` if the query gives only truth values, which SQLite and MySQL lack."""
    message: Text | None = None
    """What the error says if the check fails."""

    output_keys: ClassVar[tuple[str, ...]] = ("count", "sample")
    idle_output: ClassVar[None] = None
    form = FormHints(
        "Check",
        "data quality, test, assert, validate, tAssert, Evaluate rows number",
        main=["sql", "expect", "message", "connection"],
        sql=Hint(
            title="Query",
            help="One query that selects the wrong rows, or a condition "
            "such as SELECT count(*) > 0 FROM raw.orders.",
        ),
    )

    def run(self, context: Context) -> Output:
        with self.rows(context.lakehouse) as rows:
            first = list(islice(rows, 1))
            is_truth = any(all(isinstance(each, bool) for each in row.values()) for row in first)
            expects_true = self.expect == "true" or (is_truth and not self.expect)
            wrong = (row for row in chain(first, rows) if not (expects_true and _is_true(row)))
            sample = list(islice(wrong, _SAMPLE_ROWS))
            count = len(sample) + sum(1 for _ in islice(wrong, _COUNTED_ROWS - len(sample)))
        output = {"count": count, "sample": sample}
        if expects_true and not first:
            raise self._failure("the query gave no row, where true was expected", output)
        if not count:
            return output
        found = ("at least " if count == _COUNTED_ROWS else "") + counted(count, "row")
        found = f"{found} not true" if expects_true else f"{found} where none was expected"
        error = self._failure(f"{found}, such as {one_line(as_text(sample[0]))}", output)
        if not self.expect and count == 1 and _is_true(sample[0]):
            error.remedy = "If that 1 means true, set expect: true."
        raise error

    def _failure(self, found: str, output: Output) -> PartlyDoneError:
        return PartlyDoneError(f"{self.message or 'the check failed'}: {found}", output)


def _is_true(row: Row) -> bool:
    """SQLite and MySQL give 1."""
    return all(value == 1 for value in row.values())
