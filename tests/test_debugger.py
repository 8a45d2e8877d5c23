"""Breakpoints, stepping and retries, through the Python API and a real terminal."""

import json
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
from conftest import eventually, statuses, succeeded
from terminal import Terminal

from lakeway import LakewayError, UsageError
from lakeway.runtime import debugger

REGIONS = """
    setup: {type: sql, sql: CREATE TABLE t (region STRING)}
    aside: {type: wait, seconds: 0, after: setup}
    loop:
      type: for_each
      after: setup
      items: [US, EU, AS]
      parallel: PARALLEL
      activities:
        name: {type: set, variables: {lower: "{{ item | lower }}"}}
        pick:
          type: if
          after: name
          condition: item != 'AS'
          then:
            add: {type: sql, sql: "INSERT INTO t VALUES ({{ vars.lower }})"}
        unrelated: {type: wait, seconds: 0, after: pick}
    last: {type: lookup, after: [loop, aside], sql: SELECT count(*) FROM t}
    """


@pytest.fixture
def regions(project):
    project.pipeline(REGIONS.replace("PARALLEL", "1"))


def ran(run):
    return [name for name, status in statuses(run).items() if status != "skipped"]


def test_until_runs_an_activity_and_only_what_it_needs(project, regions):
    assert ran(project.debug("p", until="aside")) == ["setup", "aside"]
    run = project.debug("p", until="add")
    assert run.status == "succeeded"
    assert {name.partition("[")[0] for name in ran(run)} == {"setup", "loop", "name", "pick", "add"}
    assert (statuses(run)["last"], run.changes.tables[0].inserted) == ("skipped", 2)
    with pytest.raises(UsageError, match="Did you mean aside"):
        project.debug("p", until="asde")


def test_until_inside_a_loop_that_would_need_the_rest(project):
    project.pipeline("""
        activities:
          loop:
            type: until
            condition: activities.b.output.done
            activities:
              a: {type: fail, disabled: "{{ not params.fail }}"}
              b: {type: set, after: {a: completed}, variables: {done: true}}
        parameters: {fail: {type: bool}}
        on_failure:
          alarm: {type: wait, seconds: 0}
        """)
    assert project.debug("p", {"fail": False}, until="a").status == "succeeded"
    run = project.debug("p", {"fail": True}, until="a")
    assert (run.status, ran(run)) == ("failed", ["loop", "a[0]"])


def test_a_conditional_breakpoint_deep_inside(project, regions):
    with project.debugger("p", breakpoints="add if item == 'EU'") as session:
        pause = session.wait()
        assert (pause.activity, pause.reason) == ("add[1]", "breakpoint")
        assert pause.inputs == {"sql": "INSERT INTO t VALUES ('eu')"}
        assert session.evaluate("activities.name.output.lower ~ index") == "eu1"
        assert session.sql("SELECT *, {{ item }} AS i FROM t").to_pylist() == [
            {"region": "us", "i": "EU"}
        ]
        assert (
            project.sql("SELECT * FROM t", run=session.id).num_rows
            == session.changes().tables[0].inserted
            == 1
        )
        stored = project.show_run(session.id)
        assert (stored.status, statuses(stored)["add[1]"]) == ("paused", "paused")
        with pytest.raises(LakewayError, match="nope"):
            session.evaluate("nope")
        assert session.resume() is None
        assert succeeded(session.finish())["last"]["value"] == 2
    assert not project.has_table()


def test_step_enters_and_next_passes_over(project, regions):
    with project.debugger("p", breakpoints="name[0]") as session:
        session.wait()
        moves = [session.step, session.step, session.step, session.step, session.step, session.next]
        assert [move().activity for move in moves] == [
            "pick[0]",
            "add[0]",
            "unrelated[0]",
            "name[1]",
            "pick[1]",
            "unrelated[1]",
        ]
        assert statuses(session.run)["add[1]"] == "succeeded"
    assert session.run.status == "cancelled"


@pytest.mark.parametrize("seed", range(5))
def test_stepping_keeps_to_one_iteration_of_a_parallel_loop(project, seed):
    project.pipeline(REGIONS.replace("PARALLEL", "3"))
    with project.debugger("p", breakpoints="setup") as session:
        seen = [session.wait().activity]
        while pause := session.step():
            seen.append(pause.activity)
        assert sorted(seen) == sorted(ran(session.finish()))
    indexes = [name[-2] for name in seen if "[" in name]
    assert indexes == sorted(indexes, key=indexes.index)


def test_nothing_starts_and_no_timeout_runs_out_during_a_pause(project):
    project.pipeline("""
        box:
          type: if
          condition: true
          timeout: 1s
          then:
            a: {type: wait, seconds: 0}
        gate: {type: wait_for_files, path: open, interval: 10ms, settle: 0}
        later: {type: wait, seconds: 0, after: gate}
        """)
    with project.debugger("p", breakpoints="a") as session:
        session.wait()
        project.write("open", "")
        time.sleep(1.3)
        assert "later" not in statuses(session.run)
        succeeded(session.finish())


def test_breakpoints_in_a_called_pipeline_and_bad_ones(project):
    project.pipeline("parameters: {n: }\nactivities:\n  inner: {type: wait, seconds: 0}", "child")
    project.pipeline("""
        a: {type: pipeline, pipeline: child, params: {n: 1}}
        b: {type: pipeline, pipeline: child, params: {n: 2}, after: a}
        """)
    for breakpoint_ in ("b/inner", "inner if params.n == '2'"):
        with project.debugger("p", breakpoints=breakpoint_) as session:
            assert session.wait().activity == "b/inner"
    with project.debugger("p", breakpoints="a if item") as session:
        assert "'item' is undefined" in session.wait().error
    for breakpoint_, message in [
        ("iner", "Did you mean inner"),
        ("c/inner", "no activity is named c"),
        ("a if 1 +", "bad expression"),
        ("a if itme", "Did you mean item"),
    ]:
        with pytest.raises(UsageError, match=message):
            project.debugger("p", breakpoints=breakpoint_)


FIXABLE = """
    first: {type: sql, sql: INSERT INTO t VALUES (1)}
    second:
      type: sql
      after: first
      sql: |
        INSERT INTO t VALUES (2); CREATE SCHEMA s; CREATE TABLE s.new (a INT); DROP TABLE old;
        CREATE VIEW v AS SELECT * FROM t; UPDATE t SET a = COLUMN * 10
    third: {type: lookup, after: second, sql: SELECT a FROM v ORDER BY a}
    """


@pytest.mark.every_target
def test_retry_after_an_edit_starts_from_the_sandbox_as_it_was(project):
    project.sql("CREATE TABLE t (a INT); CREATE TABLE old (a INT)")
    project.pipeline(FIXABLE.replace("COLUMN", "nope"))
    with project.debugger("p") as session:
        pause = session.wait()
        assert (pause.activity, pause.reason, "nope" in pause.error) == ("second", "failure", True)
        assert session.sql("SELECT * FROM t").num_rows == 2
        assert "nope" in session.retry().error
        for broken, message in [
            ("a: [", "not valid YAML"),
            (FIXABLE.replace("second", "other"), "must keep its name"),
        ]:
            project.pipeline(broken)
            with pytest.raises(UsageError, match=message):
                session.retry()
        project.pipeline(
            FIXABLE.replace("COLUMN", "a") + "added: {type: wait, seconds: 0, after: third}"
        )
        assert session.retry() is None
        run = session.finish()
    assert succeeded(run)["third"]["rows"] == [{"a": 10}, {"a": 20}]
    assert [each.attempts for each in run.activities.values()] == [1, 3, 1, 1]


def test_a_retry_never_takes_back_another_activitys_work(project, caplog):
    project.sql("CREATE TABLE t (a INT)")
    text = """
        a: {type: sql, sql: "INSERT INTO t VALUES (1); SELECT nope"}
        b: {type: sql, sql: "INSERT INTO t VALUES (2)"}
        """
    for _ in range(5):
        project.pipeline(text)
        with project.debugger("p") as session:
            session.wait()
            project.pipeline(text.replace("INSERT INTO t VALUES (1); SELECT nope", "SELECT 1"))
            session.retry()
            session.finish()
            rows = session.sql("SELECT * FROM t ORDER BY a")["a"].to_pylist()
        assert rows == [2] or (rows == [1, 2] and "another activity has written it" in caplog.text)


