"""Every step: its rows by hand, and the same rows and types on Apache Spark."""

import datetime as dt
import re
from decimal import Decimal

import pytest
from conftest import ON_SPARK, Workspace, tuples
from remote import connect_spark
from spark.answers import answer

from lakeway import LakewayError
from lakeway.flows.steps import STEPS

TABLES = '''
CREATE TABLE orders AS SELECT * FROM VALUES
  (1, 10, 'paid', 5.50), (2, 10, 'open', 1.25), (3, 20, 'paid', 5.50), (4, NULL, NULL, NULL)
  AS t(id, customer, status, amount);
CREATE TABLE people AS SELECT * FROM VALUES
  (10, 'Ann', 1), (10, 'Anne', 2), (30, 'Cy', 1), (NULL, 'Nobody', 1) AS t(id, name, version);
CREATE TABLE docs AS SELECT * FROM VALUES
  (1, array(named_struct('id', 7, 'n', 'a'), named_struct('id', 8, 'n', 'b')), map('k', 1),
   named_struct('x', 1, 'y', 'a,"b"'), '{"a": 1, "b": ["x"]}', '1,"p,""q"""', '31/01/2024'),
  (2, array(), map(), NULL, '{"a": "two"}', '2', 'soon')
  AS t(id, items, tags, point, body, line, day)
'''
SOURCES = """
orders: {type: source, table: orders}
people: {type: source, table: people}
docs: {type: source, table: docs}
ids: {type: select, input: orders, columns: [id, customer]}
"""
REUSABLE = """
parameters: {least: {type: integer}}
steps:
  rows: {type: source, table: missing}
  large: {type: filter, input: rows, where: "id >= {{ params.least }}"}
"""
D = Decimal
PAIRED = "left: ids, right: people, on: {customer: id}"
NO_MATCH = [(3, 20, None, None, None), (4, None, None, None, None)]
MATCHES = [
    (1, 10, 10, "Ann", 1),
    (2, 10, 10, "Ann", 1),
    (1, 10, 10, "Anne", 2),
    (2, 10, 10, "Anne", 2),
]
NO_ORDER = [(None, None, 30, "Cy", 1), (None, None, None, "Nobody", 1)]
JOINED = "id customer people_id name version"

