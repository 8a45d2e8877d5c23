"""What a debug run says has changed."""

import random
from collections import Counter

import pytest
from sandboxes import counts, debug, rows_in

from lakeway.targets.local import rewriting


@pytest.mark.every_target
def test_the_report_has_new_columns_and_rows_before_and_after(project):
    project.write_rows([{"id": n, "name": f"n{n}", "tags": [n]} for n in range(40)])
    project.write("b.jsonl", '{"id": 1, "name": "new", "tags": [1], "zip": "x"}\n{"id": 50}')
    to = {"table": "t", "mode": "merge", "key": "id", "merge_schema": True}
    run = debug(
        project,
        a={"type": "load", "source": "b.jsonl", "to": to},
        b="DELETE FROM t WHERE id BETWEEN 10 AND 39",
    )
    [table] = project.show_run(run.id).changes.tables
    assert (table.inserted, table.updated, table.deleted, table.new_columns) == (1, 1, 30, ["zip"])
    assert Counter(each.change for each in table.samples) == {
        "inserted": 1,
        "updated": 1,
        "deleted": 5,
    }
    assert (table.samples[1].before, table.samples[1].after) == (
        {"id": 1, "name": "n1", "tags": [1]},
        {"id": 1, "name": "new", "tags": [1], "zip": "x"},
    )
    printed = project.cli("runs", "show", run.id).stdout
    assert (
        "1 inserted, 1 updated, 30 deleted, new columns: zip" in printed and "n1 -> new" in printed
    )
    assert (
        project.cli(
            "sql", "--run", run.id, "SELECT count(*) FROM t", "--output", "csv"
        ).stdout.split()[-1]
        == "11"
    )


@pytest.mark.every_target
def test_a_merge_on_what_is_no_key_still_pairs_each_row_with_itself(project):
    project.sql("CREATE TABLE t AS SELECT id, 0 AS owner, 'old' AS state FROM range(5)")
    merge = "MERGE INTO t USING (SELECT 0 AS owner) s ON t.owner = s.owner WHEN MATCHED THEN "
    [table] = debug(project, a=merge + "UPDATE SET state = 'new'").changes.tables
    assert [(each.before["id"], each.after["id"]) for each in table.samples] == [
        (n, n) for n in range(5)
    ]


@pytest.mark.parametrize("seed", range(6))
def test_the_reported_counts_are_the_difference_between_the_two_tables(project, seed):
    chance = random.Random(seed)

    def values():
        cells = ["NULL", "1", "2"]
        return ", ".join(
            f"({chance.choice(cells)}, {chance.choice(cells)}, {chance.randrange(3)})"
            for _ in range(8)
        )

    properties = f"TBLPROPERTIES ('delta.enableDeletionVectors' = '{bool(seed % 2)}')"
    project.sql(f"CREATE TABLE t (a INT, b INT, p INT) PARTITIONED BY (p) {properties}")
    project.sql(f"INSERT INTO t VALUES {values()}; INSERT INTO t VALUES {values()}")
    steps = [
        f"INSERT INTO t VALUES {values()}",
        f"DELETE FROM t WHERE a = 1 AND p = {seed % 3}",
        "OPTIMIZE t",
        "UPDATE t SET a = b, b = a WHERE p = 1",
    ]
    run = debug(project, a=";".join(chance.sample(steps, 3)))
    before, after = Counter(project.rows()), Counter(rows_in(project, run))
    _, inserted, updated, deleted = counts(run)["t"]
    assert (inserted + updated, deleted + updated) == (
        (after - before).total(),
        (before - after).total(),
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_report_holds_where_rows_are_only_marked_as_deleted(project, monkeypatch, seed):
    monkeypatch.setattr(rewriting, "SMALL_FILE", 0)
    monkeypatch.setattr(rewriting, "MAX_COPY", 0)
    first, second = random.Random(seed).sample(range(500), 2)
    project.write_rows([{"id": n, "v": 0} for n in range(500)])
    project.write_rows([{"id": first, "v": 1}], mode="merge", key="id")
    project.write("b.csv", f"id,v\n{second},2\n500,2\n")
    merge = {"type": "load", "source": "b.csv", "to": {"table": "t", "mode": "merge", "key": "id"}}
    run = debug(project, a=merge)
    assert len(list(project.path.glob(".lakeway/**/tables/**/deletion_vector*"))) == 2
    assert counts(run) == {"t": ("changed", 1, 1, 0)}
    assert run.changes.tables[0].samples[1].before == {"id": second, "v": 0}
    [table] = debug(project, a="RESTORE TABLE t TO VERSION AS OF 0").changes.tables
    assert [(each.before, each.after) for each in table.samples] == [
        (None, {"id": first, "v": 0}),
        ({"id": first, "v": 1}, None),
    ]


@pytest.mark.every_target
def test_the_report_has_changed_types_and_views(project, tables):
    retype = "CREATE OR REPLACE TABLE t AS SELECT CAST(id AS STRING) AS id, name FROM t"
    changes = debug(project, a=f"DROP VIEW v; CREATE VIEW w AS SELECT 1 AS a; {retype}").changes
    assert changes.tables[0].retyped_columns == ["id INT -> STRING"]
    assert [each.rpartition(".")[2] for each in changes.views] == ["v", "w"]
