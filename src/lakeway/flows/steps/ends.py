"""`source` and `sink`."""

import re
from collections.abc import Iterator
from typing import ClassVar, Self

from pydantic import Field, model_validator

from lakeway.connectors.connections import Connections
from lakeway.core.settings import SettingError, mistake
from lakeway.flows.part import Part
from lakeway.flows.steps.base import Step, Transform
from lakeway.flows.text import select
from lakeway.lakehouse.copy import settings
from lakeway.lakehouse.copy.checks import problems
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.load.settings import DeclaredTypes


class Source(settings.Source, Step):
    """As the `from` of a copy, but always whole."""

    columns: DeclaredTypes = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_read_whole(self) -> Self:
        if keys := self.given(*settings.Incremental.key_names(), "tables", "exclude", "parallel"):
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
    to: Destination

    keeps_order: ClassVar[bool] = True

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
