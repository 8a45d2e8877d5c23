"""Which files a load reads, and how they meet the table."""

import datetime as dt
import os
import shutil

import deltalake
import pyarrow as pa
import pytest
from conftest import Workspace

from lakeway import LakewayError, UsageError

pytestmark = pytest.mark.every_target

RETENTION_CHECK = "spark.databricks.delta.retentionDurationCheck.enabled"


def ids(project, table="t"):
    return [row[0] for row in project.rows(table)]


def write_ids(project, **files):
    for name, number in files.items():
        project.write(f"in/{name}.csv", f"id\n{number}\n")


def counts(result):
    return result.files_loaded, result.files_skipped, result.rows


def test_each_file_loads_once_for_each_table(project):
    write_ids(project, a=1, b=2)
    assert counts(project.load("in", "t")) == (2, 0, 2)
    write_ids(project, c=3)
    assert counts(project.load("in/*.csv", "T")) == (1, 2, 1)
    assert counts(project.load(["./in/../in/a.csv", project.path / "in"], "t")) == (0, 3, 0)
    assert counts(project.load("in", "other")) == (3, 0, 3)
    assert ids(project) == [1, 2, 3]
    assert project.writes() == 2


def test_a_file_reached_through_a_link_is_the_same_file(project, tmp_path):
    (tmp_path / "drop").mkdir()
    (tmp_path / "drop" / "a.csv").write_text("id\n1\n")
    (project.path / "in").symlink_to(tmp_path / "drop")
    (tmp_path / "alias").symlink_to(project.path)
    for source in ("in", tmp_path / "drop", tmp_path / "alias" / "in", "../drop/a.csv"):
        project.load(source, "t")
    assert ids(project) == [1]


def test_force_loads_a_file_again(project):
    write_ids(project, a=1)
    project.load("in", "t")
    project.load("in", "t", force=True)
    assert ids(project) == [1, 1]


def test_a_copy_of_the_project_carries_on(project, tmp_path):
    write_ids(project, a=1)
    project.load("in", "t")
    copy = Workspace(shutil.copytree(project.path, tmp_path / "copy", copy_function=shutil.copy))
    write_ids(copy, b=2)
    assert counts(copy.load("in", "t")) == (1, 1, 1)


def test_a_changed_file_stops_the_load_even_with_its_old_size_and_time(project):
    path = project.write("in/a.csv", "id\n1\n")
    project.load("in", "t")
    before = path.stat()
    write_ids(project, a=2, b=3)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(LakewayError, match="in/a.csv: changed.*on_changed.*append.*skip"):
        project.load("in", "t")
    assert "in/a.csv" in project.load("in", "t", on_changed="skip").notes[0]
    assert ids(project) == [1, 3]
    for _ in range(2):
        project.load("in", "t", on_changed="append")
    assert ids(project) == [1, 2, 3]


def test_a_file_that_changes_while_it_is_read_is_not_loaded(project, small_blocks):
    path = project.write("a.csv", "id\n" + "1\n" * 1000)
    touching = Workspace(project.path, on_progress=lambda *_: os.utime(path, (1, 1)))
    with pytest.raises(LakewayError, match="changed while it was read"):
        touching.load("a.csv", "t")
    assert not project.has_table()


def test_an_empty_file_waits_for_its_content(project):
    project.write("in/a.csv", "")
    assert "in/a.csv, which is empty" in project.load("in", "t").notes[0]
    write_ids(project, a=1)
    assert counts(project.load("in", "t")) == (1, 0, 1)


def test_overwrite_reads_every_file_and_never_empties_the_table(project):
    write_ids(project, a=1, b=2)
    project.load("in", "t")
    write_ids(project, a=5)
    assert counts(project.load("in", "t", mode="overwrite")) == (2, 0, 2)
    project.write("failed-export.csv", "")
    for source in ("in/*.tsv", "failed-export.csv"):
        with pytest.raises(LakewayError, match="overwriting would empty"):
            project.load(source, "t", mode="overwrite")
    assert counts(project.load("in", "t")) == (0, 2, 0)
    assert ids(project) == [2, 5]


