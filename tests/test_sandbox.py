"""A debug run does all that a real one would, and changes nothing real."""

import re

import pytest
from conftest import succeeded
from sandboxes import counts, debug, define, rows_in
from systems import NATIVE, on

from lakeway import UsageError

MERGE = (
    "MERGE INTO t USING (SELECT * FROM VALUES (1, 'x'), (2, 'b'), (4, 'y') AS v(id, name)) s "
    "ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
)
STATEMENTS = {
    "INSERT INTO t VALUES (4, 'd')": {"t": ("changed", 1, 0, 0)},
    "INSERT INTO t (id) SELECT t.id + 3 FROM t": {"t": ("changed", 3, 0, 0)},
    "WITH q AS (SELECT * FROM v) INSERT INTO t SELECT * FROM q": {"t": ("changed", 3, 0, 0)},
    "INSERT OVERWRITE t SELECT * FROM t WHERE id < 3": {"t": ("changed", 0, 0, 1)},
    "UPDATE t SET name = upper(t.name) WHERE id > 1": {"t": ("changed", 0, 2, 0)},
    "UPDATE t SET name = name": {},
    "DELETE FROM t WHERE t.id IN (SELECT max(id) FROM v)": {"t": ("changed", 0, 0, 1)},
    MERGE: {"t": ("changed", 1, 1, 0)},
    "TRUNCATE TABLE t": {"t": ("changed", 0, 0, 3)},
    "ALTER TABLE t ADD COLUMN n INT; UPDATE t SET n = 1 WHERE id = 1": {"t": ("changed", 0, 1, 0)},
    "CREATE OR REPLACE TABLE t AS SELECT * FROM v WHERE id = 1": {"t": ("changed", 0, 0, 2)},
    "CREATE TABLE IF NOT EXISTS t (a INT)": {},
    "CREATE SCHEMA s; USE s; CREATE TABLE u AS SELECT * FROM default.t": {
        "s.u": ("created", 3, 0, 0)
    },
    "DROP TABLE t; CREATE TABLE t (id INT, name STRING)": {"t": ("changed", 0, 0, 3)},
    "DROP SCHEMA other CASCADE": {"other.o": ("dropped", 0, 0, 1)},
    "DROP TABLE other.o": {"other.o": ("dropped", 0, 0, 1)},
    "RESTORE TABLE t TO VERSION AS OF 0": {"t": ("changed", 0, 0, 3)},
    "CREATE OR REPLACE VIEW v AS SELECT * FROM t WHERE id = 2; DELETE FROM t WHERE id = 1": {
        "t": ("changed", 0, 0, 1)
    },
    "CREATE TEMP VIEW w AS SELECT * FROM t; INSERT INTO t SELECT * FROM w": {
        "t": ("changed", 3, 0, 0)
    },
    "DELETE FROM t WHERE id = 1; CREATE TABLE u AS TABLE t": {
        "t": ("changed", 0, 0, 1),
        "u": ("created", 2, 0, 0),
    },
    "DELETE FROM t WHERE id = 1; INSERT INTO t SELECT * FROM t@v1 WHERE id = 1": {},
    "CREATE TABLE u (id INT, references STRING); INSERT INTO u VALUES (1, 'a')": {
        "u": ("created", 1, 0, 0)
    },
    "CREATE VIEW x (b, a) AS SELECT id a, name b FROM t; INSERT INTO t SELECT b, a FROM x": {
        "t": ("changed", 3, 0, 0)
    },
    "ALTER TABLE t ADD COLUMN schedule STRING": {"t": ("changed", 0, 0, 0)},
    MERGE.replace("t.id = s.id", "t.id = k").replace("SELECT *", "SELECT *, id AS k"): {
        "t": ("changed", 1, 1, 0)
    },
    "DROP VIEW v; CREATE VIEW v AS SELECT 7 AS id, 'z' AS name": {},
}
READ_ALL = "SELECT 't', id, name FROM t UNION ALL SELECT 'v', id, name FROM v ORDER BY 1, 2, 3"


