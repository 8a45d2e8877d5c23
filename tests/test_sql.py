import datetime as dt
from decimal import Decimal

import pytest
from conftest import Workspace, local

from lakeway import LakewayError

pytestmark = pytest.mark.every_target


@pytest.fixture(autouse=True)
def tables(project):
    project.sql(
        """CREATE TABLE t (id INT, Name STRING COMMENT 'who; else?');
        INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL);
        CREATE TABLE s AS SELECT * FROM VALUES (2, 'B'), (4, 'D') AS v(id, name)"""
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT main.default.t.ID FROM MAIN.`default`.T WHERE t.name = 'a'", [(1,)]),
        ("SELECT count(*) FROM t, s", [(6,)]),
        (
            "WITH t AS (SELECT id + 1 AS id FROM t), u AS (SELECT * FROM t) SELECT max(id) FROM u",
            [(4,)],
        ),
        ("WITH s AS (SELECT 9 AS id) SELECT max(id) FROM default.s", [(4,)]),
        ("SELECT id FROM t WHERE id IN (SELECT id FROM s) /* FROM x /* ; */ */ -- ;", [(2,)]),
        ("SELECT x FROM t LATERAL VIEW explode(array(id, 9)) e AS x WHERE id = 1", [(1,), (9,)]),
        (
            "SELECT 'FROM t; \\'é😀\\'', extract(YEAR FROM DATE '2026-01-01') FROM s LIMIT 1",
            [("FROM t; 'é😀'", 2026)],
        ),
        ("SELECT count(*) FROM t VERSION AS OF 0", [(0,)]),
        ("SELECT max(t.id) FROM t VERSION AS OF 1 JOIN s ON s.id = t.id", [(2,)]),
        ("SELECT count(old.id) FROM t@v1 AS old", [(3,)]),
        local("SELECT count(t.id) FROM t TIMESTAMP AS OF '2999-01-01' WHERE true", [(3,)]),
        local("SELECT count(*) FROM delta.`lakehouse/main/default/t`", [(3,)]),
        ("TABLE s", [(2, "B"), (4, "D")]),
    ],
)
def test_queries(project, query, expected):
    name = project.catalog_name
    query = query.replace("main.default.t.ID", f"{name}.default.t.ID").replace("MAIN", name.upper())
    assert sorted(project.rows(query)) == expected


def test_the_current_namespace(project):
    query = "SELECT current_catalog(), current_schema()"
    assert project.rows(query) == [(project.catalog_name, "default")]


@pytest.mark.parametrize("link", [" + ", " UNION ALL SELECT "])
@pytest.mark.local
def test_sql_just_inside_the_limit_runs(project, link):
    assert sum(project.sql("SELECT " + link.join("1" * 1990))[0].to_pylist()) == 1990


def test_names_persist_and_use_lasts_for_one_script(project):
    shop = "shop" if project.is_local else f"{project.catalog_name}_shop"
    project.sql(
        f"""CREATE CATALOG {shop}; CREATE SCHEMA {shop}.raw; USE CATALOG {shop}; USE raw;
        CREATE TABLE t AS SELECT 7 AS id; CREATE VIEW v (n) AS SELECT id * 2 FROM t -- doubled
        ; CREATE TEMP VIEW w AS SELECT * FROM v; CREATE TABLE `my-copy` AS SELECT * FROM w"""
    )
    later, raw = Workspace(project.path), f"{shop}.raw"
    assert later.rows(f"SELECT n FROM {raw}.v") == later.rows(f"{raw}.`my-copy`") == [(14,)]
    both = f"SELECT {raw}.t.id, default.t.id FROM {raw}.t, default.t WHERE default.t.id = 1"
    assert later.rows(both) == [(7, 1)]
    assert later.rows(f"SHOW TABLES IN {raw} LIKE 't|v'") == [("raw", n, False) for n in "tv"]

    def catalogs():
        """A workspace has those of other people too."""
        found = [name for (name,) in later.rows("SHOW CATALOGS")]
        return [name for name in found if project.is_local or project.catalog_name in name]

    assert catalogs() == [project.catalog_name, shop]
    with pytest.raises(LakewayError, match="not empty.*CASCADE" if project.is_local else "empty"):
        later.sql(f"DROP CATALOG {shop}")
    later.sql(f"DROP VIEW {raw}.v; DROP SCHEMA {raw} CASCADE")
    # On Databricks even the schema `default` keeps a catalog from being empty.
    later.sql(f"DROP CATALOG {shop} {'' if project.is_local else 'CASCADE'}")
    assert catalogs() == [project.catalog_name]


