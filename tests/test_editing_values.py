"""Setting and unsetting values, with the exact text that results."""

from typing import Any

import pytest
from pydantic import TypeAdapter

from lakeway.core.errors import UsageError
from lakeway.definitions.editing import Edit, Set, Unset, edited


def path_of(dotted: str) -> tuple[str | int, ...]:
    return tuple(int(key) if key.isdigit() else key for key in dotted.split("."))


def after_set(text: str, path: str, value: Any) -> str:
    return edited(text, "pipelines", [Set(path=path_of(path), value=value)]).text


@pytest.mark.parametrize(
    ("text", "path", "value", "expected"),
    [
        ("a:   1   # why\nb: 2\n", "a", 3, "a:   3   # why\nb: 2\n"),
        ("a: 'x'\n", "a", "it's", "a: 'it''s'\n"),
        ("a: x\n", "a", "0042", 'a: "0042"\n'),
        ("a: x\nb: 'y'\n", "a", "{{ z }}", "a: '{{ z }}'\nb: 'y'\n"),
        ("a: {b: x}\n", "a.b", "round(x, 2)", 'a: {b: "round(x, 2)"}\n'),
        ("a: x\n", "a", "żółć, 日本", "a: żółć, 日本\n"),
        ("a: 1\n", "a", True, "a: true\n"),
        ("a: !!str 1\n", "a", 2, "a: 2\n"),
        ("a: !!str\nb: 1\n", "a", "x", "a: x\nb: 1\n"),
        ("a: x  # why\r\n", "a", "b\nc\n", "a: |  # why\r\n  b\r\n  c\r\n"),
        ("a: |  # why\n    b\n\nc: 1\n", "a", "b\nd", "a: |-  # why\n    b\n    d\n\nc: 1\n"),
        ("a: >\n  one two\n  three\n", "a", "one 2 three\n", "a: >\n  one 2\n  three\n"),
        ("a: x\n  # deep\n", "a", "b\nc", 'a: "b\\nc"\n  # deep\n'),
        ("a: |+\n  x\n\nb: 1\n", "c", 2, "a: |+\n  x\n\nb: 1\nc: 2\n"),
        ("a: |\n  x", "b", 1, "a: |-\n  x\nb: 1\n"),
        ("a: 1", "b", 2, "a: 1\nb: 2"),
        ("\ufeffa: 1\n", "a", 2, "\ufeffa: 2\n"),
        ("", "a.b", 1, "a:\n  b: 1\n"),
        ("# soon", "a", 1, "# soon\na: 1\n"),
        ("---\n# soon\n", "a", 1, "---\n# soon\na: 1\n"),
        ("{}\n", "a", 1, "a: 1\n"),
        (
            "a:  # why\nb:\n    c: 1\n",
            "a.x.y",
            1,
            "a:  # why\n    x:\n        y: 1\nb:\n    c: 1\n",
        ),
        ("a: {}  # why\n", "a.b", [1, 2], "a:  # why\n  b: [1, 2]\n"),
        ("a:\n- x\n", "b", ["y"], "a:\n- x\nb:\n- y\n"),
        ("a: [\n  x,  # why\n]\n", "a.1", "y", "a: [\n  x,  # why\n  y,\n]\n"),
        ("a: { b: 1 }\n", "a.c", 2, "a: { b: 1, c: 2 }\n"),
        ("a: {b, c: 1}\n", "a.b", 2, "a: {b: 2, c: 1}\n"),
        ("a: [b: 1]\n", "a.0.c", 2, "a: [{b: 1, c: 2}]\n"),
        ("# top\nactivities: {}\n", "description", "x", "# top\ndescription: x\nactivities: {}\n"),
        ("to: raw.x  # why\n", "to.mode", "merge", "to: {table: raw.x, mode: merge}  # why\n"),
        ("after: [a]\n", "after.b", "failed", "after: {a: succeeded, b: failed}\n"),
        ("key: id\n", "key.1", "day", "key: [id, day]\n"),
        (
            "type: cast\ncolumns:\n  d: date\n",
            "columns.d.format",
            "dd/MM",
            "type: cast\ncolumns:\n  d: {type: date, format: dd/MM}\n",
        ),
        (
            "a:\n  d: 2026-01-31\n  f: 1.0\n  n: 1\n",
            "a",
            {"d": "2026-01-31", "f": 1, "n": 2},
            "a:\n  d: 2026-01-31\n  f: 1.0\n  n: 2\n",
        ),
        ("a:\n  b: 'x' # one\n  c: 2\n", "a", {"z": "x", "c": 2}, "a:\n  z: 'x' # one\n  c: 2\n"),
        (
            "a:\n  # on b\n  b: 1 # one\n\n  c: 2\n",
            "a",
            {"c": 2, "b": 1},
            "a:\n  c: 2\n\n  # on b\n  b: 1 # one\n",
        ),
        ("a: &x 1\n", "a", 2, "a: &x 2\n"),
        ("a: &x 1\nb: *x  # why\n", "b", 2, "a: &x 1\nb: 2  # why\n"),
        ("a: &x {k: 1}\nb: *x\n", "b.j", 2, "a: &x {k: 1}\nb:\n  k: 1\n  j: 2\n"),
        (
            "a: &x\n  k: 1\nb:\n  j: 1\n  <<: *x\n",
            "b.k",
            2,
            "a: &x\n  k: 1\nb:\n  j: 1\n  <<: *x\n  k: 2\n",
        ),
        ("a: &x {k: 1}\nb: {<<: [*x], k: 2}\n", "a.k", 3, "a: &x {k: 3}\nb: {<<: [*x], k: 2}\n"),
    ],
)
def test_set(text: str, path: str, value: Any, expected: str) -> None:
    assert after_set(text, path, value) == expected


