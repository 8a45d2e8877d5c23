"""What a debug run sends to a warehouse, and what it never does."""

import re

import pytest
from sandboxes import counts, debug, define, rows_in

from lakeway import LakewayError


@pytest.mark.parametrize("runs_on", ["prod"])
class TestOnDatabricks:
    @pytest.mark.parametrize(
        "sql",
        [
            "VACUUM t",
            "OPTIMIZE t",
            "GRANT SELECT ON TABLE t TO users",
            "DELETE FROM delta.`s3://b/t`",
            "DELETE FROM IDENTIFIER('t')",
            "INSERT INTO t SELECT * FROM IDENTIFIER('t')",
            "INSERT OVERWRITE DIRECTORY 's3://b/x' USING parquet SELECT 1",
            "FROM v INSERT INTO t SELECT * INSERT INTO other.o SELECT 1",
            "CREATE TABLE e (a INT) LOCATION 's3://b/e'",
            "ALTER TABLE t SET LOCATION 's3://b/e'",
            "EXECUTE IMMEDIATE 'DELETE FROM t'",
            "CALL tidy()",
            "COPY INTO t FROM 'x' FILEFORMAT = CSV FORMAT_OPTIONS ('badRecordsPath' = '/x')",
            "DROP CATALOG main CASCADE",
            "SELECT http_request(conn => 'c', method => 'POST', path => '/')",
        ],
    )
    def test_a_statement_that_could_reach_outside_is_never_sent(
        self, project, standin, tables, sql
    ):
        standin.requests.clear()
        run = debug(project, a=f"DELETE FROM t WHERE id = 1; {sql}; DELETE FROM t WHERE id = 2")
        assert [each.partition("\n")[0] for each in run.activities["a"].withheld] == [
            f"send to warehouse: {sql}"
        ]
        assert counts(run) == {"t": ("changed", 0, 0, 2)}
        assert not any(sql in each or "VACUUM" in each for each in run.activities["a"].sql)
        with pytest.raises(LakewayError, match="not done in a sandbox"):
            project.sql(sql, run=run.id)

    @pytest.mark.parametrize(
        "sql",
        [
            "WITH q AS (SELECT 9, 'z') INSERT WITH SCHEMA EVOLUTION INTO t SELECT * FROM q",
            "WITH q (SELECT 9, 'z') INSERT INTO t WITH r AS (SELECT * FROM q) SELECT * FROM r",
            "CREATE TABLE u SELECT * FROM t",
            "CREATE TABLE u (id INT CONSTRAINT k PRIMARY KEY, b INT, FOREIGN KEY (b) REFERENCES t)",
        ],
    )
    def test_no_spelling_reaches_the_real_table(self, project, tables, sql):
        define(project, a="DELETE FROM t WHERE id = 1", b=sql)
        sent = project.debug("p").activities["b"].sql
        assert not [each for each in sent if re.search(r"(INTO|FROM|REFERENCES) t\b", each)]

    def test_a_view_keeps_its_columns_when_its_tables_move(self, project, tables):
        project.sql("CREATE VIEW w AS SELECT * FROM t")
        run = debug(project, a="CREATE OR REPLACE TABLE t AS SELECT name, id FROM t WHERE id = 1")
        assert rows_in(project, run, "SELECT id, name FROM w") == [(1, "a")]

    def test_clones_are_shallow_and_in_the_schema_that_is_set(self, project, standin, tables):
        project.sql("CREATE CATALOG scratch; CREATE SCHEMA scratch.mine")
        project.connect(warehouse=project.connections["warehouse"] | {"sandbox": "scratch.mine"})
        standin.allow_writes_only_in("scratch.mine")
        run = debug(project, a="ALTER TABLE t RENAME TO u; DELETE FROM u WHERE id = 1")
        assert counts(run) == {"t": ("dropped", 0, 0, 3), "u": ("created", 2, 0, 0)}
        [clone] = [each for each in run.activities["a"].sql if "CLONE" in each]
        assert re.search("`scratch`.`mine`.* SHALLOW CLONE `main`.`default`.`t`", clone)

    def test_without_rights_it_says_which_are_needed(self, project, standin, tables):
        standin.allow_writes_only_in("main.elsewhere")
        define(project, a="DELETE FROM t")
        assert "CREATE TABLE in main.lakeway_sandbox" in project.debug("p").error

    def test_an_external_table_needs_a_place_for_its_clone(self, project, standin):
        standin.add_external_location("s3://b")
        project.sql("CREATE TABLE e LOCATION 's3://b/e' AS SELECT 1 AS a")
        define(project, a="DELETE FROM e")
        assert "sandbox_location" in project.debug("p").error
        project.connect(
            warehouse=project.connections["warehouse"] | {"sandbox_location": "s3://b/box"}
        )
        assert (counts(project.debug("p")), project.rows("e")) == (
            {"e": ("changed", 0, 0, 1)},
            [(1,)],
        )

    def test_a_connection_beside_a_local_lakehouse_is_sandboxed_too(self, project, standin, tables):
        project.environments = None
        project.connect()
        project.write("a.csv", "id,name\n9,z\n")
        standin.execute("CREATE SCHEMA main.lakeway_sandbox")
        standin.allow_writes_only_in("main.lakeway_sandbox")
        run = debug(
            project,
            a={"type": "sql", "connection": "warehouse", "sql": "DELETE FROM t WHERE id = 1"},
            b={"type": "load", "source": "a.csv", "to": {"connection": "warehouse", "table": "t"}},
            c={
                "type": "copy",
                "from": {"connection": "warehouse", "table": "v"},
                "to": {"table": "here", "mode": "overwrite"},
            },
        )
        assert rows_in(project, run, "SELECT id FROM here ORDER BY 1") == [(2,), (3,), (9,)]
        assert {each.connection for each in run.changes.tables} == {None, "warehouse"}