@pytest.mark.local
def test_a_volume_is_a_folder_in_the_lakehouse(project):
    project.sql("CREATE VOLUME drop")
    project.write("lakehouse/main/default/drop.volume/x/a.csv", "id\n1\n")
    assert project.load("/Volumes/main/default/drop/x/*.csv", "u").rows == 1
    assert project.state("u")["file"].to_pylist() == ["/Volumes/main/default/drop/x/a.csv"]
    assert project.rows("SHOW VOLUMES") == [("default", "drop")]
    project.sql("DROP VOLUME drop")
    with pytest.raises(LakewayError, match="no volume main.default.drop"):
        project.load("/Volumes/main/default/drop/x", "u")


UNCHANGED = [(1, "a"), (2, "b"), (3, None)]
UPSERT = "ON s.id = t.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
UPSERTED = [(1, "a"), (2, "B"), (3, None), (4, "D")]


@pytest.mark.parametrize(
    ("statement", "result", "expected"),
    [
        ("INSERT INTO t (NAME, id) VALUES ('x', 4)", (1, 1), [*UNCHANGED, (4, "x")]),
        ("INSERT INTO t (id) SELECT max(id) + 1 FROM t", (1, 1), [*UNCHANGED, (4, None)]),
        ("INSERT INTO t BY NAME SELECT 'x' AS name, 4 AS id", (1, 1), [*UNCHANGED, (4, "x")]),
        ("WITH q AS (SELECT 4, 'x') INSERT INTO t SELECT * FROM q", (1, 1), [*UNCHANGED, (4, "x")]),
        ("INSERT INTO t SELECT 4, 4", (1, 1), [*UNCHANGED, (4, "4")]),
        ("INSERT OVERWRITE t SELECT * FROM t WHERE id = 1", (1, 1), [(1, "a")]),
        (
            "UPDATE t SET name = concat(name, '!'), id = 0 WHERE id = 1",
            (1,),
            [(0, "a!"), *UNCHANGED[1:]],
        ),
        ("UPDATE t SET name = 'x' WHERE id > 9", (0,), UNCHANGED),
        (
            "UPDATE t x SET x.name = 'x' WHERE x.id IN (SELECT id FROM s)",
            (1,),
            [(1, "a"), (2, "x"), (3, None)],
        ),
        (
            "UPDATE t SET name = (SELECT max(name) FROM s WHERE s.id = t.id)",
            (3,),
            [(1, None), (2, "B"), (3, None)],
        ),
        ("DELETE FROM t WHERE name <> 'a'", (1,), [(1, "a"), (3, None)]),
        ("DELETE FROM t WHERE NOT EXISTS (SELECT 1 FROM s WHERE s.id = t.id)", (2,), [(2, "b")]),
        ("DELETE FROM t WHERE (SELECT count(*) FROM s) = 2", (3,), []),
        ("DELETE FROM t", (3,), []),
        (f"MERGE INTO t USING s {UPSERT}", (2, 1, 0, 1), UPSERTED),
        (f"WITH q AS (SELECT * FROM s) MERGE INTO t USING q AS s {UPSERT}", (2, 1, 0, 1), UPSERTED),
        (
            "MERGE INTO t a USING s b ON a.id = b.id WHEN NOT MATCHED BY SOURCE THEN DELETE",
            (2, 0, 2, 0),
            [(2, "b")],
        ),
        (
            f"MERGE INTO t USING (SELECT 1 AS id, TIMESTAMP '2026-01-05' AS name) s {UPSERT}",
            (1, 1, 0, 0),
            [(1, "2026-01-05 00:00:00"), *UNCHANGED[1:]],
        ),
        ("MERGE INTO t USING s ON false WHEN MATCHED THEN DELETE", (0, 0, 0, 0), UNCHANGED),
    ],
)
def test_changing_rows(project, statement, result, expected):
    assert project.rows(statement) == [result]
    assert project.rows() == expected
    assert project.stored_rows() == expected


def test_every_type_can_be_stored(project):
    project.sql(
        f"""CREATE TABLE all (d DECIMAL(5,2), day DATE, local TIMESTAMP_NTZ, b BINARY,
            nested ARRAY<STRUCT<`a b`: MAP<STRING, SMALLINT>>>, v VARCHAR(3)) USING DELTA
            {project.column_mapping};
        INSERT INTO all VALUES (1.5, '2026-01-05', '2026-01-05 10:00:00', X'00',
            array(named_struct('a b', map('k', 1))), 'abc');
        CREATE TABLE copy PARTITIONED BY (day) {project.column_mapping} AS SELECT * FROM `all`"""
    )
    day, nested = dt.date(2026, 1, 5), [{"a b": [("k", 1)]}]
    row = (Decimal("1.50"), day, dt.datetime(2026, 1, 5, 10), b"\0", nested, "abc")
    assert project.rows("copy") == [row]
    name = "`a b`" if project.is_local else "a b"
    assert project.types("copy")["nested"] == f"array<struct<{name}:map<string,smallint>>>"


