"""Order, status, retries, branches and loops."""

import random
import threading

import pytest
from conftest import statuses, succeeded
from graphs import FAIL, OK, define

from lakeway import UsageError

TRY_CATCH = {"handler": {"a": "failed"}}
DO_IF_ELSE = TRY_CATCH | {"b": {"a": "succeeded"}}
DO_IF_SKIP_ELSE = DO_IF_ELSE | {"dummy": {"b": "skipped"}}


@pytest.mark.parametrize(
    ("afters", "if_a_fails"),
    [(TRY_CATCH, "succeeded"), (DO_IF_ELSE, "failed"), (DO_IF_SKIP_ELSE, "succeeded")],
    ids=["try-catch", "do-if-else", "do-if-skip-else"],
)
@pytest.mark.parametrize("verb", ["run", "debug"])
def test_data_factorys_three_ways_to_handle_an_error(project, afters, if_a_fails, verb):
    others = {name: OK | {"after": after} for name, after in afters.items()}
    for a, status, handler in [(OK, "succeeded", "skipped"), (FAIL, if_a_fails, "succeeded")]:
        define(project, {"a": a, **others})
        run = getattr(project, verb)("p")
        assert (run.status, statuses(run)["handler"]) == (status, handler)


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs_agree_with_the_rules_spelt_out(project, seed):
    chance, nodes, expected = random.Random(seed), {}, {}
    meaning = {"completed": {"succeeded", "failed"}}
    for name in map(str, range(9)):
        after = {
            before: chance.sample(
                ["succeeded", "failed", "skipped", "completed"], chance.randint(1, 2)
            )
            for before in chance.sample(list(nodes), min(len(nodes), chance.randint(0, 2)))
        }
        fails = chance.random() < 0.3
        nodes[name] = (FAIL if fails else OK) | {"after": after}
        is_due = all(
            any(expected[before] in meaning.get(each, {each}) for each in conditions)
            for before, conditions in after.items()
        )
        expected[name] = "skipped" if not is_due else "failed" if fails else "succeeded"

    def is_green(name):
        if expected[name] == "skipped":
            return all(map(is_green, nodes[name]["after"]))
        return expected[name] == "succeeded"

    leaves = [name for name in nodes if not any(name in each["after"] for each in nodes.values())]
    define(project, dict(chance.sample(list(nodes.items()), len(nodes))))
    run = project.run("p")
    assert statuses(run) == expected
    assert run.status == ("succeeded" if all(map(is_green, leaves)) else "failed")


def test_independent_activities_run_side_by_side(project, api):
    meeting = threading.Barrier(3, timeout=30)
    api.answer = lambda _: [meeting.wait()]
    define(project, {name: {"type": "http", "connection": "api"} for name in "abc"})
    assert sorted(each["body"] for each in succeeded(project.run("p")).values()) == [[0], [1], [2]]


@pytest.mark.parametrize("verb", ["run", "debug"])
def test_for_each_runs_exactly_so_many_at_a_time(project, api, verb):
    meeting, inside, most = threading.Barrier(3, timeout=30), [], []

    def answer(request):
        inside.append(request)
        meeting.wait()
        most.append(len(inside))
        meeting.wait()
        inside.remove(request)
        return request.path

    api.answer = answer
    project.pipeline("""
        loop:
          type: for_each
          items: range(9)
          parallel: 3
          activities:
            get: {type: http, connection: api, path: "{{ item * 2 }}"}
        """)
    results = succeeded(getattr(project, verb)("p"))["loop"]["results"]
    assert [each["get"]["body"] for each in results] == [f"/{n * 2}" for n in range(9)]
    assert max(most) == 3


