import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lakeway import LakewayError

COMMON_SCRIPT = """
CREATE TABLE IF NOT EXISTS incoming;      -- no columns yet
DELETE FROM incoming;                     -- does not forget which files were loaded
COPY INTO incoming FROM 'drop/' FILEFORMAT = PARQUET
  FORMAT_OPTIONS ('mergeSchema' = 'true', 'inferSchema' = 'true') COPY_OPTIONS ('mergeSchema' = 'true');
MERGE WITH SCHEMA EVOLUTION INTO items USING incoming AS s ON s.id = items.id
  WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
"""  # noqa: E501
COPY = "COPY INTO t FROM 'in' FILEFORMAT = CSV"
HEADER = "FORMAT_OPTIONS ('header' = 'true')"
MERGE = "COPY_OPTIONS ('mergeSchema' = 'true')"


def test_the_common_script(project):
    def drop(file, **columns):
        with project.write(f"drop/{file}.parquet", b"").open("wb") as stream:
            pq.write_table(pa.table(columns), stream)

    project.sql("CREATE TABLE items (id BIGINT)")
    drop("a", id=[1, 2], name=["a", "b"])
    assert project.rows(COMMON_SCRIPT) == [(2, 0, 0, 2)]
    assert project.rows(COMMON_SCRIPT) == [(0, 0, 0, 0)]
    assert project.rows("incoming") == []
    drop("b", id=[2, 3], name=["B", "c"], at=pa.array([0, None], pa.timestamp("us")))
    assert project.rows(COMMON_SCRIPT) == [(2, 1, 0, 1)]
    assert project.rows("SELECT id, name, year(at) FROM items ORDER BY id") == [
        (1, "a", None),
        (2, "B", 1970),
        (3, "c", None),
    ]


def test_a_column_that_starts_all_null_keeps_waiting_for_its_type_through_a_merge(project):
    project.sql("CREATE TABLE items (id BIGINT)")
    for number, values in enumerate([pa.nulls(1), [10], [9]]):
        with project.write(f"drop/{number}.parquet", b"").open("wb") as stream:
            pq.write_table(pa.table({"id": [number], "qty": values}), stream)
        project.sql(COMMON_SCRIPT)
    assert project.rows("items") == [(0, None), (1, 10), (2, 9)]


def test_databricks_defaults_and_result(project):
    project.write("in/a.csv", 'id,name\n01,"x\\"y"\n2;3, z\n')
    project.sql("CREATE TABLE t")
    result = project.sql(f"{COPY} {MERGE}").to_pylist()
    assert result == [
        {"num_affected_rows": 3, "num_inserted_rows": 3, "num_skipped_corrupt_files": 0}
    ]
    assert project.types() == {"_c0": "string", "_c1": "string"}
    assert project.rows() == [("01", 'x"y'), ("2;3", " z"), ("id", "name")]
    assert project.rows(COPY) == [(0, 0, 0)]
    assert project.rows(f"{COPY} COPY_OPTIONS ('force' = 'true')") == [(3, 3, 0)]
    project.sql("RESTORE t TO VERSION AS OF 0; VACUUM t")
    assert project.types() == {}
    assert project.rows(f"{COPY} {MERGE}") == [(3, 3, 0)]
    assert len(project.rows()) == 3


@pytest.fixture
def table(project):
    project.sql("CREATE TABLE t (id INT, name STRING)")
    for number in (1, 2, 3):
        project.write(f"in/{number}.csv", f"id,name\n{number},n{number}\n")


@pytest.mark.parametrize(
    ("clause", "expected"),
    [("FILES = ('1.csv', '3.csv', 'gone.csv')", [1, 3]), ("PATTERN = '{2,3}.c?v'", [2, 3])],
)
def test_choosing_files(project, table, clause, expected):
    project.sql(f"{COPY} {clause} {HEADER}")
    assert [row[0] for row in project.rows()] == expected


def test_it_shares_its_state_with_load_and_names_a_changed_file(project, table, caplog):
    project.load("in/1.csv", "t")
    project.write("in/1.csv", "id,name\n9,changed\n")
    assert project.rows(f"{COPY} {HEADER}") == [(2, 2, 0)]
    assert "Skipped in/1.csv, which changed" in caplog.text


def test_validate_shows_rows_and_writes_nothing(project, table):
    assert project.rows(f"{COPY} VALIDATE 2 ROWS {HEADER}") == [(1, "n1"), (2, "n2")]
    assert len(project.rows(f"{COPY} VALIDATE ALL {HEADER}")) == 3
    assert project.rows() == []


