"""A flow as it is written. Its steps are read when their templates have values."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

from lakeway.core.errors import UsageError, suggest
from lakeway.core.parameters import Parameter
from lakeway.core.settings import KeyPath
from lakeway.flows.steps import STEPS, Step


@dataclass(frozen=True)
class Written:
    name: str
    type: type[Step]
    settings: dict[str, Any]

    @property
    def path(self) -> KeyPath:
        return "steps", self.name


@dataclass(frozen=True)
class Flow:
    name: str
    parameters: Mapping[str, Parameter]
    steps: dict[str, Written]
    error: Callable[[KeyPath, str, str], UsageError]  # with its file and line
    other: Callable[[str], "Flow"]

    def inputs_of(self, name: str) -> Iterator[tuple[KeyPath, str]]:
        """What a step reads, as STEP or STEP.BRANCH, each with the setting that names it."""
        step = self.steps[name]
        return step.type.inputs_in(step.settings, self.steps.keys() - {name})

    @cached_property
    def graph(self) -> dict[str, list[str]]:
        return {
            name: [ref.partition(".")[0] for _, ref in self.inputs_of(name)] for name in self.steps
        }

    def upstream_of(self, *names: str) -> list[str]:
        """With these themselves, each after those that it reads."""
        found, waiting = dict[str, list[str]](), list(names)
        while waiting:
            if (name := waiting.pop(0)) not in found:
                waiting += found.setdefault(name, self.graph[name])
        return list(
            TopologicalSorter({n: found[n] for n in self.steps if n in found}).static_order()
        )

    def of_type(self, type_: str) -> list[str]:
        return [name for name, each in self.steps.items() if each.type is STEPS[type_]]

    def require_step(self, reference: str) -> str:
        if (name := reference.partition(".")[0]) not in self.steps:
            raise UsageError(f"{self.name} has no step {name}", remedy=suggest(name, self.steps))
        return name