@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("a: 1\n", "b.c.0", "a: 1\n"),
        ("a: 1\n", "a", ""),
        ("a: 1\n# stays\nb: 2  # goes\nc: 3\n", "b", "a: 1\n# stays\nc: 3\n"),
        ("a: 1\n\nb: 2\n\nc: 3\n", "b", "a: 1\n\nc: 3\n"),
        ("a:  # why\n  # stays\n  b: 1\n", "a.b", "a: {}  # why\n  # stays\n"),
        ("a: {b: 1, c: 2}\n", "a.b", "a: {c: 2}\n"),
        ("a:\n  - b: 1\n    c: 2\n", "a.0.b", "a:\n  - c: 2\n"),
        ("a:\n  - x # one\n  - x # two\n", "a.0", "a:\n  - x # two\n"),
        ("a: [x, # one\n    y] # end\n", "a.1", "a: [x # one\n    ] # end\n"),
    ],
)
def test_unset(text: str, path: str, expected: str) -> None:
    assert edited(text, "pipelines", [Unset(path=path_of(path))]).text == expected


@pytest.mark.parametrize(
    ("text", "edit", "message"),
    [
        ("a: &x 1\nb: *x\n", Set(path=("a",), value=2), "b would be wrong, since an alias"),
        ("a: &x {k: 1}\nb: {<<: *x}\n", Set(path=("a", "j"), value=2), "b.j would be wrong"),
        ("a: &x {k: 1}\nb: {<<: *x}\n", Unset(path=("b", "k")), "b.k would be wrong"),
        ("a: &x 1\nb: *x\n", Unset(path=("a",)), "would remove an anchor"),
        ("a: 1\n", Set(path=("a", "b"), value=2), "a is a single value"),
        ("a: [1]\n", Set(path=("a", 5), value=2), "has no item 5"),
        ("a: 1\n", Set(path=("<<",), value={"b": 1}), "cannot be written"),
        ("a: [\n", Set(path=("a",), value=2), "not valid YAML"),
        ("- a\n", Set(path=("a",), value=2), "expected keys with values"),
    ],
)
def test_refusals(text: str, edit: Edit, message: str) -> None:
    with pytest.raises(UsageError, match=message):
        edited(text, "pipelines", [edit])


def test_edits_come_as_json() -> None:
    edits = TypeAdapter(list[Edit]).validate_json(
        '[{"op": "set", "path": ["a", 0, "1"], "value": null}, {"op": "unset", "path": ["b"]}]'
    )
    assert edited("b: 1\n", "flows", edits).text == "a:\n  - 1: null\n"
