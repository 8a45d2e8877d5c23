"""Databases as sources: snapshots, many tables, connections and failures."""

import json
import os
import socket
import ssl
import subprocess
import threading
from contextlib import suppress

import pytest
import servers
from conftest import counts
from systems import EVERY_DATABASE, NATIVE, on

from lakeway import LakewayError

WHOLE = {"table": "t", "mode": "overwrite"}
SOURCE = {"connection": "db", "table": "s"}


@on(*NATIVE)
@pytest.mark.every_target
def test_an_empty_table_gives_its_columns(project, db):
    db.run("CREATE TABLE s (id BIGINT PRIMARY KEY, v TEXT)")
    project.copy(SOURCE | {"watermark": "id"}, {"table": "t", "mode": "merge"})
    assert project.types() == {"id": "bigint", "v": "string"}


@on(*NATIVE)
def test_rows_that_move_during_the_read_all_arrive(project, db):
    """The sum stays 0 in every snapshot."""
    db.run("CREATE TABLE s (id INT PRIMARY KEY, n INT)")
    db.run(f"INSERT INTO s VALUES {', '.join(f'({id_}, 0)' for id_ in range(20_000))}")
    is_done = threading.Event()

    def churn():
        cursor = db.connect(db.name).cursor()
        while not is_done.wait(0.001):
            cursor.execute(
                "UPDATE s SET n = n + CASE id WHEN 0 THEN 1 ELSE -1 END WHERE id IN (0, 19999)"
            )

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        for _ in range(3):
            project.copy(SOURCE, WHOLE)
            assert project.rows("SELECT count(DISTINCT id), sum(n) FROM t") == [(20_000, 0)]
    finally:
        is_done.set()
        thread.join()
    assert db.rows("SELECT n FROM s WHERE id = 0") != [(0,)]


@on(*EVERY_DATABASE)
@pytest.mark.every_target
def test_many_tables_keep_in_step_and_fail_on_their_own(project, db):
    db.run(
        'CREATE TABLE "Order Lines" (o INT, n INT, at INT, PRIMARY KEY (o, n))',
        "CREATE TABLE countries (code VARCHAR(2) PRIMARY KEY)",
        "CREATE TABLE log (line VARCHAR(9), seq INT)",
        "CREATE TABLE heap (x INT)",
        "CREATE TABLE tmp_1 (x INT)",
        "CREATE VIEW seen AS SELECT * FROM heap",
        'INSERT INTO "Order Lines" VALUES (1, 1, 1), (1, 2, 1)',
        "INSERT INTO countries VALUES ('NO')",
        "INSERT INTO log VALUES ('a', 1)",
    )
    tables = {"*": None, "LOG": {"watermark": "seq", "mode": "append"}, "gone": None}
    source = {"connection": "db", "tables": tables, "exclude": "tmp_*", "watermark": "at"}
    project.define(source, {"table": "raw.erp_*", "mode": "merge"})
    result = json.loads(project.cli("run", "p", "--output", "json", status=1).stdout)["activities"][
        "a"
    ]
    assert "2 of 5 tables failed" in result["error"]
    assert "no primary key" in result["output"]["tables"]["heap"]["error"]
    assert "there is no table gone" in result["output"]["tables"]["gone"]["error"]
    db.run('UPDATE "Order Lines" SET at = 2 WHERE n = 2', "INSERT INTO log VALUES ('b', 1)")
    source["tables"] = {
        "*": {},
        "log": tables["LOG"],
        "heap": {"mode": "overwrite", "table": "raw.h"},
    }
    assert counts(project.copy(source, {"table": "raw.erp_*", "mode": "merge"})) == (1, 1, 0)
    names = project.sql("SHOW TABLES IN raw")["tableName"].to_pylist()
    assert names == ["erp_countries", "erp_log", "erp_order_lines", "h"]