@pytest.mark.every_target
def test_iterations_that_all_fail_on_one_table_are_all_taken_back(project):
    project.sql("CREATE TABLE t (a INT)")
    text = """
        loop:
          type: for_each
          items: [1, 2, 3]
          activities:
            add: {type: sql, sql: "INSERT INTO t VALUES ({{ item }}); SELECT nope"}
        """
    project.pipeline(text)
    with project.debugger("p") as session:
        eventually(lambda: sum(bool(each.error) for each in session.run.activities.values()) == 3)
        project.pipeline(text.replace("nope", "1"))
        while session.wait():
            session.retry()
        assert session.finish().changes.tables[0].inserted == 3


@pytest.mark.every_target
def test_a_retry_keeps_a_fix_made_at_the_prompt_and_sees_a_new_real_table(project):
    project.sql("CREATE TABLE t AS SELECT 0 AS a")
    project.pipeline("a: {type: sql, sql: 'INSERT INTO t VALUES (5); SELECT 1 / a FROM t, new.u'}")
    with project.debugger("p") as session:
        session.wait()
        project.sql("CREATE SCHEMA new; CREATE TABLE new.u AS SELECT 1 AS b")
        assert "zero" in session.retry().error.lower()
        session.sql("DELETE FROM t WHERE a = 0")
        assert session.retry() is None
        assert session.sql("SELECT * FROM t").to_pylist() == [{"a": 5}]


def test_a_retry_takes_back_the_files_that_were_written(project):
    text = """
        out:
          type: copy
          from: {connection: db, tables: TABLES, watermark: id}
          to: {path: "out/*"}
        """
    with closing(sqlite3.connect(project.path / "a.db")) as database:
        database.executescript("CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b AS SELECT 1 AS x")
    project.connect(db={"type": "database", "url": "sqlite:///a.db"})
    project.pipeline(text.replace("TABLES", "[a, b]"))
    with project.debugger("p") as session:
        session.wait()
        project.pipeline(text.replace("TABLES", "[a]"))
        session.retry()
        assert len(session.finish().changes.files) == 1


def test_a_retry_sees_every_kind_of_edit_or_says_why_not(project, api, caplog):
    text = """
        parameters: {}
        activities:
          first: {type: set, variables: {x: 1}}
          post: {type: http, connection: api, method: post}
          box:
            type: if
            after: [first, post]
            condition: true
            then:
              a: {type: fail}
        """
    project.pipeline(text)
    with project.debugger("p") as session:
        session.wait()
        project.pipeline(
            text.replace("{type: fail}", "{type: fail, after: b}\n              b: {type: fail}")
        )
        with pytest.raises(UsageError, match="a has begun, so it cannot wait for b"):
            session.retry()
        project.environments = {"dev": {"variables": {"v": 2}}}
        project.connect()
        reads = "{{ [params.n, vars.v, activities.post.output.id] }}"
        project.pipeline(
            text.replace("{}", "{n: {default: one}}")
            .replace("x: 1", "x: 2")
            .replace("method: post", "method: post, debug_output: {id: 3}")
            .replace("type: fail", f'type: set, variables: {{y: "{reads}"}}')
        )
        session.retry()
        assert succeeded(session.finish())["a"] == {"y": ["one", 2, 3]}
    assert "first has run before its edit" in caplog.text


def test_a_step_neither_times_out_nor_starves_another_branch(project, monkeypatch):
    monkeypatch.setattr(debugger, "_HOLD_SECONDS", 1)
    project.pipeline("""
        gate: {type: wait_for_files, path: open, interval: 10ms, settle: 0}
        box:
          type: if
          condition: true
          timeout: 800ms
          then:
            a: {type: wait, seconds: 0.2}
            b: {type: wait, seconds: 0, after: a}
        """)
    with project.debugger("p", breakpoints="gate") as session:
        session.wait()
        assert session.step().activity in ("box", "a", "b")
        project.write("open", "")
        succeeded(session.finish())


def test_going_on_from_a_failure_lets_it_fail_once(project):
    project.pipeline("""
        loop:
          type: for_each
          items: [1]
          activities:
            a: {type: fail}
        handler: {type: wait, seconds: 0, after: {loop: failed}}
        """)
    with project.debugger("p") as session:
        assert session.wait().activity == "a[0]"
        assert session.resume() is None
        assert statuses(session.finish()) == {
            "loop": "failed",
            "a[0]": "failed",
            "handler": "succeeded",
        }


