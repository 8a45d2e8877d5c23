"""The stand-in for Databricks enforces its limits, as the vendor's own client sees them."""

import io
import json
import os
import threading

import httpx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from databricks.sdk import WorkspaceClient, errors
from databricks.sdk.service.sql import Disposition, Format
from standin import SqlError, StandIn

VOLUME = "/Volumes/main/default/v"
LINKS = {"disposition": Disposition.EXTERNAL_LINKS, "format": Format.ARROW_STREAM}


@pytest.fixture
def w(tmp_path, monkeypatch):
    for name in [
        each for each in os.environ if each.startswith(("DATABRICKS_", "ARM_", "GOOGLE_"))
    ]:
        monkeypatch.delenv(name)
    with StandIn(tmp_path) as workspace:
        workspace.execute("CREATE VOLUME v")
        workspace.execute("CREATE TABLE t (k INT NOT NULL, v STRING)")
        yield workspace


@pytest.fixture
def sdk(w):
    return WorkspaceClient(host=w.url, token=w.token, auth_type="pat")


@pytest.fixture
def run(w, sdk):
    return lambda sql, **more: sdk.statement_execution.execute_statement(
        sql, w.warehouse_id, **more
    )


def rows(w, sql):
    return [tuple(row.values()) for row in w.execute(sql).to_pylist()]


def test_credentials(w):
    with pytest.raises(errors.PermissionDenied):
        WorkspaceClient(host=w.url, token="wrong", auth_type="pat").current_user.me()
    secrets = {"client_id": w.client_id, "client_secret": w.client_secret}
    client = WorkspaceClient(host=w.url, auth_type="oauth-m2m", **secrets)
    assert client.current_user.me().user_name
    w.inject("expired_token")
    with pytest.raises(errors.PermissionDenied):
        client.current_user.me()


def test_rejected_requests(w, run):
    w.allows_links = False
    for wrong in ({"wait_timeout": "3s"}, {"format": Format.ARROW_STREAM}, LINKS):
        with pytest.raises(errors.InvalidParameterValue):
            run("SELECT 1", **wrong)
    with pytest.raises(errors.InvalidParameterValue):
        run("SELECT 1" + " " * (16 << 20))
    assert w.statements == []


def test_inline_results(w, run):
    reply = run("SELECT TIMESTAMP '2020-01-02 03:04:05.678999', X'00ff', array(1, NULL), 1e10D")
    assert reply.result.data_array == [["2020-01-02T03:04:05.678Z", "AP8=", '["1",null]', "1.0E10"]]
    assert run("SELECT * FROM range(9)", row_limit=5).manifest.truncated
    w.max_inline_bytes = 100
    assert "Inline byte limit" in run("SELECT * FROM range(99)").status.error.message


def test_links(w, sdk, run):
    w.chunk_rows, w.compresses = 4, True
    w.inject("expired_link")
    reply = run("SELECT * FROM range(9) ORDER BY id", **LINKS)
    stale = reply.result.external_links[0]
    link = sdk.statement_execution.get_statement_result_chunk_n(reply.statement_id, 2)
    link = link.external_links[0]
    with httpx.Client(trust_env=False) as client:
        assert client.get(stale.external_link, headers=stale.http_headers).status_code == 403
        for headers in ({}, link.http_headers | {"Authorization": "Bearer x"}):
            assert client.get(link.external_link, headers=headers).status_code == 400
        data = client.get(link.external_link, headers=link.http_headers).content
    stream = pa.CompressedInputStream(pa.BufferReader(data), "lz4")
    assert pa.ipc.open_stream(stream).read_all()["id"].to_pylist() == [8]


def test_a_lost_reply_makes_the_sdk_insert_twice(w, run):
    w.inject("drop_after", "INSERT")
    run("INSERT INTO t VALUES (1, 'a')")
    assert rows(w, "SELECT k FROM t") == [(1,), (1,)]


def test_a_statement_hangs_until_cancelled_or_released(w, sdk, run):
    w.inject("hang", times=2)
    first, _ = (run(f"INSERT INTO t VALUES ({k}, 'a')", wait_timeout="0s") for k in (1, 2))
    sdk.statement_execution.cancel_execution(first.statement_id)
    w.release()
    assert rows(w, "SELECT k FROM t") == [(2,)]
    assert w.cancelled == w.statements[:1]