def test_delete_keeps_the_state_drop_resets_it_and_restore_rewinds_it(project):
    write_ids(project, a=1)
    project.load("in", "t")
    first = project.version()
    write_ids(project, b=2)
    project.load("in", "t")
    project.sql("DELETE FROM t")
    assert counts(project.load("in", "t")) == (0, 2, 0)
    project.sql(f"RESTORE t TO VERSION AS OF {first}")
    assert counts(project.load("in", "t")) == (1, 1, 1)
    assert ids(project) == [1, 2]
    project.sql("DROP TABLE t")
    assert counts(project.load("in", "t")) == (2, 0, 2)


@pytest.mark.parametrize("statement", ["TRUNCATE TABLE t", "CREATE OR REPLACE TABLE t (id INT)"])
@pytest.mark.parametrize(("choice", "expected"), [("reset", [1, 2]), ("keep", [2])])
def test_after_truncate_or_replace_a_load_waits_for_a_choice(project, statement, choice, expected):
    write_ids(project, a=1)
    project.load("in", "t")
    project.sql(statement)
    write_ids(project, b=2)
    with pytest.raises(LakewayError, match="state reset.*state keep"):
        project.load("in", "t")
    getattr(project, f"{choice}_state")("t")
    project.load("in", "t")
    assert ids(project) == expected


def test_the_state_survives_checkpoints_and_maintenance(project):
    files = 55 if project.is_local else 5  # Only locally are the checkpoints Lakeway's.
    for number in range(files):
        project.load_text(f"id\n{number}\n", f"in/{number}.csv")
    project.sql(f"UPDATE t SET id = -id WHERE id > {files - 5}; OPTIMIZE t")
    if project.is_local:
        project.sql(f"SET {RETENTION_CHECK} = false; VACUUM t RETAIN 0 HOURS")
        assert len(list(project.folder().glob("*.parquet"))) == 1
    else:
        project.sql("VACUUM t")
    assert counts(project.load("in", "t")) == (0, files, 0)
    assert len(ids(project)) == files


@pytest.mark.local
def test_lost_state_is_an_error_until_it_is_reset(project):
    project.load_text("id\n1\n")
    shutil.rmtree(project.folder() / "_lakeway")
    with pytest.raises(LakewayError, match="missing or damaged.*state reset"):
        project.load("data.csv", "t")
    project.reset_state("t")
    assert project.load("data.csv", "t").rows == 1


TREE = ["a1", "a2", "b[1]", "_hidden", "sub/c", "sub/deep/d", ".tmp/e"]


@pytest.mark.parametrize(
    ("source", "settings", "expected"),
    [
        ("in", {}, ["a1", "a2", "b[1]"]),
        ("in", {"options": {"recursiveFileLookup": True}}, ["a1", "a2", "b[1]", "c", "d"]),
        ("in", {"pattern": "a[^1].csv"}, ["a2"]),
        ("in", {"pattern": "c.csv", "options": {"recursiveFileLookup": True}}, ["c"]),
        ("in", {"options": {"pathGlobFilter": "?1.csv"}}, ["a1"]),
        ("in", {"options": {"modifiedAfter": "1970-01-01T00:00:01"}}, ["b[1]"]),
        ("in", {"options": {"modifiedBefore": "1970-01-01T00:00:01"}}, ["a1"]),
        ("in/b[1].csv", {}, ["b[1]"]),
        ("in/{a1,sub/c}.csv", {}, ["a1", "c"]),
        ("in/*/*.csv", {}, ["c"]),
        ("in/**/[cd].csv", {}, ["c", "d"]),
        (["in/a1.csv", "in/sub"], {}, ["a1", "c"]),
    ],
)
def test_sources(project, source, settings, expected):
    for time, name in enumerate(TREE):
        os.utime(project.write(f"in/{name}.csv", f"id\n{name.split('/')[-1]}\n"), (time, time))
    project.load(source, "t", **settings)
    assert ids(project) == expected


