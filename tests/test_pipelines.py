import datetime as dt
import random
from textwrap import dedent

import pytest
from conftest import Workspace, statuses

from lakeway import UsageError


def pipeline(project, text):
    project.write("pipelines/p.yml", dedent(text))


def test_activities_read_variables_parameters_and_earlier_outputs(project):
    project.write("lakeway.yml", "environments:\n  dev:\n    variables: {landing: in, more: true}")
    project.write("in/a.csv", "id;n\n1;2\n3;4\n")
    pipeline(
        project,
        """
        parameters:
          day: {type: date, default: 2026-01-05}
          items: {type: int}
          branch: {default: 0042}
        activities:
          audit:
            type: sql
            after: orders
            sql: >
              SELECT {{ params.day }} AS day, 1-{{ params.items }} AS n, {{ params.branch }} AS b,
              {{ activities.orders.output.rows }} AS loaded FROM {{ 'raw.orders' | identifier }}
          orders:
            type: load
            source: "{{ vars.landing }}/*.csv"
            options: {sep: ";"}
            to: {table: raw.orders, merge_schema: "{{ vars.more }}"}
        """,
    )
    run = Workspace(project.path).run("p", {"items": "-5"})
    assert run.status == "succeeded"
    first_row = {"day": dt.date(2026, 1, 5), "n": 6, "b": "0042", "loaded": 2}
    assert run.activities["audit"].output == {"rows": 2, "first_row": first_row}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.every_target
def test_a_value_stays_a_value_wherever_it_stands_in_sql(project, seed):
    pipeline(
        project,
        """
        parameters: {v: {type: string}}
        activities:
          a:
            type: sql
            sql: |
              SELECT {{ params.v }} AS bare, '<{{ params.v }}>' AS single, -- {{ params.v }}
                "{{ params.v }}" AS `x{{ params.v }}` /* {{ params.v }} */ FROM range(1)
        """,
    )
    parts = [
        "'",
        '"',
        "`",
        "\\",
        "\n",
        ";",
        "--",
        "*/",
        " OR 1=1",
        "{{ 7 }}",
        "é",
        "%",
        "\\u0041",
    ]
    chance = random.Random(seed)
    for value in ("".join(chance.choices(parts, k=6)) for _ in range(10)):
        activity = project.run("p", {"v": value}).activities["a"]
        expected = {"bare": value, "single": f"<{value}>", f"x{value}": value}
        assert activity.output.get("first_row") == expected, activity.error


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT * FROM range(5) WHERE id IN ({{ [1, 2] }})", 2),
        ("SELECT * FROM range(5) WHERE id NOT IN {{ [1, 2] }}", 3),
        ("SELECT * FROM range(5) WHERE id NOT IN ({{ [] }})", 5),
        ("SELECT explode({{ [1, 2] }})", 2),
        ("{% set x %}{{ 1 }}{% endset %}SELECT 1 WHERE {{ x }} = '1' AND '{{ true }}' = 'true'", 1),
    ],
)
@pytest.mark.every_target
def test_lists_and_captured_text_in_sql(project, sql, rows):
    pipeline(project, f"activities:\n  a:\n    type: sql\n    sql: |\n      {sql}")
    activity = project.run("p").activities["a"]
    assert activity.output.get("rows") == rows, activity.error


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("activities.a.output.first_row.nope", "nope is not defined"),
        ("run.id.__class__.x", "unsafe"),
    ],
)
def test_a_failing_expression_fails_its_activity(project, expression, message):
    pipeline(
        project,
        f"""
        activities:
          a: {{type: sql, sql: SELECT 1}}
          b: {{type: sql, after: a, sql: "SELECT {{{{ {expression} }}}}"}}
        """,
    )
    assert message in project.run("p").activities["b"].error


def test_parameters_are_checked_before_anything_runs(project):
    pipeline(
        project, "parameters: {count: {type: int}}\nactivities: {a: {type: sql, sql: SELECT 1}}"
    )
    for params, message in [
        ({}, "count has no value"),
        ({"cuont": 1}, "Did you mean count"),
        ({"count": "x"}, "'x' is not of type int"),
    ]:
        with pytest.raises(UsageError, match=message):
            project.run("p", params)


