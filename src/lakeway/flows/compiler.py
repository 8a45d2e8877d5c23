"""Turn a flow's steps into named queries, each with its columns. No table's rows are read."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from lakeway.core.errors import LakewayError, UsageError, suggest
from lakeway.core.journal import WithheldError
from lakeway.core.parameters import bind
from lakeway.core.settings import SettingError
from lakeway.core.templates import Scope
from lakeway.core.wording import listing
from lakeway.flows.blame import (
    blamed,
    is_missing,
    located,
    require_no_quoted_column,
    unknown_column,
)
from lakeway.flows.build import Build
from lakeway.flows.flow import Flow
from lakeway.flows.part import Part
from lakeway.flows.settings import read_step
from lakeway.flows.steps import CallFlow, Sink, Source, Step
from lakeway.flows.steps.base import MAIN, SHARED
from lakeway.flows.steps.windows import SurrogateKey
from lakeway.flows.tables import resolved
from lakeway.flows.text import words_in
from lakeway.targets.local.parity.describing import Described, described

MAX_DEPTH = 20  # of flows inside flows


@dataclass
class Compiler:
    build: Build
    flow: Flow
    scope: Scope  # with its parameters
    given: Mapping[str, Part] = field(default_factory=dict)  # in the place of its sources
    callers: tuple[str, ...] = ()  # the steps through which it was reached

    def __post_init__(self) -> None:
        self.steps: dict[str, Step] = {}
        self._branches: dict[str, dict[str, Part]] = {
            name: {MAIN: p} for name, p in self.given.items()
        }

    def branches(self, name: str) -> dict[str, Part]:
        """Only the steps that it needs are compiled."""
        for each in self.flow.upstream_of(name):
            if each not in self._branches:
                try:
                    self._branches[each] = self._compile(each)
                except WithheldError:
                    raise
                except LakewayError as error:
                    raise located(self.flow, each, error) from None
        return self._branches[name]

    def part(self, reference: str) -> Part:
        name = self.flow.require_step(reference)
        branches = self.branches(name)
        if not (found := branches.get(reference[len(name) + 1 :])):
            names = [f"{name}.{each}".rstrip(".") for each in branches]
            raise UsageError(f"there is no {reference}", remedy=f"Choose from {listing(names)}.")
        return found

    def sinks(self) -> dict[str, tuple[Sink, Part]]:
        parts = {name: self.part(name) for name in self.flow.of_type("sink")}
        return {
            name: (step, part)
            for name, part in parts.items()
            if isinstance(step := self.steps[name], Sink)
        }

    def _compile(self, name: str) -> dict[str, Part]:
        inputs = {ref: self.part(ref) for _, ref in self.flow.inputs_of(name)}
        known_as = {ref.rpartition(".")[2].lower(): str(part) for ref, part in inputs.items()}
        resolve = partial(resolved, steps=known_as, namespace=self.build.sources.site.namespace)
        step = self.steps[name] = read_step(self.flow.steps[name], self.scope, resolve)
        label = "/".join([*self.callers, name])
        if isinstance(step, Source):
            return {MAIN: self._add(name, self.build.sources.open(step, label, self.scope))}
        require_no_quoted_column(step, inputs.values())
        if isinstance(step, SurrogateKey):
            step = self._going_on(step, label)
        if query := step.shared(inputs):
            inputs[SHARED] = self._derived(name, f"{label}.all", query, inputs)
        if isinstance(step, CallFlow):
            inputs = {MAIN: self._called(name, step, inputs)}
        parts = {
            branch: self._derived(name, f"{label}.{branch}".rstrip("."), query, inputs)
            for branch, query in step.queries(inputs).items()
        }
        for part in parts.values():
            part.order, part.checks = step.order(inputs), step.checks(inputs)
            for check in part.checks:
                self._columns(step, check.query, list(part.reads))
        return parts

    def _derived(self, name: str, label: str, query: str, inputs: Mapping[str, Part]) -> Part:
        step, reads = self.steps[name], list(dict.fromkeys(inputs.values()))
        part = Part(label, "", query, reads, self._columns(step, query, reads))
        part.is_costly, part.is_sampled = step.is_costly, any(each.is_sampled for each in reads)
        return self._add(name, part)

    def _going_on(self, step: SurrogateKey, label: str) -> SurrogateKey:
        """Its table may be missing only if this flow makes it, or a typo would repeat keys."""
        if not step.after:
            return step
        site = self.build.sources.site
        table = site.namespace.table_name(step.after)
        try:
            schema = self.build.sources.schema_of(f"SELECT * FROM {table.sql}")
        except LakewayError as error:
            sinks = (read_step(self.flow.steps[n], self.scope) for n in self.flow.of_type("sink"))
            made = [s.to.table for s in sinks if isinstance(s, Sink) and not s.to.connection]
            if is_missing(error) and table in map(site.namespace.table_name, filter(None, made)):
                self.build.awaited[label] = {table}
                return step.model_copy(update={"after": None})
            raise SettingError(("after",), error.cause, error.remedy) from None
        Part(step.after, "", "", (), described(schema, "")).column(step.column, ("after",))
        return step.model_copy(update={"after": table.sql})

    def _add(self, name: str, part: Part) -> Part:
        counts = Counter(map(str.lower, part.names))
        if twice := [each for each in part.names if counts[each.lower()] > 1]:
            raise SettingError((), f"it gives two columns named {twice[0]}", "Rename one.")
        part.name = self.build.fresh_name(part.label)
        self.build.describer.declare(part.name, part.columns)
        self.build.parts[part] = self.flow, name, self.steps[name]
        return part

    def _columns(self, step: Step, query: str, reads: list[Part]) -> list[Described]:
        """The target is asked only where they cannot be told here."""
        columns, unknown = None, dict[str, list[str]]()
        with suppress(LakewayError):
            columns, unknown = self.build.describer.describe(query)
        if columns is not None and not unknown and all(each.type is not None for each in columns):
            return columns
        try:
            schema = self.build.schema_of(query, reads)
        except WithheldError:
            raise
        except LakewayError as error:
            raise unknown_column(step, unknown) or blamed(step, error) from None
        words = words_in(query)
        any_read = [c.origins for each in reads for c in each.columns if c.name.lower() in words]
        origins = {each.name: each.origins for each in columns or ()}
        return [
            each._replace(origins=origins.get(each.name, frozenset().union(*any_read)))
            for each in described(schema, "")
        ]

    def _called(self, name: str, step: CallFlow, inputs: Mapping[str, Part]) -> Part:
        if len(self.callers) >= MAX_DEPTH:
            raise SettingError(("flow",), f"flows call each other, or nest past {MAX_DEPTH} levels")
        flow = self.flow.other(step.flow)
        sources = flow.of_type("source")
        if step.input and len(sources) != 1:
            remedy = f"Write inputs: {{SOURCE: STEP}}, for any of {listing(sources)}."
            raise SettingError(("input",), f"{flow.name} has not just one source", remedy)
        replaced = ({sources[0]: step.input} if step.input else {}) | step.inputs
        if other := min(replaced.keys() - sources, default=None):
            raise SettingError(
                ("inputs", other), f"{flow.name} has no such source", suggest(other, sources)
            )
        ends = flow.steps.keys() - {each for own in flow.graph.values() for each in own}
        if not step.output and len(ends) != 1:
            raise SettingError(
                ("output",), "this key is required", f"Choose from {listing(sorted(ends))}."
            )
        params = bind(flow.parameters, step.params, self.scope, "Give it under `params`.")
        given = {source: inputs[own] for source, own in replaced.items()}
        called = Compiler(
            self.build, flow, {**self.scope, "params": params}, given, (*self.callers, name)
        )
        return called.part(step.output or ends.pop())