def test_a_missing_source_is_an_error_but_no_match_is_not(project):
    write_ids(project, orders=1)
    with pytest.raises(LakewayError, match="in/order.csv: no such file.*Did you mean orders.csv"):
        project.load("in/order.csv", "t")
    with pytest.raises(LakewayError, match="inn: no such file"):
        project.load("inn/*.csv", "t")
    assert project.load("in/x*.csv", "t").notes == ["No file matches in/x*.csv"]


@pytest.mark.local
def test_a_delta_tables_files_are_never_a_source(project):
    project.load_text("id\n1\n")
    with pytest.raises(LakewayError, match="this is a Delta table"):
        project.load(project.folder(), "u")
    assert project.load("**/*.parquet", "u").rows == 0


def test_a_files_name_need_not_be_utf_8(project):
    project.write(os.fsdecode(b"in/caf\xe9.csv"), "id\n1\n")
    project.load("in", "t", file_name_column="file")
    assert project.rows() == [(1, r"in/caf\udce9.csv")]


def test_folders_and_files_give_columns(project):
    os.utime(project.write("in/day=2026-01-05/shop=a%2Fb/x.csv", "id\n1\n"), (60, 60))
    project.write("in/day=2026-01-06/shop=__HIVE_DEFAULT_PARTITION__/x.csv", "id\n2\n")
    columns = {"file_name_column": "file", "file_time_column": "time"}
    project.load("in/day=2026-01-05", "t", **columns)
    project.load("in", "t", **columns)
    first, second = project.rows()
    time = dt.datetime(1970, 1, 1, 0, 1, tzinfo=dt.UTC)
    assert first == (1, dt.date(2026, 1, 5), "a/b", "in/day=2026-01-05/shop=a%2Fb/x.csv", time)
    assert second[:3] == (2, dt.date(2026, 1, 6), None)


def test_a_folder_of_january_follows_one_of_december(project):
    project.load_text("id\n1\n", "month=12/a.csv")
    project.load_text("id\n2\n", "month=01/a.csv")
    assert project.rows() == [(1, 12), (2, 1)]


def test_columns_match_by_name_in_any_case_and_order(project):
    project.load_text("Id,Order No\n1,a\n")
    project.load_text("ORDER NO,id\nb,2\n", "b.csv")
    assert list(project.types()) == ["Id", "Order No"]
    assert project.rows() == [(1, "a"), (2, "b")]


def test_other_columns_need_merge_schema(project):
    project.write("in/a.csv", "id,old\n1,x\n")
    project.write("in/b.csv", "id,new\n2,2.5\n")
    with pytest.raises(LakewayError, match="in/b.csv: .*has new, .*lacks old, .*first file"):
        project.load("in", "t")
    project.load("in/a.csv", "t")
    with pytest.raises(LakewayError, match="in/b.csv: .*has new, .*lacks old, .*merge_schema"):
        project.load("in", "t")
    project.load("in", "t", merge_schema=True)
    assert project.rows() == [(1, "x", None), (2, None, 2.5)]
    assert project.writes() == 2


def test_without_a_header_fields_fill_columns_in_order(project):
    no_header = {"options": {"header": False}}
    project.load_text("1,x\n", columns={"id": "int", "name": "string"}, **no_header)
    project.load_text("2,y\n", "b.csv", **no_header)
    with pytest.raises(LakewayError, match="3 fields, to fill 2 columns"):
        project.load_text("3,z,!\n", "c.csv", **no_header)
    assert project.rows("SELECT id, name FROM t ORDER BY id") == [(1, "x"), (2, "y")]


def test_not_null_is_enforced(project):
    project.sql("CREATE TABLE t (id INT NOT NULL, name STRING)")
    for options in ({}, {"mode": "PERMISSIVE"}):
        with pytest.raises(LakewayError, match="line 3, column id: .*NOT NULL"):
            project.load_text("id,name\n1,a\n,b\n", options=options)


