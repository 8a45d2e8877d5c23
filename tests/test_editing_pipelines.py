"""Editing a pipeline's graphs, with the exact text that results."""

import pytest

from lakeway.core.errors import UsageError
from lakeway.definitions.editing import (
    Add,
    Duplicate,
    Edit,
    Link,
    Move,
    Remove,
    Rename,
    Set,
    Unlink,
    edited,
)
from lakeway.definitions.yaml_file import composed

MAIN = ("activities",)
A, B, LOOP = (*MAIN, "a"), (*MAIN, "b"), (*MAIN, "loop")
TEXT = """\
activities:
  a:
    type: lookup  # first

  # For each row.
  loop:
    type: for_each
    after: a
    items: activities.a.output.rows
    activities:
      one: {type: wait, seconds: "{{ items.loop.n }}"}
      two: {type: wait, after: [one]}  # last
"""


def after(text: str, *edits: Edit) -> str:
    return edited(text, "pipelines", edits).text


def test_a_pipeline_from_nothing() -> None:
    result = edited(
        "activities: {}\n",
        "pipelines",
        [
            Add(under=MAIN, type="sql", settings={"sql": "SELECT 1\nFROM t\n"}),
            Add(under=MAIN, type="switch", after="sql"),
            Add(under=(*MAIN, "switch", "cases", "EU"), type="sql"),
            Rename(path=(*MAIN, "switch"), name="region"),
            Add(under=("on_failure",), type="fail", name="sql"),
        ],
    )
    assert (
        result.text
        == """\
activities:
  sql:
    type: sql
    sql: |
      SELECT 1
      FROM t
  region:
    type: switch
    after: [sql]
    cases:
      EU:
        sql_2:
          type: sql
on_failure:
  sql_3:
    type: fail
"""
    )
    region = (*MAIN, "region")
    inner = (*region, "cases", "EU", "sql_2")
    assert result.created == [(*MAIN, "sql"), region, inner, ("on_failure", "sql_3")]


def test_a_new_activity_looks_like_its_neighbours() -> None:
    assert after(TEXT, Add(under=MAIN, type="wait")) == TEXT + "\n  wait:\n    type: wait\n"
    inner = Add(under=(*LOOP, "activities"), type="wait", after="two")
    assert after(TEXT, inner) == TEXT + "      wait: {type: wait, after: [two]}\n"


def test_remove() -> None:
    without_a = TEXT.replace("  a:\n    type: lookup  # first\n\n", "").replace(
        "    after: a\n", ""
    )
    assert after(TEXT, Remove(paths=[A])) == without_a
    everything = Remove(paths=[A, LOOP, (*LOOP, "activities", "one")])
    assert after(TEXT, everything) == "activities: {}\n  # For each row.\n"


def test_duplicate() -> None:
    assert (
        after(TEXT, Duplicate(paths=[A, LOOP]))
        == TEXT.replace("# first\n", "# first\n\n  a_2:\n    type: lookup  # first\n")
        + """
  loop_2:
    type: for_each
    after: a_2
    items: activities.a_2.output.rows
    activities:
      one_2: {type: wait, seconds: "{{ items.loop_2.n }}"}
      two_2: {type: wait, after: [one_2]}  # last
"""
    )


def test_a_copy_takes_no_anchor() -> None:
    text = "activities:\n  a: &x {type: wait}\n  b: *x\n"
    expected = "activities:\n  a: &x {type: wait}\n  a_2: {type: wait}\n  b: *x\n  b_2: *x\n"
    assert after(text, Duplicate(paths=[A, B])) == expected


@pytest.mark.parametrize(
    ("name", "before", "expected"),
    [
        ("z", "after: a", "after: z"),
        ("z", "after: ['a', aa]", "after: ['z', aa]"),
        ("z", "after: {a: [failed], c: skipped}", "after: {z: [failed], c: skipped}"),
        ("1", "after:\n      - a  # why", 'after:\n      - "1"  # why'),
        (
            "z",
            "condition: activities.a.status == 'activities.a'",
            "condition: activities.z.status == 'activities.a'",
        ),
        ("z", "x: activities.a {{ activities.aa }} {{ x.activities.a }}", None),
        ("z", "x: a {# {{ activities.a }}#}{% raw %}{{ activities.a }}{% endraw %}", None),
        ("z", "description: a {{ activities.a }}", None),
        ("z", 'x: a {% if activities["a"] %}', 'x: a {% if activities["z"] %}'),
        ("z", "x: a {{ '}}' ~ activities.a }}", "x: a {{ '}}' ~ activities.z }}"),
        (
            "z",
            "x: a {{ 'a' in activities and activities.get('a') }}",
            "x: a {{ 'z' in activities and activities.get('z') }}",
        ),
        (
            "z",
            "x: a {{ activities.l.output.results[0].a }}",
            "x: a {{ activities.l.output.results[0].z }}",
        ),
        (
            "z",
            "x: a {{ activities.l.output.results | map(attribute='a.n') }}",
            "x: a {{ activities.l.output.results | map(attribute='z.n') }}",
        ),
        ("z-1", "x: '{{ activities.a.output }}'", "x: '{{ activities[''z-1''].output }}'"),
        (
            "z z",
            "x: >\n      {{ activities.a }}\n      and on",
            "x: >\n      {{ activities['z z'] }}\n      and on",
        ),
    ],
)
def test_references_follow_a_rename(name: str, before: str, expected: str | None) -> None:
    text = "activities:\n  {}: {{}}\n  b:\n    type: if\n    {}\n"
    result = after(text.format("a", before), Rename(path=A, name=name))
    assert result == text.format(name, expected or before)


