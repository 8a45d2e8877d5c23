"""The history: what it keeps, and resume, the queue and retention."""

import datetime as dt
import json
import re
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from conftest import Workspace, eventually, statuses, succeeded

from lakeway import LakewayError, UsageError

GATE = "gate: {type: wait_for_files, path: open, interval: 10ms, settle: 0}"


def listed(project, column="status"):
    return project.runs()[column].to_pylist()


def test_each_activity_and_iteration_is_recorded(project):
    project.write("a.csv", "id\n1\n")
    project.pipeline("""
        parameters: {table: {default: t}}
        activities:
          load: {type: load, source: "*.csv", pattern: "{{ none }}", to: "{{ params.table }}"}
          loop:
            type: for_each
            after: load
            items: [id, nope]
            activities:
              ask: {type: sql, sql: "SELECT {{ item | identifier }} FROM t"}
        """)
    result = json.loads(project.cli("run", "p", "--output", "json", status=1).stdout)
    run = Workspace(project.path).show_run(result["id"][-6:])
    assert statuses(run) == {name: each["status"] for name, each in result["activities"].items()}
    assert list(statuses(run).items()) == [
        ("load", "succeeded"),
        ("loop", "failed"),
        ("ask[0]", "succeeded"),
        ("ask[1]", "failed"),
    ]
    load, ask = run.activities["load"], run.activities["ask[1]"]
    assert (load.inputs["to"], load.output["rows"], load.attempts) == ("t", 1, 1)
    assert run.started <= load.started <= ask.started <= run.ended
    assert ask.sql == [ask.inputs["sql"]] == ["SELECT `nope` FROM t"]
    assert "no column nope" in ask.error
    assert "SELECT `nope` FROM t" in project.cli("runs", "show", "last", "ask[1]").stdout
    assert "ask[1]" in project.cli("runs", "show", run.id).stdout
    [row] = json.loads(project.cli("runs", "list", "--output", "json").stdout)
    assert (row["id"], row["mode"], row["status"]) == (run.id, "real", "failed")
    assert "no run 123" in project.cli("runs", "show", "123", status=2).stderr


def test_an_active_run_shows_and_a_dead_one_has_failed(project):
    project.pipeline(
        "first: {type: set, variables: {x: 1}}\n" + GATE.replace("}", ", after: first}")
    )
    process = project.start_cli("run", "p")
    eventually(lambda: listed(project) and "gate" in project.show_run("last").activities)
    assert statuses(project.show_run("last")) == {"first": "succeeded", "gate": "running"}
    with pytest.raises(UsageError, match="still active"):
        project.resume("last")
    process.kill()
    process.communicate()
    run = project.show_run("last")
    assert (listed(project), statuses(run)["gate"]) == (["failed"], "failed")
    assert "process ended" in run.error
    project.write("open", "")
    project.cli("runs", "resume", run.id)
    assert listed(project) == ["succeeded"]


def test_resume_goes_on_with_the_earlier_outputs_and_repeats_no_success(project):
    project.sql("CREATE TABLE log (what STRING)")
    project.pipeline("""
        parameters: {day: {type: date}}
        activities:
          first: {type: lookup, sql: "SELECT 1.50 AS d, {{ params.day }} AS day, uuid() AS id"}
          branch:
            type: if
            after: first
            condition: true
            then:
              inner: {type: set, variables: {id: "{{ activities.first.output.first_row.id }}"}}
          loop:
            type: for_each
            after: branch
            items: [a, b, c]
            activities:
              add: {type: sql, sql: "INSERT INTO log VALUES ({{ item }})"}
              needs: {type: list_files, after: add, path: "{{ item }}"}
          last:
            type: set
            after: loop
            variables:
              row: "{{ activities.first.output.first_row }}"
              same: "{{ vars.id == activities.inner.output.id }}"
        on_failure:
          tell: {type: sql, sql: "INSERT INTO log VALUES ('told')"}
        """)
    project.write("a", "")
    run = project.run("p", {"day": "2026-01-02"})
    project.write("b", "")
    assert project.resume(run.id).status == "failed"
    with pytest.raises(UsageError, match="keeps its parameter day"):
        project.resume(run.id, {"day": "2026-01-03"})
    project.write("c", "")
    outputs = succeeded(Workspace(project.path).resume("last"))
    row = run.activities["first"].output["first_row"]
    assert outputs["last"] == {"row": row, "same": True}
    assert (row["d"], row["day"]) == (Decimal("1.50"), dt.date(2026, 1, 2))
    assert project.rows("log") == [("a",), ("b",), ("c",), ("told",), ("told",)]
    assert (listed(project, "id"), project.show_run(run.id).activities["needs[2]"].attempts) == (
        [run.id],
        3,
    )
    with pytest.raises(UsageError, match="nothing to resume"):
        project.resume(run.id)


