"""The Statement Execution API, on the stand-in: waiting, cancelling, results and lost replies."""

import datetime as dt
import signal

import pytest
from conftest import Workspace, eventually
from remote import connect, sign_in

from lakeway import LakewayError
from lakeway.connectors.databricks import statements

MANY = "SELECT id, concat('row ', id) AS name FROM range(1000) ORDER BY id"
EVERY_TYPE = """
    SELECT 1Y AS a, 2S AS b, 3 AS c, -9223372036854775807L AS d, CAST(1.5 AS FLOAT) AS e,
      16777217.25D AS f, CAST('-inf' AS DOUBLE) AS g, 12345678901234567890.12345678BD AS h,
      'it\\'s ☃' AS i, X'00ff' AS j, TRUE AS k, DATE '0001-01-01' AS l, CAST(NULL AS INT) AS m,
      array(1, NULL) AS n, map('k', array(2.5D)) AS o, named_struct('a', DATE '2026-01-31') AS p"""


@pytest.fixture
def runs_on():
    return "prod"


def submitted(standin):
    return [each.json for each in standin.requests if each.path.endswith("/statements")]


@pytest.mark.parametrize(
    ("query", "disposition"),
    [(EVERY_TYPE, "INLINE"), (f"SELECT * FROM ({EVERY_TYPE})", "EXTERNAL_LINKS")],
)
def test_every_type_arrives_as_it_does_locally(project, standin, tmp_path, query, disposition):
    result, expected = project.sql(query), Workspace(tmp_path).sql(query)
    assert result.to_pylist() == expected.to_pylist()
    assert [each["disposition"] for each in submitted(standin)] == [disposition]


def test_a_small_result_keeps_its_microseconds(project):
    time_ = "'2026-01-31 10:00:00.123456'"
    exact = dt.datetime(2026, 1, 31, 10, 0, 0, 123456)
    assert project.rows(f"SELECT TIMESTAMP {time_}, array(TIMESTAMP_NTZ {time_})") == [
        (exact.replace(tzinfo=dt.UTC), [exact])
    ]


def test_a_result_that_is_too_large_for_inline_comes_over_links(project, standin):
    standin.max_inline_bytes = 1000
    assert len(project.sql(f"{MANY} LIMIT 900")) == 900


@pytest.mark.parametrize("compresses", [False, True])
@pytest.mark.parametrize("fault", [None, "expired_link", "503", "drop_before"])
def test_chunks_arrive_in_order_and_links_get_no_credentials(project, standin, compresses, fault):
    standin.chunk_rows, standin.compresses = 70, compresses
    if fault:
        standin.inject(fault, "" if fault == "expired_link" else "GET /results", times=3, every=3)
    assert project.sql(MANY)["id"].to_pylist() == list(range(1000))
    assert len(standin.link_requests) >= 15 and standin.injected[fault] == (3 if fault else 0)
    assert not any(standin.token in str(dict(each.headers)) for each in standin.link_requests)


def test_a_link_that_never_works_is_an_error_that_does_not_show_it(project, standin):
    standin.inject("expired_link", times=None)
    with pytest.raises(LakewayError, match="the storage answered 403") as error:
        project.sql(MANY)
    assert "/results" not in str(error.value)


def test_a_truncated_result_is_an_error(project, standin):
    standin.chunk_rows, standin.max_link_bytes = 100, 5000
    with pytest.raises(LakewayError, match="cut the result short"):
        project.sql(MANY)


def test_a_workspace_without_links(project, standin):
    standin.allows_links, standin.chunk_rows = False, 300
    assert project.sql(MANY)["id"].to_pylist() == list(range(1000))
    with pytest.raises(LakewayError, match="external links turned off"):
        project.sql("SELECT current_timestamp() FROM range(1)")


def test_a_cold_warehouse_is_announced_and_polled_ever_less_often(
    project, standin, caplog, monkeypatch
):
    monkeypatch.setattr(statements, "_QUIET_SECONDS", 0)
    standin.start_seconds = 1
    assert project.value("SELECT 1 + 1") == 2
    assert caplog.text.count("is starting") == 1
    assert 2 <= sum("/statements/" in each.path for each in standin.requests) <= 18


def test_a_timeout_cancels_the_statement(project, standin, monkeypatch):
    monkeypatch.setattr(statements, "_QUIET_SECONDS", 0)
    project.sql("CREATE TABLE t (a INT)")
    connect(project, sign_in(standin) | {"timeout": "0.3s"})
    standin.inject("hang", "INSERT")
    with pytest.raises(LakewayError, match=r"cancelled after 0.3 s"):
        project.sql("INSERT INTO t VALUES (1)")
    assert standin.cancelled == ["INSERT INTO t VALUES (1)"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_cancels_a_load_for_good(project, standin, number):
    project.load_text("a\n1", "1.csv")
    project.write("2.csv", "a\n2")
    standin.inject("hang", "statements COPY INTO")
    process = project.start_cli("load", "2.csv", "t")
    eventually(lambda: standin.injected["hang"])
    process.send_signal(number)
    _, error = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in error, len(standin.cancelled)) == (130, False, 1)
    project.load_text("a\n3", "3.csv")
    assert (project.rows(), standin.files("/Volumes/main/default/staging")) == ([(1,), (3,)], [])


