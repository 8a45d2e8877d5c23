"""Warm engines: their cache, their compute and their end."""

import os
import signal

import pytest
from conftest import eventually, succeeded, tuples

from lakeway import LakewayError, UsageError

FLOW = """
rows: {type: source, table: t}
sums: {type: aggregate, input: rows, columns: {n: sum(id)}}
next: {type: derive, input: sums, columns: {n: n + 1}}
out: {type: sink, input: next, to: {table: u, mode: overwrite}}
"""


@pytest.fixture(autouse=True)
def stopped_afterwards(project):
    project.sql("CREATE TABLE t AS SELECT id FROM range(10)")
    project.flow(FLOW)
    yield
    for name in sessions(project):
        project.stop_session(name)


def sessions(project):
    return {each["name"]: each for each in project.sessions().to_pylist()}


def test_a_session_is_listed_and_stopped(project):
    project.cli("sessions", "start", "--cores", "1", "--memory", "300MB")
    [row] = sessions(project).values()
    assert [row[key] for key in ("cores", "memory_mb", "ttl_seconds")] == [1, 300, 3600]
    assert "idle_seconds" in project.cli("sessions", "list").stdout
    assert project.cli("preview", "f", "next", "--output", "csv").stdout.split() == ["n", "46"]
    project.cli("sessions", "stop")
    assert not sessions(project)
    assert "no session default" in project.cli("sessions", "stop", status=2).stderr
    with pytest.raises(UsageError, match="like 512MB"):
        project.start_session(memory="4")


def test_a_session_ends_when_it_has_been_idle(project):
    project.start_session("brief", ttl="1s")
    eventually(lambda: not sessions(project))


def test_a_killed_session_is_gone_and_can_start_again(project):
    project.start_session()
    os.kill(sessions(project)["default"]["pid"], signal.SIGKILL)
    eventually(lambda: not sessions(project))
    assert tuples(project.preview("f", "next")) == [(46,)]
    project.start_session()
    assert tuples(project.preview("f", "next")) == [(46,)]


def test_a_result_is_cached_until_its_definition_or_its_data_changes(project):
    project.start_session()
    assert tuples(project.preview("f", "next")) == [(46,)]
    files = {each: each.read_bytes() for each in project.folder().glob("*.parquet")}
    for each in files:
        each.write_text("Only a cache can answer now")
    project.flow(FLOW.replace("n + 1", "n + 2"))
    assert tuples(project.preview("f", "next")) == [(47,)]
    for each, content in files.items():
        each.write_bytes(content)
    project.flow(FLOW.replace("sum(id)", "max(id)"))
    assert tuples(project.preview("f", "next")) == [(10,)]
    project.sql("INSERT INTO t VALUES (20)")
    assert tuples(project.preview("f", "next")) == [(21,)]
    project.sql("DROP TABLE t; CREATE TABLE t AS SELECT 1L AS id; INSERT INTO t VALUES (2)")
    assert tuples(project.preview("f", "next")) == [(3,)]


def test_the_cache_follows_views_and_files(project):
    project.start_session()
    project.sql("CREATE VIEW w AS SELECT * FROM t")
    project.flow(FLOW.replace("table: t}", "table: w}"))
    assert tuples(project.preview("f", "next")) == [(46,)]
    project.sql("CREATE OR REPLACE VIEW w AS SELECT * FROM t WHERE id < 3")
    assert tuples(project.preview("f", "next")) == [(4,)]
    project.flow(FLOW.replace("table: t}", "path: a.csv}"))
    for number in (1, 2):
        project.write("a.csv", f"id\n{number}\n")
        assert tuples(project.preview("f", "next")) == [(number + 1,)]


def test_an_error_leaves_the_session_running(project):
    project.start_session()
    project.flow(FLOW.replace("n + 1", "n div (n - 45)"))
    with pytest.raises(LakewayError, match="next.*zero"):
        project.preview("f", "next")
    assert tuples(project.preview("f", "sums")) == [(45,)]


