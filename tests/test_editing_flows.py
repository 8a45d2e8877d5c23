"""Editing a flow's graph, with the exact text that results."""

import pytest

from lakeway.core.errors import UsageError
from lakeway.definitions.editing import (
    Add,
    Duplicate,
    Edit,
    Link,
    Remove,
    Rename,
    Set,
    Unlink,
    edited,
)

STEPS = ("steps",)
ORDERS, PAID, BOTH, SIZE, LAST = ((*STEPS, n) for n in ("orders", "paid", "both", "size", "last"))
TEXT = """\
steps:
  orders: {type: source, table: raw.orders}
  paid: {type: filter, input: orders, where: paid}
  people: {type: source, table: raw.people}
  both:
    type: join
    left: paid  # ours
    right: people
    condition: paid.who = people.id AND left.paid
  size: {type: split, input: both, branches: {large: n > 9}}
  last:
    type: sql
    inputs: [size.large]
    sql: SELECT large.n FROM large
"""


def after(text: str, *edits: Edit) -> str:
    return edited(text, "flows", edits).text


def changed(*pairs: tuple[str, str]) -> str:
    text = TEXT
    for old, new in pairs:
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


def test_rename() -> None:
    assert after(TEXT, Rename(path=PAID, name="z"), Rename(path=SIZE, name="s")) == changed(
        ("  paid:", "  z:"),
        ("left: paid", "left: z"),
        ("paid.who", "z.who"),
        ("  size:", "  s:"),
        ("size.large", "s.large"),
    )


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        (
            "SELECT paid.*, paid, 'paid.x' FROM PAID -- paid.x",
            "SELECT z.*, paid, 'paid.x' FROM z -- paid.x",
        ),
        (
            "SELECT `paid`.a.b, {{ vars.paid.x }} FROM `paid`",
            "SELECT `z`.a.b, {{ vars.paid.x }} FROM `z`",
        ),
        ("SELECT paid.x FROM paid AS paid", "SELECT paid.x FROM z AS paid"),
        ("SELECT paid.x FROM paid p", "SELECT paid.x FROM z p"),
        ("SELECT paid.x, z.x FROM paid, t z", "SELECT paid.x, z.x FROM z AS paid, t z"),
        ("SELECT f(a, paid -> paid.x) FROM paid", "SELECT f(a, paid -> paid.x) FROM z"),
        ("SELECT paid.x FROM paid WHERE (", "SELECT z.x FROM z WHERE ("),
        ("SELECT paid.x FROM paid WHERE 'paid.x", "SELECT z.x FROM z WHERE 'paid.x"),
        ("SELECT paid.x FROM raw.paid", None),
        ("SELECT paid.x FROM paid.t AS paid", None),
        ("WITH paid AS (SELECT 1 x) SELECT paid.x FROM paid", None),
    ],
)
def test_sql_follows_a_rename(before: str, expected: str | None) -> None:
    text = "steps:\n  {}:\n  q:\n    type: sql\n    query: |\n      {}\n"
    result = after(text.format("paid", before), Rename(path=PAID, name="z"))
    assert result == text.format("z", expected or before)


def test_a_subquery_follows_and_a_struct_does_not() -> None:
    text = """\
steps:
  {0}: {{type: parse, into: paid}}
  a: {{type: select, input: {0}, columns: [paid.x]}}
  b:
    type: filter
    where: id IN (SELECT {1}.id FROM {1})
"""
    result = after(text.format("paid", "paid"), Rename(path=PAID, name="z z"))
    assert result == text.format("z z", "`z z`")


def test_a_join_keeps_the_column_names_that_are_in_use() -> None:
    text = TEXT.replace("n > 9", "people_n > 9")
    result = after(text, Rename(path=(*STEPS, "people"), name="z"))
    assert "z.id AND left.paid\n    prefix: people_\n" in result


def test_splice() -> None:
    add = Add(under=STEPS, type="sort", name="z", after="paid", splice=True, settings={"by": "n"})
    assert after(TEXT, add) == changed(
        ("  people:", "  z: {type: sort, input: paid, by: n}\n  people:"),
        ("left: paid", "left: z"),
        ("paid.who", "z.who"),
    )


def test_splice_behind_a_branch() -> None:
    add = Add(under=STEPS, type="sort", name="z", after="size.large", splice=True)
    assert after(TEXT, add) == changed(
        ("  last:", "  z: {type: sort, input: size.large}\n  last:"),
        ("[size.large]", "[z]"),
        ("large.n FROM large", "z.n FROM z"),
    )


