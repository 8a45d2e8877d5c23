"""lookup, check, the file activities, http and python."""

import datetime as dt
import json
import os
from decimal import Decimal

import pytest
from conftest import eventually, succeeded
from systems import NATIVE, on

from lakeway import LakewayError, UsageError


def one(project, **activity):
    """The output of one activity, or its error raised."""
    project.write("pipelines/p.yml", json.dumps({"activities": {"a": activity}}))
    result = project.run("p").activities["a"]
    if result.error:
        raise LakewayError(result.error)
    return result.output


@pytest.mark.every_target
def test_lookup_keeps_types_and_never_cuts_rows_off(project):
    query = "SELECT id, 1.50 AS d, DATE'2026-01-02' AS day FROM range(6000) ORDER BY id"
    output = one(project, type="lookup", sql=query)
    assert (output["count"], len(output["rows"]), output["value"]) == (6000, 6000, 0)
    assert output["first_row"] == {"id": 0, "d": Decimal("1.50"), "day": dt.date(2026, 1, 2)}
    assert project.show_run("last").activities["a"].output == output
    empty = {"rows": [], "count": 0, "first_row": None, "value": None}
    assert one(project, type="lookup", sql="SELECT 1 FROM range(0)") == empty
    with pytest.raises(LakewayError, match="more than 5,999 rows"):
        one(project, type="lookup", sql=query, max_rows=5999)
    with pytest.raises(LakewayError, match="one query, which only reads"):
        one(project, type="lookup", sql="CREATE TABLE t (a INT)")
    assert not project.has_table()


@on(*NATIVE)
def test_lookup_and_check_on_a_database(project, db):
    db.run("CREATE TABLE c (id INT, name TEXT)", "INSERT INTO c VALUES (1, 'O''Hara'), (2, 'x')")
    query = """SELECT id FROM c WHERE name = {{ "O'Hara" }};"""
    assert one(project, type="lookup", connection="db", sql=query)["rows"] == [{"id": 1}]
    one(project, type="check", connection="db", sql="SELECT count(*) = 2 AS ok FROM c", expect=True)
    with pytest.raises(LakewayError):
        one(project, type="lookup", connection="db", sql="DELETE FROM c")
    assert len(db.rows("c")) == 2


@pytest.mark.parametrize(
    ("sql", "expect", "error"),
    [
        ("SELECT count(*) = 3 FROM range(3)", None, None),
        ("SELECT * FROM range(3) WHERE id > 5", None, None),
        ("SELECT id < 2 AS small FROM range(9)", None, '7 rows not true, such as {"small": false}'),
        ("SELECT CAST(NULL AS BOOLEAN) AS a", None, "1 row where none was expected"),
        ("SELECT * FROM range(3) WHERE id > 0", None, "2 rows where none was expected"),
        ("SELECT true FROM range(0)", True, "gave no row"),
        ("SELECT true", "no_rows", "1 row where none"),
    ],
)
def test_check(project, sql, expect, error):
    settings = {"type": "check", "sql": sql, "message": "bad ids"} | (
        {"expect": expect} if expect else {}
    )
    if error is None:
        assert one(project, **settings)["count"] == 0
        return
    with pytest.raises(LakewayError, match=f"bad ids: .*{error}"):
        one(project, **settings)


FILES = ["in/a.csv", "in/b [1].csv", "in/c.txt", "in/day=1/d.csv", "in/old/e.csv", "in/_hidden"]


@pytest.mark.every_target
@pytest.mark.parametrize(
    ("path", "settings", "found"),
    [
        ("in", {}, "abc"),
        ("in/*", {}, "abc"),
        ("in/*/*.csv", {}, "de"),
        ("in", {"pattern": "*.csv", "recursive": True}, "abde"),
        ("in/_hidden", {}, "_"),
        ("nowhere", {"missing_ok": True}, ""),
    ],
)
def test_delete_files_takes_exactly_what_list_files_shows(project, path, settings, found):
    paths = [project.put(name, "id\n1\n") for name in FILES]
    settings = {"path": f"{project.volume}/{path}", **settings}
    listed = one(project, type="list_files", **settings)
    assert "".join(each["name"][0] for each in listed["files"]) == found
    assert one(project, type="delete_files", **settings) == listed
    left = [one(project, type="list_files", path=each, missing_ok=True)["count"] for each in paths]
    assert left == [int(each not in listed["paths"]) for each in paths]