@pytest.mark.parametrize(
    ("target", "text", "expected"),
    [("t BY POSITION", "7,x\n", (7, "x")), ("t (NAME)", "x\n", (None, "x"))],
)
def test_fields_by_position(project, table, target, text, expected):
    project.write("bare.csv", text)
    project.sql(f"COPY INTO {target} FROM 'bare.csv' FILEFORMAT = CSV")
    assert project.rows() == [expected]


def test_a_select_list(project, table):
    project.write("in/3.csv", "id,name,empty\n3,n3,\n")
    select = """SELECT CAST(id AS INT) * 10 AS id, concat(name, coalesce(empty, '!')) AS name,
        _metadata.file_name AS file, row_number() OVER (ORDER BY id DESC) AS n FROM 'in'"""
    options = "FORMAT_OPTIONS ('header' = 'true', 'mergeSchema' = 'true')"
    statement = f"COPY INTO t FROM ({select}) FILEFORMAT = CSV {options} {MERGE}"
    assert project.rows(statement) == [(3, 3, 0)]
    assert project.rows(statement) == [(0, 0, 0)]
    assert project.rows()[0] == (10, "n1!", "1.csv", 3)


def test_null_and_distinct_in_a_select_list(project, table):
    select = """SELECT DISTINCT if(id IS DISTINCT FROM '1', true, NULL) AS other,
        NULL AS name, 0 AS id FROM 'in'"""
    project.sql(f"COPY INTO t FROM ({select}) FILEFORMAT = CSV {HEADER} {MERGE}")
    assert project.rows("SELECT * FROM t ORDER BY other") == [(0, None, None), (0, None, True)]


@pytest.mark.parametrize(
    ("source", "clause"), [("y=1", "FILES = ('name=x/a.csv', 'gone.csv')"), ("y=1/*", "")]
)
def test_folders_below_the_source_give_columns(project, table, source, clause, caplog):
    project.write("y=1/name=x/a.csv", "id\n1\n")
    project.sql(f"COPY INTO t FROM '{source}' FILEFORMAT = CSV {clause} {HEADER}")
    assert project.rows() == [(1, "x")]
    assert ("gone.csv: no such file" in caplog.text) == bool(clause)


def test_a_star_leaves_out_the_metadata(project, table):
    select = "SELECT *, _metadata.file_size AS size FROM 'in/1.csv'"
    project.sql(f"COPY INTO t FROM ({select}) FILEFORMAT = CSV {HEADER} {MERGE}")
    assert project.rows() == [(1, "n1", 13)]


def test_a_malformed_row_fails_unless_mode_says_otherwise(project, table):
    project.write("in/4.csv", 'id,name\n4,"two\nlines"\nfive,x\n')
    with pytest.raises(LakewayError, match="in/4.csv, line 2: .*line break.*multiLine"):
        project.sql(f"{COPY} {HEADER}")
    options = "FORMAT_OPTIONS (header = true, multiLine = true, mode = 'DROPMALFORMED')"
    assert project.rows(f"{COPY} {options}") == [(4, 4, 0)]


def test_corrupt_files_are_counted(project):
    project.write("in/a.parquet", "not parquet")
    project.sql("CREATE TABLE t (id INT)")
    options = "FORMAT_OPTIONS ('ignoreCorruptFiles' = 'true')"
    assert project.rows(f"COPY INTO t FROM 'in' FILEFORMAT = PARQUET {options}") == [(0, 0, 1)]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("COPY INTO u FROM 'in' FILEFORMAT = CSV", "no table main.default.u. Create it"),
        ("CREATE TABLE u; COPY INTO u FROM 'in' FILEFORMAT = CSV", "no columns yet.*mergeSchema"),
        ("COPY INTO t FROM 'in'", "expected FILEFORMAT"),
        ("COPY INTO t FROM 'in' FILEFORMAT = XML", "unknown format"),
        ("COPY INTO t FROM 'ftp://server/x' FILEFORMAT = CSV", "local path, a volume"),
        ("COPY INTO t FROM (SELECT *, 1 AS _c0 FROM 'in') FILEFORMAT = CSV", "two columns"),
        (COPY, "has _c0, _c1.*lacks id, name"),
        (f"{COPY} FILES = ('1.csv') PATTERN = '*'", "both FILES and PATTERN"),
        (f"{COPY} FORMAT_OPTIONS ('heder' = 'true')", "Did you mean header"),
        (f"{COPY} COPY_OPTIONS ('mergeShema' = 'true')", "Did you mean mergeSchema"),
    ],
)
def test_mistakes(project, table, statement, message):
    with pytest.raises(LakewayError, match=message):
        project.sql(statement)