@pytest.mark.every_target
@pytest.mark.parametrize("sql", STATEMENTS)
def test_a_statement_does_in_the_sandbox_what_it_would_do_for_real(project, tables, sql):
    before = project.rows(READ_ALL)
    run = debug(project, a=sql, b={"type": "lookup", "sql": READ_ALL})
    assert (counts(run), run.activities["a"].withheld) == (STATEMENTS[sql], [])
    assert project.rows(READ_ALL) == before
    seen = rows_in(project, run, READ_ALL)
    outputs = succeeded(project.run("p"))
    assert seen == project.rows(READ_ALL)
    assert (
        outputs == {name: each.output for name, each in run.activities.items()} or "RESTORE" in sql
    )


@pytest.mark.every_target
def test_no_kind_of_statement_changes_a_real_file(project, tables, real):
    real()
    for sql in [*STATEMENTS, "OPTIMIZE t", "DELETE FROM t; OPTIMIZE t; VACUUM t"]:
        debug(project, a=sql)


def test_nor_do_vacuum_paths_volumes_and_catalogs(project, tables, real):
    project.put("a.csv", "id\n1\n")
    project.sql("CREATE CATALOG c; CREATE TABLE c.default.x AS SELECT 1 AS a; UPDATE t SET id = id")
    real()
    no_check = "SET spark.databricks.delta.retentionDurationCheck.enabled = false"
    run = debug(project, a=f"DELETE FROM t; {no_check}; VACUUM t RETAIN 0 HOURS")
    assert run.activities["a"].output["rows"] > 0 and counts(run) == {"t": ("changed", 0, 0, 3)}
    (project.path / "link").symlink_to(project.folder())
    for path in ("lakehouse/main/default/t", project.folder(), "link/"):
        table = f"delta.`{path}`"
        run = debug(
            project,
            a=f"INSERT INTO {table} VALUES (4, 'd'); UPDATE {table} SET name = 'x' WHERE id = 1",
            b=f"DELETE FROM {table} WHERE id = 2; {no_check}; VACUUM {table} RETAIN 0 HOURS",
        )
        assert (
            rows_in(project, run)
            == rows_in(project, run, f"SELECT * FROM {table} ORDER BY 1")
            == [(1, "x"), (3, "c"), (4, "d")]
        )
        assert counts(debug(project, a=f"DROP TABLE {table}")) == {"t": ("dropped", 0, 0, 3)}
    debug(
        project, a="DROP VOLUME landing; DROP CATALOG c CASCADE; CREATE CATALOG d; CREATE VOLUME w"
    )
    define(project, a="DELETE FROM delta.`elsewhere/t`")
    assert "only the tables of this environment's lakehouse" in project.debug("p").error


@pytest.mark.every_target(batches=True)
@pytest.mark.parametrize(
    ("to", "expected"),
    [
        ({"mode": "append"}, (2, 0, 0)),
        ({"mode": "overwrite"}, (2, 0, 2)),
        ({"mode": "merge", "key": "id"}, (1, 1, 0)),
        ({"mode": "delete", "key": "id"}, (0, 0, 1)),
        ({"mode": "scd2", "key": "id"}, (2, 1, 0)),
        ({"replace_by": "id"}, (2, 0, 1)),
    ],
    ids=str,
)
def test_every_write_mode_runs_on_a_clone_with_its_own_state(project, real, to, expected):
    first = {} if to.get("mode") == "delete" else to
    project.load_text("id,name\n1,a\n2,b\n", "in/1.csv", **first)
    source = (
        project.write("in/2.csv", "id,name\n2,x\n3,c\n")
        if to.get("mode") == "overwrite"
        else project.write("in/2.csv", "id,name\n2,x\n3,c\n").parent
    )
    load = {"type": "load", "source": str(source), "to": {"table": "t", **to}}
    state = project.state("t")
    real()
    for _ in range(2):
        run = debug(project, a=load, b=load)
        assert counts(run) == {"t": ("changed", *expected)}
        loaded = [each.output["files_loaded"] for each in run.activities.values()]
        assert loaded == [1, int(to.get("mode") == "overwrite")]
    assert project.state("t") == state