def test_a_rename_passes_through_anchors() -> None:
    text = "activities:\n  a:\n  b: &x {after: &y [a]}\n  c: {<<: *x}\n  d: {after: *y}\n"
    expected = text.replace("  a:", "  z:").replace("[a]", "[z]")
    assert after(text, Rename(path=A, name="z")) == expected


@pytest.mark.parametrize(
    ("before", "port", "expected"),
    [
        ("", "succeeded", "    after: [a]\n"),
        ("    after: [c]  # why\n", "succeeded", "    after: [c, a]  # why\n"),
        ("    after: [c]  # why\n", "failed", "    after: {c: succeeded, a: failed}  # why\n"),
        ("    after: {a: failed}\n", "skipped", "    after: {a: [failed, skipped]}\n"),
        ("    after: {c: succeeded}\n", "succeeded", "    after: {c: succeeded, a: succeeded}\n"),
        (
            "    after:\n      - c  # why\n",
            "failed",
            "    after:\n      c: succeeded  # why\n      a: failed\n",
        ),
    ],
)
def test_link_and_unlink(before: str, port: str, expected: str) -> None:
    text = "activities:\n  a:\n  c:\n  b:\n    type: wait\n{}    seconds: 1\n"
    link = Link(path=B, source="a", port=port)
    assert after(text.format(before), link, link) == text.format(expected)
    assert after(text.format(expected), Unlink(path=B, source="a", port=port)) == text.format(
        before
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Link(path=A, source="loop", port="failed"), "would make a cycle"),
        (Link(path=A, source="a", port="failed"), "would make a cycle"),
        (Link(path=A, source="one", port="failed"), "not beside a"),
        (Link(path=LOOP, source="a", port="done"), "no condition"),
        (Rename(path=A, name="two"), "another activity is named two"),
        (Rename(path=A, name="x/y"), "not a valid name"),
        (Rename(path=A, name="on_failure"), "not a valid name"),
        (Remove(paths=[B]), "there is no activity at activities.b"),
        (Add(under=(*A, "then"), type="sql"), "cannot hold a new activity"),
    ],
)
def test_refusals(edit: Edit, message: str) -> None:
    with pytest.raises(UsageError, match=message):
        after(TEXT, edit)


@pytest.mark.parametrize("edit", [Rename(path=A, name="z"), Remove(paths=[A])])
def test_many_references_cost_one_parse(edit: Edit) -> None:
    reader = "  b{}:\n    after: [a]\n    x: a {{{{ activities.a.status }}}}\n"
    text = "activities:\n  a:\n" + "".join(map(reader.format, range(200)))
    composed(text)
    before = composed.cache_info().misses
    after(text, edit)
    assert composed.cache_info().misses == before + 1


def test_a_moved_activity_keeps_its_text_and_the_links_that_go_with_it() -> None:
    text = """\
activities:
  a: {type: wait}
  # Why.
  b:
    type: sql   # how
    after: [a]
    sql: |
      SELECT 1

        FROM t
  c: {type: wait,  after: [a, b]}
  d: {type: wait, after: [a, c]}
  loop:
    type: until
"""
    inside = (*LOOP, "activities")
    result = edited(text, "pipelines", [Move(paths=[B, (*MAIN, "c")], under=inside)])
    assert result.created == [(*inside, "b"), (*inside, "c")]
    assert (
        result.text
        == """\
activities:
  a: {type: wait}
  d: {type: wait, after: [a]}
  loop:
    type: until
    activities:
      # Why.
      b:
        type: sql   # how
        sql: |
          SELECT 1

            FROM t
      c: {type: wait,  after: [b]}
"""
    )
    back = after(TEXT, Move(paths=[(*inside, "two")], under=("on_failure",)))
    assert back.endswith('.n }}"}\non_failure:\n  two: {type: wait}  # last\n')
    assert after("activities: {a: {}, loop: {type: until}}", Move(paths=[A], under=inside)) == (
        "activities: {loop: {type: until, activities: {a: {}}}}"
    )
    with pytest.raises(UsageError, match="loop cannot be inside itself"):
        after(TEXT, Move(paths=[LOOP], under=inside))


def test_references_follow_a_parameters_new_name() -> None:
    text = """\
parameters:
  least: {default: 1}  # why
  most: {}
activities:
  a:
    type: if
    condition: params.least < params.most and 'params.least'
    then:
      b: {type: sql, sql: "SELECT {{ params['least'] }} AS least, {{ item.params.least }}"}
"""
    renamed = Set(path=("parameters",), value={"low": {"default": 1}, "most": {}})
    assert after(text, renamed) == (
        text.replace("least:", "low:").replace("least <", "low <").replace("['least", "['low")
    )
