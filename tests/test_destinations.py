"""Destinations other than a lakehouse table: folders, databases, statements and requests."""

import datetime as dt
import json
import os
from decimal import Decimal

import pytest
from conftest import counts
from systems import EVERY_DATABASE, NATIVE, on

from lakeway import LakewayError

pytestmark = pytest.mark.every_target

SOURCE = {"table": "raw", "watermark": "id"}
ODD = "o'b\\\" ?%s\n{{ 1 }} @sql_union(é😀"
TYPED = """
    SELECT * FROM VALUES
      (1L, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
      (2L, 'o\\'b\\\\" ?%s\\n{{ 1 }} @sql_union(é😀', 16777217.25D, 1234567890.12BD, TRUE,
        DATE '2026-03-01', TIMESTAMP_NTZ '2026-03-01 10:00:00.123456',
        TIMESTAMP '2026-03-01 10:00:00Z', named_struct('a', array(1, NULL)))
    AS v(id, state, x, amount, flag, day, local, zoned, `the nested`)"""
COLUMNS = ("id", "state", "x", "amount", "flag", "day", "local", "zoned", "the nested")


def create(project, table, query):
    project.sql(f"CREATE TABLE {table} {project.column_mapping} AS {query}")


def add(project, *numbers):
    project.write_rows([{"id": number, "state": f"s{number}"} for number in numbers], "raw")


@pytest.mark.parametrize("format_", ["parquet", "csv", "json"])
def test_files_read_back_the_same(project, format_):
    create(project, "raw", TYPED)
    project.copy({"table": "raw"}, {"path": "out", "format": format_, "mode": "append"})
    create(project, "t", "SELECT * FROM raw WHERE FALSE")
    project.load("out", "t")
    assert project.rows() == project.rows("raw")


def test_files_have_unique_names_that_sort_by_time(project):
    for number in (1, 2, 3):
        add(project, number)
        assert [
            project.copy(SOURCE, {"path": "out", "format": "csv"})["rows"] for _ in range(2)
        ] == [1, 0]
    names = sorted(os.listdir(project.path / "out"))
    assert [(project.path / "out" / name).read_text() for name in names] == [
        f"id,state\n{n},s{n}\n" for n in (1, 2, 3)
    ]
    [state] = [each for each in project.state().to_pylist() if each["watermark"]]
    assert state["table"].startswith(f"{project.catalog_name}.lakeway.out_csv_")
    project.set_state(state["table"], 2)
    assert project.copy(SOURCE, {"path": "out/", "format": "csv"})["rows"] == 2


@on(*EVERY_DATABASE)
def test_a_database_table_is_created_and_gets_exact_values(project, db):
    create(project, "raw", TYPED)
    to = {"connection": "db", "table": "Out"}
    assert [project.copy(SOURCE, to)["rows"] for _ in range(2)] == [2, 0]
    nulls, values = db.rows('"Out"')
    assert nulls == (1, *[None] * 8)
    assert (values[1], values[2], str(values[3]), values[4]) == (
        ODD,
        16777217.25,
        "1234567890.12",
        True,
    )
    assert (str(values[5]), str(values[6])[:23]) == ("2026-03-01", "2026-03-01 10:00:00.123")
    zoned = dt.datetime.fromisoformat(str(values[7]))
    assert (zoned if zoned.tzinfo else zoned.replace(tzinfo=dt.UTC)) == dt.datetime(
        2026, 3, 1, 10, tzinfo=dt.UTC
    )
    assert json.loads(values[8]) == {"a": [1, None]}


@on(*EVERY_DATABASE)
def test_a_merge_into_a_database(project, db):
    def merge(*rows, **settings):
        project.write_rows(
            [dict(zip(("shop", "till", "v", "seq"), row, strict=True)) for row in rows],
            "raw",
            mode="overwrite",
        )
        to = {"connection": "db", "table": "out", "mode": "merge", "key": ["shop", "till"]}
        return counts(project.copy({"table": "raw"}, to | settings))

    assert merge(("A", None, "a", 1), ("A", 1, "b", 1), ("B", 1, "c", 5)) == (3, 0, 0)
    rows = [
        ("A", None, "A", 2),
        ("A", 1, "b", 1),
        ("B", 1, "old", 4),
        ("C", 1, "x", 1),
        ("C", 1, "y", 2),
    ]
    with pytest.raises(LakewayError, match="different rows have the key shop = 'C', till = 1"):
        merge(*rows)
    assert merge(*rows, order_by="seq") == (1, 1, 0)
    assert sorted(db.rows('SELECT v FROM "out"')) == [("A",), ("b",), ("c",), ("y",)]