@pytest.mark.every_target
def test_files_in_a_volume_and_copy_into(project, real):
    project.put("in/1.csv", "id\n1\n")
    options = "FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')"
    statement = f"COPY INTO u FROM '{project.volume}/in' {options}"
    project.sql(f"CREATE TABLE u (id STRING); {statement}")
    project.load(f"{project.volume}/in", "t")
    project.put("in/2.csv", "id\n2\n")
    real()
    load = {"type": "load", "source": f"{project.volume}/in"}
    run = debug(project, a=load | {"to": "t"}, b=statement, c=statement, d=load | {"to": "new.n"})
    assert counts(run) == {
        "t": ("changed", 1, 0, 0),
        "u": ("changed", 1, 0, 0),
        "new.n": ("created", 2, 0, 0),
    }


@pytest.mark.every_target
def test_watermarks_and_remembered_deletes_are_the_sandboxs_own(project, db, real):
    db.run("CREATE TABLE c (id INT PRIMARY KEY, at INT)", "INSERT INTO c VALUES (1, 1)")
    copy = {
        "type": "copy",
        "from": {"connection": "db", "table": "c", "watermark": "at"},
        "to": "t",
    }
    project.copy(copy["from"])
    events = {"mode": "merge", "key": "id", "order_by": "at", "delete_when": "op = 'D'"}
    project.load_text("id,at,op\n1,5,D\n2,5,U\n", "1.csv", "e", **events)
    project.write("late.csv", "id,at,op\n1,4,U\n2,6,D\n")
    db.run("INSERT INTO c VALUES (2, 2)")
    real()
    late = {"type": "load", "source": "late.csv", "to": {"table": "e", **events}}
    for _ in range(2):
        run = debug(project, a=copy, b=copy, c=late)
        assert counts(run) == {"t": ("changed", 1, 0, 0), "e": ("changed", 0, 0, 1)}


def test_a_sandbox_copies_no_data_and_outlives_the_real_table(project, tables):
    run = debug(project, a="INSERT INTO t VALUES (4, 'd')")
    [real_file] = project.folder().glob("*.parquet")
    assert any(each.samefile(real_file) for each in project.path.glob(".lakeway/**/*.parquet"))
    project.sql("DROP TABLE t")
    assert len(rows_in(project, run)) == 4


@pytest.mark.every_target
@pytest.mark.parametrize("folder", ["out", "VOLUME/out"])
def test_files_go_into_the_sandbox_where_later_activities_find_them(project, tables, real, folder):
    folder = folder.replace("VOLUME", project.volume)
    real()
    run = debug(
        project,
        a={
            "type": "copy",
            "from": {"table": "t"},
            "to": {"path": folder, "format": "csv", "mode": "append"},
        },
        b={"type": "load", "source": folder, "to": "back"},
        c={"type": "list_files", "path": f"{folder}/*.csv"},
    )
    assert (counts(run), run.activities["c"].output["count"]) == ({"back": ("created", 3, 0, 0)}, 1)
    [written] = run.changes.files
    assert (project.path / written).read_text().startswith("id,name") and written.startswith(
        ".lakeway"
    )
    assert not (project.path / "out").exists()


@pytest.mark.every_target
def test_deleted_files_are_hidden_from_the_rest_of_the_run(project, tables):
    old = project.write("out/old.csv", "id,name\n9,z\n")
    clear = {"type": "delete_files", "path": "out"}
    run = debug(
        project,
        a=clear,
        b={
            "type": "copy",
            "from": {"table": "t"},
            "to": {"path": "out", "format": "csv", "mode": "append"},
        },
        c={"type": "load", "source": "out", "to": "back"},
        d=clear,
    )
    assert (counts(run), run.changes.files) == ({"back": ("created", 3, 0, 0)}, [])
    assert (old.exists(), run.activities["a"].withheld) == (True, ["delete 1 file: out/old.csv"])


def test_deleting_a_link_in_a_sandbox_touches_no_real_file(project):
    names = ["first.csv", "z.csv", "in/z.csv", "in/a/b/c/d/e/b.csv"]
    files = [project.write(name, "") for name in names]
    (project.path / "in/a/b/c/d/e/a.csv").symlink_to(files[0])
    run = debug(
        project,
        a={"type": "delete_files", "path": "in", "recursive": True},
        b={"type": "list_files", "path": "**/*.csv"},
    )
    assert run.activities["b"].output["paths"] == names[:2]
    assert all(each.exists() for each in files)


