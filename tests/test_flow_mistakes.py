"""A mistake in a flow is named before any row is read."""

import re

import pytest
from test_flows import ROWS, SOURCE

from lakeway import UsageError


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("type: filter, input: rows, where: nmae = 1", r"it.where: .*no column nmae.*mean name"),
        ("type: derive, input: rows, columns: {a: id, b: idd}", r"it.columns.b: .*idd.*mean id"),
        ("type: select, input: rows, drop: nam", r"it.drop: rows has no column nam.*mean name"),
        ("type: sort, input: rows, order_by: nmae DESC", r"it.order_by.*nmae.*mean name"),
        ("type: aggregate, input: rows, group_by: ide", r"it.group_by: .*ide.*mean id"),
        ("type: aggregate, input: rows, group_by: id, columns: {n: name}", r"it.*name"),
        ("type: join, left: rows, right: rows, on: idd", r"it.on: .*idd.*mean id"),
        (
            "type: join, left: rows, right: rows, condition: left.nam = 1",
            r"it.condition.*mean name",
        ),
        ("type: join, left: rows, right: rows, on: a = b", r"it.on: .*`condition`"),
        ("type: join, left: rows, right: rows", r"it.on: nothing says which rows pair"),
        ("type: sql, sql: SELECT nmae FROM rows", r"it.sql: .*nmae.*mean name"),
        ("type: sql, sql: DELETE FROM t", r"it.sql: .*one query"),
        ("type: filter, input: rows, where: 'id = = 1'", r"it.where: "),
        ("type: filter, input: rows, where: uper(name) = 'A'", r"it.where: .*uper"),
        ("type: filter, input: row, where: id = 1", r"it.input: no step is named row.*mean rows"),
        ("type: filter, input: it, where: id = 1", r"it: these read each other"),
        ("type: filter, input: rows, wher: id = 1", r"it.wher: .*mean where"),
        ("type: fliter, input: rows", r"it.type: .*mean filter"),
        ("type: filter, input: rows, where: 'id = {{ params.x }}'", r"it.where: params.x is not"),
        ("type: cast, input: rows, columns: {id: strng}", r"it.columns.id"),
        ("type: flatten, input: rows, column: id", r"it.column: id is INT"),
        ("type: select, input: rows, rename: {id: NAME}", r"it: .*two columns named"),
        ("type: source, table: nope", r"it.table: there is no table"),
        ("type: source, table: t, watermark: id", r"it.watermark: .*`copy`"),
        ("type: sink, input: rows, to: t", r"it.to.*mode"),
        ("type: sink, input: rows, to: {table: t, mode: merge, key: idd}", r"it.to.key: .*mean id"),
        ("type: aggregate, input: rows, columns: {n: id}", r"it.columns.n: id is neither"),
        ("type: derive, input: rows, columns: {n: sum(id)}", r"it.columns.n: sum needs many"),
        ("type: filter, input: rows, where: rank() OVER (ORDER BY id) = 1", r"it.where: .*`rank`"),
        ("type: filter, input: rows, where: id", r"it.where: .*true or false"),
        ("""type: filter, input: rows, where: '"name" = 1'""", r"it.where: .*Write `name`"),
        ("""type: sort, input: rows, order_by: "'id' DESC" """, r"it.order_by: .*identifier"),
        ("type: split, input: rows, branches: {other: id = 1}", r"it.branches.other"),
        ("type: cast, input: rows, columns: {id: {type: string, format: 0.00}}", r"it.*quotes"),
        ("type: flow, flow: f", r"it.flow: flows call each other"),
    ],
)
def test_a_mistake_names_its_line_its_step_and_its_field(project, step, message):
    project.flow(f"{SOURCE}it: {{{step}}}")
    with pytest.raises(UsageError) as raised:
        project.preview("f", "it")
    assert re.search(rf"flows/f.yml:3: steps.{message}", str(raised.value))


def test_validate_checks_columns_where_the_tables_exist(project):
    project.flow("rows: {type: source, table: t}\nit: {type: filter, input: rows, where: nam = 1}")
    project.validate()
    project.sql(f"CREATE TABLE t AS {ROWS}")
    assert "Did you mean name" in project.cli("validate", status=2).stderr
    project.pipeline("a: {type: flow, flow: g}", "f")
    assert "there is no flow g" in project.cli("validate", status=2).stderr
