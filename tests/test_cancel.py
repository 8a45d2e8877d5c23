"""A cancel stops the work itself. Each piece of work here would otherwise go on for hours."""

import signal
import threading

import pytest
from conftest import eventually, statuses
from systems import NATIVE, on

from lakeway.runtime.attempt import abandoned

ENDLESS = "SELECT sum(id % 7) AS n FROM range(100000000000000)"


def has_sent(project, text):
    if not len(project.runs()):
        return False
    return any(
        text in sql for each in project.show_run("last").activities.values() for sql in each.sql
    )


@pytest.mark.parametrize("way", [signal.SIGINT, signal.SIGTERM, "runs cancel"])
def test_a_local_write_is_stopped_and_leaves_the_table_as_it_was(project, way):
    project.sql("CREATE TABLE t AS SELECT CAST(1 AS BIGINT) AS n")
    project.pipeline(f"""
        activities:
          a: {{type: sql, sql: "INSERT OVERWRITE t {ENDLESS}", retries: 3}}
          b: {{type: wait, seconds: 1h}}
          c: {{type: wait, seconds: 0, after: {{a: completed}}}}
        on_failure:
          d: {{type: wait, seconds: 0}}
        """)
    process = project.start_cli("run", "p")
    eventually(lambda: has_sent(project, "INSERT"))
    if way == "runs cancel":
        assert "cancelled" in project.cli("runs", "cancel", "last").stderr
    else:
        process.send_signal(way)
    _, error = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in error) == (1 if way == "runs cancel" else 130, False)
    run = project.show_run("last")
    assert run.status == "cancelled"
    assert statuses(run) == {"a": "cancelled", "b": "cancelled", "c": "skipped", "d": "skipped"}
    assert (project.rows(), project.version()) == ([(1,)], 0)
    assert "not active" in project.cli("runs", "cancel", "last", status=1).stderr


def test_a_load_that_is_cancelled_midway_commits_nothing_and_can_be_resumed(project):
    project.write("big.csv", "id,text\n" + "1,abcdefghijklmnop\n" * 3_000_000)
    project.pipeline("a: {type: load, source: big.csv, to: t}")
    is_reading, may_go_on = threading.Event(), threading.Event()
    watched = type(project)(
        project.path, on_progress=lambda *_: (is_reading.set(), may_go_on.wait())
    )
    active = watched.start("p")
    is_reading.wait()
    active.cancel()
    may_go_on.set()
    assert (active.finish().status, project.has_table()) == ("cancelled", False)
    assert project.resume(active.id).activities["a"].output["rows"] == 3_000_000
    assert project.version() == 0


@on(*NATIVE)
@pytest.mark.parametrize("activity", ["type: sql", "type: lookup"])
def test_a_databases_statement_is_stopped_there(project, db, activity):
    sql, still_running = {
        "postgresql": (
            "SELECT pg_sleep(9999)",
            "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
        ),
        "mysql": (
            "SELECT sleep(9999)",
            "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'",
        ),
        "sqlite": (
            "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT max(n) FROM r",
            None,
        ),
    }[db.engine]
    project.pipeline(f'a: {{{activity}, connection: db, sql: "{sql}"}}')
    with project.start("p") as active:
        eventually(lambda: db.rows(still_running) if still_running else has_sent(project, "max(n)"))
    assert (active.run.status, abandoned) == ("cancelled", set())
    eventually(lambda: not (still_running and db.rows(still_running)))


def test_a_request_that_gets_no_reply(project, api):
    never = threading.Event()
    api.answer = lambda _: never.wait(120)
    project.pipeline("a: {type: copy, from: {connection: api}, to: {table: t, mode: overwrite}}")
    with project.start("p") as active:
        eventually(lambda: api.requests)
    never.set()
    assert (active.run.status, project.has_table()) == ("cancelled", False)


@pytest.mark.parametrize("runs_on", ["prod"])
@pytest.mark.parametrize(
    "activity", ["{type: sql, sql: INSERT INTO t VALUES (2)}", "{type: load, source: 2.csv, to: t}"]
)
@pytest.mark.parametrize("way", ["cancel", "timeout"])
def test_a_warehouses_statement_is_cancelled_there(project, standin, activity, way):
    project.load_text("a\n1", "1.csv")
    project.write("2.csv", "a\n2")
    project.pipeline("a: " + activity.replace("{", "{timeout: 5s, " if way == "timeout" else "{"))
    standin.inject("hang", "statements (COPY|INSERT) INTO")
    active = project.start("p")
    eventually(lambda: standin.injected["hang"])
    if way == "cancel":
        project.cli("runs", "cancel", active.id)
    assert active.finish().status == {"cancel": "cancelled", "timeout": "failed"}[way]
    assert (len(standin.cancelled), project.rows()) == (1, [(1,)])
    assert project.resume(active.id).status == "succeeded"
    assert project.rows() == [(1,), (2,)]