def test_resume_runs_an_iteration_again_if_its_item_has_changed(project):
    text = """
        loop:
          type: for_each
          items: ITEMS
          activities:
            a: {type: set, variables: {x: "{{ 1 / item }}"}}
        """
    project.pipeline(text.replace("ITEMS", "[1, 0]"))
    project.run("p")
    project.pipeline(text.replace("ITEMS", "[2, 4]"))
    assert succeeded(project.resume("last"))["loop"]["results"] == [
        {"a": {"x": 0.5}},
        {"a": {"x": 0.25}},
    ]


def test_no_secret_reaches_the_history_or_the_terminal(project, api):
    secrets = ["from-dot-env", "typed-password", "given-by-api", "unused-token"]
    project.write(".env", f"KEY={secrets[0]}\nOTHER_TOKEN={secrets[3]}")
    project.connect(api={"type": "http", "url": api.url, "auth": {"bearer": "${KEY}"}})
    api.answer = lambda request: {
        "access_token": secrets[2],
        "echo": request.headers["Authorization"],
    }
    project.write("job.py", "def tell():\n    print(open('.env').read())")
    project.pipeline("""
        parameters: {password: {}}
        activities:
          login: {type: http, connection: api, params: {p: "{{ params.password }}"}}
          tell: {type: python, function: "job:tell"}
          use:
            type: sql
            after: [login, tell]
            sql: SELECT {{ activities.login.output.body.access_token }}, {{ params.password }}, nope
        """)
    printed = project.cli("run", "p", "-p", f"password={secrets[1]}", "--output", "json", status=1)
    stored = b"".join(each.read_bytes() for each in project.path.glob(".lakeway/history.db*"))
    assert b"nope" in stored
    assert [
        each
        for each in secrets
        if each in printed.stdout + printed.stderr or each.encode() in stored
    ] == []
    assert "-p password=" in project.cli("runs", "resume", "last", status=2).stderr
    again = project.cli("runs", "resume", "last", "-p", "password=typed", status=1)
    assert "the history has masked access_token" in again.stderr


def test_nor_does_one_that_is_escaped_or_has_several_lines(project):
    key = "-----BEGIN KEY-----\nfirst-half-of-the-key\nsecond-half-of-the-key"
    project.write("job.py", "def tell(key):\n    print(key)")
    project.pipeline(
        """
        parameters: {dbPassword: {default: childs-own}}
        activities:
          a: {type: sql, sql: "SELECT length({{ params.dbPassword }})"}
        """,
        "child",
    )
    project.pipeline("""
        parameters: {crm_token: , private_key: }
        activities:
          a: {type: sql, sql: "SELECT length({{ params.crm_token }})"}
          b: {type: python, function: "job:tell", args: {key: "{{ params.private_key }}"}}
          c: {type: pipeline, pipeline: child}
        """)
    printed = project.cli("run", "p", "-p", "crm_token=hun'ter2", "-p", f"private_key={key}").stderr
    stored = b"".join(each.read_bytes() for each in project.path.glob(".lakeway/history.db*"))
    assert not re.search("ter2|half-of|childs-own", printed + stored.decode("latin-1"))


LOGGED_LOOP = """
    look: {type: lookup, sql: "SELECT *, TIMESTAMP '2026-01-01' AS at FROM todo ORDER BY id"}
    loop:
      type: for_each
      after: look
      items: "ITEMS"
      activities:
        login: {type: set, variables: {token: "key-{{ index }}"}}
        add: {type: sql, sql: "INSERT INTO log VALUES ({{ item.id }})"}
        needs: {type: check, after: add, sql: "SELECT * FROM bad WHERE id = {{ item.id }}"}
    """


@pytest.fixture
def failed_loop(project):
    project.sql("""
        CREATE TABLE todo AS SELECT id FROM range(3); CREATE TABLE log (id INT);
        CREATE TABLE bad AS SELECT 0 AS id""")
    project.pipeline(LOGGED_LOOP.replace("ITEMS", "activities.look.output.rows"))
    assert project.run("p").status == "failed"


def test_resume_knows_an_item_again_wherever_it_stands_in_the_list(project, failed_loop):
    assert project.resume("last").status == "failed"
    project.pipeline(LOGGED_LOOP.replace("ITEMS", "activities.look.output.rows[1:] + [{'id': 7}]"))
    run = project.resume("last")
    assert succeeded(run)["loop"]["count"] == 3
    assert (project.rows("log"), run.activities["add[3]"].item) == (
        [(0,), (1,), (2,), (7,)],
        '{"id": 7}',
    )
    assert '{"id": 7}' in project.cli("runs", "show", "last", "add").stdout


