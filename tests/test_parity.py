"""Local SQL against Apache Spark: names, types, values and errors."""

import datetime as dt
import json
import re
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from conftest import ON_SPARK, ROOT, Workspace
from spark.answers import answer
from spark.cases import as_query, is_query, sections
from spark.rows import ROWS

from lakeway import LakewayError
from lakeway.connectors.spark import import_client
from lakeway.sql.types import storage_type, type_name

SECTIONS = sections()
REFUSED, DIFFERENT = (
    {case for line in SECTIONS.pop(heading) for case in line}
    for heading in ("Refused locally", "Known to differ")
)
FAILS, INVALID = "fails", "is invalid"
SETTINGS = {
    "session.timeZone": "UTC",
    # These only make it faster for six rows.
    "codegen.wholeStage": "false",
    "codegen.factoryMode": "NO_CODEGEN",
    "adaptive.enabled": "false",
    "shuffle.partitions": "1",
    "leafNodeDefaultParallelism": "1",
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    project = Workspace(tmp_path_factory.mktemp("parity"))
    pq.write_table(ROWS, project.path / "v.parquet")
    project.load("v.parquet", "v")
    return project


@pytest.fixture(scope="module")
def spark(server):
    """Through its own client, and not through Lakeway."""
    import_client()
    from pyspark.errors import AnalysisException, PySparkException
    from pyspark.sql.connect.session import SparkSession
    from pyspark.sql.pandas.types import from_arrow_schema

    session = SparkSession(server("spark"))
    for key, value in SETTINGS.items():
        session.conf.set(f"spark.sql.{key}", value)
    session.createDataFrame(ROWS, from_arrow_schema(ROWS.schema, True)).createTempView("v")

    def ask(query):
        try:
            return session.sql(query).toArrow()
        except PySparkException as error:
            return INVALID if isinstance(error, AnalysisException) else FAILS

    yield ask
    session.client.close()


def local_result(lake, query):
    try:
        return lake.sql(query)
    except LakewayError:
        return FAILS


def spark_results(spark, own):
    """The expressions that work locally go in one query, unless that fails."""
    sizes = {case: len(rows) for case, rows in own.items() if rows is not FAILS}
    batch = [
        c for c in sizes.keys() - DIFFERENT if sizes[c] == max(sizes.values()) and not is_query(c)
    ]
    items = ", ".join(f"{case} AS x{at}" for at, case in enumerate(batch))
    table = spark(f"SELECT {items} FROM v") if batch else FAILS
    found = {
        case: table.select([at]).rename_columns(["x"])
        for at, case in enumerate([] if isinstance(table, str) else batch)
    }
    return {case: found[case] if case in found else spark(as_query(case)) for case in own}


def compared(result):
    return result if isinstance(result, str) else answer(result)


@ON_SPARK
@pytest.mark.parametrize("heading", SECTIONS)
def test_expressions_and_queries_give_sparks_answers(lake, spark, heading):
    wrong = []
    for cases in SECTIONS[heading]:
        own = {case: local_result(lake, as_query(case)) for case in cases}
        for case, expected in spark_results(spark, own).items():
            if expected is INVALID and case not in REFUSED | DIFFERENT:
                continue
            a, b = compared(own[case]), compared(expected)
            if (a == b) == (case in REFUSED | DIFFERENT) or (case in REFUSED and a is not FAILS):
                wrong.append(f"{case}: {a}, and on Spark {b}")
    assert not wrong, "\n".join(wrong)


@ON_SPARK
def test_the_manual_shows_what_each_gives_where_they_differ(lake, spark):
    def as_shown(result):
        value = "An error" if isinstance(result, str) else result[0][0].as_py()
        return {None: "NULL", "An error": value}.get(value, f"`{value}`")

    page = (ROOT / "docs/sql.md").read_text().partition("## Differences")[2]
    listed = re.findall(r"^\| `(.*?)` \| (.*?) \| (.*?) \|", page, re.MULTILINE)
    queries = {example: f"SELECT CAST({example} AS STRING)" for example, _, _ in listed}
    found = [(e, as_shown(spark(q)), as_shown(local_result(lake, q))) for e, q in queries.items()]
    assert found == listed != []


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("js:a", "1"),
        ("js:B.c[1]", "x"),
        ("js:b", '{"c":[1,"x"]}'),
        ("js:['a b']", "true"),
        ("js:`a b`", "true"),
        ("js:['A']", None),
        ("js:n", None),
        ("js:missing.more", None),
        ("js:a::int + 1", 2),
        ("v.js:b.c[0]::double", 1.0),
        ("'{bad':a", None),
    ],
)
def test_a_path_into_json_as_databricks_documents_it(lake, expression, expected):
    """Apache Spark has these only for VARIANT."""
    text = '{"a": 1, "b": {"c": [1, "x"]}, "a b": true, "n": null}'
    assert lake.value(f"SELECT {expression} FROM VALUES ('{text}') v(js)") == expected


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("UPDATE t SET n = n / 3 WHERE exists(list, x -> x > 1)", [(1, "1.00"), (2, "0.67")]),
        ("UPDATE t SET n = 0 WHERE initcap(name) = 'C'", [(1, "1.00"), (2, "0.00")]),
        (
            "DELETE FROM t WHERE id IN (SELECT k FROM (SELECT 2 div (id - 1) AS k FROM t "
            "WHERE id <> 1) WHERE k > 0)",
            [(1, "1.00")],
        ),
        ("DELETE FROM t WHERE id NOT IN (SELECT nullif(id, 1) FROM t) OR id = 2", [(1, "1.00")]),
        ("DELETE FROM t WHERE exists(list, x -> x > 1)", [(1, "1.00")]),
        ("DELETE FROM t WHERE initcap(name) = 'A-b'", [(2, "2.00")]),
        ("DELETE FROM t WHERE CAST(n / 3 AS INT) = 0 AND round(id * 0.5D) = 1", []),
        (
            "MERGE INTO t USING (SELECT 'A-b' AS name) s ON initcap(t.name) = s.name "
            "WHEN MATCHED AND forall(list, x -> x = 1) THEN UPDATE SET n = bround(n * 2.5)",
            [(1, "2.00"), (2, "2.00")],
        ),
    ],
)
def test_statements_that_write_are_restated_too(project, statement, expected):
    project.sql("CREATE TABLE t (id INT, n DECIMAL(5,2), name STRING, list ARRAY<INT>)")
    project.sql("INSERT INTO t VALUES (1, 1, 'a-b', array(1)), (2, 2, 'c', array(2))")
    project.sql(statement)
    assert project.rows("SELECT id, string(n) FROM t ORDER BY 1") == expected
    with pytest.raises(LakewayError, match="(?i)overflow|cast"):
        project.sql("INSERT INTO t (id) VALUES (2147483647); UPDATE t SET id = id + 1")


def test_every_exception_is_a_case():
    cases = {case for lines in SECTIONS.values() for line in lines for case in line}
    assert not (REFUSED | DIFFERENT) - cases


def test_the_hundred_sample_queries_agree(project, samples):
    cases = list(map(json.loads, (samples / "spark-sql.jsonl").read_text().splitlines()))
    assert len(cases) == 100
    for case in cases:
        if "error" in case:
            with pytest.raises(LakewayError):
                project.sql(case["sql"])
            continue
        [column] = project.sql(case["sql"]).columns
        name = type_name(storage_type(column.type)).lower().replace(" ", "")
        assert (name, as_recorded(column[0].as_py())) == (case["type"], case["value"]), case


def as_recorded(value):
    if isinstance(value, dt.date):
        return value.isoformat().removesuffix("+00:00")
    return str(value) if isinstance(value, Decimal) else value