@pytest.mark.every_target
def test_a_version_from_the_history_can_be_restored(project, tables):
    run = debug(
        project,
        a="UPDATE t SET name = 'x'",
        b={"type": "lookup", "sql": "DESCRIBE HISTORY t LIMIT 1"},
        c="DELETE FROM t; RESTORE TABLE t TO VERSION AS OF {{ activities.b.output.value }}",
    )
    assert run.activities["b"].output["value"] == project.version() + 1
    assert rows_in(project, run) == [(1, "x"), (2, "x"), (3, "x")]


@pytest.mark.every_target
def test_parallel_activities_make_one_table(project):
    sql = "CREATE TABLE IF NOT EXISTS n (a INT); INSERT INTO n VALUES ({{ item }})"
    loop = {"type": "for_each", "items": [1, 2, 3, 4]}
    run = debug(project, a=loop | {"activities": {"b": {"type": "sql", "sql": sql}}})
    assert counts(run) == {"n": ("created", 4, 0, 0)}


@pytest.mark.every_target
@pytest.mark.parametrize(
    "activity", ["INSRT INTO t VALUES (1)", {"type": "check", "sql": "SELECT * FROM t WHERE (1 2"}]
)
def test_a_typo_is_no_success(project, tables, activity):
    define(project, a="DELETE FROM t", b=activity)
    assert project.debug("p").status == "failed"


@pytest.mark.parametrize("cloud", ["s3"], indirect=True)
def test_nothing_is_written_to_the_cloud(project, tables, cloud):
    to = {"connection": "cloud", "path": "out", "mode": "append"}
    run = debug(
        project,
        a={"type": "copy", "from": {"table": "t"}, "to": to},
        b={"type": "load", "source": f"{cloud.url}/out", "to": "back"},
    )
    assert (counts(run), cloud.store.list().collect()) == ({"back": ("created", 3, 0, 0)}, [])


@on(*NATIVE)
def test_what_cannot_be_sandboxed_is_shown_and_not_done(project, tables, db, api):
    db.run("CREATE TABLE c (id INT)", "INSERT INTO c VALUES (1)")
    project.write("job.py", "def go(n):\n    open('ran', 'w')")
    kept = project.write("in/a.csv", "")
    copy = {"type": "copy", "from": {"query": "SELECT id FROM t ORDER BY id"}}
    effects = {
        'POST .*/hook\\?a=1\n{"n":2}': {
            "type": "http",
            "connection": "api",
            "path": "hook?a=1",
            "body": {"n": "{{ 1 + 1 }}"},
        },
        "3 rows to api: rows(.|\n)*id.:1": copy | {"to": {"connection": "api", "path": "rows"}},
        "POST .*/search(.|\n)*read_only": {
            "type": "copy",
            "from": {"connection": "api", "path": "search", "body": {}},
            "to": {"table": "s", "mode": "overwrite"},
        },
        "write \\(overwrite\\) 3 rows to db: c": copy
        | {"to": {"connection": "db", "table": "c", "mode": "overwrite"}},
        "3 rows(.|\n)*VALUES \\(1\\)": copy
        | {"to": {"connection": "db", "sql": "INSERT INTO c VALUES ({{ id }})"}},
        "send to db: DELETE FROM c": {"type": "sql", "connection": "db", "sql": "DELETE FROM c"},
        "send to db: SELECT 1; COMMIT": {
            "type": "lookup",
            "connection": "db",
            "sql": "SELECT 1; COMMIT; DELETE FROM c",
        },
        "delete 1 file: in/a.csv": {"type": "delete_files", "path": "in"},
        'call job:go with {"n": 1}': {"type": "python", "function": "job:go", "args": {"n": 1}},
    }
    run = debug(project, **{f"a{at}": each for at, each in enumerate(effects.values())})
    for pattern, activity in zip(effects, run.activities.values(), strict=True):
        [effect] = activity.withheld
        assert re.search(pattern, effect)
    assert (api.requests, db.rows("c"), kept.exists(), (project.path / "ran").exists()) == (
        [],
        [(1,)],
        True,
        False,
    )
    assert "DELETE FROM c" in project.cli("runs", "show", run.id).stdout