def test_resume_from_an_activity_repeats_it_and_all_after_it(project, failed_loop):
    project.sql("DELETE FROM todo WHERE id < 2; DELETE FROM log")
    project.cli("runs", "resume", "last", "--from", "look")
    assert project.rows("log") == [(2,)]
    succeeded(project.resume("last", start="needs"))
    assert project.rows("log") == [(2,)]


def test_a_secret_inside_a_name_or_a_hash_does_not_confuse_a_resume(project, monkeypatch):
    monkeypatch.setenv("DB", "wholesale")
    monkeypatch.setenv("PORT", "5432")
    project.connect(db={"type": "database", "url": "sqlite:///${DB}${PORT}.db"})
    project.pipeline("""
        parameters: {wholesale_day: {default: a}}
        activities:
          a: {type: set, variables: {wholesale_dir: b}}
          loop:
            type: for_each
            after: a
            items: [1201]
            activities:
              once: {type: wait, seconds: 0}
              b: {type: fail, message: "{{ params.wholesale_day }}{{ vars.wholesale_dir }}"}
        """)
    run = project.resume(project.run("p", {"wholesale_day": "c"}))
    assert (list(run.activities), run.error[-2:]) == (["a", "loop", "once[0]", "b[0]"], "cb")


def test_resume_keeps_a_calls_successes_and_what_a_handler_made_up_for(project):
    project.sql("CREATE TABLE log (a INT)")
    project.pipeline(
        """
        parameters: {n: {type: int}}
        activities:
          try: {type: sql, sql: "INSERT INTO log VALUES (1); SELECT nope"}
          catch: {type: sql, sql: "INSERT INTO log VALUES (2)", after: {try: failed}}
          gate: {type: check, sql: "SELECT {{ params.n }} = 2"}
        """,
        "child",
    )
    project.pipeline("call: {type: pipeline, pipeline: child, params: {n: 1}}")
    project.run("p")
    project.pipeline("call: {type: pipeline, pipeline: child, params: {n: 2}}")
    assert (project.resume("last").status, project.rows("log")) == ("succeeded", [(1,), (2,)])


def test_resume_from_inside_until_repeats_every_round(project):
    text = """
        start: {type: set, variables: {n: 0}}
        loop:
          type: until
          after: start
          condition: index == 2
          activities:
            a: {type: set, variables: {seen: "{{ vars.n }}"}}
            b: {type: set, after: a, variables: {n: "{{ vars.seen + 1 }}"}}
        """
    project.pipeline(text)
    project.run("p")
    project.pipeline(text.replace("+ 1", "+ 10"))
    assert succeeded(project.resume("last", start="b"))["b[2]"] == {"n": 30}


@pytest.mark.parametrize(
    "read", ["vars.token | default('x')", "vars | tojson", "vars", "'x' in vars.old_token"]
)
def test_a_masked_output_is_never_read_as_something_else(project, read):
    project.pipeline(f"""
        a: {{type: set, variables: {{token: abcdefg, old_token: [abcdefg]}}}}
        b: {{type: fail, after: a, message: "{{{{ {read} }}}}"}}
        """)
    assert "the history has masked" in project.resume(project.run("p")).error


def test_resume_repeats_no_failure_that_was_handled_inside_a_loop(project, api):
    api.answer = lambda _: (404, {})
    project.pipeline("""
        rounds:
          type: until
          condition: index == 2
          on_error: continue
          activities:
            ask: {type: http, connection: api, path: "round{{ index }}"}
        loop:
          type: for_each
          items: [0, 1]
          activities:
            try: {type: http, connection: api, path: "item{{ item }}"}
            catch: {type: fail, after: {try: failed}, disabled: "{{ item == 0 }}"}
        """)
    run = project.run("p")
    api.requests.clear()
    project.resume(run)
    assert sorted(each.path for each in api.requests) == ["/item1", "/round2"]


def test_on_failure_runs_whole_after_each_failure_and_retries_only_what_failed(project, api):
    api.answer = lambda request: (404, {}) if request.path == "/b" else {}
    project.pipeline("""
        activities:
          a: {type: fail}
        on_failure:
          tell:
            type: for_each
            items: [a, b]
            retries: 1
            retry_delay: 0
            activities:
              send: {type: http, connection: api, path: "{{ item }}"}
        """)
    project.resume(project.run("p"))
    assert sorted(each.path for each in api.requests) == ["/a"] * 2 + ["/b"] * 4


