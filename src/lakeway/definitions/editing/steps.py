"""The graph of a flow, and the links between its steps."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from lakeway.core.errors import UsageError, suggest
from lakeway.core.settings import KeyPath
from lakeway.core.wording import listing
from lakeway.definitions.editing.nodes import Names, Nodes, one_renamed
from lakeway.definitions.editing.readers import Reader, step_in
from lakeway.definitions.editing.values import as_list, insert
from lakeway.definitions.flows import STEP_NAME
from lakeway.flows.steps import CallFlow, Step
from lakeway.flows.steps.custom import Sql

_STEPS = ("steps",)


class Steps(Nodes):
    noun = "step"
    name_pattern = STEP_NAME
    name_remedy = "Use up to 100 characters, and no . or /."

    def graphs(self) -> Iterator[KeyPath]:
        yield _STEPS

    def assign(self, path: KeyPath, value: Any) -> None:
        """The readers of a branch follow its new name."""
        name = str(path[1]) if len(path) > 2 and path[:1] == _STEPS else ""
        before = self._outputs(name)
        super().assign(path, value)
        if moves := one_renamed(before, self._outputs(name)):
            self._redirect(self._steps(), moves)

    def link(self, path: KeyPath, source: str, port: str) -> None:
        step = Reader(str(path[-1]), self._writable(path))
        key, _, inner = port.partition(".")
        if key not in step.ports or (inner and (key, step.type) != ("inputs", CallFlow)):
            remedy = (
                f"Choose from {listing(step.ports)}." if step.ports else "Link from it instead."
            )
            raise UsageError(f"{step.name} has no input {port}", remedy=remedy)
        self._require_output(source)
        self._require_no_cycle(path, step_in(source))
        if (key, step.type) == ("inputs", CallFlow):
            if not inner:
                cause = f"{step.name} takes each input in the place of a source of its flow"
                raise UsageError(cause, remedy="Link to input, or to inputs.SOURCE.")
            insert(step.settings, key, self.settings((*path, key)) | {inner: source}, behind="type")
        elif key == "inputs" or step.type is Sql:
            step.append_input(source)
        else:
            behind = "left" if key == "right" and "left" in step.settings else "type"
            insert(step.settings, key, source, behind=behind)

    def unlink(self, path: KeyPath, source: str, port: str) -> None:
        step = self._step(str(path[-1]))
        key, _, inner = port.partition(".")
        start = (key, inner) if inner else (step.written_key(key),)
        found = [at for at, own in step.inputs() if own == source and at[: len(start)] == start]
        if not found and source.lower() in step.tables():
            raise UsageError(f"the SQL of {step.name} reads {source}", remedy="Change that SQL.")
        step.drop_inputs(found)

    def _node_in(self, reference: str) -> str:
        return step_in(reference)

    def _folded(self, name: str) -> str:
        return name.lower()  # as SQL does

    def _unused(self, name: str, taken: set[str]) -> str:
        """A new step must not hide a table that some SQL reads by this name."""
        steps = (each for each in self._steps() if name.lower() in str(each.settings).lower())
        return super()._unused(name, taken.union(*(each.tables() for each in steps)))

    def _predecessors(self, path: KeyPath) -> Iterable[str]:
        return map(step_in, self._reads(str(path[-1])))

    def _attach(self, path: KeyPath, after: str, splice: bool) -> None:
        new = self._step(str(path[-1]))
        if not new.ports:
            cause = f"a {new.settings['type']} reads no step"
            raise UsageError(cause, remedy="Add it without `after`.")
        self.link(path, after, new.ports[0])
        if splice:
            # Those that the new step reads as well must stay ahead of it.
            ahead = self._upstream_of(_STEPS, new.name)
            readers = [each for each in self._steps() if each.name not in ahead]
            self._redirect(readers, {after: self._outputs(new.name)[0]})

    def _detach(self, paths: list[KeyPath], among: list[KeyPath]) -> None:
        going = {str(path[-1]) for path in paths}
        staying = [self._step(str(path[-1])) for path in among if path[-1] not in going]
        heirs = {name: heir for name in going if (heir := self._heir(name, going))}
        moves = {ref: heirs[name] for ref, name in self._references().items() if name in heirs}
        for step in staying:
            inputs = step.inputs()
            listed = {own for at, own in inputs if isinstance(at[-1], int)}
            lost = []
            for at, own in (each for each in inputs if step_in(each[1]) in going):
                is_listed = isinstance(at[-1], int)
                if own not in moves or (
                    is_listed and moves[own] in listed and step.type is not Sql
                ):
                    lost.append(at)
                elif is_listed:
                    listed.add(moves[own])
            step.drop_inputs(lost)
        self._redirect(staying, moves)

    def _heir(self, name: str, going: set[str]) -> str | None:
        """What the readers of a removed step read instead: its only input, or that one's."""
        for _ in going:  # Links may form a cycle.
            inputs = {own for _, own in self._step(name).inputs()} or self._reads(name)
            if len(inputs) != 1:
                break
            if (name := step_in(reference := inputs.pop())) not in going:
                return reference
        return None

    def _follow(self, paths: list[KeyPath], names: Names) -> None:
        moves = {
            reference: names[name] + reference[len(name) :]
            for reference, name in self._references().items()
            if name in names
        }
        self._redirect([self._step(str(path[-1])) for path in paths], moves)

    def _redirect(self, readers: list[Reader], moves: Mapping[str, str]) -> None:
        """A join names columns after its right step. Where later steps use those, they stay."""
        columns, feeding = self._known_columns(), cache(self._feeding_users_of)
        prefixes = {
            step.name: prefix
            for step in readers
            if "prefix" in step.type.model_fields and not step.settings.get("prefix")
            if str(step.settings.get("right")) in moves
            if step.name in feeding(prefix := f"{step.sides()[1]}_")
        }
        for step in readers:
            step.redirect(moves, columns)
            if step.name in prefixes and prefixes[step.name] != f"{step.sides()[1]}_":
                step.settings["prefix"] = prefixes[step.name]

    def _feeding_users_of(self, prefix: str) -> set[str]:
        """The steps upstream of those that name a column with this prefix."""
        taken = self._taken()
        users = (each for each in self._steps() if each.words_starting(prefix) - taken)
        inputs = (name for each in users for name in self._predecessors((*_STEPS, each.name)))
        return self._upstream_of(_STEPS, *inputs)

    def _known_columns(self) -> set[str]:
        """Those that the file itself names, in lower case."""
        found: list[object] = []
        for settings in (each.settings for each in self._steps()):
            found += [settings.get("column"), settings.get("into")]
            for entry in as_list(settings.get("columns")):
                found += entry if isinstance(entry, dict) else [entry]
        return {each.lower() for each in found if isinstance(each, str)}

    def _step(self, name: str) -> Reader:
        return Reader(name, self.settings((*_STEPS, name)))

    def _steps(self) -> list[Reader]:
        return list(map(self._step, self.names_in(_STEPS)))

    def _reads(self, name: str) -> set[str]:
        step = self._step(name)
        found = {own for _, own in step.inputs()}
        if tables := step.tables():
            found |= {each for each in self.names_in(_STEPS) if each.lower() in tables} - {name}
        return found

    def _references(self) -> dict[str, str]:
        """Each step's name and each input that is written, with the step that it means."""
        written = (own for step in self._steps() for _, own in step.inputs())
        return {each: step_in(each) for each in (*self.names_in(_STEPS), *written)}

    def _outputs(self, name: str) -> list[str]:
        step = self._step(name)
        return [f"{name}.{each}".rstrip(".") for each in step.type.branches_in(step.settings)]

    def _require_output(self, reference: str) -> None:
        if (name := step_in(reference)) not in (names := self.names_in(_STEPS)):
            raise UsageError(f"no step is named {name}", remedy=suggest(name, names))
        if reference not in (own := self._outputs(name)) and self._step(name).type is not Step:
            cause = f"{name} has branches" if reference == name else f"there is no {reference}"
            raise UsageError(cause, remedy=f"Choose from {listing(own)}.")
