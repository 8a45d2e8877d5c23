"""Flows as activities: their sources, their sinks and their retries."""

import json
import random
import re
from collections import defaultdict

import pytest
from conftest import Workspace, counts, succeeded

from lakeway import LakewayError

everywhere = pytest.mark.every_target(spark=True)

ROWS = "SELECT * FROM VALUES (1, 'a'), (2, 'b'), (3, NULL) AS v(id, name)"
SOURCE = f'rows: {{type: source, query: "{ROWS}"}}\n'


def into(project, to, query=ROWS):
    source, sink = {"type": "source", "query": query}, {"type": "sink", "input": "rows", "to": to}
    return counts(project.run_flow(f"rows: {json.dumps(source)}\nout: {json.dumps(sink)}"))


@everywhere
def test_each_sink_reports_its_rows(project):
    output = project.run_flow(f"""{SOURCE}
parts: {{type: split, input: rows, branches: {{named: name IS NOT NULL}}}}
good: {{type: sink, input: parts.named, to: {{table: t, mode: overwrite}}}}
bad: {{type: sink, input: parts.other, to: {{table: u, mode: append}}}}
file: {{type: sink, input: parts.named, to: {{path: out, format: csv, mode: append}}}}""")
    assert {name: each["rows"] for name, each in output["sinks"].items()} == {
        "good": 2,
        "bad": 1,
        "file": 2,
    }
    assert (output["rows"], output["sampled"]) == (5, False)
    assert (project.rows(), project.rows("u")) == ([(1, "a"), (2, "b")], [(3, None)])
    assert project.types("u") == project.types()
    [file] = project.path.glob("out/*.csv")
    assert sorted(file.read_text().split()) == ["1,a", "2,b", "id,name"]


@everywhere
def test_a_sink_has_every_mode(project):
    to, later = (
        {"table": "t", "key": "id"},
        "SELECT * FROM VALUES (2, 'B'), (4, 'd') AS v(id, name)",
    )
    assert into(project, to | {"mode": "merge"}) == (3, 0, 0)
    assert into(project, to | {"mode": "merge"}, later) == (1, 1, 0)
    assert into(project, to | {"mode": "merge"}, later) == (0, 0, 0)
    assert into(project, to | {"mode": "delete"}, "SELECT 1 AS id") == (0, 0, 1)
    replacing = {"table": "t", "mode": "append", "replace_by": "id"}
    assert into(project, replacing, "SELECT 3 AS ID, 'c' AS Name") == (1, 0, 1)
    assert project.rows() == [(2, "B"), (3, "c"), (4, "d")]
    with pytest.raises(LakewayError, match="differ"):
        into(project, to | {"mode": "merge"}, f"{later} UNION ALL SELECT 2, 'other'")
    assert into(project, {"table": "t", "mode": "overwrite"}, f"{ROWS} WHERE FALSE")[0] == 0
    assert project.rows() == []


@everywhere
def test_a_sink_keeps_history(project):
    to = {"table": "t", "mode": "scd2", "key": "id"}
    into(project, to, "SELECT 1 AS id, 'a' AS name")
    into(project, to, "SELECT 1 AS id, 'b' AS name")
    assert project.rows("SELECT name, is_current FROM t ORDER BY 1") == [("a", False), ("b", True)]


@everywhere
def test_a_later_column_passes_through(project):
    project.sql(f"CREATE TABLE s AS {ROWS}")
    flow = """
        rows: {type: source, table: s}
        loud: {type: derive, input: rows, columns: {name: upper(name)}}
        one: {type: deduplicate, input: loud, key: id}
        out: {type: sink, input: one, to: {table: t, mode: append, merge_schema: MERGE}}"""
    project.run_flow(flow.replace("MERGE", "false"))
    project.sql("ALTER TABLE s ADD COLUMNS (n INT); INSERT INTO s VALUES (4, 'd', 9)")
    with pytest.raises(LakewayError, match="merge_schema"):
        project.run_flow(flow.replace("MERGE", "false"))
    project.run_flow(flow.replace("MERGE", "true"))
    assert project.rows("SELECT * FROM t WHERE n IS NOT NULL") == [(4, "D", 9)]


@everywhere
def test_a_flow_can_overwrite_what_it_reads(project):
    project.sql(f"CREATE TABLE t AS {ROWS}")
    project.run_flow("""
        rows: {type: source, table: t}
        next: {type: derive, input: rows, columns: {id: id + 10}}
        out: {type: sink, input: next, to: {table: t, mode: overwrite}}
        before: {type: sink, input: rows, to: {table: u, mode: overwrite}}""")
    assert [project.value(f"SELECT sum(id) FROM {name}") for name in "tu"] == [36, 6]