# The settings of the step `it`, then its columns and its rows. After a #, the branch to read.
CASES = {
    "source, query: SELECT 1 AS n, columns: {n: string}": ("n", [("1",)]),
    "source, path: people.csv": ("id at", [("007", dt.datetime(2024, 1, 2, 3, 4))]),
    "source, path: people.csv, columns: {id: int, at: string}": (
        "id at",
        [(7, "2024-01-02 03:04:00")],
    ),
    "select, input: people, columns: [NAME, {next: version + 1}, 'i*'], rename: {id: who}": (
        "name next who",
        [("Ann", 2, 10), ("Anne", 3, 10), ("Cy", 2, 30), ("Nobody", 2, None)],
    ),
    "select, input: orders, drop: [customer, status, amount]": ("id", [(1,), (2,), (3,), (4,)]),
    "select, input: docs, columns: [point.x, id AS n]": ("x n", [(1, 1), (None, 2)]),
    "derive, input: ids, columns: {id: id * 2, a: id + 1, customer: a / 2}": (
        "id customer a",
        [(2, 1.5, 3), (4, 2.5, 5), (6, 3.5, 7), (8, 4.5, 9)],
    ),
    "cast, input: ids, columns: {customer: 'decimal(5,1)', ID: string}": (
        "id customer",
        [("1", D(10)), ("2", D(10)), ("3", D(20)), ("4", None)],
    ),
    "cast, input: days, columns: {day: {type: date, format: dd/MM/yyyy}}, on_error: null": (
        "day",
        [(dt.date(2024, 1, 31),), (None,)],
    ),
    "cast, input: days, columns: {day: date}": "soon|31/01/2024",
    "filter, input: ids, where: customer <> 10": ("id customer", [(3, 20)]),
    "split, input: ids, branches: {a: id = 1, b: customer = 10} #b": ("id customer", [(2, 10)]),
    "split, input: ids, branches: {a: id = 1, b: customer = 10}, overlap: true #b": (
        "id customer",
        [(1, 10), (2, 10)],
    ),
    "split, input: ids, branches: {a: customer = 10} #other": ("id customer", [(3, 20), (4, None)]),
    f"join, {PAIRED}": (JOINED, MATCHES),
    f"join, {PAIRED}, how: left": (JOINED, MATCHES + NO_MATCH),
    f"join, {PAIRED}, how: right outer": (JOINED, MATCHES + NO_ORDER),
    f"join, {PAIRED}, how: full": (JOINED, MATCHES + NO_MATCH + NO_ORDER),
    f"join, {PAIRED}, how: semi": ("id customer", [(1, 10), (2, 10)]),
    f"join, {PAIRED}, how: anti": ("id customer", [(3, 20), (4, None)]),
    "join, left: days, right: days, how: cross": (
        "day right_day",
        [(a, b) for a in ("31/01/2024", "soon") for b in ("31/01/2024", "soon")],
    ),
    "join, left: ids, right: people, on: id, how: full, condition: version = 2": (
        "id customer name version",
        [(n, c, None, None) for n, c in [(1, 10), (2, 10), (3, 20), (4, None)]]
        + [
            (10, None, "Ann", 1),
            (10, None, "Anne", 2),
            (30, None, "Cy", 1),
            (None, None, "Nobody", 1),
        ],
    ),
    "join, left: ids, right: ids, condition: left.id = right.id + 3, prefix: old_": (
        "id customer old_id old_customer",
        [(4, None, 1, 10)],
    ),
    f"lookup, {PAIRED}, columns: name, order_by: version DESC": (
        "id customer name",
        [(1, 10, "Anne"), (2, 10, "Anne"), (3, 20, None), (4, None, None)],
    ),
    "lookup, left: ids, right: people, condition: customer <= people.id, columns: name": (
        "id customer name",
        [(1, 10, "Ann"), (2, 10, "Ann"), (3, 20, "Cy"), (4, None, None)],
    ),
    f"lookup, {PAIRED}, on_multiple: fail": "found 1 row of keys that people has more than once",
    f"exists, {PAIRED}": ("id customer", [(1, 10), (2, 10)]),
    f"exists, {PAIRED}, negate: true": ("id customer", [(3, 20), (4, None)]),
    "union, inputs: [days, first, first]": (
        "day id customer",
        [("31/01/2024", None, None), ("soon", None, None), (None, 1, 10), (None, 1, 10)],
    ),
    "union, inputs: [first, first], distinct: true": ("id customer", [(1, 10)]),
    "aggregate, input: orders, group_by: status, columns: {n: count(*), mean: avg(amount)}": (
        "status n mean",
        [("paid", 2, D("5.5")), ("open", 1, D("1.25")), (None, 1, None)],
    ),
    "aggregate, input: orders, group_by: {id: id % 2}, columns: {total: sum(id)}": (
        "id total",
        [(1, 4), (0, 6)],
    ),
    "aggregate, input: orders, columns: {third: sum(amount) / 3}": ("third", [(D("4.083333"),)]),
    "window, input: ids, partition_by: customer, order_by: id, columns: {s: sum(id), p: lag(id)}": (
        "id customer s p",
        [(1, 10, 1, None), (2, 10, 3, 1), (3, 20, 3, None), (4, None, 4, None)],
    ),
    "window, input: ids, order_by: id, rows: [-1, 1], columns: {s: sum(id) - id}": (
        "id customer s",
        [(1, 10, 2), (2, 10, 4), (3, 20, 6), (4, None, 3)],
    ),
    "window, input: dated, order_by: day, range: [-3, 0], "
    "columns: {s: sum(id) FILTER (WHERE id > 1)}": (
        "id day s",
        [(n, dt.date(2024, 1, 1 + n * n), s) for n, s in [(1, None), (2, 2), (3, 3), (4, 4)]],
    ),
    "window, input: dated, order_by: day, range: [-5 days, current], columns: {s: sum(id)}": (
        "id day s",
        [(n, dt.date(2024, 1, 1 + n * n), s) for n, s in [(1, 1), (2, 3), (3, 5), (4, 4)]],
    ),
    "deduplicate, input: newest, key: id": (
        "id name version",
        [(10, "Anne", 2), (30, "Cy", 1), (None, "Nobody", 1)],
    ),
    "surrogate_key, input: amounts, column: id, after: ids, order_by: amount": "no table|NOT_FOUND",
    "filter, input: ids, where: customer IN (SELECT id FROM Newest) AND id<2": (
        "id customer",
        [(1, 10)],
    ),
    "union, inputs: [points, turned]": (
        "point",
        [({"x": 1, "y": 'a,"b"'},), (None,), ({"x": 2, "y": "c"},)],
    ),
    "select, input: points, columns: point.*": ("x y", [(1, 'a,"b"'), (None, None)]),
    "join, left: first, right: ids, on: [{id: id}, {id: customer}]": (
        "id customer ids_customer",
        [],
    ),
    "rank, input: ids, order_by: customer DESC": (
        "id customer rank",
        [(3, 20, 1), (1, 10, 2), (2, 10, 2), (4, None, 4)],
    ),
    "rank, input: ids, order_by: customer NULLS LAST, method: row_number, top: 1, column: n": (
        "id customer n",
        [(1, 10, 1)],
    ),
    "sort, input: ids, order_by: customer, limit: 2": ("id customer", [(4, None), (1, 10)]),
    "deduplicate, input: people, key: id, order_by: version DESC": (
        "id name version",
        [(10, "Anne", 2), (30, "Cy", 1), (None, "Nobody", 1)],
    ),
    "deduplicate, input: amounts": ("amount", [(D("5.5"),), (D("1.25"),), (None,)]),
    "pivot, input: orders, group_by: customer, column: status, values: [paid, open], "
    "columns: {n: sum(id)}": (
        "customer paid open",
        [(10, 1, 2), (20, 3, None), (None, None, None)],
    ),
    "pivot, input: orders, column: status, values: {none: null}, "
    "columns: {a: max(id), b: count(*)}": (
        "none_a none_b",
        [(4, 1)],
    ),
    "unpivot, input: first": ("name value", [("id", 1), ("customer", 10)]),
    "unpivot, input: ids, keep: id, keep_nulls: true, name_column: k, value_column: v": (
        "id k v",
        [(1, "customer", 10), (2, "customer", 10), (3, "customer", 20), (4, "customer", None)],
    ),
    "flatten, input: items, column: items, position: at": (
        "id items_id n at",
        [(1, 7, "a", 0), (1, 8, "b", 1), (2, None, None, None)],
    ),
    "flatten, input: tags, column: tags, keep_empty: false": ("key value", [("k", 1)]),
    "flatten, input: points, column: point, prefix: p_": ("p_x p_y", [(1, 'a,"b"'), (None, None)]),
    "parse, input: bodies, column: body, schema: {a: int, b: array<string>}, on_error: null": (
        "body",
        [({"a": 1, "b": ["x"]},), ({"a": None, "b": None},)],
    ),
    "parse, input: bodies, column: body, schema: a INT": "two",
    "parse, input: days, column: day, schema: a INT": "day is not JSON of this kind",
    "parse, input: lines, column: line, format: csv, schema: 'n INT, s STRING', on_error: null": (
        "line",
        [({"n": 1, "s": 'p,"q"'},), (None,)],
    ),
    "stringify, input: points, column: point": ("point", [(r'{"x":1,"y":"a,\"b\""}',), (None,)]),
    "stringify, input: points, column: point, format: csv": ("point", [('1,"a,""b"""',), (None,)]),
    "stringify, input: first, columns: '*', into: text": (
        "id customer text",
        [(1, 10, '{"id":1,"customer":10}')],
    ),
    "surrogate_key, input: days, column: key, order_by: day DESC, start: 5": (
        "day key",
        [("soon", 5), ("31/01/2024", 6)],
    ),
    "surrogate_key, input: days, column: id, after: people": (
        "day id",
        [("31/01/2024", 31), ("soon", 32)],
    ),
    "assert, input: first, not_null: '*', unique: id": ("id customer", [(1, 10)]),
    "assert, input: ids, condition: customer > 10": "it: found 3 rows with a broken rule",
    "assert, input: ids, unique: customer, not_null: customer, on_failure: divert": (
        "id customer",
        [(3, 20)],
    ),
    "assert, input: ids, rules: {big: customer > 10, odd: id % 2 = 1}, "
    "on_failure: divert #rejected": (
        "id customer broken_rules",
        [(1, 10, "big"), (2, 10, "big; odd"), (4, None, "big; odd")],
    ),
    "sql, sql: 'SELECT id FROM ids QUALIFY rank() OVER (ORDER BY id DESC) = 1'": ("id", [(4,)]),
    "sql, sql: 'WITH x AS (SELECT max(id) AS n FROM first) SELECT n + 1 AS n FROM x;'": (
        "n",
        [(2,)],
    ),
    "flow, flow: reusable, input: ids, params: {least: 4}": ("id customer", [(4, None)]),
    "sink, input: first, to: {table: new, mode: append}": (
        "_change id customer",
        [("insert", 1, 10)],
    ),
}
NARROW = {"days": "day", "items": "id, items", "tags": "tags", "points": "point"}
NARROW |= {"bodies": "body", "lines": "line"}
HELPERS = "first: {type: filter, input: ids, where: id = 1}\n"
HELPERS += "newest: {type: sort, input: people, order_by: version DESC}\n"
HELPERS += "dated: {type: sql, sql: \"SELECT id, DATE'2024-01-01' + id * id AS day FROM ids\"}\n"
HELPERS += "turned: {type: sql, sql: \"SELECT named_struct('y', 'c', 'x', 2) AS point\"}\n"
HELPERS += "amounts: {type: select, input: orders, columns: amount}\n"
HELPERS += "".join(
    f"{k}: {{type: select, input: docs, columns: [{v}]}}\n" for k, v in NARROW.items()
)