def test_what_only_reads_is_done(project, db, api):
    db.run("CREATE TABLE c (id INT)")
    api.answer = lambda _: [{"id": 1}]
    post = {"connection": "api", "body": {}, "read_only": True}
    run = debug(
        project,
        a={"type": "http", "connection": "api"},
        b={"type": "http", **post},
        c={"type": "copy", "from": post, "to": {"table": "t", "mode": "overwrite"}},
        d={"type": "sql", "connection": "db", "sql": "SELECT count(*) AS n FROM c"},
    )
    assert [each.method for each in api.requests] == ["GET", "POST", "POST"]
    assert (run.activities["d"].output["first_row"], counts(run)) == (
        {"n": 0},
        {"t": ("created", 1, 0, 0)},
    )


def test_debug_output_stands_in_and_live_does_it_all(project, api):
    api.answer = lambda _: {"id": 7}
    post = {"type": "http", "connection": "api", "method": "post"}
    use = "CREATE TABLE t AS SELECT {{ activities.a.output.body.id }} AS id, 0 AS n"
    define(project, a=post, b=use)
    assert "a was not done in the sandbox: give it a debug_output" in project.debug("p").error
    run = debug(project, a=post | {"debug_output": {"body": {"id": "{{ 40 + 2 }}"}}}, b=use)
    assert (rows_in(project, run), api.requests) == ([(42, 0)], [])
    assert "LIVE" in project.cli("debug", "p", "--live").stderr
    assert project.rows() == [(7, 0)]
    with pytest.raises(UsageError, match="no sandbox"):
        project.sql("SELECT 1", run="last")
    for option in ({"rows": 1}, {"replay": "last"}):
        with pytest.raises(UsageError, match="only in a sandbox"):
            project.debug("p", live=True, **option)


@pytest.mark.every_target
def test_rows_caps_each_source(project, db, api, small_blocks):
    import pyarrow.parquet as pq

    for name in "ab":
        project.put(f"in/{name}.csv", "id\n" + "".join(f"{n}\n" for n in range(1000)))
    project.sql("CREATE TABLE big AS SELECT id FROM range(1000)")
    pq.write_table(project.sql("SELECT * FROM big"), project.path / "a.parquet")
    db.run(
        "CREATE TABLE c (id INT PRIMARY KEY)",
        "INSERT INTO c VALUES " + ",".join(f"({n})" for n in range(1000)),
    )
    project.copy({"connection": "db", "table": "c", "changes": True}, "same")
    api.answer = lambda request: [{"id": f"{request.params['page']}-{n}"} for n in range(100)]
    copy = {"type": "copy"}
    run = debug(
        project,
        {"rows": 150},
        a={"type": "load", "source": f"{project.volume}/in", "to": "a"},
        b={"type": "load", "source": "a.parquet", "to": "b"},
        c=copy
        | {"from": {"connection": "db", "table": "c"}, "to": {"table": "c", "mode": "merge"}},
        d=copy | {"from": {"table": "big"}, "to": {"table": "d", "mode": "overwrite"}},
        e=copy
        | {
            "from": {"connection": "api", "paging": "page"},
            "to": {"table": "e", "mode": "overwrite"},
        },
        f=copy | {"from": {"connection": "db", "table": "c", "changes": True}, "to": "same"},
    )
    assert counts(run) == dict.fromkeys("abcde", ("created", 150, 0, 0))
    assert len(api.requests) == 2


@pytest.mark.every_target
def test_a_failed_debug_run_resumes_in_its_sandbox(project, tables, real):
    real()
    define(project, a="INSERT INTO t VALUES (4, 'd')", b="DELETE FROM t WHERE nope = 1")
    run = project.debug("p")
    define(project, a="INSERT INTO t VALUES (4, 'd')", b="DELETE FROM t WHERE id = 1")
    assert counts(project.resume(run.id)) == {"t": ("changed", 1, 0, 1)}
