"""What a step reads, as it is written, and how to make it read something else."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from lakeway.core.errors import LakewayError, UsageError
from lakeway.core.settings import KeyPath
from lakeway.core.templates import texts_in
from lakeway.definitions.editing.sql_names import SIDES, SqlNames, without_templates
from lakeway.definitions.editing.values import Map, as_list, insert, replace_at
from lakeway.flows.steps import STEPS, Step
from lakeway.flows.steps.custom import Sql
from lakeway.flows.steps.joins import Pairing
from lakeway.flows.tables import short_names_in

_ANY_INPUT_KEYS = tuple(dict.fromkeys(key for each in STEPS.values() for key in each.input_keys))


def step_in(reference: str) -> str:
    return reference.partition(".")[0]


def alias_of(reference: str) -> str:
    """What SQL calls it."""
    return reference.rpartition(".")[2]


@dataclass
class Reader:
    name: str
    settings: Map

    @property
    def type(self) -> type[Step]:
        return STEPS.get(str(self.settings.get("type")).lower(), Step)

    @property
    def ports(self) -> tuple[str, ...]:
        return _ANY_INPUT_KEYS if self.type is Step else self.type.input_keys

    def inputs(self) -> list[tuple[KeyPath, str]]:
        return list(texts_in({key: self.settings.get(key) for key in self.ports}))

    def sql(self) -> list[tuple[KeyPath, str]]:
        if not (keys := self.type.sql_keys):
            return []
        own = (key for key in self.settings if self.type.respell_keys({key: None}).keys() & keys)
        return list(texts_in({key: self.settings[key] for key in own}))

    def tables(self) -> set[str]:
        """The names of one part that its SQL reads, in lower case."""
        found: set[str] = set()
        for _, sql in self.sql():
            with suppress(LakewayError):  # It is still being written.
                found.update(short_names_in(without_templates(sql)))
        return found

    def written_key(self, port: str) -> str:
        """A `sql` step takes both `input` and `inputs`, though only one of them."""
        if self.type is not Sql:
            return port
        return next((key for key in self.ports if key in self.settings), "inputs")

    def append_input(self, reference: str) -> None:
        key = self.written_key("inputs")
        if reference not in (own := as_list(self.settings.get(key) or None)):
            insert(self.settings, key, [*own, reference], behind="type")

    def drop_inputs(self, paths: Collection[KeyPath]) -> None:
        for key, *inner in reversed(list(paths)):
            if inner:
                del self.settings[str(key)][inner[0]]
            if not (inner and self.settings[str(key)]):
                del self.settings[str(key)]

    def redirect(self, moves: Mapping[str, str], columns: Collection[str]) -> None:
        """`moves` has new references by the old. Before a dot, `columns` are taken for structs."""
        before, sides = [reference for _, reference in self.inputs()], self.sides()
        for path, reference in self.inputs():
            replace_at(self.settings, path, moves.get(reference, reference))
        # A step's own name, in its SQL, means a table.
        steps = (
            old for old, new in moves.items() if "." not in old and self.name not in (old, new)
        )
        known_as = {each.lower(): each for each in steps}
        known_as |= {alias_of(each).lower(): each for each in before}
        moved = {alias: moves[old] for alias, old in known_as.items() if old in moves}
        tables = {
            alias: alias_of(new)
            for alias, new in moved.items()
            if alias_of(new) != alias_of(known_as[alias])
        }
        if issubclass(self.type, Pairing):
            pairs = zip(sides, self.sides(), strict=True)
            qualifiers = {old.lower(): new for old, new in pairs if old not in (new, *SIDES)}
        else:
            own = {alias_of(each).lower() for each in before} - set(columns)
            qualifiers = {alias: new for alias, new in tables.items() if alias in own}
        if branches := {alias: new for alias, new in moved.items() if "." in new}:
            self._declare([branches[alias] for alias in sorted(self.tables() & branches.keys())])
        for path, sql in self.sql():
            replace_at(self.settings, path, SqlNames(tables, qualifiers).renamed(sql))

    def sides(self) -> tuple[str, ...]:
        """What a join's SQL calls its two inputs."""
        left, right = (alias_of(str(self.settings.get(side) or side)) for side in SIDES)
        is_clear = left.lower() not in (right.lower(), "right") and right.lower() != "left"
        return (left, right) if is_clear else SIDES

    def words_starting(self, prefix: str) -> set[str]:
        """In lower case, among the keys and values that may name columns."""
        texts = (
            " ".join(map(str, (*at[1:], text)))
            for at, text in texts_in(self.settings)
            if at[0] not in (*self.ports, "description") and at[-1] not in ("to", "table")
        )
        return set(re.findall(rf"\b{re.escape(prefix.lower())}[\w*]+", " ".join(texts).lower()))

    def _declare(self, branches: list[str]) -> None:
        """SQL knows a branch only if it is among the step's inputs."""
        for branch in (b for b in branches if b not in dict(self.inputs()).values()):
            if self.type is not Sql:
                cause = f"a subquery of {self.name} would have to read the branch {branch}"
                raise UsageError(cause, remedy="Change that subquery first.")
            self.append_input(branch)