def test_the_debugger_in_a_terminal(project):
    text = REGIONS.replace("PARALLEL", "1")
    project.pipeline(text.replace("count(*)", "nope"))
    terminal = Terminal(project, "debug", "p", "--break", "add if item == 'EU'")
    assert "INSERT INTO t VALUES ('eu')" in terminal.read().partition("Paused before add[1]")[2]
    assert '"EU!"' in terminal.type("p item ~ '!'")
    assert '"lower": "eu"' in terminal.type("outputs")
    assert "us" in terminal.type("SELECT region FROM t").partition("------")[2]
    assert "Did you mean continue" in terminal.type("contnue")
    assert "has not run yet" in terminal.type("retry")
    assert "Paused before unrelated[1]" in terminal.type("step")
    assert "created with 2 rows" in terminal.type("changes")
    assert "last failed" in terminal.type("c")
    project.pipeline(text)
    assert "main.default.t: created with 2 rows" in terminal.type("retry", until="of p succeeded")
    assert (terminal.status(), project.has_table()) == (0, False)


@pytest.mark.parametrize(("way", "status"), [(b"q\r", 1), (b"\x04", 1), (b"\x03", 130), (None, 1)])
def test_ways_out_of_a_pause(project, way, status):
    project.pipeline("a: {type: fail}")
    terminal = Terminal(project, "debug", "p")
    terminal.read()
    time.sleep(0.5)  # readline misses a signal that comes just as it prints the prompt.
    terminal.press(way) if way else project.cancel("last")
    assert (terminal.status(), project.show_run("last").status) == (status, "cancelled")


def test_ctrl_c_stops_a_query_and_the_engine_goes_on(project):
    slow = "SELECT count(*) FROM range(100000000000) WHERE id % 7 = 3"
    project.pipeline("a: {type: sql, sql: SELECT 1}")
    terminal = Terminal(project, "debug", "p", "-b", "a")
    terminal.read()
    terminal.type("SELECT 1")
    terminal.type(slow, until="= 3")
    time.sleep(0.5)
    terminal.press(b"\x03")
    assert "Interrupted" in terminal.read()
    terminal.type("c", until="of p succeeded")
    assert terminal.status() == 0
    terminal = Terminal(project, "sql", f"CREATE TABLE t AS SELECT 1 AS a; {slow}")
    eventually(project.has_table)
    terminal.press(b"\x03")
    assert terminal.status() == -signal.SIGINT


def test_the_terminal_shows_what_is_running(project):
    project.pipeline("slow: {type: wait, seconds: 1h}")
    terminal = Terminal(project, "run", "p")
    terminal.read("Running slow 1s")
    terminal.press(b"\x03")
    assert terminal.status() == 130


def test_without_a_terminal_a_failure_does_not_pause_and_commands_can_be_piped(project):
    project.pipeline("a: {type: fail}")
    assert "Paused" not in project.cli("debug", "p", status=1, stdin=subprocess.PIPE).stderr
    project.pipeline("a: {type: wait, seconds: 0}")
    with project.write("commands", "p 6 * 7\nc\n").open() as commands:
        result = project.cli("debug", "p", "-b", "a", "--output", "json", stdin=commands)
    assert (json.loads(result.stdout)["status"], "42" in result.stderr) == ("succeeded", True)


def test_a_success_cannot_be_renamed_at_a_pause(project):
    text = """
        NAME: {type: sql, sql: INSERT INTO t VALUES (1)}
        between: {type: wait, seconds: 0, after: NAME}
        last: {type: wait, seconds: 0, after: between}"""
    project.sql("CREATE TABLE t (n INT)")
    project.pipeline(text.replace("NAME", "add"))
    active = project.debugger("p", breakpoints=["last"], live=True)
    active.wait()
    project.pipeline(text.replace("NAME", "other"))
    with pytest.raises(LakewayError, match="new name of add"):
        active.resume()
    project.pipeline(text.replace("NAME", "add"))
    active.resume()
    assert (active.finish().status, project.rows()) == ("succeeded", [(1,)])