def test_parallel_writers_of_one_table_lose_nothing(project):
    project.sql("CREATE TABLE t (n INT)")
    project.pipeline("""
        loop:
          type: for_each
          items: range(12)
          parallel: 6
          activities:
            add: {type: sql, sql: "INSERT INTO t VALUES ({{ item }})"}
        """)
    assert project.debug("p").changes.tables[0].inserted == 12
    succeeded(project.run("p"))
    assert project.rows() == [(n,) for n in range(12)]


@pytest.mark.parametrize(
    ("settings", "ran", "failed_items"),
    [
        ({}, 5, [1, 3]),
        ({"on_error": "stop"}, 2, [1]),
        ({"break_when": "activities.a.status == 'skipped' and item == 2"}, 3, [1]),
    ],
)
def test_for_each_goes_on_after_a_failure_unless_told_to_stop(project, settings, ran, failed_items):
    inner = {"a": FAIL | {"disabled": "{{ item is even }}"}}
    loop = {"type": "for_each", "items": "range(5)", "parallel": 1, "activities": inner}
    define(project, {"loop": loop | settings})
    run = project.run("p")
    output = run.activities["loop"].output
    assert (run.status, output["count"], output["failed_items"]) == ("failed", ran, failed_items)
    assert "a[1]: boom" in run.error


@pytest.mark.parametrize(
    ("items", "error"),
    [("'abc'", "not a list"), ("{'a': 1}", "not a list"), ("none", "valid list")],
)
def test_for_each_takes_only_a_list(project, items, error):
    define(project, {"loop": {"type": "for_each", "items": items, "activities": {"a": OK}}})
    assert error in project.run("p").error


def test_containers_nest_freely(project):
    project.pipeline("""
        outer:
          type: for_each
          items: [a, b]
          activities:
            count:
              type: until
              condition: index == 1
              activities:
                inner:
                  type: for_each
                  items: [1, 2]
                  activities:
                    which:
                      type: switch
                      on: item
                      cases:
                        1:
                          maybe:
                            type: if
                            condition: items.outer == 'b'
                            then:
                              deep: {type: set, variables: {v: "{{ items.outer }}{{ item }}"}}
                      default:
                        other: {type: wait, seconds: 0}
        """)
    run = project.run("p")
    deep = {name: each for name, each in succeeded(run).items() if name.startswith("deep") and each}
    assert deep == {"deep[1][0][0]": {"v": "b1"}, "deep[1][1][0]": {"v": "b1"}}
    assert (statuses(run)["other[0][1][1]"], statuses(run)["deep[0][1][1]"]) == (
        "succeeded",
        "skipped",
    )


def test_variables_flow_downstream_and_never_race(project):
    project.pipeline("""
        first: {type: set, variables: {x: 1, y: 1}}
        left: {type: set, after: first, variables: {x: "{{ vars.x + 1 }}"}}
        right: {type: set, after: first, variables: {seen: "{{ vars.x }}"}}
        choice:
          type: if
          after: [right, left]
          condition: vars.x == 2
          then:
            taken: {type: set, variables: {y: 5}}
          else:
            untaken: {type: set, variables: {y: 6}}
        loop:
          type: for_each
          after: choice
          items: range(30)
          activities:
            own: {type: set, variables: {w: "{{ vars.x + item }}"}}
            reads: {type: set, after: own, variables: {z: "{{ vars.w }}"}}
        last:
          type: set
          after: loop
          variables:
            all: "{{ [vars.x, vars.y, vars.seen, activities.untaken.status] }}"
            each: "{{ activities.loop.output.results | map(attribute='reads.z') | list }}"
        """)
    last = succeeded(project.run("p"))["last"]
    assert last == {"all": [2, 5, 1, "skipped"], "each": list(range(2, 32))}


