import json
import os
import pty
import subprocess
import sys

import pytest


def test_the_sample_project(project):
    project.write(".gitignore", "mine")
    project.cli("init")
    project.cli("validate")
    first, second = (
        json.loads(project.cli("run", "daily", "--output", "json").stdout) for _ in "12"
    )
    assert (first["status"], first["activities"]["orders"]["output"]["rows"]) == ("succeeded", 8)
    assert second["activities"]["orders"]["output"]["files_skipped"] == 2
    assert first["id"] != second["id"]
    report = project.cli("sql", "SELECT * FROM mart.revenue ORDER BY revenue DESC").stdout
    assert report.splitlines()[:3] == [
        "country  orders  revenue",
        "-------  ------  -------",
        "Norway        2    430.5",
    ]
    ignored = (project.path / ".gitignore").read_text().split()
    assert {"mine", "/lakehouse/", ".lakeway/", ".env"} <= set(ignored)
    assert "already has" in project.cli("init", status=2).stderr


def test_load_from_a_folder_below_the_project(project):
    project.write("lakeway.yml", "")
    project.write("in/a.dat", "id|zip\n1|2\n")
    project.write("in/b.dat", "id|zip\n3|4\n")
    options = ["--format", "csv", "-o", "sep=|", "--column", "zip=string"]
    result = project.cli("load", "a.dat", "b.dat", "raw.t", *options, cwd=project.path / "in")
    assert result.stdout.startswith(
        "Loaded 2 rows from 2 files into main.raw.t, 0 files skipped, in"
    )
    assert project.rows("raw.t") == [(1, "2"), (3, "4")]
    state = project.cli("state", "show", "raw.t", "--output", "json")
    assert [row["file"] for row in json.loads(state.stdout)] == ["in/a.dat", "in/b.dat"]


def test_validate_prints_a_sample(project):
    project.write("a.csv", "id,day\n1,31.01.2026\n")
    result = project.cli("load", "a.csv", "t", "--validate", "--output", "json")
    assert json.loads(result.stdout) == [{"id": 1, "day": "2026-01-31"}]
    assert "day DATE" in result.stderr
    assert not (project.path / "lakehouse").exists()


def test_output_keeps_values_whole(project):
    project.write(
        "q.sql",
        """\ufeffSELECT 1.10 AS d, double('nan') AS x, float(0.1) AS f, X'00' AS b, NULL AS n,
        map('k', array(1)) AS m, 'é,"\\u001b[2J' AS s, 1 AS s""",
    )
    row = {"d": "1.10", "x": "NaN", "f": 0.1, "b": "AA==", "n": None, "m": {"k": [1]}}
    as_json = project.cli("sql", "-f", "q.sql", "--output", "json").stdout
    assert json.loads(as_json) == [row | {"s": 'é,"\x1b[2J', "s_2": 1}]
    as_csv = project.cli("sql", "-f", "q.sql", "--output", "csv").stdout
    assert as_csv.splitlines()[1] == '1.10,NaN,0.1,AA==,,"{""k"": [1]}","é,""\x1b[2J",1'
    empty = project.cli("sql", "SELECT '' AS a, NULL AS b", "--output", "csv").stdout
    assert empty == 'a,b\n"",\n'
    assert 'é,"\\x1b[2J' in project.cli("sql", "-f", "q.sql").stdout


def test_a_far_date_inside_an_array_gets_a_remedy(project):
    far = "array(date_add(date'9999-12-31', 1000))"
    assert "CAST the column" in project.cli("sql", f"SELECT {far}", status=1).stderr
    assert "10002-09-26" in project.cli("sql", f"SELECT CAST({far} AS STRING)").stdout


def test_a_table_shows_the_first_rows_and_csv_gives_all(project):
    query = "-- all of them\nSELECT * FROM range(1500)"
    shown = project.cli("sql", query)
    assert (len(shown.stdout.splitlines()), "first 1,000 rows" in shown.stderr) == (1002, True)
    assert len(project.cli("sql", query, "--output", "csv").stdout.splitlines()) == 1501


def test_catalog(project):
    project.sql(
        "CREATE SCHEMA raw; CREATE TABLE raw.t (id INT); CREATE VIEW raw.v AS SELECT 1 AS n"
    )

    def listing(*name):
        return project.cli("catalog", *name, "--output", "csv").stdout.splitlines()[1:]

    assert listing() == ["main,default,,schema", "main,raw,t,table", "main,raw,v,view"]
    assert listing("RAW") == listing("main")[1:]
    assert (listing("raw.t"), listing("main.raw.v")) == (["id,int,"], ["n,int,"])


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["load", "nope.csv", "t"], 1, "no such file"),
        (["load", "a.csv", "t", "-o", "sep"], 2, "expected NAME=VALUE"),
        (["load", "a.csv", "t", "-o", "hedaer=true"], 2, "Did you mean header"),
        (["load", "a.csv"], 2, "TABLE"),
        (["sql", "SELECT * FROM nope"], 1, "no table or view"),
        (["sql", "SELECT 1 / id FROM range(2)"], 1, "zero"),
        (["sql", "-f", "nope.sql"], 1, "nope.sql"),
        (["sql"], 2, "either a query"),
        (["catalog", "nope"], 1, "nope"),
        (["run", "nope"], 2, "no pipeline nope"),
        (["run", "fails"], 1, "no column nope"),
        (["validate", "--env", "prod"], 2, "no environment prod"),
    ],
)
def test_exit_status_and_message(project, arguments, status, message):
    project.write("pipelines/fails.yml", "activities: {a: {type: sql, sql: SELECT nope}}")
    assert message in project.cli(*arguments, status=status).stderr


def test_a_long_load_shows_a_bar_on_a_terminal_only(project):
    project.write("a.csv", "id\n" + "12345678\n" * 1_500_000)
    at_once = "import lakeway.cli.terminal as t; t._QUIET_SECONDS = 0; import lakeway.__main__"
    command = [sys.executable, "-c", at_once, "load", "a.csv", "t", "--force"]
    reader, writer = pty.openpty()
    subprocess.run(command, cwd=project.path, stderr=writer, check=True)
    os.close(writer)
    assert b"of 12 MB" in os.read(reader, 10_000)
    assert subprocess.run(command, cwd=project.path, capture_output=True).stderr == b""


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"pyarrow", "numpy"}), (["load", "a.csv", "t"], {"pysail", "sqlglot", "jinja2"})],
)
def test_a_command_imports_only_what_it_uses(project, arguments, unwanted):
    project.write("a.csv", "id\n1\n")
    report = project.cli(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.split("|")[-1].strip() for line in report.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted
