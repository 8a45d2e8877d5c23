"""What templates and expressions give, and how their mistakes are explained."""

import datetime as dt
import re

import pytest
from conftest import succeeded
from graphs import OK, define

from lakeway import UsageError


def test_an_expression_that_reads_what_did_not_run_says_so(project):
    reader = {"type": "fail", "after": "a", "message": "{{ activities.a.output.x }}"}
    define(project, {"a": OK | {"disabled": True}, "b": reader})
    assert re.search("p.yml:1: .*The status of a is skipped", project.run("p").error)


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ [{'n': 1}] | map(attribute='n') }}", [1]),
        ("{{ {'a': 1}.items() }}", [["a", 1]]),
        ("{{ {'a': {'b': 1}} }}", {"a": {"b": 1}}),
        ("{{- 1 + 1 -}}", 2),
        ("{{ 1 }}{{ 2 }}", "12"),
        ("{{ {}.items | default('none') }}", "none"),
        ("{{ {'values': 1}['values'] }}", 1),
        ("{{ ([{'b': 1}] | groupby('b'))[0].grouper }}", 1),
        ("{{ vars.nope if 'nope' in vars else 1 }}", 1),
        ("{{ vars.nope if vars.nope is defined else null }}", None),
    ],
)
def test_what_a_template_gives(project, template, value):
    define(project, {"a": {"type": "set", "variables": {"x": template}}})
    assert succeeded(project.run("p")) == succeeded(project.show_run("last")) == {"a": {"x": value}}


def test_a_missing_key_is_never_a_method_of_its_mapping(project):
    define(project, {"a": {"type": "if", "condition": "{'a': 1}.items"}})
    assert "items is not defined" in project.run("p").error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{{ activities.look.output.firstRow }}", "Did you mean first_row"),
        ("{{ activities.load-all.status }}", r"Write activities\['load-all'\]"),
        ("{{ vars.n }}", "stays with each item"),
        ("{{ 1 = 1 }}", "Compare with =="),
        ("{{ 1 && 1 }}", "Write `and`"),
        ("{{ utcnow() }}", "run.started"),
        ("@activity('look').output", "expression of Data Factory"),
    ],
)
def test_validate_explains_what_newcomers_write(project, text, message):
    count = {"add": {"type": "set", "variables": {"n": "{{ vars.n + item }}"}}}
    activities = {
        "look": {"type": "lookup", "sql": "SELECT 1"},
        "load-all": {"type": "set", "variables": {"n": 0}},
        "loop": {"type": "for_each", "after": "load-all", "items": [1], "activities": count},
        "a": {"type": "fail", "after": ["look", "loop"], "message": text},
    }
    define(project, activities)
    with pytest.raises(UsageError, match=message):
        project.validate()


def test_a_default_may_be_a_template_and_digits_are_no_count_of_seconds(project):
    day = {"type": "date", "default": "{{ (run.started - timedelta(days=1)).date() }}"}
    define(project, {"a": OK}, parameters={"day": day})
    run = project.run("p")
    assert run.params == {"day": run.started.date() - dt.timedelta(days=1)}
    assert project.run("p", {"day": "20260131"}).params == {"day": dt.date(2026, 1, 31)}