@pytest.mark.parametrize("rewrite", ["DELETE FROM u WHERE id = 3", "OPTIMIZE u", "SELECT 1"])
def test_rewriting_a_file_changes_none_of_its_values(project, rewrite):
    """Each pair of values has equal bounds, as a log would round them."""
    long, time, text = "12345678901234567890.1", "2026-01-05 10:00:00.00000", "x" * 200
    project.sql(
        f"""CREATE TABLE u (id INT, x DOUBLE, d DECIMAL(30,2), at TIMESTAMP, `a b` STRING)
            {project.column_mapping};
        INSERT INTO u VALUES (1, 'NaN', {long}1, '{time}1', '{text}1'), (3, 1, NULL, NULL, NULL),
            (2, 1, {long}2, '{time}2', '{text}2');
        INSERT INTO u VALUES (4, 1, {long}3, '{time}3', '{text}3')"""
    )
    query = "SELECT * FROM u WHERE id <> 3 ORDER BY id"
    before = repr(project.rows(query))
    project.sql(f"{rewrite}; UPDATE u SET id = id")
    assert repr(project.rows(query)) == before
    assert before.startswith("[(1, nan, Decimal('12345678901234567890.11')")


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE u SET day = '2026-01-05'",
        "MERGE INTO u USING (SELECT '1' AS id, '2026-01-05' AS DAY) s ON s.id = u.id "
        "WHEN MATCHED THEN UPDATE SET *",
        # Databricks allows no column aliases here.
        local(
            "MERGE INTO u USING (VALUES (1, '2026-01-05')) AS s(id, d) ON s.id = u.id "
            "WHEN MATCHED AND CASE WHEN true THEN true END THEN UPDATE SET u.day = s.d"
        ),
        "DELETE FROM u; MERGE INTO u USING t@v1 ON t.id = u.id "
        "WHEN NOT MATCHED AND t.id = 1 THEN INSERT (id, day) VALUES (t.id, '2026-01-05')",
    ],
)
def test_assigned_text_is_cast(project, statement):
    project.sql(f"CREATE TABLE u (id INT, day DATE); INSERT INTO u VALUES (1, NULL); {statement}")
    assert project.rows("u") == [(1, dt.date(2026, 1, 5))]


@pytest.mark.parametrize("action", ["SET *", "SET tags = s.tags"])
def test_schema_evolution_by_star_or_by_name(project, action):
    source = "(SELECT 1 AS id, 'a' AS name, array(1) AS tags) AS s ON s.id = t.id"
    merge = f"MERGE WITH SCHEMA EVOLUTION INTO t USING {source} WHEN MATCHED THEN UPDATE {action}"
    assert project.rows(merge) == [(1, 1, 0, 0)]
    project.sql("INSERT INTO t (id, tags) VALUES (4, array(1, NULL))")
    assert [row[2] for row in project.rows()] == [[1], None, None, [1, None]]


def test_schema_evolution_inside_structs_keeps_what_the_table_declares(project):
    project.sql(
        """CREATE TABLE u (id INT NOT NULL COMMENT 'key', kept INT, s STRUCT<a: INT, b: INT>,
            items ARRAY<STRUCT<x: BIGINT>>);
        INSERT INTO u (id, kept, s)
            VALUES (1, 7, named_struct('a', 0, 'b', 0)), (3, 8, named_struct('a', 3, 'b', 3));
        CREATE TABLE more AS
            SELECT id, 'no' AS secret, array(named_struct('y', 'n', 'x', 5)) AS items,
            CASE WHEN id = 1 THEN named_struct('c', 'new', 'A', 1) END AS s FROM range(1, 3);
        MERGE WITH SCHEMA EVOLUTION INTO u USING more ON more.id = u.id
        WHEN MATCHED THEN UPDATE SET * EXCEPT (secret)
        WHEN NOT MATCHED THEN INSERT * EXCEPT (secret)"""
    )
    items = [{"x": 5, "y": "n"}]
    assert project.rows("u") == [
        (1, 7, {"a": 1, "b": None, "c": "new"}, items),
        (2, None, None, items),
        (3, 8, {"a": 3, "b": 3, "c": None}, None),
    ]
    assert project.rows("DESCRIBE u")[0] == ("id", "int", "key")
    with pytest.raises(LakewayError, match="cannot be NULL" if project.is_local else "NOT NULL"):
        project.sql("INSERT INTO u (kept) VALUES (1)")