def prepared(project):
    project.sql(TABLES)
    project.write("people.csv", "id,at\n007,2024-01-02 03:04:00\n")
    project.flow(REUSABLE, "reusable")
    return project


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return prepared(Workspace(tmp_path_factory.mktemp("steps")))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, server):
    project = Workspace(tmp_path_factory.mktemp("cluster"))
    connect_spark(project, server("spark"))
    return prepared(project)


def previewed(project, case):
    """Its rows, after a check that their types were known beforehand. None if it is to fail."""
    settings, _, branch = case.partition(" #")
    project.flow(f"{SOURCES}{HELPERS}it: {{type: {settings}}}")
    step = f"it.{branch}".rstrip(".")
    if isinstance(CASES[case], str):
        with pytest.raises(LakewayError, match=CASES[case]):
            project.preview("f", step)
        return None
    rows, columns = project.preview("f", step), project.columns("f", step)
    found = answer(rows.drop_columns(list({"_change"} & set(rows.column_names))))
    assert (columns["column"].to_pylist(), columns["type"].to_pylist()) == found[:2]
    return rows


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.split(",")[0])
def test_a_step_gives_its_rows(lake, case):
    if (rows := previewed(lake, case)) is not None:
        names, expected = CASES[case]
        assert rows.column_names == names.split()
        assert len(rows) == len(expected)
        assert all(tuples(rows).count(row) == expected.count(row) for row in expected), tuples(rows)


@ON_SPARK
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.split(",")[0])
def test_spark_gives_the_same(lake, cluster, case):
    if (rows := previewed(cluster, case)) is not None:
        assert answer(rows) == answer(previewed(lake, case))


def test_every_type_of_step_has_a_case():
    assert {re.match(r"\w+", case)[0] for case in CASES} == STEPS.keys()
