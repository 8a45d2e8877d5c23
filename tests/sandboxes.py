"""What the tests of debug runs share."""

import hashlib
import json

import pytest
from conftest import succeeded

TABLE = "SELECT * FROM VALUES (1, 'a'), (2, 'b'), (3, 'c') AS v(id, name)"


def fingerprints(folder):
    files = (each for each in folder.rglob("*") if each.is_file())
    return {
        each: (hashlib.md5(each.read_bytes()).digest(), each.stat().st_mtime_ns) for each in files
    }


@pytest.fixture
def real(project, request):
    """Call it once the real tables are ready. From then on, no debug run may change them."""
    checks = []

    def freeze():
        if project.is_local:
            folder = project.path / "lakehouse"
            before = fingerprints(folder), set(folder.rglob("*"))
            checks.append(lambda: (fingerprints(folder), set(folder.rglob("*"))) == before)
        elif request.getfixturevalue("runs_on") != "live":
            standin = request.getfixturevalue("standin")
            project.sql("CREATE SCHEMA IF NOT EXISTS lakeway_sandbox")
            standin.allow_writes_only_in(f"{project.catalog_name}.lakeway_sandbox")
            checks.append(lambda: not standin.denied)

    yield freeze
    assert all(check() for check in checks)


def define(project, **activities):
    """One after the other. Text is SQL."""
    graph = {}
    for name, each in activities.items():
        each = {"type": "sql", "sql": each} if isinstance(each, str) else each
        graph[name] = each | {"after": list(graph)[-1:]}
    project.write("pipelines/p.yml", json.dumps({"activities": graph}))


def debug(project, options=None, **activities):
    define(project, **activities)
    run = project.debug("p", **options or {})
    succeeded(run)
    return run


def rows_in(project, run, query="SELECT * FROM t ORDER BY 1, 2"):
    return [tuple(row.values()) for row in project.sql(query, run=run.id).to_pylist()]


def counts(run):
    assert [each.error for each in run.changes.tables if each.error] == []
    return {
        each.table.partition(".")[2].removeprefix("default."): (
            each.status,
            each.inserted,
            each.updated,
            each.deleted,
        )
        for each in run.changes.tables
    }


@pytest.fixture
def tables(project):
    project.sql(f"""
        CREATE TABLE t (id INT, name STRING); INSERT INTO t {TABLE};
        CREATE VIEW v AS SELECT id, name FROM t;
        CREATE SCHEMA other; CREATE TABLE other.o AS SELECT 1 AS a""")