def test_partitioned_tables(project):
    shops = ["a b", "x/y=%20", None, "é"]
    rows = "".join(f"{at},{shop or ''},2026-01-0{at + 1} 10:00Z\n" for at, shop in enumerate(shops))
    project.load_text("id,Shop,at\n" + rows, partition_by=["shop", "at"])
    project.load("data.csv", "t", mode="overwrite")
    project.sql("UPDATE t SET id = id + 10")
    expected = [(at + 10, shop, at + 1) for at, shop in enumerate(shops)]
    assert project.rows("SELECT id, shop, day(at) FROM t ORDER BY id") == expected
    assert project.rows("SELECT id FROM t WHERE shop = 'x/y=%20'") == [(11,)]
    assert project.sql("DESCRIBE DETAIL t")["partitionColumns"].to_pylist() == [["Shop", "at"]]
    if project.is_local:
        assert deltalake.DeltaTable(project.folder()).metadata().partition_columns == ["Shop", "at"]
    assert [row[1] for row in project.stored_rows()] == shops
    project.sql("TRUNCATE TABLE t")
    assert project.rows() == []


def test_statistics_never_hide_a_row(project):
    project.load_text(
        "n,x,at,local,day,text\n"
        "-5,1.5,2026-01-05T10:00:00.000999Z,2026-01-05 10:00:00.000999,0001-01-01,é\n"
        "-9,NaN,2026-01-05T09:00:00.000001Z,2026-01-05 09:00:00.000001,9999-12-31,z\n"
    )
    for condition in [
        "n = -9",
        "x > 100",
        "at > TIMESTAMP '2026-01-05 10:00:00.000998'",
        "local < TIMESTAMP_NTZ '2026-01-05 09:00:00.000002'",
        "day > DATE '9000-01-01'",
        "text > 'z'",
    ]:
        assert project.value(f"SELECT count(*) FROM t WHERE {condition}") == 1, condition


@pytest.mark.local
def test_a_table_gets_only_the_features_that_it_needs(project):
    project.load_text("id\n1\n")
    assert deltalake.DeltaTable(project.folder()).protocol()[:2] == (1, 2)
    project.load_text("id,at\n2,2026-01-05 10:00\n", "b.csv", merge_schema=True)
    table = deltalake.DeltaTable(project.folder())
    assert table.protocol().reader_features == ["timestampNtz"]
    assert project.stored().num_rows == 2


@pytest.mark.local
def test_another_tools_table_is_loaded_unless_it_has_rules(project):
    deltalake.write_deltalake(project.folder(), pa.table({"id": [1], "tags": [["a"]]}))
    project.load_text('{"id": 2, "tags": ["b"]}', "a.json")
    assert project.rows() == [(1, ["a"]), (2, ["b"])]
    deltalake.DeltaTable(project.folder()).alter.add_constraint({"positive": "id > 0"})
    with pytest.raises(LakewayError, match="delta.constraints.positive"):
        project.load_text('{"id": -1}', "b.json")


def test_wrong_settings_are_usage_errors(project):
    for table, settings, message in [
        ("a.b.c.d", {}, "too many parts"),
        ("../x", {}, "is not a name"),
        ("my table", {}, "cannot name"),
        ("t", {"mode": "upsert"}, "'append', 'overwrite', 'merge'"),
        ("t", {"forse": True}, "Did you mean force"),
        ("t", {"format": "parket"}, "Did you mean PARQUET"),
        ("t", {"columns": {"a": "strng"}}, "Did you mean STRING"),
    ]:
        with pytest.raises(UsageError, match=message):
            project.load("a.csv", table, **settings)


def test_restore_forgets_a_file_that_had_no_rows(project):
    project.load_text("id\n1", "1.csv")
    version = project.version()
    project.load_text("id\n", "2.csv")
    project.sql(f"RESTORE TABLE t TO VERSION AS OF {version}")
    assert project.state("t")["file"].to_pylist() == ["1.csv"]


def test_restore_undoes_a_reset(project):
    project.load_text("id\n1")
    version = project.version()
    project.reset_state("t")
    project.load("data.csv", "t")
    project.sql(f"RESTORE TABLE t TO VERSION AS OF {version}")
    assert (project.load("data.csv", "t").rows, project.rows()) == (0, [(1,)])
