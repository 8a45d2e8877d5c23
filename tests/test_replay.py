"""A replay starts from the tables, files, state and parameters that a run had."""

import time

import pytest
from conftest import succeeded
from sandboxes import counts, define, rows_in


@pytest.mark.every_target
def test_a_replay_takes_only_the_files_of_its_run_and_needs_them_all(project):
    project.sql("CREATE TABLE u (id STRING)")
    folder, local_file = f"{project.volume}/in", project.write("in/1.csv", "id\n1\n")
    project.put("in/1.csv", "id\n1\n")
    define(
        project,
        a={"type": "load", "source": "in", "to": "t"},
        b={"type": "load", "source": folder, "to": {"table": "o", "mode": "overwrite"}},
        c=f"COPY INTO u FROM '{folder}' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')",
    )
    run = project.run("p")
    time.sleep(0.02 if project.is_local else 1.1)
    project.put("in/2.csv", "id\n2\n")
    assert {each[1] for each in counts(project.debug("p", replay=run)).values()} == {1}
    local_file.unlink()
    assert "loaded 1 file here, and this one finds 0" in project.debug("p", replay=run).error


@pytest.mark.every_target
def test_replay_starts_from_the_tables_state_and_parameters_of_that_run(project, real):
    project.sql(
        "CREATE TABLE rates AS SELECT 2 AS rate; CREATE VIEW current_rates AS SELECT * FROM rates"
    )
    project.pipeline("""
        parameters: {tag: {}}
        activities:
          a: {type: load, source: in, to: {table: t, mode: merge, key: id}}
          b:
            type: sql
            after: a
            sql: |
              CREATE TABLE {{ params.tag | identifier }} AS
              SELECT sum(n * rate) AS total, max({{ run.started }}) AS at FROM t, current_rates
        """)
    runs = []
    for tag, rows in [("one", "1,1\n2,1"), ("two", "2,5"), ("three", "1,100")]:
        time.sleep(0.02 if project.is_local else 1.1)  # A store's times may be whole seconds.
        project.write(f"in/{tag}.csv", f"id,n\n{rows}\n")
        runs.append(project.run("p", {"tag": tag}))
    project.sql("UPDATE rates SET rate = 0")
    real()
    replay = project.debug("p", replay=runs[1].id)
    assert succeeded(replay)["a"]["files_loaded"] == 1
    assert counts(replay) == {"t": ("changed", 0, 1, 0), "two": ("created", 1, 0, 0)}
    assert (
        rows_in(project, replay, "SELECT * FROM two")
        == project.rows("two")
        == [(12, runs[1].started)]
    )
    assert counts(project.debug("p", replay=runs[0].id))["t"] == ("created", 2, 0, 0)
    assert "other" in counts(project.debug("p", {"tag": "other"}, replay="last"))


def test_a_replay_says_when_vacuum_has_taken_its_files(project, tables):
    define(project, a="UPDATE t SET id = id + 1")
    run = project.run("p")
    project.sql(
        "SET spark.databricks.delta.retentionDurationCheck.enabled = false; VACUUM t RETAIN 0 HOURS"
    )
    assert "VACUUM has removed files" in project.debug("p", replay=run.id).error