@on(*NATIVE, "postgresql odbc", "mysql odbc")
@pytest.mark.parametrize("mode", ["append", "merge"])
def test_a_failure_writes_nothing_to_a_database(project, db, mode):
    db.run("CREATE TABLE sink (ID BIGINT PRIMARY KEY CHECK (ID <> 15000), own INT DEFAULT 7)")
    add(project, *range(15_001))
    to = {"connection": "db", "table": "SINK", "mode": mode, "key": "id"}
    with pytest.raises(LakewayError, match="SINK has no column state"):
        project.copy(SOURCE, to)
    with pytest.raises(LakewayError, match="(?i)connection db: .*constraint"):
        project.copy(SOURCE, to | {"merge_schema": True})
    assert db.rows("sink") == []
    project.sql("DELETE FROM raw WHERE id > 0")
    project.copy(SOURCE, to | {"merge_schema": True})
    assert db.rows("sink") == [(0, 7, "s0")]


@on("postgresql")
def test_postgresql_to_postgresql(project, db):
    db.run(
        "CREATE TABLE s (id uuid PRIMARY KEY, j json, tags text[], n numeric, b bytea)",
        """INSERT INTO s VALUES (gen_random_uuid(), '{"a": 1}', '{a,NULL}', 1.5, '\\x00')""",
        "CREATE TABLE copy_of_s (LIKE s)",
    )
    source, to = (
        {"connection": "db", "tables": "s"},
        {"connection": "db", "table": "copy_of_*", "mode": "merge"},
    )
    assert [counts(project.copy(source, to)) for _ in range(2)] == [(1, 0, 0), (0, 0, 0)]
    assert db.rows("copy_of_s") == db.rows("s")


def test_a_load_into_a_database_takes_each_file_once(project, db):
    activity = {"type": "load", "source": "*.csv", "to": {"connection": "db", "table": "sink"}}
    project.write("pipelines/p.yml", json.dumps({"activities": {"a": activity}}))
    for number in (1, 2):
        project.write(f"{number}.csv", f"id\n{number}\n")
        assert project.run("p").status == "succeeded"
    assert db.rows("sink") == [(1,), (2,)]


@pytest.mark.parametrize("quote", ["", "'"])
def test_sql_union_types_and_escapes_each_value(project, quote):
    create(project, "raw", TYPED)
    create(project, "t", "SELECT * FROM raw WHERE FALSE")
    values = ", ".join(f"{quote}{{{{{name}}}}}{quote} AS `{name}`" for name in COLUMNS)
    sql = f"MERGE INTO t USING (@sql_union(SELECT {values})) s ON t.id = s.id"
    sql += " WHEN NOT MATCHED THEN INSERT *"
    for size in (1, 2):
        project.sql("DELETE FROM t")
        project.copy({"table": "raw"}, {"sql": sql, "batch_size": size})
        assert project.rows() == project.rows("raw")


@on(*EVERY_DATABASE)
@pytest.mark.parametrize(
    "rows",
    [
        "@sql_union(SELECT {{id}}, '{{state}}', '<{{ ID }}''{{ params.x }}{{state}}>', "
        "{{ x * 2 if x else 0 }})",
        "VALUES ({{ row.id }}, {{state}}, '<{{id}}''{{params.x}}{{state}}>', {{ (x or 0) * 2 }})",
    ],
    ids=["union", "each"],
)
def test_a_statement_on_a_database(project, db, rows):
    create(project, "raw", TYPED)
    db.run("CREATE TABLE sink (id INT, state TEXT, label TEXT, x DOUBLE PRECISION)")
    for _ in range(2):
        project.copy(SOURCE, {"connection": "db", "sql": f"INSERT INTO sink {rows}"}, {"x": "'"})
    assert db.rows("sink") == [(1, None, None, 0), (2, ODD, f"<2''{ODD}>", 33554434.5)]


STATEMENT = """INSERT INTO t -- a comment
  @sql_union(SELECT {{id}} AS id, '{{state}}' AS state)"""


@pytest.mark.parametrize(
    "body",
    [
        f'{{"warehouse_id": "w", "statement": #singleline("{STATEMENT}")}}',
        f'{{"statement": "#singleline("{STATEMENT}")", "warehouse_id": "w"}}',
        {"warehouse_id": "w", "statement": STATEMENT},
        {"warehouse_id": "w", "statement": f'#singleline("{STATEMENT}")'},
    ],
)
def test_statements_in_an_http_body(project, api, body):
    project.write_rows([{"id": 1, "state": ODD}, {"id": 2}, {"id": -3, "state": ""}], "raw")
    api.answer = lambda _: {"status": {"state": "SUCCEEDED"}}
    project.copy(
        SOURCE,
        {"connection": "api", "path": "/api/2.0/sql/statements", "body": body, "batch_size": 2},
    )
    project.sql("CREATE TABLE t (id BIGINT, state STRING)")
    for request in api.requests:
        assert (request.method, request.json["warehouse_id"]) == ("POST", "w")
        project.sql(request.json["statement"])
    assert (project.rows(), len(api.requests)) == (project.rows("raw"), 2)


def test_rows_as_json(project, api):
    create(project, "raw", TYPED)
    api.answer = lambda _: b"OK"
    project.copy({"table": "raw"}, {"connection": "api"})
    project.copy({"table": "raw"}, {"connection": "api", "body": {"records": "{{ rows }}"}})
    each = {
        "connection": "api",
        "path": "/x/{{ id }}",
        "method": "PUT",
        "body": {"n": "{{ amount }}"},
    }
    project.copy({"table": "raw"}, each)
    plain, wrapped, _, last = api.requests
    assert wrapped.json == {"records": plain.json}
    assert json.loads(plain.text, parse_float=Decimal)[1]["amount"] == Decimal("1234567890.12")
    assert (plain.json[1]["state"], plain.json[1]["zoned"]) == (ODD, "2026-03-01T10:00:00+00:00")
    assert (last.method, last.path, last.text) == ("PUT", "/x/2", '{"n":1234567890.12}')


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        (
            [{"status": {"state": "FAILED", "error": {"message": "no table"}}}],
            "says FAILED: no table",
        ),
        (
            [
                {"statement_id": "1", "status": {"state": "PENDING"}},
                {"status": {"state": "CANCELED"}},
            ],
            "says CANCELED",
        ),
        ([{"status": "PENDING"}], "not done, and has no id"),
        ([(429, {}), (500, {})], "500 .* may have taken effect"),
        ([(302, b"", {"Location": "/login"})], "302 .* leads to GET .*/login"),
        ([b"<!DOCTYPE html>Sign in"], "not JSON"),
        ([{"error": {"code": 1}}], "says that it failed"),
        ([[{"success": True}, {"success": False}]], "says that it failed"),
        ([None], "may have taken effect"),
    ],
)
def test_a_failed_request_is_no_success_and_a_rerun_sends_the_rest(
    project, api, monkeypatch, replies, message
):
    monkeypatch.setattr("lakeway.core.interrupts.sleep", lambda _: None)
    add(project, 3, 1, 2)
    to = {"connection": "api", "batch_size": 1}
    api.answer_in_turn({}, *replies)
    with pytest.raises(LakewayError, match=f"{message}.* 1 of 3 rows were sent"):
        project.copy(SOURCE, to)
    assert len(api.requests) == 1 + len(replies)
    api.requests, api.answer = [], lambda _: {}
    assert [project.copy(SOURCE, to)["rows"] for _ in range(2)] == [2, 0]
    assert [each.json[0]["id"] for each in api.requests] == [1, 2]