def test_tables_of_one_name_in_two_schemas_merge(project):
    project.sql(
        """CREATE SCHEMA raw; CREATE TABLE raw.t AS SELECT * FROM s;
        MERGE INTO default.t USING raw.t ON raw.t.id = default.t.id
        WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
    )
    assert project.rows() == UPSERTED


def test_a_delete_that_compares_whole_rows(project):
    project.sql("INSERT INTO t VALUES (2, 'B')")
    project.sql("DELETE FROM t WHERE struct(t.*) IN (SELECT struct(id, name AS Name) FROM s)")
    assert project.rows() == UNCHANGED


def test_a_view_keeps_its_columns(project):
    project.sql(
        """CREATE VIEW v (key COMMENT 'x', label) AS SELECT * FROM t;
        CREATE VIEW w AS SELECT id + 1, upper(name), 'a.b' FROM t;
        CREATE OR REPLACE TABLE t AS SELECT name, 0 AS extra, id FROM t"""
    )
    assert project.rows("v") == UNCHANGED
    assert project.rows("w")[0] == (2, "A", "a.b")


def test_add_columns_and_describe(project):
    if not project.is_local:
        project.sql("ALTER TABLE t SET TBLPROPERTIES ('delta.feature.timestampNtz' = 'supported')")
    project.sql("ALTER TABLE t ADD COLUMNS (at TIMESTAMP_NTZ COMMENT 'when', n DECIMAL(4,1))")
    assert project.rows("DESCRIBE TABLE t") == [
        ("id", "int", None),
        ("Name", "string", "who; else?"),
        ("at", "timestamp_ntz", "when"),
        ("n", "decimal(4,1)", None),
    ]
    assert project.rows()[0] == (1, "a", None, None)
    assert project.sql("DESCRIBE DETAIL t")["numFiles"].to_pylist() == [1]


def test_history_replace_and_restore(project):
    project.sql("CREATE OR REPLACE TABLE t AS SELECT max(id) * 1.5 AS top FROM t")
    assert project.rows() == [(Decimal("4.5"),)]
    project.sql("RESTORE TABLE t TO VERSION AS OF 1")
    assert project.rows() == UNCHANGED
    history = project.sql("DESCRIBE HISTORY t").to_pydict()
    assert history["version"] == [3, 2, 1, 0]
    assert history["operation"] == [
        "RESTORE",
        "CREATE OR REPLACE TABLE AS SELECT",
        "WRITE",
        "CREATE TABLE",
    ]
    project.sql(f"RESTORE t TO TIMESTAMP AS OF '{history['timestamp'][1]}'")
    assert project.rows() == [(Decimal("4.5"),)]


def test_a_table_made_again_is_read_afresh(project):
    assert project.rows("s") == [(2, "B"), (4, "D")]
    project.sql("DROP TABLE s; CREATE TABLE s AS SELECT 'new' AS other")
    assert project.rows("s") == [("new",)]


@pytest.mark.local
def test_optimize_and_vacuum(project):
    project.sql("INSERT INTO t VALUES (4, 'd')")
    assert project.rows("OPTIMIZE t ZORDER BY (ID)") == [(1, 2)]
    assert project.rows("VACUUM t") == []
    unchecked = "SET spark.databricks.delta.retentionDurationCheck.enabled = false;"
    assert len(project.rows(f"{unchecked} VACUUM t RETAIN 0 HOURS DRY RUN")) == 2
    assert project.value("SELECT count(*) FROM t VERSION AS OF 1") == 3
    project.sql(f"{unchecked} VACUUM t RETAIN 0 HOURS")
    assert project.rows() == [*UNCHANGED, (4, "d")]
    with pytest.raises(LakewayError, match="after VACUUM"):
        project.sql("SELECT * FROM t VERSION AS OF 1")
    with pytest.raises(LakewayError):
        project.sql("RESTORE t TO VERSION AS OF 1")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SELECT nme FROM t", "no column nme. Did you mean Name"),
        ("SELECT id FROM t, s", "more than one column is named id"),
        ("SELECT * FROM tt", "no table or view main.default.tt. Did you mean default.t"),
        ("SELECT * FROM t WHERE", "cannot read the SQL"),
        local("SELECT 'O''Brien'", "doubled quote"),
        ("SELECT 1;\nSELECT 'open", "line 2: this ' is never closed"),
        ("SELECT 1;\n\nSELECT 1 / (id - 1) FROM t; SELECT 2", "line 3: .*zero"),
        ("SELEC 1", "Did you mean SELECT"),
        ("SELECT * FROM csv.`a.csv`", "COPY INTO"),
        ("SELECT * FROM t VERSION AS OF 9", "no version 9; its latest is 1"),
        local("SELECT * FROM IDENTIFIER('t')", "does not run locally"),
        local("DELETE FROM t WHERE id IN (SELECT 1) AND rand() < 2", "rand.. cannot stand"),
        ("CREATE TEMP VIEW t AS SELECT 1; DROP TABLE t", "is a temporary view"),
        (
            "CREATE TEMP VIEW t AS SELECT 1; WITH q AS (SELECT 9) INSERT INTO T SELECT * FROM q",
            "is a temporary view",
        ),
        ("CREATE TEMP VIEW t AS SELECT 1 AS id; DELETE FROM t", "is a temporary view"),
        ("CREATE TEMP VIEW t AS SELECT 1 AS id; TRUNCATE TABLE t", "is a temporary view"),
        local("CREATE TABLE u (a INT, d DECIMAL(5,2)) PARTITIONED BY (d)", "cannot partition"),
        ("CREATE TABLE t (a INT)", "already exists"),
        ("CREATE TABLE nope.u (a INT)", "no schema main.nope"),
        ("CREATE TABLE u (a INT, A INT)", "two columns are named a"),
        local("CREATE TABLE u (a INT DEFAULT 1)", "DEFAULT is not supported"),
        local("CREATE TABLE u (a INT) LOCATION '/tmp/x'", "expected USING"),
        ("CREATE TABLE u AS SELECT NULL AS a", "column a has no type"),
        ("CREATE TABLE `..`.u (a INT)", "cannot name"),
        ("CREATE VIEW v AS SELECT nope FROM t", "no column nope"),
        ("CREATE VIEW v AS SELECT 1; CREATE OR REPLACE VIEW v AS SELECT * FROM v", "reads itself"),
        ("CREATE VIEW v AS SELECT 1; DROP TABLE v", "is a view"),
        ("INSERT INTO t VALUES (1)", "gives 1 value a row, and needs 2"),
        ("INSERT INTO t VALUES ('x', 'y')", "'x'"),
        ("INSERT INTO t VALUES (3000000000, 'y')", "3000000000"),
        ("UPDATE t SET id = 'x'", "'x'"),
        ("DELETE FROM t WHERE id > 0\0 AND false", "NUL|cannot read"),
        local("SELECT " + "+".join("1" * 5000), "chains more than", id="long"),
        ("UPDATE t SET id = 3000000000", "3000000000"),
        ("UPDATE t SET nope = 1", "nope"),
        ("CREATE TABLE u (a INT NOT NULL); INSERT INTO u VALUES (NULL)", "cannot be NULL"),
        (
            f"MERGE INTO t USING (SELECT 1 AS id, name FROM s) s {UPSERT}",
            "(?i)multiple|more than one",
        ),
        (f"MERGE INTO t USING (SELECT 1 AS id) s {UPSERT}", "cannot set Name"),
        (
            f"MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 1 AS id, id AS n FROM s) s {UPSERT}",
            "more than one source row",
        ),
        ("VACUUM t RETAIN 0 HOURS", "retentionDurationCheck"),
        ("RESTORE t TO VERSION AS OF 9", "no version 9"),
        (
            "CREATE TABLE u TBLPROPERTIES (delta.appendOnly = true) AS SELECT 1 AS a; "
            "DELETE FROM u",
            "append-only",
        ),
        local(
            "CREATE TABLE u (a INT) TBLPROPERTIES (delta.appendOnly = true); TRUNCATE TABLE u",
            "append-only",
        ),
        local("SELECT " + "(" * 5000 + "1" + ")" * 5000, "nested", id="deep"),
    ],
)
def test_errors_name_the_cause_and_change_nothing(project, statement, message):
    """On Databricks the words are its own. What it can run, and Lakeway cannot, is local."""
    with pytest.raises(LakewayError, match=message if project.is_local else None) as error:
        project.sql(statement)
    assert "FlightSQL" not in str(error.value)
    assert "INTERNAL_ERROR" not in str(error.value)
    assert project.rows() == UNCHANGED
