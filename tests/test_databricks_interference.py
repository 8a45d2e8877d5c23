"""What users do to a table on Databricks while a run writes it, or after one was cut off."""

from functools import partial

import pytest
from remote import STAGING, connect, sign_in
from systems import on

from lakeway import LakewayError

COPY = "statements COPY INTO"
MERGE = "statements MERGE INTO `main`.`default`"
BY_ID = {"mode": "merge", "key": "id"}


@pytest.fixture
def runs_on():
    return "prod"


def during_the_next_load(standin, sql):
    """After it has read the table, and before it records its write."""
    todo = [sql]
    standin.hook("^MERGE INTO", lambda: todo and standin.execute(todo.pop()))


def cut_off(standin, match, load, *, commits):
    if commits:
        standin.inject("drop_after", match)
    standin.inject("drop_before", match, times=None)
    with pytest.raises(LakewayError, match="unknown"):
        load()
    standin.clear_faults()


def own_copy_into(project):
    rows = f"(SELECT CAST(id AS BIGINT) AS id FROM '{project.volume}/in')"
    project.sql(f"COPY INTO t FROM {rows} FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')")


def test_a_repeat_that_is_stopped_does_not_disown_the_first_try(project, standin, monkeypatch):
    project.load_text("id\n1", "in/1.csv")
    project.write("in/2.csv", "id\n2")
    connect(project, sign_in(standin) | {"staging": STAGING, "timeout": "2s"})
    standin.inject("drop_after", COPY)
    standin.inject("hang", COPY)
    with pytest.raises(LakewayError, match="a reply was lost, and then"):
        project.load("in", "t")
    project.load("in", "t")
    assert (project.rows(), standin.files(STAGING)) == ([(1,), (2,)], [])


@pytest.mark.parametrize("is_cut_off", [False, True])
@pytest.mark.parametrize("sql", ["TRUNCATE TABLE t", "RESTORE TABLE t TO VERSION AS OF 0"])
def test_rows_that_are_removed_during_a_load_stop_the_next(project, standin, sql, is_cut_off):
    project.load_text("id\n1", "in/1.csv")
    project.write("in/2.csv", "id\n2")
    during_the_next_load(standin, sql)
    if is_cut_off:
        cut_off(standin, COPY, lambda: project.load("in", "t"), commits=True)
    else:
        project.load("in", "t")
    with pytest.raises(LakewayError, match=f"{sql.split()[0]} removed rows"):
        project.load("in", "t")


def test_a_pending_write_is_not_repeated_into_a_table_that_was_emptied(project, standin):
    project.load_text("id\n1", "in/1.csv")
    cut_off(standin, COPY, lambda: project.load_text("id\n2", "in/2.csv"), commits=False)
    project.sql("TRUNCATE TABLE t")
    with pytest.raises(LakewayError, match="TRUNCATE removed rows"):
        project.load("in", "t")
    assert project.rows() == []


@pytest.mark.parametrize(
    ("settings", "match"), [(BY_ID, MERGE), ({"mode": "overwrite"}, "statements INSERT OVERWRITE")]
)
def test_a_write_is_not_repeated_over_later_changes(project, standin, settings, match):
    project.load_text("id,v\n2,a", "1.csv", **settings)
    cut_off(standin, match, lambda: project.load_text("id,v\n2,b\n3,c", **settings), commits=True)
    project.sql("DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (9, 'mine')")
    project.keep_state("t")
    assert project.rows() == [(3, "c"), (9, "mine")]


def test_someone_elses_merge_is_not_taken_for_a_pending_one(project, standin):
    project.load_text("id\n1", "in/1.csv", **BY_ID)
    cut_off(standin, MERGE, lambda: project.load_text("id\n2", "in/2.csv", **BY_ID), commits=False)
    standin.execute("MERGE INTO t USING (SELECT 9 AS id) s ON FALSE WHEN NOT MATCHED THEN INSERT *")
    standin.inject("denied", MERGE)
    project.load("in", "t", **BY_ID)
    assert project.rows() == [(1,), (2,), (9,)]


@pytest.mark.parametrize("cells", ["", "7"])
def test_values_put_into_a_column_with_no_type_yet_are_kept(project, standin, cells):
    def fill(*_):
        standin.execute("UPDATE t SET n = 'mine' WHERE id = 1")

    project.load_text("id,n\n1,", "1.csv")
    project.write("2.csv", "id,n\n" + f"2000000000,{cells}\n" * 600_000)
    type(project)(project.path, on_progress=fill).load("2.csv", "t")
    project.load_text("id,n\n3,8", "3.csv")
    assert project.rows("SELECT * FROM t WHERE id < 4 ORDER BY id") == [(1, "mine"), (3, "8")]


def test_a_dry_run_records_nothing_when_such_a_column_is_filled(project, standin):
    def fill(*_):
        standin.execute("UPDATE t SET n = 'mine'")

    project.load_text("id,n\n1,", "1.csv")
    project.write("2.csv", "id,n\n" + "2000000000,7\n" * 600_000)
    before = len(standin.statements)
    type(project)(project.path, on_progress=fill).load("2.csv", "t", dry_run=True)
    assert all(each.startswith(("SELECT", "DESCRIBE")) for each in standin.statements[before:])