@pytest.mark.parametrize(
    ("to", "message"),
    [
        ({"path": "out/x.csv"}, "must be a folder"),
        ({"path": "out", "mode": "merge", "key": "id"}, "merge is not a mode for a folder"),
        (
            {"connection": "db", "table": "x", "mode": "scd2", "key": "id"},
            "not a mode for a database table",
        ),
        ({"connection": "db"}, "to.table: this key is required"),
        ({"table": "t", "format": "csv"}, "to.format: not a setting for a table"),
        ({"sql": "INSERT INTO t @sql_union(SELECT {{id}}"}, "never closed"),
        ({"sql": "INSERT INTO t @sql_union(SELECT {{idd}})"}, "idd"),
        ({"sql": "INSERT INTO t_{{id}} VALUES (1)"}, "cannot be part of the name"),
    ],
)
def test_mistakes(project, db, to, message):
    add(project, 1)
    with pytest.raises(LakewayError, match=message):
        project.copy(SOURCE, to)


@pytest.mark.parametrize(
    ("db", "definition", "values", "message"),
    [
        ("mysql", "(k INT)", "1.7D", "column k: 1.7 would be rounded to 0 decimals"),
        ("postgresql", "(k DECIMAL(6,2))", "1.239", "1.239 would be rounded to 2 decimals"),
        ("sqlite", "(k REAL)", "double('NaN')", "would store NaN as NULL"),
        ("postgresql odbc", "(k TEXT)", "'a\\u0000b'", "NUL character"),
        ("mysql", "(k VARCHAR(5))", "'a'), ('A'", "takes several keys for one"),
        ("mysql", "(k INT) ENGINE = MyISAM", "1", "has no transactions"),
    ],
    indirect=["db"],
)
def test_a_database_may_not_change_values_quietly(project, db, definition, values, message):
    db.run(f"CREATE TABLE sink {definition}")
    to = {"connection": "db", "table": "sink", "mode": "merge", "key": "k"}
    with pytest.raises(LakewayError, match=message):
        project.copy({"query": f"SELECT * FROM VALUES ({values}) AS v(k)"}, to)
    assert db.rows("sink") == []


@on(*NATIVE)
def test_a_created_table_tells_keys_and_long_numbers_apart(project, db):
    to = {"connection": "db", "table": "sink", "mode": "merge", "key": "k", "order_by": "n"}
    for key, number in [("a", 9), ("a ", 1), ("A", 1), ("a", 10)]:
        project.copy({"query": f"SELECT '{key}' AS k, CAST({number} AS DECIMAL(20, 0)) AS n"}, to)
    assert {key: int(number) for key, number in db.rows("sink")} == {"a": 10, "a ": 1, "A": 1}


def test_a_record_that_comes_back_is_no_job(project, api):
    project.write_rows([{"id": 1, "status": "pending"}, {"id": 2, "status": "cancelled"}], "raw")
    api.answer = lambda request: request.json
    to = {"connection": "api", "path": "/{{ params.x }}", "body": {"status": "{{ status }}"}}
    assert [project.copy(SOURCE, to, {"x": tenant})["rows"] for tenant in "aba"] == [2, 2, 0]


def test_an_apis_values_keep_their_types_from_run_to_run(project, api):
    first = [
        {"id": 1, "m": {"a": 1, "b": 2}, "note": "call", "r": None},
        {"id": 2, "m": {"b": 2, "a": 1}, "note": "2026-03-01T10:00:00Z"},
    ]
    api.answer_in_turn(first, [first[1], {"id": 3, "r": 2.5}])
    assert [
        project.copy({"connection": "api", "watermark": "id"}, {"path": "out"})["rows"]
        for _ in range(2)
    ] == [2, 1]
    project.load("out", "t", merge_schema=True)
    assert project.rows("SELECT id, r FROM t ORDER BY id") == [(1, None), (2, None), (3, 2.5)]


def test_a_copy_within_one_sqlite_file(project, db):
    db.run("PRAGMA journal_mode = DELETE", "CREATE TABLE s AS SELECT 1 AS id")
    project.copy(
        {"connection": "db", "table": "s"}, {"connection": "db", "table": "t", "mode": "append"}
    )
    assert db.rows("t") == [(1,)]