@everywhere
@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("type: assert, not_null: name", "last: found 1 row with a broken rule.*name is not null"),
        ("type: derive, columns: {x: 1 div (id - 3)}", "(?i)by.zero"),
    ],
)
def test_a_failure_in_any_step_writes_nothing(project, step, message):
    with pytest.raises(LakewayError, match=message):
        project.run_flow(f"""{SOURCE}
one: {{type: sink, input: rows, to: {{table: t, mode: append}}}}
last: {{{step}, input: rows}}
two: {{type: sink, input: last, to: {{table: u, mode: append}}}}""")
    assert not project.has_table("t")


@everywhere
def test_files_and_databases_join_a_table(project, db):
    db.run("CREATE TABLE kinds (id INTEGER, kind TEXT)", "INSERT INTO kinds VALUES (1, 'k')")
    project.write("in/a.csv", "Report\n\nid;code\n1;007\n")
    project.write("in/b.csv", "id;code\n2;008\n")
    project.run_flow(f"""{SOURCE}
codes: {{type: source, path: in/*.csv}}
kinds: {{type: source, connection: db, table: kinds}}
coded: {{type: join, left: rows, right: codes, on: id}}
all: {{type: lookup, left: coded, right: kinds, on: id}}
out: {{type: sink, input: all, to: {{table: t, mode: overwrite}}}}
back: {{type: sink, input: coded, to: {{connection: db, table: coded, mode: overwrite}}}}""")
    assert project.rows() == [(1, "a", "007", "k"), (2, "b", "008", None)]
    assert db.rows("SELECT * FROM coded ORDER BY 1") == [(1, "a", "007"), (2, "b", "008")]
    assert not list((project.path / ".lakeway/work").iterdir())


@pytest.mark.parametrize("runs_on", ["prod"])
def test_on_a_warehouse_no_rows_pass_through_this_machine(project, standin):
    project.sql(f"CREATE TABLE s AS {ROWS}")
    path = project.put("more.csv", "id,name\n4,d\n")
    project.flow(f"""
        rows: {{type: source, table: s}}
        more: {{type: source, path: {path}}}
        both: {{type: union, inputs: [rows, more]}}
        out: {{type: sink, input: both, to: {{table: t, mode: merge, key: id}}}}""")
    before = len(standin.requests)
    succeeded(project.run("f"))
    assert not [each for each in standin.requests[before:] if each.method == "PUT"]
    assert len(project.rows()) == 4
    assert not [row for row in project.rows("SHOW TABLES IN lakeway") if "held" in row[1]]


@pytest.mark.parametrize("runs_on", ["prod"])
def test_a_dry_run_shows_each_sinks_statement(project, standin):
    project.flow(
        f"{SOURCE}out: {{type: sink, input: rows, to: {{table: t, mode: merge, key: id}}}}"
    )
    before = len(standin.requests)
    assert "MERGE INTO" in project.cli("run", "f", "--dry-run").stdout
    sent = [each.sql or each.method for each in standin.requests[before:]]
    assert all(each.startswith(("GET", "SELECT", "WITH")) for each in sent)


def test_sinks_see_the_same_random_values(project):
    project.run_flow(f"""{SOURCE}
keyed: {{type: derive, input: rows, columns: {{key: uuid()}}}}
one: {{type: sink, input: keyed, to: {{table: t, mode: append}}}}
two: {{type: sink, input: keyed, to: {{table: u, mode: append}}}}""")
    assert project.rows() == project.rows("u")
    assert project.value("SELECT count(DISTINCT key) FROM t") == 3


@pytest.mark.parametrize(
    "steps",
    [
        "a: {type: source, query: SELECT id FROM range(999)}\n"
        "b: {type: split, input: a, branches: {x: rand() < 0.5}}",
        "a: {type: source, table: w}\nb: {type: split, input: a, branches: {x: chance < 0.5}}",
    ],
)
def test_a_random_split_gives_each_row_to_one_branch(project, steps):
    project.sql("CREATE VIEW w AS SELECT id, rand() AS chance FROM range(999)")
    project.run_flow(f"""{steps}
one: {{type: sink, input: b.x, to: {{table: t, mode: append}}}}
two: {{type: sink, input: b.other, to: {{table: t, mode: append}}}}""")
    assert project.rows("SELECT count(*), count(DISTINCT id) FROM t") == [(999, 999)]


TWO_SINKS = f"""{SOURCE}
same: {{type: derive, input: rows, columns: {{id: 1}}}}
one: {{type: sink, input: rows, to: {{table: t, mode: append}}}}
two: {{type: sink, input: same, to: {{table: u, mode: merge, key: id}}}}"""


def test_no_retry_or_resume_writes_a_sink_twice(project):
    project.flow(TWO_SINKS)
    project.pipeline("a: {type: flow, flow: f, retries: 2, retry_delay: 0}")
    run = project.run("p")
    assert "two (written before it: one)" in run.error
    project.flow(TWO_SINKS.replace("id: 1", "id: id"))
    assert succeeded(project.resume(run))["a"]["rows"] == 6
    assert project.rows() == project.rows("u")