def test_a_debug_run_shares_the_session_or_isolates_each_flow(project):
    project.flow(FLOW.replace("table: u", "table: v"), "g")
    project.pipeline("""
        a: {type: flow, flow: f, compute: {memory: 256MB, cores: 1, ttl: 5m}}
        b: {type: flow, flow: g}""")
    project.start_session()
    used = project.path / ".lakeway/sessions/default/used"
    before = used.stat().st_mtime_ns
    succeeded(project.debug("p"))
    assert (list(sessions(project)), used.stat().st_mtime_ns > before) == (["default"], True)
    project.cli("debug", "p", "--compute", "isolated")
    first = sessions(project)
    assert list(first) == ["default", "isolated.p.a", "isolated.p.b"]
    assert [first["isolated.p.a"][key] for key in ("memory_mb", "ttl_seconds")] == [256, 300]
    succeeded(project.debug("p", compute="isolated"))
    assert [each["pid"] for each in sessions(project).values()] == [
        e["pid"] for e in first.values()
    ]
    assert not project.has_table("u")


def test_a_sort_an_aggregate_and_a_join_spill(project):
    """Each needs about twice the memory that there is."""
    project.sql(
        "CREATE TABLE big AS SELECT id, repeat(md5(string(id)), 8) AS text FROM range(1000000)"
    )
    project.flow("""
        rows: {type: source, table: big}
        sorted: {type: surrogate_key, input: rows, column: n, order_by: text}
        groups: {type: aggregate, input: rows, group_by: text, columns: {n: count(*)}}
        pairs: {type: join, left: rows, right: rows, on: text}
        a: {type: aggregate, input: sorted, columns: {n: max(n)}}
        b: {type: aggregate, input: groups, columns: {n: sum(n)}}
        c: {type: aggregate, input: pairs, columns: {n: count_if(id = right_id)}}""")
    project.start_session(memory="128MB")
    assert [tuples(project.preview("f", step)) for step in "abc"] == [[(1_000_000,)]] * 3


def test_a_real_run_with_compute_leaves_no_session(project):
    project.pipeline("a: {type: flow, flow: f, compute: {memory: 256MB}}")
    succeeded(project.run("p"))
    assert (project.rows("u"), sessions(project)) == ([(46,)], {})


def test_the_few_rows_of_a_filter_are_cached_and_a_part_of_many_is_not(project):
    project.start_session()
    project.flow("""
        rows: {type: source, table: t}
        some: {type: filter, input: rows, where: id < 3}
        n: {type: aggregate, input: some, columns: {n: count(*)}}""")
    assert len(project.preview("f", "some", rows=2)) == 2
    assert len(project.preview("f", "some")) == 3
    for each in project.folder().glob("*.parquet"):
        each.write_text("Only a cache can answer now")
    assert tuples(project.preview("f", "n")) == [(3,)]


def test_a_query_that_cannot_be_stopped_does_not_block_the_session(project):
    project.start_session(cores=1)
    project.flow(
        """
        a: {type: source, query: SELECT id FROM range(3000000)}
        pairs: {type: join, left: a, right: a, condition: (left.id * right.id) % 1000003 = -1}
        out: {type: sink, input: pairs, to: {table: u, mode: append}}""",
        "slow",
    )
    project.pipeline("a: {type: flow, flow: slow, timeout: 1s}")
    key = project.path / ".lakeway/sessions/default/session.json"
    before = key.read_text()
    assert project.debug("p").status == "failed"
    eventually(lambda: key.read_text() != before)
    assert tuples(project.preview("f", "next", session="default")) == [(46,)]


def test_a_runs_own_engine_ends_when_the_run_is_killed(project):
    project.flow("""
        rows: {type: source, query: "SELECT sum(hash(id)) AS n FROM range(1000000000000)"}
        out: {type: sink, input: rows, to: {table: t, mode: overwrite}}""")
    project.pipeline("a: {type: flow, flow: f, compute: {cores: 1}}")
    with project.start_cli("run", "p") as run:
        eventually(lambda: len(project.sessions()))
        run.kill()
    eventually(lambda: not len(project.sessions()))