def test_readers_of_a_removed_step_read_its_input() -> None:
    assert after(TEXT, Remove(paths=[PAID, SIZE])) == changed(
        ("  paid: {type: filter, input: orders, where: paid}\n", ""),
        ("  size: {type: split, input: both, branches: {large: n > 9}}\n", ""),
        ("left: paid", "left: orders"),
        ("paid.who", "orders.who"),
        ("[size.large]", "[both]"),
        ("large.n FROM large", "`both`.n FROM `both`"),
    )


def test_with_no_input_left_the_links_go() -> None:
    result = after(TEXT, Remove(paths=[PAID, ORDERS]))
    assert result == "".join(
        line for line in TEXT.splitlines(True) if "orders" not in line and "left:" not in line
    )


def test_two_inputs_that_become_one_stay_apart() -> None:
    text = """\
steps:
  a: {type: source}
  paid: {type: filter, input: a}
  j: {type: join, left: a, right: paid, condition: a.x = paid.y}
  q: {type: sql, sql: SELECT paid.x FROM a JOIN paid}
  u: {type: union, inputs: [a, paid]}
"""
    assert (
        after(text, Remove(paths=[PAID]))
        == """\
steps:
  a: {type: source}
  j: {type: join, left: a, right: a, condition: left.x = right.y}
  q: {type: sql, sql: SELECT paid.x FROM a JOIN a AS paid}
  u: {type: union, inputs: [a]}
"""
    )


def test_sql_that_comes_to_read_a_branch_lists_it() -> None:
    text = "steps:\n  paid: {type: sort, input: s.big}\n  q: {type: sql, sql: SELECT * FROM paid}\n"
    expected = "steps:\n  q: {type: sql, inputs: [s.big], sql: SELECT * FROM big}\n"
    assert after(text, Remove(paths=[PAID])) == expected


def test_duplicate() -> None:
    copy = """\
  both_2:
    type: join
    left: paid_2  # ours
    right: people
    condition: paid_2.who = people.id AND left.paid
"""
    assert after(TEXT, Duplicate(paths=[PAID, BOTH])) == changed(
        ("  people:", "  paid_2: {type: filter, input: orders, where: paid}\n  people:"),
        ("  size:", f"{copy}  size:"),
    )


def test_link_and_unlink() -> None:
    assert after(
        TEXT,
        Link(path=BOTH, source="orders", port="left"),
        Link(path=LAST, source="size.other", port="inputs"),
        Unlink(path=LAST, source="size.large", port="inputs"),
        Unlink(path=PAID, source="orders", port="input"),
    ) == changed(
        ("left: paid", "left: orders"), ("size.large", "size.other"), (" input: orders,", "")
    )


def test_a_called_flow_takes_inputs_by_source() -> None:
    text = "steps:\n  a:\n  last: {type: flow}\n"
    linked = after(text, Link(path=LAST, source="a", port="inputs.rows"))
    assert linked == "steps:\n  a:\n  last: {type: flow, inputs: {rows: a}}\n"
    assert after(linked, Unlink(path=LAST, source="a", port="inputs")) == text


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Link(path=PAID, source="last", port="input"), "would make a cycle"),
        (Link(path=LAST, source="size", port="inputs"), "size has branches"),
        (Link(path=PAID, source="people", port="left"), "paid has no input left"),
        (Link(path=PAID, source="peple", port="input"), "no step is named peple"),
        (Rename(path=PAID, name="Orders"), "another step is named Orders"),
        (Rename(path=PAID, name="a.b"), "not a valid name"),
        (Add(under=STEPS, type="source", after="paid"), "a source reads no step"),
    ],
)
def test_refusals(edit: Edit, message: str) -> None:
    with pytest.raises(UsageError, match=message):
        after(TEXT, edit)


def test_readers_follow_a_renamed_branch() -> None:
    text = """\
steps:
  size: {type: split, branches: {big: n > 9, small: n < 1}}
  a: {type: union, inputs: [size.big, size.small, size.other]}
"""
    at = ("steps", "size")
    edits = [
        Set(path=(*at, "branches"), value={"large": "n > 9", "small": "n < 1"}),
        Set(path=(*at, "branches"), value={"small": "n < 1", "large": "n > 9"}),
        Set(path=(*at, "otherwise"), value="middle"),
    ]
    assert "[size.large, size.small, size.middle]" in edited(text, "flows", edits).text


def test_templates_follow_a_parameters_new_name() -> None:
    text = "parameters: {NAME: {}}\nsteps:\n  a:\n    where: params.n < {{ params.NAME }}\n"
    renamed = Set(path=("parameters",), value={"m": {}})
    assert after(text.replace("NAME", "n"), renamed) == text.replace("NAME", "m")