def test_real_runs_of_one_pipeline_queue_in_order(project):
    project.pipeline(GATE)
    project.pipeline("a: {type: wait, seconds: 0}", "other")
    first, second, third = (project.start("p") for _ in range(3))
    with first, second, third, project.debugger("p") as debug:
        eventually(lambda: first.running and debug.running)
        succeeded(project.run("other"))
        assert not second.run.activities and not third.run.activities
        assert project.cancel(second.id).status == "cancelled"
        project.write("open", "")
        assert first.finish().ended <= third.finish().activities["gate"].started


@pytest.mark.parametrize(("overlap", "status"), [("allow", "running"), ("fail", "failed")])
def test_other_ways_to_overlap(project, overlap, status):
    project.pipeline(f"overlap: {overlap}\nactivities:\n  {GATE}")
    with project.start("p"), project.start("p") as second:
        eventually(lambda: second.has_ended or second.running)
        assert second.run.status == status


def test_a_dead_run_does_not_block_the_queue(project):
    project.pipeline(GATE)
    process = project.start_cli("run", "p")
    eventually(lambda: listed(project) and project.show_run("last").activities)
    waiting = project.start("p")
    process.kill()
    process.communicate()
    project.write("open", "")
    succeeded(waiting.finish())


def age(project, days):
    with closing(sqlite3.connect(project.path / ".lakeway/history.db")) as history, history:
        history.execute("UPDATE runs SET ended = ended - ?", [days * 86400])


@pytest.mark.every_target
def test_old_runs_go_with_their_sandboxes(project):
    project.pipeline("a: {type: sql, sql: CREATE OR REPLACE TABLE t AS SELECT 1 AS a}")
    project.pipeline("a: {type: wait, seconds: 0}", "idle")
    real, debug = project.run("p").id, project.debug("p").id
    for days, kept in [(14, {real, debug}), (2, {real}), (30, set())]:
        age(project, days)
        project.run("idle")
        assert {real, debug} & set(listed(project, "id")) == kept
        assert (project.path / ".lakeway/sandboxes" / debug).exists() == (debug in kept)
        if not project.is_local:
            assert bool(project.rows("SHOW TABLES IN lakeway_sandbox")) == (debug in kept)
    assert project.rows() == [(1,)]


def test_retention_is_settable_and_needs_a_unit(project):
    project.pipeline("a: {type: wait, seconds: 0}")
    project.write("lakeway.yml", "history: {keep_runs: 2d, keep_debug_runs: 99 days}")
    project = Workspace(project.path)
    project.run("p"), project.debug("p")
    age(project, 50)
    project.debug("p")
    assert listed(project, "mode") == ["debug", "debug"]
    project.write("lakeway.yml", "history: {keep_runs: 30}")
    with pytest.raises(UsageError, match="Write 30d"):
        Workspace(project.path)


def test_a_run_is_found_with_its_own_environment(project):
    project.write("lakeway.yml", "environments: {dev: , test: }")
    project.pipeline("a: {type: sql, sql: CREATE TABLE t AS SELECT * FROM source}")
    test = Workspace(project.path, "test")
    run = test.run("p")
    test.sql("CREATE TABLE source AS SELECT 1 AS a")
    with pytest.raises(UsageError, match="belongs to the environment test"):
        Workspace(project.path, "dev").resume(run.id)
    succeeded(Workspace(project.path).resume(run.id))
    assert test.rows() == [(1,)]


def test_a_damaged_history_says_what_to_do(project):
    project.write(".lakeway/history.db", "not a database" * 100)
    with pytest.raises(LakewayError, match="history.db: .* move it away"):
        project.runs()


@pytest.mark.parametrize("renamed", ["add", "call"])
def test_resume_does_not_repeat_a_success_under_a_new_name(project, renamed):
    def write(column, **names):
        name = {"add": "add", "call": "call"} | names
        project.pipeline(f"{name['call']}: {{type: pipeline, pipeline: q}}")
        inner = f"""
            {name["add"]}: {{type: sql, sql: INSERT INTO t VALUES (1)}}
            last: {{type: sql, sql: SELECT {column}, after: {name["add"]}}}"""
        project.pipeline(inner, "q")

    project.sql("CREATE TABLE t (n INT)")
    write("nope")
    run = project.run("p")
    write("1", **{renamed: "other"})
    with pytest.raises(LakewayError, match=f"other.*name of {renamed}, then call/add would be"):
        project.resume(run)
    write("1")
    resumed = project.resume(run)
    assert (resumed.status, project.rows()) == ("succeeded", [(1,)])
    assert resumed.activities["call/last"].log == ["It had failed before: there is no column nope"]
    write("1", **{renamed: "other"})
    succeeded(project.resume(run, start="other" if renamed == "call" else "call"))
    assert project.rows() == [(1,), (1,)]