@pytest.mark.parametrize("cloud", ["s3", "azure"], indirect=True)
def test_files_in_the_cloud(project, cloud):
    for name in ("in/a b.csv", "in/x/c.csv", "keep.csv"):
        cloud.store.put(name, b"id\n1\n")
    deleted = one(project, type="delete_files", connection="cloud", path="in", recursive=True)
    assert deleted["paths"] == [f"{cloud.url}/in/a b.csv", f"{cloud.url}/in/x/c.csv"]
    assert [each["path"] for each in cloud.store.list().collect()] == ["keep.csv"]


def test_delete_files_takes_the_paths_that_were_listed_and_an_age(project):
    first, second = (project.write(f"in/{name}.csv", "") for name in "ab")
    assert one(project, type="delete_files", path="in", modified_before="7d")["count"] == 0
    assert one(project, type="delete_files", path=[])["count"] == 0
    assert one(project, type="delete_files", path=["in/a.csv", "in/a.*"])["paths"] == ["in/a.csv"]
    assert (first.exists(), second.exists()) == (False, True)


def test_listed_files_can_be_loaded_and_then_deleted_one_by_one(project):
    for name in FILES[:2]:
        project.write(name, "id\n1\n")
    project.pipeline("""
        found: {type: list_files, path: in}
        each:
          type: for_each
          after: found
          items: activities.found.output.paths
          activities:
            load: {type: load, source: "{{ item }}", to: t}
            tidy: {type: delete_files, after: load, path: "{{ item }}"}
        """)
    succeeded(project.run("p"))
    assert (project.rows(), os.listdir(project.path / "in")) == ([(1,), (1,)], [])


@pytest.mark.parametrize(
    ("path", "why"),
    [
        (".", "belongs to the project"),
        ("in/../pipelines", "belongs to the project"),
        ("..", "reaches into all of"),
        ("lakehouse/main/default/t", "Delta table"),
        ("lakehouse/main/default/t/_delta_log", "Delta table"),
        ("lakehouse/main/default/t/*.parquet", "Delta table"),
        ("nowhere", "set missing_ok"),
    ],
)
def test_delete_files_spares_what_is_not_a_data_file(project, path, why):
    project.load_text("id\n1\n", "in/a.csv")
    with pytest.raises(LakewayError, match=why):
        one(project, type="delete_files", path=path, recursive=True)
    assert project.rows() == [(1,)] and (project.path / "in/a.csv").exists()


def test_delete_files_follows_no_link_to_a_folder(project):
    kept = project.write("elsewhere/a.csv", "")
    project.write("in/b.csv", "")
    (project.path / "in/link").symlink_to(kept.parent)
    assert one(project, type="delete_files", path="in", recursive=True)["paths"] == ["in/b.csv"]
    assert kept.exists()


def test_wait_for_files_waits_until_enough_have_stopped_changing(project):
    project.pipeline(
        "a: {type: wait_for_files, path: in/*.csv, min_files: 2, interval: 10ms, settle: 1h}"
    )
    active = project.start("p")
    files = [project.write(f"in/{name}.csv", "x") for name in "ab"]
    os.utime(files[0], (0, 0))
    active.wait(0.3)
    assert not active.has_ended
    os.utime(files[1], (0, 0))
    assert succeeded(active.finish())["a"]["paths"] == ["in/a.csv", "in/b.csv"]
    with pytest.raises(LakewayError, match="timed out"):
        one(project, type="wait_for_files", path="none", timeout="50ms")