def test_until_runs_its_body_first_and_carries_variables(project):
    text = """
        start: {type: set, variables: {n: 0}}
        loop:
          type: until
          after: start
          condition: activities.add.output.n >= GOAL
          max_iterations: 4
          activities:
            add: {type: set, variables: {n: "{{ vars.n + 1 }}"}}
        end: {type: set, after: loop, variables: {n: "{{ vars.n }}"}}
        """
    for goal, rounds in [("0", 1), ("3", 3)]:
        project.pipeline(text.replace("GOAL", goal))
        outputs = succeeded(project.run("p"))
        assert (outputs["loop"], outputs["end"]) == ({"count": rounds}, {"n": rounds})
    project.pipeline(text.replace("GOAL", "6"))
    run = project.run("p")
    assert "still false after 4 rounds" in run.error
    assert succeeded(project.resume(run.id))["end"] == {"n": 6}


@pytest.mark.parametrize(
    ("on_error", "status", "calls"), [("stop", "failed", 1), ("continue", "succeeded", 3)]
)
def test_a_failure_inside_until(project, api, on_error, status, calls):
    api.answer_in_turn((404, {}), {"done": False}, {"done": True})
    inner = {"ask": {"type": "http", "connection": "api"}}
    loop = {"type": "until", "condition": "activities.ask.output.body.done", "on_error": on_error}
    define(project, {"loop": loop | {"activities": inner}})
    assert (project.run("p").status, len(api.requests)) == (status, calls)


@pytest.mark.parametrize(
    ("condition", "branch"),
    [
        (True, "then"),
        ("{{ [] }}", "else"),
        ("{{ 'False' }}", "else"),
        ("1 < 2", "then"),
        ("{{ 'a' }} == 'a'", None),
    ],
)
def test_a_condition_is_never_true_merely_for_being_text(project, condition, branch):
    define(project, {"a": {"type": "if", "condition": condition}})
    activity = project.run("p").activities["a"]
    assert activity.output.get("branch") == branch
    assert branch or "gives the text" in activity.error


def test_retries_until_it_works_and_no_further(project, api):
    api.answer_in_turn((404, {}), (404, {}), "yes", (404, {}), (404, {}), (404, {}))
    define(
        project, {"a": {"type": "http", "connection": "api", "retries": 2, "retry_delay": "1ms"}}
    )
    for status in ("succeeded", "failed"):
        activity = project.show_run(project.run("p").id).activities["a"]
        assert (activity.status, activity.attempts) == (status, 3)
        assert sum("trying again" in line for line in activity.log) == 2


def test_a_containers_retry_repeats_only_what_failed(project, api):
    api.answer_in_turn(0, (404, {}), 2, 1)
    inner = {"a": {"type": "http", "connection": "api", "path": "{{ item }}"}}
    loop = {"type": "for_each", "items": [0, 1, 2], "parallel": 1, "activities": inner}
    define(project, {"loop": loop | {"retries": 1, "retry_delay": 0}})
    results = succeeded(project.run("p"))["loop"]["results"]
    assert [each["a"]["body"] for each in results] == [0, 1, 2]
    assert [each.path for each in api.requests] == ["/0", "/1", "/2", "/1"]


def test_a_timeout_fails_the_attempt_and_stops_what_is_inside(project):
    project.pipeline("""
        slow: {type: wait, seconds: 1h, timeout: 50ms, retries: 1, retry_delay: 0}
        box:
          type: if
          condition: true
          timeout: 200ms
          then:
            inner: {type: wait, seconds: 1h}
            later: {type: wait, seconds: 0, after: {inner: completed}}
        handler: {type: wait, seconds: 0, after: {slow: failed, box: failed}}
        """)
    run = project.run("p")
    assert statuses(run) == {
        "slow": "failed",
        "box": "failed",
        "inner": "cancelled",
        "later": "skipped",
        "handler": "succeeded",
    }
    assert (run.activities["slow"].attempts, run.status) == (2, "succeeded")
    assert "timed out after 0.05 s" in run.activities["slow"].error