@pytest.mark.parametrize("table", ["inbox", "seen"])
def test_a_sink_that_changes_the_source_is_written_last(project, table):
    project.sql(f"CREATE TABLE inbox AS {ROWS}; CREATE VIEW seen AS SELECT * FROM inbox")
    project.flow(f"""
rows: {{type: source, table: {table}}}
sound: {{type: assert, input: rows, not_null: name, on_failure: divert}}
keep: {{type: sink, input: sound, to: {{table: inbox, mode: overwrite}}}}
tell: {{type: sink, input: sound.rejected, to: {{connection: erp, table: bad, mode: append}}}}""")
    project.connect(erp={"type": "database", "url": "sqlite:///later/erp.db"})
    run = project.run("f")
    assert (run.status, len(project.rows("inbox"))) == ("failed", 3)
    project.write("later/erp.db", "")
    sinks = succeeded(project.resume(run))["a"]["sinks"]
    assert (sinks["keep"]["rows"], sinks["tell"]["rows"]) == (2, 1)


def test_keys_are_the_same_after_a_resume(project):
    project.flow(f"""{SOURCE}
keyed: {{type: surrogate_key, input: rows, column: k, order_by: id, after: dim}}
one: {{type: sink, input: keyed, to: {{table: dim, mode: append}}}}
two: {{type: sink, input: keyed, to: {{connection: erp, table: dim, mode: append}}}}""")
    project.connect(erp={"type": "database", "url": "sqlite:///later/erp.db"})
    run = project.run("f")
    project.write("later/erp.db", "")
    succeeded(project.resume(run))
    project.copy({"connection": "erp", "table": "dim"}, {"table": "t", "mode": "overwrite"})
    assert project.rows("dim") == project.rows() == [(1, "a", 1), (2, "b", 2), (3, None, 3)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT id, rand() AS name FROM range(3)", "rows is random"),
        ("SELECT * FROM t UNION ALL SELECT * FROM u", "one has changed what it reads"),
    ],
)
def test_a_retry_that_would_see_other_rows_is_refused(project, query, message):
    if "rand" not in query:
        project.sql(f"CREATE TABLE t AS {ROWS}; CREATE TABLE u AS {ROWS}")
    project.flow(TWO_SINKS.replace(ROWS, query))
    run = project.run("f")
    assert "two (written before it: one)" in run.error
    assert message in project.resume(run).error


def test_a_retry_at_a_pause_writes_every_sink_again(project):
    project.flow(TWO_SINKS)
    with project.debugger("f") as session:
        assert session.wait()
        project.flow(TWO_SINKS.replace("id: 1", "id: id"))
        assert session.retry() is None
        run = session.finish()
    assert [each.inserted for each in run.changes.tables] == [3, 3]


@pytest.mark.parametrize(
    ("to", "message"),
    [("table: u, mode: append", "merge_schema"), ("table: T, mode: overwrite", "would overwrite")],
)
def test_a_later_sink_is_checked_before_the_first_is_written(project, to, message):
    project.sql("CREATE TABLE u (other INT)")
    with pytest.raises(LakewayError, match=message):
        project.run_flow(TWO_SINKS.replace("table: u, mode: merge, key: id", to))
    assert not project.has_table()


def test_a_step_never_hides_a_table_from_what_means_the_table(project):
    project.sql("CREATE TABLE rows AS SELECT 100 AS id")
    project.flow("it: {type: sql, sql: SELECT id FROM rows}", "inner")
    project.flow(f"""{SOURCE}
keyed: {{type: surrogate_key, input: rows, column: id, after: rows}}
asked: {{type: source, query: "SELECT rows.id FROM rows; -- the table"}}
called: {{type: flow, flow: inner}}
all: {{type: union, inputs: [keyed, asked, called]}}""")
    assert sorted(project.preview("f", "all")["id"].to_pylist()) == [100, 100, 101, 102, 103]


def test_keys_start_in_a_table_that_the_flow_makes_and_go_on(project):
    for _ in range(2):
        project.run_flow(f"""{SOURCE}
keyed: {{type: surrogate_key, input: rows, column: id, after: t}}
out: {{type: sink, input: keyed, to: {{table: t, mode: append}}}}""")
    assert [row[0] for row in project.rows()] == [1, 2, 3, 4, 5, 6]


def test_a_bad_value_names_the_step_that_meets_it(project):
    with pytest.raises(LakewayError, match=r"f.yml:4: steps.typed: '.' cannot be cast.*on_error"):
        project.run_flow(f"""{SOURCE}
typed: {{type: cast, input: rows, columns: {{name: int}}}}
out: {{type: sink, input: typed, to: {{table: t, mode: append}}}}""")