def test_files_and_listings(w, sdk):
    w.empty_pages = True
    for name in "abc":
        sdk.files.upload(f"{VOLUME}/d/{name} #", io.BytesIO(b"x"))
        w.execute(f"CREATE TABLE {name}")
    listed = sdk.files.list_directory_contents(f"{VOLUME}/d")
    assert [each.path for each in listed] == w.files(VOLUME)
    assert sdk.files.download(f"{VOLUME}/d/a #").contents.read() == b"x"
    with pytest.raises(errors.BadRequest):
        sdk.files.delete_directory(f"{VOLUME}/d")
    with pytest.raises(errors.NotFound):
        sdk.files.upload("/Volumes/main/default/none/a", io.BytesIO(b"x"))
    assert {each.name for each in sdk.tables.list("main", "default")} == set("abct")
    table_id = sdk.tables.get("main.default.t").table_id
    w.execute("CREATE OR REPLACE TABLE t (a INT)")
    assert sdk.tables.get("main.default.t").table_id == table_id


@pytest.mark.parametrize(
    ("sql", "kind"),
    [
        ("SELEC 1", "PARSE_SYNTAX_ERROR"),
        ("SELECT * FROM none", "TABLE_OR_VIEW_NOT_FOUND"),
        ("CREATE TABLE none.t (a INT)", "SCHEMA_NOT_FOUND"),
        ("CREATE SCHEMA none.s", "NO_SUCH_CATALOG_EXCEPTION"),
        ("SELECT raise_error('no')", "USER_RAISED_EXCEPTION"),
        ("INSERT INTO t VALUES (NULL, 'a')", "DELTA_NOT_NULL_CONSTRAINT_VIOLATED"),
        ("ALTER TABLE t ADD COLUMNS (`a b` INT)", "DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES"),
        ("ALTER TABLE t ADD COLUMNS (a TIMESTAMP_NTZ)", "DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT"),
        ("ALTER TABLE t DROP COLUMN v", "DELTA_UNSUPPORTED_DROP_COLUMN"),
        (f"SELECT * FROM read_files('{VOLUME}/{{1}}', format => 'parquet')", "PATH_NOT_FOUND"),
        ("COPY INTO t FROM '/tmp' FILEFORMAT = CSV", "INSUFFICIENT_PERMISSIONS"),
    ],
)
def test_sql_errors(run, sql, kind):
    assert run(sql).status.error.message.startswith(f"[{kind}]")