LOAD = "activities:\n  a:\n    type: load\n    source: a.csv\n    to: {table: t}\n"
SQL = "activities:\n  a:\n    type: sql\n    sql: SELECT 1\n"
LOOP = SQL + "  loop:\n    type: for_each\n    items: [1]\n    activities:\n"
READS = '      b: {{type: set, variables: {{v: "{{{{ {} }}}}"}}}}\n'
AFTER = '  c: {{type: fail, after: loop, message: "{{{{ {} }}}}"}}\n'
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            LOAD + "    patern: x\n",
            r"p.yml:6: activities.a.patern: unknown key. Did you mean pattern",
        ),
        (LOAD + "    aftr: x\n", r"p.yml:6: .*Did you mean after"),
        (LOAD.replace("table", "tabel"), r"p.yml:5: .*Did you mean table"),
        (LOAD.replace("load", "lode"), r"p.yml:3: .*Did you mean load"),
        (LOAD.replace("    source: a.csv\n", ""), r"p.yml:2: activities.a.source: .*required"),
        (LOAD + "    options:\n      hedaer: true\n", r"p.yml:7: .*Did you mean header"),
        (LOAD + "    columns: {a: DECIMAL(5,2)}\n", r"p.yml:6: .*splits a value at its commas"),
        (LOAD + "    source: b.csv\n", r"p.yml:6: the key source is given twice"),
        (LOAD.replace("a.csv", "{{ vars.x }}"), r"p.yml:4: .*needs quotes"),
        (LOAD.replace("a.csv", "{{ vars.x }}/a.csv"), r"p.yml:4: .*needs quotes"),
        (LOAD.replace("    to", "\tto"), r"p.yml:5: .*tabs"),
        (SQL + "    after: [b]\n", r"p.yml:5: .*no activity is named b"),
        (SQL + "    after: {a: done}\n", r"p.yml:5: .*'succeeded', 'failed'"),
        (SQL + "    after: [a]\n", r"p.yml:5: .*wait for each other: a -> a"),
        (SQL.replace("1", "{{ params.x }}"), r"p.yml:4: .*params.x is not defined"),
        (SQL.replace("1", "{{ param.x }}"), r"p.yml:4: .*Did you mean params"),
        (SQL.replace("1", "{{ 1 + }}"), r"p.yml:4: .*bad expression"),
        (SQL.replace("1", "{{ activities.a.output }}"), r"cannot read its own output"),
        (SQL + "parameters:\n  n: {type: int, default: x}\n", r"p.yml:6: .*not of type int"),
        (SQL + "    retries: many\n", r"p.yml:5: activities.a.retries: expected a valid integer"),
        (SQL + "    timeout: soon\n", r"p.yml:5: .*not a length of time"),
        (SQL + "    retrys: 1\n", r"p.yml:5: .*Did you mean retries"),
        (SQL.replace("1", "{{ item }}"), r"p.yml:4: .*only inside a loop"),
        (SQL.replace("1", "{{ run.error }}"), r"p.yml:4: .*run.error is not defined"),
        (SQL.replace("1", "{{ 1 | nofilter }}"), r"p.yml:4: .*No filter named"),
        (SQL + "on_failure:\n  a: {type: fail}\n", r"p.yml:6: .*the same name"),
        (SQL.replace("  a:", "  a/b:"), r"p.yml:2: .*not a valid name"),
        (LOOP + "      b: {type: fail, after: a}\n", r"p.yml:9: .*a is not beside it"),
        (LOOP + "      b: {type: fail, after: b}\n", r"p.yml:9: .*b -> b"),
        (LOOP + "      b: {type: fial}\n", r"p.yml:9: activities.loop.activities.b.type: .*fail"),
        (LOOP + "      - {type: fail}\n", r"p.yml:8: .*expected activities by name"),
        (LOOP + READS.format("activities.a.output"), r"p.yml:9: .*Add a to `after`"),
        (LOOP + READS.format("activities['a'].output"), r"p.yml:9: .*Add a to `after`"),
        (LOOP + READS.format("items.lop"), r"p.yml:9: .*Did you mean loop"),
        (LOOP.replace("[1]", "params.x") + READS.format(1), r"p.yml:7: .*params.x is not"),
        (LOOP + READS.format(1) + AFTER.format("activities.b.output"), r"loop.output.results"),
        (LOOP + READS.format(1) + AFTER.format("activities.loop.count"), r"loop.output.count"),
        (LOOP + READS.format(1) + AFTER.format("vars.v"), r"p.yml:10: .*must be upstream"),
        (SQL + "  b: {type: if, condition: 1 +}\n", r"p.yml:5: .*bad expression"),
        (SQL + "  b: {type: if, condition: true, than: {}}\n", r"p.yml:5: .*Did you mean then"),
        (SQL + "  b: {type: pipeline, pipeline: q}\n", r"p.yml:5: .*no pipeline q"),
        (SQL + "  b: {type: pipeline, pipeline: p}\n", r"p.yml:5: .*call each other.*p -> p"),
        (SQL + "  b: {type: python, function: 'job:go'}\n", r"p.yml:5: .*no file job.py"),
        (SQL + "  b: {type: http, connection: x}\n", r"p.yml:5: .*no connection x"),
        (SQL + "  b: {type: http, path: x}\n", r"p.yml:5: .*needs one address"),
        ("", r"p.yml:1: activities: this key is required"),
        ("- a\n", r"p.yml:1: expected keys with values"),
        pytest.param(BOMB, "past the limit", id="aliases"),
        pytest.param("a: " + "[" * 5000, "past the limit", id="deep"),
    ],
)
def test_validate_names_file_line_and_remedy(project, text, message):
    pipeline(project, text)
    with pytest.raises(UsageError, match=message):
        project.validate()


def test_yaml_as_editors_save_it(project):
    text = "---\nactivities:\n  a: &same\n    type: SQL\n    sql: SELECT 1\n  b:\n    <<: *same\n"
    project.write("pipelines/p.yaml", "\ufeff" + text.replace("\n", "\r\n"))
    assert statuses(project.run("p")) == {"a": "succeeded", "b": "succeeded"}


def test_each_environment_has_its_own_lakehouse(project):
    project.write("lakeway.yml", "environments:\n  dev:\n  test: {catalog: Shop}\n")
    project.write("a.csv", "id\n1\n")
    assert Workspace(project.path, "test").load("a.csv", "t").table == "shop.default.t"
    assert (project.path / "lakehouse-test" / "shop" / "default" / "t").is_dir()
    assert Workspace(project.path).rows("SHOW CATALOGS") == [("main",)]
    with pytest.raises(UsageError, match="Did you mean test"):
        Workspace(project.path, "tset")