@pytest.mark.parametrize("step", ["ADD COLUMNS", "DROP COLUMN", "RENAME COLUMN"])
def test_a_change_of_type_that_is_cut_off_is_completed(project, standin, step):
    def load():
        project.load("in", "t", merge_schema=True, **BY_ID)

    project.load_text("id,n,z\n1,,a", "in/1.csv", **BY_ID)
    project.write("in/2.csv", "id,n,z\n2,5,b")
    project.write("in/3.csv", "id,z\n3,c")
    cut_off(standin, step, load, commits=False)
    load()
    assert project.rows() == [(1, None, "a"), (2, 5, "b"), (3, None, "c")]


def test_a_table_that_someone_makes_during_a_load_is_not_harmed(project, standin):
    during_the_next_load(standin, "CREATE TABLE t AS SELECT 'theirs' AS b")
    with pytest.raises(LakewayError, match="the columns differ"):
        project.load_text("a\n1")
    assert project.rows() == [("theirs",)]


def test_a_first_load_that_is_cut_off_fixes_no_types(project, standin):
    record = "statements MERGE INTO `main`.`lakeway`.`ledger`[^$]*pending"
    cut_off(standin, record, lambda: project.load_text("v\n5", "in/1.csv"), commits=False)
    project.write("in/2.csv", "v\nabc")
    project.load("in", "t")
    assert project.rows() == [("5",), ("abc",)]


def test_a_users_copy_into_first_settles_a_pending_load(project, standin):
    def load():
        project.load(f"{project.volume}/in", "t", on_bad_rows="quarantine")

    project.put("in/1.csv", "id\n1")
    cut_off(standin, COPY, load, commits=True)
    own_copy_into(project)
    project.put("in/2.csv", "id\n2")
    cut_off(standin, COPY, lambda: own_copy_into(project), commits=True)
    load()
    assert project.rows() == [(1,), (2,)]


def test_a_users_copy_into_needs_no_right_to_the_ledger(project, standin, caplog):
    project.put("in/1.csv", "id\n1")
    project.sql("CREATE TABLE t (id BIGINT)")
    standin.inject("denied", "`lakeway`", times=None)
    own_copy_into(project)
    assert project.rows() == [(1,)] and "A later load will not know" in caplog.text


def test_a_renamed_table_keeps_its_state(project):
    project.load_text("id\n1", "in/1.csv")
    versions = []
    for number, (old, new) in enumerate(["tu", "ut", "tu"], 2):
        versions.append(project.version(old))
        project.sql(f"ALTER TABLE {old} RENAME TO {new}")
        project.write(f"in/{number}.csv", f"id\n{number}")
        assert project.load("in", new).rows == 1
    project.sql(f"RESTORE TABLE u TO VERSION AS OF {versions[0]}")
    assert (project.load("in", "u").rows, len(project.rows("u"))) == (3, 4)


def test_a_table_that_is_renamed_with_a_write_pending(project, standin):
    project.load_text("id\n1", "in/1.csv")
    cut_off(standin, COPY, lambda: project.load_text("id\n2", "in/2.csv"), commits=True)
    project.sql("ALTER TABLE t RENAME TO u")
    with pytest.raises(LakewayError, match="Name it main.default.t for one more run"):
        project.load("in", "u")


@pytest.mark.parametrize("rest", ["AS SELECT 77L AS id", ""])
def test_a_copy_of_a_table_is_not_taken_for_an_abandoned_one(project, standin, rest):
    columns = "" if rest else "(id BIGINT)"
    project.sql(f"CREATE TABLE t {columns} TBLPROPERTIES ('lakeway.creator' = 'abc') {rest}")
    project.load_text("id\n1")
    assert not any(each.startswith("DROP") for each in standin.statements)


def test_values_with_no_type_outlast_a_delete(project):
    project.write_rows([{"id": 1, "n": None}])
    project.sql("UPDATE t SET n = 'mine'")
    project.write_rows([{"id": 2}], mode="delete", key="id")
    project.write_rows([{"id": 3, "n": 5}])
    assert project.rows() == [(1, "mine"), (3, "5")]


def test_an_insert_is_not_taken_for_a_pending_overwrite(project, standin):
    project.load_text("id\n1", "1.csv")
    overwrite = partial(project.load_text, "id\n2", mode="overwrite")
    cut_off(standin, "statements INSERT OVERWRITE", overwrite, commits=False)
    project.sql("INSERT INTO t VALUES (9)")
    project.keep_state("t")
    assert (project.rows(), project.state("t")["file"].to_pylist()) == ([(1,), (9,)], ["1.csv"])


def test_a_users_copy_into_is_not_repeated_over_a_folder_that_has_grown(project, standin):
    project.put("in/1.csv", "id\n1")
    project.sql("CREATE TABLE t (id BIGINT)")
    cut_off(standin, COPY, lambda: own_copy_into(project), commits=False)
    project.put("in/2.csv", "id\n2")
    project.load(f"{project.volume}/in", "t", on_bad_rows="quarantine")
    assert project.rows() == [(1,), (2,)]


@on("sqlite")
def test_rows_at_the_watermark_that_were_deleted_come_back(project, db):
    def copy():
        source = {"connection": "db", "table": "o", "watermark": "id", "deletes": "keys"}
        project.copy(source, {"table": "t", "mode": "merge"})
        return len(project.rows())

    db.run("CREATE TABLE o (id INTEGER PRIMARY KEY)", "INSERT INTO o VALUES (1), (2), (3)")
    assert copy() == 3
    project.sql("DELETE FROM t WHERE id = 3")
    assert copy() == 3
    db.run("DELETE FROM o WHERE id = 3")
    assert copy() == 2
    db.run("INSERT INTO o VALUES (3)")
    assert copy() == 3
