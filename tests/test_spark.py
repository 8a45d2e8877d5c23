"""A Spark cluster as a target."""

import json
import subprocess
import sys

import pytest
import servers
from conftest import ON_SPARK, eventually, succeeded

from lakeway import LakewayError

on_a_cluster = pytest.mark.parametrize("runs_on", [pytest.param("spark", marks=ON_SPARK)])


@on_a_cluster
def test_the_cluster_has_two_executors(project):
    process = "java_method('java.lang.System', 'getProperty', 'user.dir')"
    slow = "java_method('java.lang.Thread', 'sleep', 200L + id)"
    query = f"SELECT {process} AS folder, {slow} AS nothing FROM range(0, 4, 1, 4)"
    eventually(lambda: len(set(project.rows(query))) == 2)


@on_a_cluster
def test_sql_scripts_the_catalog_and_errors(project):
    assert "Spark 4." in project.cli("connections", "test").stdout
    script = (
        "CREATE TEMP VIEW w AS SELECT 1 AS n; CREATE TABLE t AS SELECT * FROM w; SELECT * FROM t"
    )
    assert project.rows(script) == [(1,)]
    assert "t" in project.catalog()["name"].to_pylist()
    assert project.sql("SELECT * FROM t WHERE n > 1").column_names == ["n"]
    with pytest.raises(LakewayError, match="TABLE_OR_VIEW_NOT_FOUND") as raised:
        project.sql("SELECT * FROM w")
    assert "org.apache" not in str(raised.value)


@on_a_cluster
def test_it_works_from_a_one_line_program(project):
    code = "import lakeway; print(lakeway.Project().sql('SELECT 6 * 7')[0][0])"
    done = subprocess.run([sys.executable, "-c", code], cwd=project.path, capture_output=True)
    assert (done.stdout.strip(), done.stderr) == (b"42", b"")


@on_a_cluster
def test_a_timeout_stops_the_query_on_the_cluster(project):
    sql = "SELECT sum(hash(id)) FROM range(100000000000000)"
    project.pipeline(f"a: {json.dumps({'type': 'sql', 'sql': sql, 'timeout': '2s'})}")
    assert project.run("p").status == "failed"
    assert project.value("SELECT count(*) FROM range(0, 9, 1, 3)") == 9


@on_a_cluster
def test_a_debug_run_reads_and_withholds_writes(project):
    project.pipeline("""
        a: {type: lookup, sql: SELECT 1 AS n}
        b: {type: sql, sql: CREATE TABLE t AS SELECT 1 AS n}""")
    run = project.debug("p")
    succeeded(run)
    assert (bool(run.activities["a"].withheld), bool(run.activities["b"].withheld)) == (False, True)
    assert not project.has_table()


@on_a_cluster
def test_a_load_is_refused(project):
    with pytest.raises(LakewayError, match="Use a flow"):
        project.load_text("id\n1\n")
    assert not project.has_table()


@ON_SPARK
def test_one_activity_can_name_the_cluster(project, server):
    project.connect(cluster={"type": "spark", "url": server("spark")})
    project.flow("""
        rows: {type: source, query: SELECT current_catalog() AS name}
        out: {type: sink, input: rows, to: {path: out, format: csv, mode: append}}""")
    project.pipeline("a: {type: flow, flow: f, connection: cluster}")
    succeeded(project.run("p"))
    assert next(project.path.glob("out/*.csv")).read_text().split() == ["name", "spark_catalog"]


def test_a_cluster_that_does_not_answer(project):
    project.connect(cluster={"type": "spark", "url": f"sc://127.0.0.1:{servers.free_port()}"})
    assert "no answer" in project.cli("connections", "test", status=1).stdout