@pytest.mark.parametrize("fault", ["drop_after", "500"])
@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (2)",
        "WITH q AS (SELECT 2) INSERT INTO t SELECT * FROM q",
        "CREATE OR REPLACE TABLE t AS SELECT * FROM t UNION ALL SELECT 2",
        "INSERT OVERWRITE t SELECT * FROM view_of_t UNION ALL SELECT 2",
    ],
)
def test_after_a_lost_reply_a_write_is_not_sent_again(project, standin, fault, statement):
    project.sql("CREATE TABLE t AS SELECT 1 AS a; CREATE VIEW view_of_t AS SELECT * FROM t")
    standin.inject(fault, "POST")
    with pytest.raises(LakewayError, match="the outcome of the statement is unknown"):
        project.sql(statement)
    assert (standin.statements.count(statement), project.rows()) == (1, [(1,), (2,)])


@pytest.mark.parametrize("fault", ["drop_after", "500", "429", "503", "conflict"])
def test_what_is_safe_to_repeat_is_repeated(project, standin, fault):
    project.sql("CREATE TABLE u AS SELECT 1 AS a")
    standin.inject(fault, "POST", times=None, every=2, skip=0)
    script = "CREATE SCHEMA IF NOT EXISTS s; CREATE OR REPLACE TABLE s.t AS SELECT * FROM u"
    assert project.rows(f"{script}; DROP TABLE IF EXISTS u; SELECT * FROM s.t") == [(1,)]
    assert standin.injected[fault] >= 3


@pytest.mark.parametrize("fault", ["429", "503", "conflict"])
def test_a_write_that_never_began_is_sent_again(project, standin, fault):
    project.sql("CREATE TABLE t (a INT)")
    standin.inject(fault, "INSERT", times=2)
    project.sql("INSERT INTO t VALUES (1)")
    assert (project.rows(), standin.injected[fault]) == ([(1,)], 2)


def test_a_statement_past_the_limit_is_refused_here(project, standin):
    with pytest.raises(LakewayError, match="larger than Databricks' 16 MB"):
        project.sql(f"SELECT '{'é' * (8 << 20)}'")
    assert standin.statements == []


def test_a_script_keeps_its_schema_and_its_temporary_views(project, standin):
    script = """
        CREATE SCHEMA s; USE s;
        CREATE TEMP VIEW one (n) AS SELECT 1;
        CREATE OR REPLACE TEMPORARY VIEW two AS SELECT n + 1 AS n FROM one;
        CREATE TABLE t AS SELECT * FROM two;
        INSERT INTO t SELECT * FROM one;
        DELETE FROM t WHERE n IN (SELECT n FROM two);
        DROP VIEW two;
        WITH q AS (SELECT * FROM main.s.t) SELECT * FROM q UNION ALL SELECT * FROM one"""
    assert project.rows(script) == [(1,), (1,)]
    with pytest.raises(LakewayError, match="would not last to the next statement"):
        project.sql("SET TIME ZONE 'Europe/Oslo'; SELECT 1")


def test_databricks_is_a_source_and_a_destination_from_a_local_environment(project, standin):
    standin.execute("CREATE TABLE orders (id INT, at TIMESTAMP)")
    insert = "INSERT INTO orders VALUES ({}, TIMESTAMP '2026-03-01 10:00:00.00000{}')".format
    project.environments = None
    project.connect()
    query = "SELECT * FROM orders WHERE at > @highwatermark"
    for number in (1, 2):
        standin.execute(insert(number, number))
        source = {"connection": "warehouse", "watermark": "at"}
        assert project.copy(source | {"query": query})["rows"] == 1
        assert project.copy(source | {"tables": "*"}, {"table": "all.*"})["rows"] == 1
    assert any("10:00:00.000001" in each for each in standin.statements if "WHERE" in each)
    assert project.rows() == project.rows("all.orders") and len(project.stored()) == 2
    to = {"connection": "warehouse", "table": "back", "mode": "merge", "key": "id"}
    assert project.copy({"table": "t"}, to)["rows"] == 2
    activity = "{type: sql, connection: warehouse, sql: DELETE FROM back WHERE id = 1}"
    project.write("pipelines/s.yml", f"activities: {{a: {activity}}}")
    assert project.run("s").activities["a"].output["rows"] == 1
    assert standin.execute("SELECT id FROM back")["id"].to_pylist() == [2]