def test_http_sends_values_as_values(project, api):
    api.answer = lambda _: (201, {"id": 7, "share": 0.5}, {"X-Thing": "y"})
    nasty = 'a/b?c="d'
    value = "{{ " + repr(nasty) + " }}"
    settings = {"path": f"x/{value}", "params": {"q": "{{ 1 + 1 }}"}, "body": {"v": f"<{value}>"}}
    output = one(project, type="http", connection="api", **settings)
    [sent] = api.requests
    assert (sent.method, sent.path, sent.params) == ("POST", "/x/a%2Fb%3Fc%3D%22d", {"q": "2"})
    assert sent.json == {"v": f"<{nasty}>"}
    assert (output["status"], output["body"], output["headers"]["x-thing"]) == (
        201,
        {"id": 7, "share": 0.5},
        "y",
    )


def test_http_with_a_bare_url_and_a_reply_that_is_not_json(project, other_host):
    other_host.answer = lambda _: b"ok"
    assert (
        one(project, type="http", url=f"{other_host.url}/a?b=1", headers={"X-A": 1})["body"] == "ok"
    )
    assert (other_host.requests[0].params, other_host.requests[0].headers["X-A"]) == (
        {"b": "1"},
        "1",
    )
    with pytest.raises(LakewayError, match="join them"):
        one(project, type="http", url="{{ '" + other_host.url + "' }}/a")


def test_http_never_repeats_a_post_of_unknown_outcome_and_can_poll(project, api):
    api.answer = lambda _: (500, {})
    with pytest.raises(LakewayError, match="may have taken effect"):
        one(project, type="http", connection="api", method="post")
    assert len(api.requests) == 1
    api.answer_in_turn((202, {}, {"Location": "/job"}), {"state": "done"})
    assert one(project, type="http", connection="api", method="post", poll=True)["body"] == {
        "state": "done"
    }


JOBS = """
import datetime, os, sys, time

def add(day, n):
    print("adding")
    return {"day": day + datetime.timedelta(n), "files": sorted(os.listdir("jobs"))[-1:]}

def number():
    return 5

def broken():
    return 1 / 0

def dies():
    os._exit(3)

def hangs():
    open("pid", "w").write(str(os.getpid()))
    time.sleep(3600)
"""


def test_python_takes_and_gives_typed_values_and_logs_what_it_prints(project):
    project.write("jobs/work.py", JOBS)
    project.pipeline("a: {type: python, function: jobs.work:add, args: {day: 2026-01-31, n: 1}}")
    activity = project.show_run(project.run("p").id).activities["a"]
    assert (activity.output, activity.log) == (
        {"day": dt.date(2026, 2, 1), "files": ["work.py"]},
        ["adding"],
    )
    for spelling in ("jobs.work.number", "jobs/work.py:number"):
        assert one(project, type="python", function=spelling) == {"value": 5}


def test_python_failures_name_their_place(project):
    project.write("jobs/work.py", JOBS)
    for function, message in [
        ("broken", "jobs/work.py:12: ZeroDivisionError"),
        ("dies", "status 3"),
    ]:
        with pytest.raises(LakewayError, match=message):
            one(project, type="python", function=f"jobs.work:{function}")
    with pytest.raises(UsageError, match="Did you mean number"):
        one(project, type="python", function="jobs.work:numbr")


@pytest.mark.parametrize("way", ["cancel", "kill"])
def test_a_python_function_ends_with_its_run(project, way):
    project.write("jobs/work.py", JOBS)
    project.pipeline("a: {type: python, function: jobs.work:hangs}")
    process, file = project.start_cli("run", "p"), project.path / "pid"
    pid = eventually(lambda: file.exists() and file.read_text())
    process.kill() if way == "kill" else project.cancel("last")
    process.communicate(timeout=60)

    def is_gone():
        with os.popen(f"ps -o stat= -p {pid}") as states:
            return states.read().strip()[:1] in ("", "Z")

    eventually(is_gone)