@pytest.mark.parametrize(
    ("disabled", "ran", "status"),
    [
        (True, "succeeded", "succeeded"),
        ("failed", "failed", "failed"),
        ("skipped", "skipped", "succeeded"),
    ],
)
def test_a_disabled_activity_is_not_checked_or_run_and_picks_the_branch(
    project, disabled, ran, status
):
    followers = {each: OK | {"after": {"a": each}} for each in ("succeeded", "failed", "skipped")}
    define(
        project,
        {"a": {"type": "sql", "unfinished": "{{ nope }}", "disabled": disabled}, **followers},
    )
    run = project.run("p")
    assert [name for name, each in statuses(run).items() if each != "skipped"] == [ran]
    assert run.status == status


def test_on_failure_runs_after_a_failure_and_never_turns_the_run_green(project):
    handler = {"type": "set", "variables": {"why": "{{ run.error }} {{ activities.a.status }}"}}
    define(project, {"a": FAIL}, on_failure={"tell": handler})
    run = project.run("p")
    assert (run.status, run.activities["tell"].output) == ("failed", {"why": "a: boom failed"})
    define(project, {"a": OK}, on_failure={"tell": handler})
    assert statuses(project.run("p")) == {"a": "succeeded", "tell": "skipped"}


def test_a_pipeline_calls_another_with_typed_parameters(project):
    project.pipeline(
        """
        parameters: {n: {type: int}}
        activities:
          odd: {type: fail, disabled: "{{ params.n != 3 }}"}
          double: {type: set, after: odd, variables: {result: "{{ params.n * 2 }}"}}
        on_failure:
          tidy: {type: wait, seconds: 0}
        """,
        "child",
    )
    text = """
        call: {type: pipeline, pipeline: child, params: GIVEN}
        use: {type: set, after: call, variables: {got: "{{ activities.call.output.vars.result }}"}}
        """
    project.pipeline(text.replace("GIVEN", '{n: "21"}'))
    outputs = succeeded(project.run("p"))
    assert outputs["use"] == {"got": 42} and outputs["call/double"] == {"result": 42}
    project.pipeline(text.replace("GIVEN", "{n: 3}"))
    run = project.run("p")
    assert (run.status, statuses(run)["call/tidy"]) == ("failed", "succeeded")
    for given, message in [
        ("{}", "n has no value"),
        ("{n: 1, m: 2}", "no parameter m"),
        ("{n: x}", "not of type int"),
    ]:
        project.pipeline(text.replace("GIVEN", given))
        with pytest.raises(UsageError, match=f"p.yml:3: .*{message}"):
            project.validate()


def test_a_pipeline_named_by_a_template_cannot_call_itself(project):
    project.pipeline('call: {type: pipeline, pipeline: "{{ run.pipeline }}"}')
    assert "call each other" in project.run("p").error


def test_the_runs_error_names_every_failure(project):
    define(project, {"a": FAIL, "b": FAIL, "c": FAIL})
    assert project.run("p").error == "a: boom (also failed: b, c)"


@pytest.mark.parametrize("inner", [{}, {"a": OK | {"disabled": True}}])
def test_until_counts_the_rounds_in_which_nothing_runs(project, inner):
    loop = {"type": "until", "condition": False, "max_iterations": 3, "activities": inner}
    define(project, {"loop": loop})
    assert "still false after 3 rounds" in project.run("p").error


def test_a_mistake_is_told_once_however_many_pipelines_call_it(project):
    project.pipeline("a: {type: nope}", "p0")
    for level in range(1, 12):
        call = f"{{type: pipeline, pipeline: p{level - 1}}}"
        project.pipeline(f"a: {call}\nb: {call}", f"p{level}")
    with pytest.raises(UsageError, match=r"\Apipelines/p0.yml:2: [^\n]*\Z"):
        project.validate()


def test_a_switch_compares_numbers_by_value(project):
    define(project, {"a": {"type": "switch", "on": "4 / 2", "cases": {"2": {}}}})
    assert succeeded(project.run("p"))["a"] == {"branch": "2"}
