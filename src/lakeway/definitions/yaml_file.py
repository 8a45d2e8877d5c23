"""A YAML file as plain values, which remembers the line of each."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from lakeway.core.errors import InvalidSettingsError, LakewayError, UsageError
from lakeway.core.settings import KeyPath, SettingError

MAX_FILE_SIZE = 2 << 20
MAX_VALUES = 200_000  # with aliases expanded
MAX_DEPTH = 64

_UNQUOTED_TEMPLATE = (
    "a value that starts with {{ needs quotes, or YAML takes it for a mapping",
    'Write it as "{{ ... }}".',
)
_SPLIT_AT_COMMA = (
    "inside {...} and [...], YAML splits a value at its commas",
    "Put the value in quotes, or write each key on a line of its own.",
)


class LocatedError(UsageError):
    """A mistake in a file, at the setting that these keys lead to."""

    def __init__(self, place: str, keys: KeyPath, detail: str, remedy: str) -> None:
        cause = f"{'.'.join(map(str, keys))}: {detail}" if keys else detail
        super().__init__(cause, place=place, remedy=remedy)
        self.keys, self.detail = keys, detail


def read_text(path: Path, name: str) -> str:
    """With its own line ends."""
    if path.stat().st_size > MAX_FILE_SIZE:
        raise _too_large(name)
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeError:
        raise UsageError("the text is not UTF-8", place=name, remedy="Save it as UTF-8.") from None


def _too_large(name: str) -> UsageError:
    limits = f"{MAX_FILE_SIZE >> 20} MB, {MAX_VALUES:,} values or {MAX_DEPTH} levels"
    return UsageError(f"past the limit of {limits}", place=name, remedy="Split it up.")


@lru_cache(maxsize=16)
def composed(text: str) -> Node | None:
    """Its nodes, with their places. They are shared, since parsing is most of an edit's time."""
    root: Node | None = YAML(typ="safe", pure=True).compose(text)
    return root


class YamlFile:
    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self._lines: dict[KeyPath, int] = {}
        self._yaml = YAML(typ="safe", pure=True)
        if len(text) > MAX_FILE_SIZE:
            raise _too_large(name)
        try:
            root = composed(text)
            self.data = {} if root is None else self._value(root, ()) or {}
        except YAMLError as error:
            raise self._syntax_error(error, text) from None
        except RecursionError:
            raise _too_large(name) from None

    def place_of(self, path: KeyPath) -> str:
        known = (path[:end] for end in range(len(path), 0, -1) if path[:end] in self._lines)
        return f"{self.name}:{self._lines.get(next(known, ()), 1)}"

    def error(self, path: KeyPath, cause: str, remedy: str = "") -> UsageError:
        return LocatedError(self.place_of(path), path, cause, remedy)

    def located(self, problem: LakewayError, under: KeyPath = ()) -> UsageError:
        path = problem.path if isinstance(problem, SettingError) else ()
        return self.error(under + path, problem.cause, problem.remedy)

    @contextmanager
    def locating(self) -> Iterator[None]:
        try:
            yield
        except InvalidSettingsError as error:
            raise InvalidSettingsError([self.located(each) for each in error.problems]) from None

    def _value(self, node: Node, path: KeyPath) -> Any:
        self._lines.setdefault(path, node.start_mark.line + 1)
        if len(self._lines) > MAX_VALUES or len(path) > MAX_DEPTH:
            raise _too_large(self.name)
        if isinstance(node, ScalarNode):
            return self._scalar(node)
        items = node.value if isinstance(node, SequenceNode) else [value for _, value in node.value]
        if getattr(node, "flow_style", False) and (cut := next(filter(_is_cut_short, items), None)):
            raise self._at(cut.start_mark.line + 1, *_SPLIT_AT_COMMA)
        if isinstance(node, MappingNode):
            return self._mapping(node, path)
        return [self._value(item, (*path, index)) for index, item in enumerate(items)]

    def _mapping(self, node: MappingNode, path: KeyPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, ScalarNode):
                raise self._at(line, *_UNQUOTED_TEMPLATE)
            if key.value in own:
                raise self._at(line, f"the key {key.value} is given twice", "Keep one of them.")
            self._lines[*path, key.value] = line
            own[key.value] = self._value(value, (*path, key.value))
        sources = own.pop("<<", [])
        for source in reversed(sources if isinstance(sources, list) else [sources]):
            if not isinstance(source, dict):
                raise self.error((*path, "<<"), "only keys with values can be merged")
            merged |= source
        return merged | own

    def _scalar(self, node: ScalarNode) -> Any:
        if re.fullmatch(r"0\d+", node.value):
            return node.value  # 0042 is a code. A setting that takes a number still reads it.
        try:
            return self._yaml.constructor.construct_object(node)
        except ValueError as error:
            raise self._at(
                node.start_mark.line + 1, f"{node.value}: {error}", "Correct it."
            ) from None

    def _syntax_error(self, error: YAMLError, text: str) -> UsageError:
        marks = [getattr(error, name, None) for name in ("problem_mark", "context_mark")]
        numbers = [mark.line + 1 for mark in marks if mark] or [1]
        lines = dict(enumerate(re.split(r"\r\n?|\n", text), 1))
        for number in numbers:
            if re.search(r"(:|-)\s+\{\{", lines.get(number, "")):
                return self._at(number, *_UNQUOTED_TEMPLATE)
            if re.search(r"[:,\[-] +(@|[^\"']*\$\{)", lines.get(number, "")):
                return self._at(
                    number, "a value with ${...}, or with @ first, needs quotes", "Add them."
                )
            if "\xa0" in lines.get(number, "") + lines.get(number - 1, ""):
                cause = "a no-break space, here or in the line above, is not a space to YAML"
                return self._at(number, cause, "Type the spaces again.")
            if re.match(r" *\t", lines.get(number, "")):
                return self._at(number, "YAML cannot be indented with tabs", "Use spaces.")
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        # It may quote a password that starts with * or !.
        problem = re.sub(r"(, but found)? '.{4,}'", "", problem)
        remedy = "Check the indentation, and put quotes around a value that holds :, #, * or !."
        return self._at(numbers[0], f"not valid YAML: {problem}", remedy)

    def _at(self, line: int, cause: str, remedy: str) -> UsageError:
        return UsageError(cause, place=f"{self.name}:{line}", remedy=remedy)


def _is_cut_short(node: Node) -> bool:
    """As `round(x` is, where `round(x, 2)` was written."""
    if not isinstance(node, ScalarNode) or node.style:
        return False
    text = str(node.value)
    return text.count("(") > text.count(")") or len(
        re.findall(r"(?i)\b(?:array|map|struct)<", text)
    ) > text.count(">")
