"""`source` and `sink`."""

import re
from collections.abc import Iterator
from typing import ClassVar, Self

from pydantic import Field, model_validator

from lakeway.connectors.connections import Connections
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import SettingError, mistake
from lakeway.flows.part import Part
from lakeway.flows.steps.base import Step, Transform
from lakeway.flows.text import select
from lakeway.lakehouse.copy import settings
from lakeway.lakehouse.copy.checks import problems
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.load.settings import DeclaredTypes

_ONLY_IN_A_COPY = (*settings.Incremental.key_names(), "tables", "exclude", "parallel")


class Source(settings.Source, Step):
    """Read all rows of a table, a query, an API or files."""

    columns: DeclaredTypes = Field(default_factory=dict)
    """Types such as DECIMAL(12,2), for the columns whose own or inferred type is not the one you
    want."""

    form = FormHints(
        "Source",
        "read, dataset, Table input, tDBInput, tFileInputDelimited",
        group="Sources and sinks",
        main=["connection", "table", "query", "path"],
        omit=_ONLY_IN_A_COPY,
        columns=Hint(
            title="Column types", keys="Column", key_editor="column", values="Type", editor="type"
        ),
    )

    @model_validator(mode="after")
    def _is_read_whole(self) -> Self:
        if keys := self.given(*_ONLY_IN_A_COPY):
            raise mistake(
                "a flow reads all of one source", "Use a `copy` before the flow.", at=keys[:1]
            )
        return self

    @property
    def origin(self) -> settings.Source:
        given = self.model_fields_set - {"columns"}
        return settings.Source.model_construct(given, **{key: getattr(self, key) for key in given})

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        return (
            SettingError(each.path[1:], each.cause, each.remedy)
            for each in self.origin.problems(connections)
        )


class Sink(Transform):
    """Write rows to a table, a database, a folder or an API."""

    to: Destination
    """Where the rows go, and how they are written. A table needs a mode."""

    keeps_order: ClassVar[bool] = True
    form = FormHints(
        "Sink",
        "write, destination, Alter row, upsert, SCD, Table output, Insert / update, tDBOutput",
        group="Sources and sinks",
        to=Hint(title="Destination"),
    )

    def query(self, rows: Part) -> str:
        for key in self.to.given("key", "order_by", "replace_by", "track"):
            for name in getattr(self.to, key) or ():
                rows.column(name, ("to", key))
        return select("*", rows)

    @property
    def as_copy(self) -> settings.CopySettings:
        source = settings.Source.parse({"query": "the flow"})
        return settings.CopySettings.model_construct(source=source, to=self.to)

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        for each in problems(self.as_copy, connections):
            cause = each.cause.replace("without a watermark ", "")
            yield SettingError(
                each.path, cause, re.sub(r", or (add|beside) a watermark[^.]*", "", each.remedy)
            )
