"""The named queries of a flow and of those that it calls, and which of them an error is from."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa

from lakeway.core.errors import LakewayError, UsageError
from lakeway.core.journal import WithheldError
from lakeway.flows.blame import (
    blamed,
    located,
)
from lakeway.flows.flow import Flow
from lakeway.flows.part import Part, with_clause
from lakeway.flows.sources import Sources
from lakeway.flows.steps import Step
from lakeway.sql.names import TableName, quote
from lakeway.targets.local.parity.describing import Described, Describer, described

MAX_PARTS = 1000
_SEARCH_SECONDS = 3


@dataclass
class Build:
    sources: Sources
    parts: dict[Part, tuple[Flow, str, Step]] = field(default_factory=dict)
    # By a step's label, the tables that it would read if they were there.
    awaited: dict[str, set[TableName]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.describer = Describer(self._table)
        self._taken: set[str] = set()

    def fresh_name(self, label: str) -> str:
        name = label.replace(".", "_").replace("/", "_")
        while name.lower() in self._taken:
            name += "_"
        self._taken.add(name.lower())
        if len(self._taken) > MAX_PARTS:
            raise UsageError(f"past the limit of {MAX_PARTS:,} steps", remedy="Use several flows.")
        return name

    def schema_of(self, query: str, reads: list[Part]) -> pa.Schema:
        return self.sources.schema_of(f"{with_clause(reads)}SELECT * FROM ({query}\n)")

    @contextmanager
    def blaming(self, part: Part) -> Iterator[None]:
        """If the target refuses the query, find the first step that it refuses."""
        try:
            yield
        except (UsageError, WithheldError):
            raise
        except LakewayError as error:
            for each in part.upstream():
                flow, name, step = self.parts[each]
                try:
                    self.schema_of(each.query, list(each.reads))
                except LakewayError as own:
                    raise located(flow, name, blamed(step, own)) from None
            flow, name, step = self.parts[self._first_to_fail(part, error)]
            raise located(flow, name, error) from None

    def _first_to_fail(self, part: Part, error: LakewayError) -> Part:
        """On its rows. Steps are tried only on this machine, and only for a moment."""
        deadline = time.monotonic() + _SEARCH_SECONDS
        for each in [] if self.sources.site.target.connection else part.upstream()[:-1]:
            try:
                for _ in self.sources.run(each.select()) if each.reads else ():
                    if time.monotonic() > deadline:
                        return part
            except LakewayError as own:
                if _without_values(own.cause) == _without_values(error.cause):
                    return each
        return part

    def _table(self, parts: list[str]) -> list[Described]:
        schema = self.sources.schema_of(f"SELECT * FROM {'.'.join(map(quote, parts))}")
        return described(schema, ".".join(parts))


def _without_values(cause: str) -> str:
    return re.sub(r"'.*'|\d+|: .*", "", cause)