def test_a_parameter_is_a_value_and_never_sql(project):
    flow = f"""
        parameters: {{who: {{type: string}}, into: {{default: t}}}}
        steps:
          {SOURCE}
          some: {{type: filter, input: rows, where: "name = {{{{ params.who }}}}"}}
          tagged: {{type: select, input: some, columns: [id, {{tag: "{{{{ params.who }}}}"}}]}}
          out: {{type: sink, input: tagged, to: {{table: "{{{{ params.into }}}}", mode: append}}}}
          """
    assert project.run_flow(flow, who="x' OR '1' = '1")["rows"] == 0
    assert project.run_flow(flow, who="b", into="u")["rows"] == 1
    assert project.rows("u") == [(2, "b")]
    with pytest.raises(LakewayError, match="who.*params"):
        project.run_flow(flow)


def test_awkward_names_stay_names(project):
    project.load_text("Order ID,select,a.b,x`y\n1,2,3,4\n1,2,3,5\n")
    project.run_flow("""
        my rows: {type: source, table: t}
        from: {type: deduplicate, input: my rows, key: [Order ID, a.b], order_by: select DESC}
        order:
          {type: aggregate, input: from, group_by: [order id, a.b, x`y], columns: {n o: count(*)}}
        out: {type: sink, input: order, to: {table: u, mode: append}}""")
    assert project.sql("SELECT * FROM u").to_pylist() == [
        {"Order ID": 1, "a.b": 3, "x`y": 4, "n o": 1}
    ]


@pytest.mark.every_target(spark=True)
def test_a_debug_run_changes_no_table(project, runs_on):
    project.sql(f"CREATE TABLE t AS {ROWS}")
    project.flow("""
        rows: {type: source, table: t}
        loud: {type: derive, input: rows, columns: {name: upper(name)}}
        out: {type: sink, input: loud, to: {table: t, mode: merge, key: id}}""")
    run = project.debug("f")
    succeeded(run)
    assert project.rows()[0] == (1, "a")
    if runs_on == "spark":
        assert "MERGE INTO" in str(run.activities["a"].withheld)
    else:
        assert [each.updated for each in run.changes.tables] == [2]


def test_explain_gives_sql_that_runs_and_each_columns_sources(tmp_path):
    project = Workspace.init(tmp_path)
    succeeded(project.run("daily"))
    sql = project.cli("explain", "revenue").stdout
    assert re.findall(r"(\w+) AS \(", sql) == [
        "orders",
        "wanted",
        "customers",
        "named",
        "by_country",
        "out",
    ]
    assert sorted(project.rows(sql)) == project.rows("mart.revenue")
    columns = json.loads(
        project.cli("explain", "revenue", "out", "--columns", "--output", "json").stdout
    )
    assert [(each["column"], each["type"], each["sources"]) for each in columns] == [
        ("country", "STRING", ["raw.customers.address"]),
        ("orders", "BIGINT", []),
        ("revenue", "DOUBLE", ["raw.orders.amount"]),
    ]


def test_columns_are_known_without_reading_rows(project):
    project.sql(f"CREATE TABLE t AS {ROWS}")
    for each in project.folder().glob("*.parquet"):
        each.write_text("no longer Parquet")
    project.flow(
        "rows: {type: source, table: t}\nit: {type: derive, input: rows, columns: {x: id / 2}}"
    )
    assert project.columns("f", "it")["type"].to_pylist() == ["INT", "STRING", "DOUBLE"]


@pytest.mark.parametrize("seed", range(5))
def test_random_rows_give_what_python_works_out(project, seed):
    chance = random.Random(seed)
    left = [
        {"id": n, "k": chance.choice([1, 2, 3, None]), "x": chance.randrange(9)} for n in range(40)
    ]
    right = [{"k": chance.choice([1, 2, None]), "y": n} for n in range(8)]
    project.write_rows(left, "l"), project.write_rows(right, "r")
    least = chance.randrange(5)
    project.run_flow(f"""
        l: {{type: source, table: l}}
        r: {{type: source, table: r}}
        found: {{type: lookup, left: l, right: r, on: k, order_by: y DESC}}
        parts: {{type: split, input: found, branches: {{a: y > {least}, b: x > 4}}}}
        again: {{type: union, inputs: [parts.a, parts.b, parts.other]}}
        sums: {{type: aggregate, input: again, group_by: y, columns: {{x: sum(x)}}}}
        out: {{type: sink, input: sums, to: {{table: t, mode: append}}}}""")
    latest, expected = {row["k"]: row["y"] for row in right if row["k"]}, defaultdict(int)
    for row in left:
        expected[latest.get(row["k"])] += row["x"]
    assert dict(project.rows()) == expected
