"""Random edits on files in random styles: the data is as intended, and other lines stay."""

import json
import random
from copy import deepcopy
from typing import Any

import pytest

from lakeway.core.errors import UsageError
from lakeway.definitions.editing import (
    Add,
    Duplicate,
    Link,
    Remove,
    Rename,
    Set,
    Unlink,
    Unset,
    edited,
)
from lakeway.definitions.folder import Kind
from lakeway.definitions.pipeline import Pipeline
from lakeway.definitions.yaml_file import YamlFile

TEXTS = [
    "plain", "two words", "", " ", "0042", "42", "1e3", "0x1F", "1_000", ".5", "yes", "null",
    "~", "True", "2026-01-31", "2026-13-45", "12:30", "{{ a }}", "a {{ b }}", "a, b",
    "round(x", "array<int", "a: b", "a:", "a:b", "a # b", "a#b", "#a", "- a", "-a", "-", "? a",
    "a?", "*a", "&a", "!a", "%a", "@a", "`a`", "|", ">", "=", "---", "...", "it's", 'a "b"',
    "'", '"', "'\"", "c:\\d", "[a]", "a]", "żółć", "日本", "😀", "a\xa0", "\x85", "\u2028",
    "\ufeff", "\x00", "a\tb", "\ta", "a\r\nb", "a\nb", "a\nb\n", "a\n\n", "\na", "\n", " a\nb",
    "a\n  b\n\n# c\n", "a \nb ", "a\n ", "\ta\nb", " \na",
]  # fmt: skip
SCALARS = [*TEXTS, None, True, False, 0, 1, -7, 2.5, 1e-7, 1e22]
KEYS = ["a", "b", "c", "d", "e", "on", "two words", "1", "a: b", "#", "x,y", ""]


def some_value(rng: random.Random, depth: int = 2) -> Any:
    kind = rng.random()
    if not depth or kind < 0.45:
        return rng.choice(SCALARS if rng.random() < 0.6 else ["word", "other", None, "a\nb\n"])
    if kind < 0.65:
        return [some_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return {key: some_value(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(5))}


class Author:
    """Writes YAML with habits of its own, and notes which value each line belongs to."""

    def __init__(self, rng: random.Random) -> None:
        self.rng, self.indent = rng, rng.choice([2, 2, 3, 4])
        self.dash_indent = rng.choice([0, self.indent])
        self.lines: list[tuple[tuple[Any, ...], str]] = []
        self.comments = 0

    def text(self, data: dict[str, Any]) -> str:
        self.block(data, (), 0)
        newline = self.rng.choice(["\n", "\r\n"])
        is_open_ended = self.rng.random() < 0.2 and self.lines[-1][1].strip() != "b"
        return newline.join(line for _, line in self.lines) + newline * (not is_open_ended)

    def remark(self) -> str:
        self.comments += 1
        return f"  # note {self.comments}: *x, [y]" if self.rng.random() < 0.3 else ""

    def inline(self, value: Any, pad: str = "") -> str:
        if isinstance(value, dict | list):
            is_map = isinstance(value, dict)
            items = [
                f"{self.inline(each)}: {self.inline(value[each])}" if is_map else self.inline(each)
                for each in value
            ]
            inside = self.rng.choice([", ", ","]).join(items)
            if pad and items:
                inside = "".join(f"\n{pad} {each},{self.remark()}" for each in items) + f"\n{pad}"
            return f"{{{inside}}}" if is_map else f"[{inside}]"
        if value in ("word", "other", "plain", "two words", "a", "b", "c", "d", "on"):
            return self.rng.choice([value, value, f"'{value}'"])
        return json.dumps(value, ensure_ascii=value != "😀")

    def block(self, value: Any, path: tuple[Any, ...], column: int, prefix: str = "") -> None:
        rng, is_map = self.rng, isinstance(value, dict)
        for key, item in value.items() if is_map else enumerate(value):
            own = (*path, key)
            if not prefix and rng.random() < 0.15:
                self.lines.append((own, ""))
            if not prefix and (remark := self.remark()):
                self.lines.append((path, " " * column + remark.strip()))
            head = (prefix or " " * column) + (f"{self.inline(key)}:" if is_map else "-")
            inner, prefix = " " * (column + self.indent), ""
            if item and isinstance(item, dict | list) and rng.random() < 0.65:
                if not is_map and rng.random() < 0.8:
                    self.block(item, own, column + 2, f"{head} ")
                    continue
                self.lines.append((own, head + self.remark()))
                is_list = is_map and isinstance(item, list)
                self.block(item, own, column + (self.dash_indent if is_list else self.indent))
                continue
            if item == "a\nb\n":
                written = f"{head} |{self.remark()}\n{inner}a\n{inner}b"
            elif item == "two words" and rng.random() < 0.5:
                written = f"{head} {rng.choice(['>-', ''])}\n{inner}two\n{inner}words"
            elif item is None and rng.random() < 0.7:
                written = head + self.remark()
            else:
                written = f"{head} {self.inline(item, inner * (rng.random() < 0.3))}{self.remark()}"
            self.lines += [(own, line) for line in written.split("\n")]


def paths_in(value: Any, path: tuple[Any, ...] = ()) -> list[tuple[Any, ...]]:
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [path, *(each for key in keys for each in paths_in(value[key], (*path, key)))]


def at(value: Any, path: tuple[Any, ...]) -> Any:
    return at(value[path[0]], path[1:]) if path else value


def varied(rng: random.Random, value: Any) -> Any:
    """Shuffled, with an entry more or less."""
    entries = list(value.items() if isinstance(value, dict) else enumerate(value))
    if rng.random() < 0.5:
        rng.shuffle(entries)
    entries = [each for each in entries if rng.random() < 0.8]
    if rng.random() < 0.6:
        entries.insert(rng.randint(0, len(entries)), ("new", some_value(rng)))
    return dict(entries) if isinstance(value, dict) else [each for _, each in entries]


def data_of(text: str) -> Any:
    return YamlFile(text, "file").data


def has_in_order(text: str, lines: list[str]) -> bool:
    remaining = iter(text.splitlines())
    return all(line in remaining for line in lines)


@pytest.mark.parametrize("seed", range(10))
def test_setting_and_unsetting(seed: int) -> None:
    rng = random.Random(seed)
    for _ in range(40):
        data = {key: some_value(rng, 3) for key in rng.sample(KEYS, rng.randint(1, 4))}
        text = (author := Author(rng)).text(data)
        assert data_of(text) == data
        path, wanted, choice = rng.choice(paths_in(data)[1:]), deepcopy(data), rng.random()
        old = at(data, path)
        if choice < 0.3:
            edit: Set | Unset = Unset(path=path)
            del at(wanted, path[:-1])[path[-1]]
        else:
            is_varied = isinstance(old, dict | list) and choice < 0.8
            if isinstance(old, dict) and choice < 0.45:
                path, is_varied = (*path, "new"), False
            edit = Set(path=path, value=varied(rng, old) if is_varied else some_value(rng))
            at(wanted, path[:-1])[path[-1]] = edit.value

        result = edited(text, "pipelines", [edit]).text

        case = f"{edit!r}\n{text}\n---\n{result}"
        assert json.dumps(data_of(result)) == json.dumps(wanted), case
        # Behind a dash, the next entry takes the place of a first one that goes.
        is_in_item = any(isinstance(key, int) for key in path[:-1])
        touched = path[:-1] if is_in_item and isinstance(edit, Unset) else path
        others = [
            line
            for own, line in author.lines
            if line and own[: len(touched)] != touched and own != touched[: len(own)]
        ]
        assert has_in_order(result, others), case
        if "\r\n" in text:
            assert "\n" not in result.replace("\r\n", ""), case
        if isinstance(edit, Set) and not isinstance(old, dict | list):
            assert result.count("# note") == text.count("# note"), case


@pytest.mark.parametrize("in_flow", [False, True])
def test_every_value_reads_back(in_flow: bool) -> None:
    text = "a: {b: 1}\n" if in_flow else "a:\n  b: 1\n"
    for value in SCALARS:
        wanted = {"b": value, "list": [value], str(value): 1}
        result = edited(text, "flows", [Set(path=("a",), value=wanted)]).text
        assert json.dumps(data_of(result)) == json.dumps({"a": wanted})


@pytest.mark.parametrize("seed", range(10))
def test_graph_edits_can_be_undone_and_keep_a_pipeline_sound(seed: int) -> None:
    rng = random.Random(seed)
    activities: dict[str, Any] = {}
    for name in "abcd":
        after = rng.sample(list(activities), rng.randint(0, len(activities)))
        reads = "".join(f"{{{{ activities.{each}.status }}}}" for each in after)
        activities[name] = {"type": "fail", **({"after": after} if after else {}), "message": reads}
    activities["e"] = {"type": "wait"}
    text = Author(rng).text({"activities": activities})
    name = rng.choice("abcd")
    own, last = ("activities", name), ("activities", "e")
    round_trips = [
        (Rename(path=own, name="z"), Rename(path=("activities", "z"), name=name)),
        (Duplicate(paths=[own]), Remove(paths=[("activities", f"{name}_2")])),
        (Add(under=own[:1], type="sql", after=name), Remove(paths=[("activities", "sql")])),
        (
            Link(path=last, source=name, port="failed"),
            Unlink(path=last, source=name, port="failed"),
        ),
    ]
    for forth, back in round_trips:
        changed = edited(text, "pipelines", [forth]).text
        assert changed != text
        Pipeline.parse("p", YamlFile(changed, "p"))
        assert edited(changed, "pipelines", [back]).text == text, changed
    Pipeline.parse("p", YamlFile(edited(text, "pipelines", [Remove(paths=[own])]).text, "p"))


HALF_BUILT = """\
shared: &shared
  retries: 2  # twice
  after: &links [a]
  input: a
GRAPH:
  a:
  b: &b {type: nonsense, after: 7, inputs: {x: a}, then: {inner: {after: {}}}}
  c:
    <<: *shared
    type: sql
    sql: &sql |
      SELECT a.x, {{ activities.a.output FROM a
  d: *b
  e: text
  f: {type: join, left: [a], right: {x: 1}, condition: 3, after: *links}
  g:
    type: switch
    cases: [1]
    on: *sql
    default: text
    after: {a: null, f: [], gone: failed}
  h: {type: union, inputs: [h, a, null, e.x], after: [[a], h]}
  i: {type: split, input: i, branches: []}
"""


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("kind", ["pipelines", "flows"])
def test_a_half_built_file_is_edited_or_clearly_refused(kind: Kind, seed: int) -> None:
    rng, graph = random.Random(seed), "activities" if kind == "pipelines" else "steps"
    text, done = HALF_BUILT.replace("GRAPH", graph), 0
    ports = ["failed", "succeeded"] if kind == "pipelines" else ["input", "inputs", "left"]
    for _ in range(20):
        data = data_of(text)
        names = [*data.get(graph, ()), "gone"]
        path, source = (graph, rng.choice(names)), rng.choice(names)
        anywhere = rng.choice([each for each in paths_in(data) if len(each) > 1])
        type_ = rng.choice(["sql", "if", "split", "join", "flow"])
        edits = [
            Add(under=(graph,), type=type_, after=source, splice=rng.random() < 0.5),
            Remove(paths=[path]),
            Rename(path=path, name=rng.choice(TEXTS)),
            Duplicate(paths=[path, (graph, source)]),
            Link(path=path, source=source, port=rng.choice(ports)),
            Unlink(path=path, source=source, port=rng.choice(ports)),
            Set(path=anywhere, value=some_value(rng)),
            Unset(path=anywhere),
        ]
        try:
            text, done = edited(text, kind, [rng.choice(edits)]).text, done + 1
        except UsageError as error:
            assert "unreadable" not in error.cause and "cannot be written" not in error.cause
    assert done > 5