def test_merge_evolves_in_one_commit(w):
    w.execute("INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    sink = io.BytesIO()
    pq.write_table(pa.table({"k": [2, 3], "n": [20, 30]}), sink)
    w.put(f"{VOLUME}/1.parquet", sink.getvalue())
    source = (
        f"read_files('{VOLUME}/{{1}}.parquet', format => 'parquet', schema => 'k LONG, n LONG')"
    )
    merged = f"""MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT * FROM {source}) s ON t.k <=> s.k
        WHEN MATCHED THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT (k, n) VALUES (s.k, s.n)
        WHEN NOT MATCHED BY SOURCE THEN DELETE"""
    assert rows(w, merged) == [(3, 1, 1, 1)]
    assert rows(w, "SELECT * FROM t ORDER BY k") == [(2, "b", 20), (3, None, 30)]
    history = w.execute("DESCRIBE HISTORY t")["operation"].to_pylist()
    assert history == ["MERGE", "WRITE", "CREATE TABLE"]
    with pytest.raises(SqlError, match="DELTA_MULTIPLE_SOURCE_ROW"):
        w.execute("MERGE INTO t USING t AS s ON TRUE WHEN MATCHED THEN UPDATE SET v = 'x'")


def test_copy_into_loads_a_path_once(w):
    options = "FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')"
    w.put(f"{VOLUME}/a.csv", 'k,v\n1,""\n')
    with pytest.raises(SqlError, match="DELTA_FAILED_TO_MERGE_FIELDS"):
        w.execute(f"COPY INTO t FROM '{VOLUME}' {options}")
    copy = f"COPY INTO t FROM (SELECT CAST(k AS INT) AS k, v FROM '{VOLUME}') {options}"
    w.execute(copy)
    w.put(f"{VOLUME}/a.csv", "k,v\n2,b\n")
    assert rows(w, copy) == [(0, 0, 0)]
    assert rows(w, "SELECT * FROM t") == [(1, None)]


@pytest.mark.parametrize(
    ("text", "line_end", "expected"),
    [
        ('a,b\r\n1,"x\r\ny"\r\n2,z\r\n', None, [("1", "x\ny"), ("2", "z")]),
        ('a,b\r\n1,"x\r\ny"\r\n2,z\r\n', r"\r\n", [("1", "x\r\ny"), ("2", "z")]),
        ('a,b\r\n1,"x\r\ny"\r\n2,z\r\n', r"\n", [("1", "x\r\ny"), ("2", "z\r")]),
        ('a,b\n1,"x\ny"\n2,z\n', r"\r\n", None),
        ("a,b\r\n1,x\n2,z\r\n", None, None),
        ('a,b\n1,"x\n2,z\n', r"\n", [("1", "x\n2,z\n")]),
    ],
)
def test_csv_line_ends_are_those_of_spark_4_3(w, text, line_end, expected):
    w.put(f"{VOLUME}/a.csv", text)
    options = "header => true, multiLine => true, mode => 'FAILFAST'"
    options += f", lineSep => '{line_end}'" if line_end else ""
    query = f"SELECT * FROM read_files('{VOLUME}/a.csv', format => 'csv', {options})"
    if expected:
        assert [row[:2] for row in rows(w, query)] == expected
    else:
        with pytest.raises(SqlError, match="MALFORMED_RECORD"):
            w.execute(query)


def test_a_files_path_is_percent_encoded(w):
    w.put(f"{VOLUME}/a é#%+.csv", "x\n")
    select = f"SELECT 1 AS k, _metadata.file_path AS v FROM '{VOLUME}'"
    w.execute(f"COPY INTO t FROM ({select}) FILEFORMAT = CSV")
    assert rows(w, "SELECT v FROM t") == [(f"dbfs:{VOLUME}/a%20é%23%25+.csv",)]


def test_faults_and_hooks_fire_when_due(w, run):
    seen = []
    w.hook("INSERT", lambda: seen.append(len(rows(w, "SELECT * FROM t"))), "after")
    w.inject("conflict", "INSERT", times=None, every=2, skip=1)
    states = [run("INSERT INTO t VALUES (1, 'a')").status.state.value[0] for _ in range(5)]
    assert ("".join(states), seen, w.injected) == ("SSFSF", [1, 2, 3], {"conflict": 2})


def test_a_periodic_fault_spares_the_retry_of_what_it_has_hit(w, run):
    w.inject("conflict", "INSERT", times=None, every=2)
    states = [run(f"INSERT INTO t VALUES ({n}, 'a')").status.state.value[0] for n in "123245"]
    assert "".join(states) == "SFSSSF"


def operations(w, table):
    return w.execute(f"DESCRIBE HISTORY {table}")["operation"].to_pylist()[::-1]


@pytest.mark.parametrize("form", ["SHALLOW CLONE", "DEEP CLONE", "CLONE"])
def test_a_clone_starts_from_a_version_and_goes_its_own_way(w, sdk, form):
    w.execute("CREATE TABLE s (k INT, v STRING) PARTITIONED BY (v) COMMENT 'c' TBLPROPERTIES (a=1)")
    w.execute("INSERT INTO s VALUES (1, 'a'), (2, 'b')")
    w.execute("ALTER TABLE s ADD COLUMN n INT")
    w.execute("ALTER TABLE s SET TBLPROPERTIES (a = 2)")
    (result,) = w.execute(f"CREATE TABLE c {form} s VERSION AS OF 1").to_pylist()
    assert " ".join(result) == (
        "source_table_size source_num_of_files num_removed_files num_copied_files "
        "removed_files_size copied_files_size"
    )
    is_shallow = form == "SHALLOW CLONE"
    assert result["num_copied_files"] == (0 if is_shallow else 1)
    clone = sdk.tables.get("main.default.c")
    assert clone.table_id != sdk.tables.get("main.default.s").table_id
    assert clone.table_type.value == ("MANAGED_SHALLOW_CLONE" if is_shallow else "MANAGED")
    assert [(each.name, each.partition_index) for each in clone.columns] == [("k", None), ("v", 0)]
    assert (clone.properties, clone.comment) == ({"a": "1"}, None)
    w.execute(f"CREATE TABLE IF NOT EXISTS c {form} t")
    w.execute("INSERT INTO c VALUES (3, 'c')")
    w.execute("DELETE FROM c WHERE k = 1")
    assert rows(w, "SELECT k FROM c ORDER BY k") == [(2,), (3,)]
    assert rows(w, "SELECT count(x.k) FROM c VERSION AS OF 1 AS x") == [(3,)]
    w.execute("RESTORE TABLE c TO VERSION AS OF 0")
    assert rows(w, "SELECT k FROM c ORDER BY k") == rows(w, "SELECT k FROM s ORDER BY k")
    assert operations(w, "c") == ["CLONE", "WRITE", "DELETE", "RESTORE"]


@pytest.mark.parametrize(
    ("form", "loads"), [("SHALLOW CLONE t", 1), ("CLONE t", 0), ("CLONE t VERSION AS OF 0", 1)]
)
def test_only_a_deep_clone_remembers_copy_into(w, form, loads):
    w.put(f"{VOLUME}/a.csv", "x\n")
    source = f"FROM (SELECT 1 AS k, _c0 AS v FROM '{VOLUME}') FILEFORMAT = CSV"
    w.execute(f"COPY INTO t {source}")
    w.execute(f"CREATE TABLE c {form}")
    assert rows(w, f"COPY INTO c {source}")[0][0] == loads


@pytest.fixture
def sources(w):
    w.add_external_location("s3://b")
    w.execute("CREATE TABLE e (location INT) LOCATION 's3://b/e' COMMENT 'c'")
    w.execute("CREATE TABLE shallow SHALLOW CLONE t")
    w.execute("CREATE VIEW seen AS SELECT k FROM t")


@pytest.mark.parametrize(
    ("sql", "kind"),
    [
        ("CREATE TABLE c SHALLOW CLONE shallow", "CANNOT_SHALLOW_CLONE_NESTED"),
        ("CREATE TABLE c SHALLOW CLONE seen", "DELTA_CLONE_UNSUPPORTED_SOURCE"),
        ("CREATE TABLE c SHALLOW CLONE e", "CANNOT_SHALLOW_CLONE_NON_UC_MANAGED"),
        ("CREATE TABLE c SHALLOW CLONE t LOCATION 's3://b/c'", "CANNOT_SHALLOW_CLONE_NON_UC"),
        ("CREATE TABLE c SHALLOW CLONE t VERSION AS OF 1", "DELTA_VERSION_NOT_FOUND"),
        ("CREATE TABLE c SHALLOW CLONE e LOCATION 's3://b/e/c'", "LOCATION_OVERLAP"),
        ("CREATE TABLE c SHALLOW CLONE e LOCATION 's3://other/c'", "NO_PARENT_EXTERNAL_LOCATION"),
        (f"CREATE TABLE c (a INT) LOCATION '{VOLUME}/c'", "INVALID_PARAMETER_VALUE"),
        ("CREATE TABLE shallow SHALLOW CLONE t", "TABLE_OR_VIEW_ALREADY_EXISTS"),
        ("CREATE OR REPLACE TABLE shallow SHALLOW CLONE t", "UC_COMMAND_NOT_SUPPORTED"),
        ("CREATE OR REPLACE TABLE shallow AS SELECT 1 AS a", "UC_COMMAND_NOT_SUPPORTED"),
        ("CREATE OR REPLACE TABLE c LIKE t", "PARSE_SYNTAX_ERROR"),
        ("ALTER TABLE t RENAME TO e", "TABLE_OR_VIEW_ALREADY_EXISTS"),
    ],
)
@pytest.mark.usefixtures("sources")
def test_limits_of_clones_and_locations(w, run, sql, kind):
    before = rows(w, "SHOW TABLES")
    assert kind in run(sql).status.error.message.partition("]")[0]
    assert rows(w, "SHOW TABLES") == before


@pytest.mark.parametrize(
    ("rest", "kind"),
    [
        ("LOCATION 's3://b/c' AS SELECT 1 AS a", "EXTERNAL"),
        ("SHALLOW CLONE e VERSION AS OF 0 LOCATION 's3://b/c'", "EXTERNAL_SHALLOW_CLONE"),
        ("DEEP CLONE e", "MANAGED"),
        ("DEEP CLONE shallow", "MANAGED"),
        ("LIKE e", "MANAGED"),
    ],
)
@pytest.mark.usefixtures("sources")
def test_table_types(sdk, run, rest, kind):
    assert run(f"CREATE TABLE c {rest}").status.error is None
    assert sdk.tables.get("main.default.c").table_type.value == kind


def test_like_takes_the_definition_and_no_row(w, sdk):
    w.execute("INSERT INTO t VALUES (1, 'a')")
    w.execute("CREATE TABLE c LIKE t")
    assert sdk.tables.get("main.default.c").columns == sdk.tables.get("main.default.t").columns
    assert (rows(w, "SELECT * FROM c"), operations(w, "c")) == ([], ["CREATE TABLE"])


def test_aliases_and_functions(w):
    w.execute("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
    w.execute("UPDATE main.default.t AS x SET x.v = upper(x.v) WHERE x.k = 1")
    w.execute("DELETE FROM main.default.t AS x WHERE x.k > 1")
    w.execute("""MERGE INTO main.default.t AS x USING main.default.t VERSION AS OF 1 AS y
        ON x.k = y.k WHEN NOT MATCHED AND y.k = 2 THEN INSERT *""")
    query = "SELECT * FROM (SELECT v, row_number() OVER (ORDER BY k DESC) FROM t) AS v(a, b)"
    assert w.execute(f"{query} ORDER BY b").to_pydict() == {"a": ["b", "A"], "b": [1, 2]}
    assert rows(w, "SELECT xxhash64('Spark', array(123), 2)") == [(5602566077635097486,)]


def test_renaming_a_table_and_dropping_a_volume(w, sdk):
    table_id = sdk.tables.get("main.default.t").table_id
    w.execute("ALTER TABLE t RENAME TO main.default.u")
    assert [(e.name, e.table_id) for e in sdk.tables.list("main", "default")] == [("u", table_id)]
    w.put(f"{VOLUME}/a", "x")
    w.execute("CREATE VOLUME IF NOT EXISTS v")
    assert w.files(VOLUME) == [f"{VOLUME}/a"]
    w.execute("DROP VOLUME v")
    w.execute("CREATE VOLUME IF NOT EXISTS v")
    assert w.files(VOLUME) == []


def test_a_view_records_where_it_was_made(w, sdk):
    w.execute("CREATE SCHEMA `a-b`")
    query = "SELECT k FROM default.t"
    w.execute(f"CREATE VIEW default.seen (n) AS {query}", "main", "a-b")
    view = sdk.tables.get("main.default.seen")
    assert (view.view_definition, [each.name for each in view.columns]) == (query, ["n"])
    keys = [f"view.catalogAndNamespace.{each}" for each in ("numParts", "part.0", "part.1")]
    assert [view.properties[key] for key in keys] == ["2", "main", "a-b"]
    described = json.loads(rows(w, "DESCRIBE TABLE EXTENDED seen AS JSON")[0][0])
    assert described["view_text"] == query
    assert described["view_catalog_and_namespace"] == "main.`a-b`"


@pytest.fixture
def confined(w):
    w.allow_writes_only_in("main.Box")
    w.execute("CREATE SCHEMA box")
    w.execute("CREATE TABLE box.own (a INT)")
    w.execute("INSERT INTO t VALUES (1, 'a')")


@pytest.mark.usefixtures("confined")
def test_statements_write_only_where_allowed(w, run):
    refused = [
        "CREATE CATALOG IF NOT EXISTS main",
        "CREATE SCHEMA IF NOT EXISTS default",
        "CREATE VOLUME IF NOT EXISTS v",
        "CREATE TABLE IF NOT EXISTS t (a INT)",
        "CREATE TABLE c SHALLOW CLONE box.own",
        "CREATE TABLE c LIKE t",
        "CREATE VIEW c AS SELECT 1 AS a",
        "INSERT INTO t VALUES (2, 'b')",
        "UPDATE t SET k = 2",
        "DELETE FROM t WHERE FALSE",
        "MERGE INTO t USING t AS s ON TRUE WHEN MATCHED THEN DELETE",
        f"COPY INTO t FROM '{VOLUME}' FILEFORMAT = CSV",
        "ALTER TABLE t RENAME TO box.t",
        "ALTER TABLE box.own RENAME TO default.own",
        "RESTORE t VERSION AS OF 0",
        "TRUNCATE TABLE t",
        "VACUUM t",
        "DROP TABLE t",
        "DROP VOLUME v",
        "DROP SCHEMA default CASCADE",
        "DROP CATALOG main CASCADE",
    ]
    for sql in refused:
        assert run(sql).status.error.message.startswith("[INSUFFICIENT_PERMISSIONS]"), sql
    for sql in (
        "SELECT * FROM t",
        "CREATE SCHEMA IF NOT EXISTS box",
        "CREATE TABLE box.c SHALLOW CLONE t",
        "INSERT INTO box.c SELECT * FROM t",
    ):
        assert run(sql).status.error is None, sql
    assert (w.denied, operations(w, "t")) == (refused, ["CREATE TABLE", "WRITE"])
    w.allow_writes_only_in(None)
    assert run("DROP TABLE t").status.error is None


@pytest.mark.usefixtures("confined")
def test_files_are_written_only_where_allowed(w, sdk, run):
    w.put(path := f"{VOLUME}/a", "x")
    for attempt in (
        lambda: sdk.files.upload(path, io.BytesIO(b"y"), overwrite=True),
        lambda: sdk.files.delete(path),
        lambda: sdk.files.create_directory(f"{VOLUME}/d"),
    ):
        with pytest.raises(errors.PermissionDenied):
            attempt()
    assert sdk.files.download(path).contents.read() == b"x"
    run("CREATE VOLUME box.v")
    sdk.files.upload("/Volumes/main/box/v/a", io.BytesIO(b"y"))
    assert (len(w.denied), w.denied[1]) == (3, f"DELETE /api/2.0/fs/files{path}")


@pytest.mark.parametrize(("when", "state"), [("before", "CANCELED"), ("after", "SUCCEEDED")])
@pytest.mark.parametrize(
    "sql", ["INSERT INTO t VALUES (1, 'a')", "CREATE TABLE c SHALLOW CLONE t", "DROP TABLE t"]
)
def test_a_running_statement_can_be_cancelled_until_it_commits(w, sdk, run, sql, when, state):
    def contents():
        return [(name, operations(w, name)) for _, name, _ in rows(w, "SHOW TABLES")]

    before, meeting = contents(), threading.Barrier(2, timeout=30)
    w.hook("", lambda: (meeting.wait(), meeting.wait()), when)
    reply = run(sql, wait_timeout="0s")
    assert (reply.status.state.value, reply.result) == ("PENDING", None)
    meeting.wait()
    sdk.statement_execution.cancel_execution(reply.statement_id)
    meeting.wait()
    w.warehouse.stop()  # It waits for the statement's end.
    assert sdk.statement_execution.get_statement(reply.statement_id).status.state.value == state
    assert (contents() == before) == (w.cancelled == [sql]) == (state == "CANCELED")


def test_commits_are_timed_in_milliseconds_by_the_clock_of_queries(w):
    now = "SELECT unix_micros(current_timestamp())"
    ((start,),) = rows(w, now)
    for _ in range(20):
        w.execute("VACUUM t")
    ((end,),) = rows(w, now)
    history = "SELECT unix_micros(timestamp) FROM (DESCRIBE HISTORY t) WHERE version > 0"
    times = [each for (each,) in rows(w, f"{history} ORDER BY version")]
    assert times == sorted(set(times))
    assert all(each % 1000 == 0 and start - 1000 < each <= end for each in times)