@on("postgresql")
def test_schemas_and_partitions(project, db):
    db.run(
        "CREATE SCHEMA sales",
        "CREATE TABLE sales.s (id INT PRIMARY KEY) PARTITION BY RANGE (id)",
        "CREATE TABLE sales.s_1 PARTITION OF sales.s DEFAULT",
        "CREATE TABLE other (id INT PRIMARY KEY)",
    )
    with pytest.raises(LakewayError, match="no table s. .* sales.s"):
        project.copy(SOURCE, WHOLE)
    for pattern, expected in [("sales.*", ["s"]), ("*.*", ["public_other", "s", "sales_s"])]:
        project.copy({"connection": "db", "tables": pattern}, {"table": "*", "mode": "merge"})
        assert project.sql("SHOW TABLES")["tableName"].to_pylist() == expected


@on(*EVERY_DATABASE)
def test_a_missing_table_and_a_bad_query_give_one_line(project, db):
    db.run("CREATE TABLE sales (id INT)")
    with pytest.raises(
        LakewayError, match=r"^connection db: there is no table sale. Did you mean sales\?$"
    ):
        project.copy(SOURCE | {"table": "sale"}, WHOLE)
    with pytest.raises(LakewayError, match=r"^connection db: .*nope.*$"):
        project.copy({"connection": "db", "query": "SELECT * FROM nope"}, WHOLE)


@on(*NATIVE)
def test_a_source_is_never_written(project, db):
    db.run("CREATE TABLE s (id INT)", "INSERT INTO s VALUES (1)")
    with pytest.raises(LakewayError):
        project.copy({"connection": "db", "query": "DELETE FROM s RETURNING id"}, WHOLE)
    assert db.rows("s") == [(1,)]


@on(*(kind for kind in EVERY_DATABASE if "sqlite" not in kind))
def test_a_wrong_password_and_a_refused_connection(project, db):
    assert " ok " in project.cli("connections", "test").stdout
    project.define(SOURCE, WHOLE)
    wrong = "wr@ng/pass;word"
    typed = db.url.replace("${DB_PASSWORD}", f"{{{wrong}}}" if db.way == "odbc" else wrong)
    for url, password, cause in [
        (db.url, wrong, "password|denied"),
        (typed, "", "password|denied"),
        (db.url.replace(str(db.port), str(servers.free_port())), wrong, "refused|connect"),
    ]:
        project.connect(db={"type": "database", "url": url})
        environment = os.environ | {"DB_PASSWORD": password}
        result = project.cli("run", "p", "--output", "json", status=1, env=environment)
        error = json.loads(result.stdout)["activities"]["a"]["error"]
        assert error.startswith("connection db: ") and "\n" not in error
        assert any(word in error for word in cause.split("|"))
        assert not any(
            part in result.stdout + result.stderr for part in ("wr@ng", "wr%40ng", "pass;word")
        )


@on("sqlite odbc")
def test_a_dsn_and_a_missing_driver(project, db):
    db.run("CREATE TABLE s AS SELECT 1 AS id")
    ini = project.write("odbc.ini", f"[erp]\nDriver = SQLite3\nDatabase = {db.path}\n")
    project.connect(
        db={"type": "database", "odbc": "DSN=erp"},
        typo={"type": "odbc", "url": "DSN=erb"},
        bare={
            "type": "database",
            "odbc": "Driver={ODBC Driver 99 for SQL Server};Server=127.0.0.1;PWD=hunter22",
        },
        other={"type": "database", "url": "oracle+oracledb://u:hunter22@127.0.0.1/x"},
        mssql={
            "type": "database",
            "url": "mssql+pyodbc://u:hunter22@127.0.0.1/x?driver=No+SQL+Server",
        },
        unset={"type": "database", "url": "${NOT_SET}"},
    )
    result = project.cli(
        "connections", "test", "--output", "json", status=1, env=os.environ | {"ODBCINI": str(ini)}
    )
    details = {each["connection"]: each["detail"] for each in json.loads(result.stdout)}
    assert details["db"] == "sqlite, 1 table"
    assert "Those defined: erp" in details["typo"]
    assert "apt-get install msodbcsql18" in details["bare"]
    assert "apt-get install msodbcsql18" in details["mssql"]
    assert "pip install oracledb" in details["other"]
    assert "NOT_SET is not set" in details["unset"]
    assert "hunter22" not in result.stdout


def test_an_environment_overrides_a_connection_field_by_field(project, db):
    db.run("CREATE TABLE s AS SELECT 1 AS id")
    text = """
connections:
  db: {type: database, odbc: "${NOT_SET}"}
environments:
  dev:
    connections:
      db: {url: "sqlite:///erp.db"}
  prod:
"""
    project.write("lakeway.yml", text)
    project.define(SOURCE, WHOLE)
    project.cli("run", "p")
    project.cli("validate", "--env", "prod")
    assert "NOT_SET is not set" in project.cli("run", "p", "--env", "prod", status=1).stderr
    project.write("lakeway.yml", text.replace("{url:", "{urll:"))
    assert (
        "lakeway.yml:7: environments.dev.connections.db.urll: unknown key"
        in project.cli("validate", status=2).stderr
    )


@on(*NATIVE, "postgresql odbc")
def test_sql_on_a_database(project, db):
    db.run("CREATE TABLE s (v VARCHAR(20))")
    activities = {
        "put": {
            "type": "sql",
            "connection": "db",
            "sql": "INSERT INTO s VALUES ({{ params.x }}), ('it''s');",
        },
        "get": {
            "type": "sql",
            "connection": "db",
            "sql": "UPDATE s SET v = v; SELECT v FROM s ORDER BY v",
            "after": "put",
        },
    }
    project.write(
        "pipelines/p.yml", json.dumps({"parameters": {"x": {}}, "activities": activities})
    )
    run = project.run("p", {"x": "a';\\"})
    assert [each.output for each in run.activities.values()] == [
        {"rows": 2, "first_row": None},
        {"rows": 2, "first_row": {"v": "a';\\"}},
    ]


@on("postgresql")
def test_a_primary_key_does_not_hold_for_inheriting_tables(project, db):
    db.run("CREATE TABLE s (id INT PRIMARY KEY, v INT)", "CREATE TABLE c () INHERITS (s)")
    db.run("INSERT INTO s VALUES (1, 1)", "INSERT INTO c VALUES (1, 2)")
    with pytest.raises(LakewayError, match="different rows have the key"):
        project.copy(SOURCE, {"table": "t", "mode": "merge", "key": "id"})


@on("mysql")
def test_an_invisible_key_and_a_mistyped_flag(project, db):
    db.run(
        "CREATE TABLE s (id INT INVISIBLE AUTO_INCREMENT PRIMARY KEY, v INT)",
        "INSERT INTO s VALUES (7)",
    )
    project.copy(SOURCE, {"table": "t", "mode": "merge"})
    assert project.rows() == [(1, 7)]
    project.connect(db={"type": "database", "url": f"{db.url}?ssl_verify_cert=ja"})
    assert "neither true nor false" in project.cli("connections", "test", status=1).stdout


@on("postgresql", "mysql", "postgresql sqlalchemy")
def test_a_connection_that_is_cut_during_the_read(project, db):
    query = {
        "postgresql": "SELECT CASE WHEN n = 90000 THEN pg_terminate_backend(pg_backend_pid()) END "
        "FROM generate_series(1, 999999) n",
        "mysql": "SELECT seq, cut(seq) AS c FROM seq_1_to_999999",
    }[db.engine]
    if db.engine == "mysql":
        body = "BEGIN IF n = 90000 THEN KILL connection_id(); END IF; RETURN n; END"
        db.run(f"CREATE FUNCTION cut(n INT) RETURNS INT {body}")
    project.define({"connection": "db", "query": query}, WHOLE)
    assert "a: connection db: " in project.cli("run", "p", status=1).stderr
    assert not project.has_table()


def test_mysql_checks_the_name_in_a_certificate_that_the_system_trusts(project, monkeypatch):
    key, certificate = project.path / "key.pem", project.path / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=other.test"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*making.split(), *files], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    greeting = b"\x0a8.0.0\0" + bytes(13) + b"\xff\xff" + bytes(16)  # It can do TLS.

    def greet():
        with listener.accept()[0] as client, suppress(OSError):
            client.sendall(len(greeting).to_bytes(4, "little") + greeting)
            client.recv(36)  # the request for TLS
            context.wrap_socket(client, server_side=True).close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=greet, daemon=True).start()
        url = f"mysql://app@127.0.0.1:{listener.getsockname()[1]}/db?ssl_verify_identity=true"
        project.connect(db={"type": "database", "url": url})
        assert "mismatch" in project.cli("connections", "test", status=1).stdout
