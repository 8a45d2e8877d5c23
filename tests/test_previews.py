"""Previews, profiles and debug settings."""

import json

import pytest
from conftest import succeeded, tuples

from lakeway import UsageError

everywhere = pytest.mark.every_target(spark=True)

FLOW = """
rows: {type: source, table: t}
late: {type: filter, input: rows, where: id >= 990}
sorted: {type: sort, input: late, order_by: id DESC}
twice: {type: derive, input: sorted, columns: {x: id * 2}}
total: {type: aggregate, input: rows, columns: {n: count(*)}}
out: {type: sink, input: total, to: {table: u, mode: overwrite}}
"""


@pytest.fixture
def thousand(project):
    project.sql("CREATE TABLE t AS SELECT id FROM range(1000)")
    project.flow(FLOW)


def note(rows, name):
    return json.loads(rows.schema.metadata[f"lakeway.{name}".encode()])


@everywhere
def test_a_preview_is_the_start_of_the_true_result(project, thousand):
    assert tuples(project.preview("f", "twice", rows=2)) == [(999, 1998), (998, 1996)]
    assert len(project.preview("f", "late")) == 10
    total = project.preview("f", "total")
    assert (tuples(total), note(total, "sampled")) == ([(1000,)], False)


@everywhere
@pytest.mark.parametrize(
    ("to", "expected"),
    [
        (
            "mode: merge, key: id, delete_when: name IS NULL",
            [("insert", 4, "d"), ("update", 2, "B"), ("delete", 3, "c")],
        ),
        ("mode: delete, key: id", [("delete", 1, "a"), ("delete", 2, "b"), ("delete", 3, "c")]),
    ],
)
def test_a_sink_shows_what_it_would_change(project, to, expected):
    project.sql(
        "CREATE TABLE t AS SELECT * FROM VALUES (1, 'a'), (2, 'b'), (3, 'c') AS v(id, name)"
    )
    before = project.rows()
    project.flow(f"""
        rows:
          type: source
          query: SELECT * FROM VALUES (1, 'a'), (2, 'B'), (3, NULL), (4, 'd') AS v(id, name)
        out: {{type: sink, input: rows, to: {{table: t, {to}}}}}""")
    rows = project.preview("f", "out")
    assert sorted(tuples(rows)) == sorted(expected)
    assert project.rows() == before
    output = succeeded(project.run("f"))["a"]
    changes = note(rows, "changes")
    assert [output[f"rows_{done}"] for done in ("inserted", "updated", "deleted")] == [
        *changes.values()
    ]


def test_a_preview_writes_nothing_to_the_lakehouse(project, thousand):
    before = set((project.path / "lakehouse").rglob("*"))
    assert "Would insert 1, update 0, delete 0" in project.cli("preview", "f", "out").stderr
    project.profile("f", "out")
    assert set((project.path / "lakehouse").rglob("*")) == before


@everywhere
def test_a_profile_has_each_columns_statistics(project):
    project.flow("""
        rows:
          type: source
          query: |
            SELECT n, if(n < 4, 'a', 'bb') AS s, DATE'2024-01-01' + n AS day, array(n) AS list,
              CAST(NULL AS DOUBLE) AS nothing
            FROM VALUES (0), (1), (1), (4), (10), (NULL) AS v(n)""")
    n, s, day, list_, nothing = project.profile("f", "rows").to_pylist()
    keys = ["rows", "nulls", "distinct", "min", "max", "mean", "p25", "p50", "p75"]
    assert [n[key] for key in keys] == [6, 1, 4, "0", "10", 3.2, 1, 1, 4]
    assert n["frequent"][0] == {"value": "1", "count": 2}
    assert [each["count"] for each in n["histogram"]] == [1, 2, 0, 0, 1, 0, 0, 0, 0, 1]
    assert (n["histogram"][0]["from"], n["histogram"][-1]["to"]) == (0, 10)
    assert s["frequent"] == [{"value": "a", "count": 3}, {"value": "bb", "count": 3}]
    assert (day["min"], day["max"], list_["distinct"]) == ("2024-01-01", "2024-01-11", 5)
    assert [nothing[key] for key in keys] == [6, 6, 0, *[None] * 6]


def test_a_profile_at_the_command_line(project, thousand):
    shown = project.cli("preview", "f", "late", "--profile").stdout
    assert "994.5" in shown
    assert "██████████" in shown
    found = json.loads(project.cli("preview", "f", "late", "--profile", "--output", "json").stdout)
    assert (len(found["rows"]), found["profile"][0]["distinct"]) == (10, 10)


def test_debug_settings_are_remembered_and_never_reach_a_real_run(project, thousand):
    assert (
        "sampled: rows (rows: 7)"
        in project.cli("preview", "f", "total", "--limit", "rows=7").stderr
    )
    total = project.preview("f", "total")
    assert (tuples(total), note(total, "sampled")) == ([(7,)], True)
    run = project.debug("f")
    assert succeeded(run)["a"]["sampled"]
    assert "f is sampled: rows (rows: 7)" in project.cli("debug", "f").stderr
    assert tuples(project.sql("SELECT * FROM u", run=run)) == [(7,)]
    assert not succeeded(project.run("f"))["a"]["sampled"]
    assert project.rows("u") == [(1000,)]
    assert "sampled" not in project.cli("preview", "f", "total", "--reset").stderr


def test_a_file_or_a_table_takes_the_place_of_a_source(project, thousand):
    project.write("few.csv", "id\n995\n3\n")
    result = project.cli("preview", "f", "late", "--sample", "rows=few.csv", "--output", "csv")
    assert (result.stdout.split(), "sampled" in result.stderr) == (["id", "995"], True)
    project.write("few.csv", "id\n996\n")
    assert tuples(project.preview("f", "late")) == [(996,)]
    project.sql("CREATE TABLE other AS SELECT 999 AS id")
    assert project.sample("f", {"rows": {"sample": "other"}}) == {"rows": {"sample": "other"}}
    assert tuples(project.preview("f", "late")) == [(999,)]
    with pytest.raises(UsageError, match="no source row.*mean rows"):
        project.sample("f", {"row": {"rows": 1}})


def test_a_random_step_that_is_read_twice_is_worked_out_once(project):
    project.flow("""
        rows: {type: source, query: SELECT id FROM range(99)}
        keyed: {type: derive, input: rows, columns: {key: uuid()}}
        pairs: {type: sql, sql: SELECT a.id FROM keyed a JOIN keyed b ON a.key = b.key}
        found: {type: lookup, left: pairs, right: keyed, on: id, on_multiple: fail}
        out: {type: sink, input: found, to: {table: t, mode: overwrite}}""")
    assert len(project.preview("f", "pairs", rows=200)) == 99
    assert project.profile("f", "found")["rows"].to_pylist() == [99, 99]
    assert project.run("f").activities["a"].output["rows"] == 99
