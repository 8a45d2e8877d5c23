"""The studio's forms for a copy, a source and a sink: what applies, columns, and the SQL."""

import re

import pytest
import yaml
from playwright.sync_api import expect
from systems import api, db, on, server  # noqa: F401

from studio import button, fill, node, save, settings

# ruff: noqa: F811

ITEMS = {"connection": "db", "table": "items"}


@pytest.fixture
def items(db):
    db.run(
        "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, seq INTEGER)",
        "INSERT INTO items VALUES (1, 'a', 10), (2, 'b', 20)",
    )
    return db


def look_up(studio, topic, settings, **body):
    return studio.ask("POST", f"/lookups/{topic}", {"settings": settings, **body})


def sql(studio, source, to):
    found = look_up(studio, "sql", {"type": "copy", "from": source, "to": to}, activity="p.a")
    assert found["found"]["source"]["problems"] == found["found"]["to"]["problems"] == []
    return found["found"]["source"], found["found"]["to"]


def saved(project, name):
    return yaml.safe_load((project.path / f"{name}.yml").read_text())


def test_only_what_validation_takes_applies(project, studio, db, api):
    project.connect(files={"type": "storage", "url": "s3://unused"})

    def of(source, to, owner="copy", **body):
        return look_up(studio, "applicable", {"from": source, "to": to}, owner=owner, **body)

    found = of(ITEMS, "t")
    assert (found["source"]["ways"], found["default_mode"]) == (["table", "query", "tables"], None)
    assert set(found["source"]["keys"]) == {"connection", "table", "watermark", "changes"}
    assert not {"key", "track", "format", "method"} & set(found["to"]["keys"])
    found = of(ITEMS | {"watermark": "seq"}, {"table": "t", "mode": "scd2"})
    assert {"start", "lookback", "deletes"} < set(found["source"]["keys"])
    assert {"key", "track", "delete_when"} < set(found["to"]["keys"])
    assert found["to"]["modes"] == ["append", "merge", "delete", "scd2"]
    found = of(ITEMS | {"changes": True}, "t")
    assert (found["default_mode"], found["leftovers"]) == ("merge", [])
    assert "key" in found["to"]["keys"] and "max_delete_share" in found["source"]["keys"]
    assert "append" in found["to"]["modes"]

    found = of({"connection": "api"}, {"connection": "files"})
    assert (found["source"]["ways"], found["to"]["ways"]) == (["path"], ["path"])
    assert "paging" in found["source"]["keys"] and found["to"]["modes"] == ["append"]
    found = of({}, {"connection": "db"}, ways={"source": "path", "to": "sql"})
    assert (found["source"]["kind"], found["to"]["kind"]) == ("files", "statement")
    assert of({"connection": "{{ item }}"}, {"connection": "gone"})["source"] is None

    for source, to, leftovers in [
        ({"start": 1}, {"mode": "append", "key": "id"}, ["from.start", "to.key"]),
        ({"changes": True}, {"mode": "overwrite"}, ["from.changes"]),
        ({"watermark": "seq"}, {"mode": "overwrite"}, ["to.mode"]),
        ({}, {"connection": "db", "mode": "scd2", "track": "a"}, ["to.mode", "to.track"]),
        ({"connection": "api"}, {"connection": "files"}, ["from.table", "to.table"]),
        ({"watermark": {"column": "seq", "start": 1}}, {"mode": "append", "key": "id"}, []),
    ]:
        found = of(ITEMS | source, {"table": "t"} | to)
        assert sorted(map(".".join, found["leftovers"])) == leftovers
    found = look_up(studio, "applicable", {"connection": "db"}, owner="source")["source"]
    assert (found["ways"], set(found["keys"])) == (["table", "query"], {"connection", "table"})


def test_columns_of_each_kind_of_source(project, studio, items, api):
    def columns(source):
        found = look_up(studio, "columns", source)
        return found["why_not"] or [each["name"] for each in found["found"]["columns"]]

    assert look_up(studio, "columns", ITEMS | {"watermark": "s"})["found"]["primary_key"] == ["id"]
    query = "SELECT id, seq FROM items WHERE seq >= @highwatermark"
    assert columns({"connection": "db", "query": query}) == ["id", "seq"]
    assert "only a run" in columns({"connection": "db", "query": "DELETE FROM items RETURNING id"})
    assert "only a run" in columns({"connection": "db", "table": "{{ item }}"})
    project.load_text("a,b\n1,2\n")
    assert columns({"table": "t"}) == columns({"path": "data.csv"}) == ["a", "b"]
    assert "only a run" in columns({"query": "DELETE FROM t"})

    api.answer = lambda request: [{"id": 1, "at": "2026-01-01"}]
    assert columns({"connection": "api", "path": "/x"}) == ["id", "at"]
    assert "Read only" in columns({"connection": "api", "path": "/x", "method": "post"})
    assert {each.method for each in api.requests} == {"GET"}


@on("sqlite", "postgresql")
def test_the_sql_for_a_database_is_what_a_run_sends(project, studio, items):
    source = ITEMS | {"watermark": "seq"}
    to = {"connection": "db", "table": "twin", "mode": "merge"}
    read, written = sql(studio, source, to)
    assert "WHERE" not in read["statements"][0] and "no watermark yet" in read["note"]
    starts = " ".join(each.split()[0] for each in written["statements"])
    assert starts.replace("COPY", "INSERT") == "CREATE CREATE INSERT SELECT UPDATE INSERT DROP"
    tables = studio.ask("POST", "/lookups/tables", {"connection": "db", "parts": {"table": "twin"}})
    assert (tables["found"][-1]["choices"], tables["found"][-1]["standing"]) == (["items"], "new")
    assert not (project.path / "lakehouse").exists()

    project.define(source, to)
    assert written["statements"][0] in project.run("p").activities["a"].sql
    read, written = sql(studio, source, to)
    assert "seq >= 20" in re.sub('["`]', "", read["statements"][0])
    assert written["statements"][0].startswith("CREATE TEMPORARY TABLE")
    assert any(read["statements"][0] in each for each in project.run("p").activities["a"].sql)

    own = {"connection": "db", "sql": "DELETE FROM twin WHERE name = {{ name }}"}
    assert sql(studio, ITEMS, own)[1]["statements"] == ["DELETE FROM twin WHERE name = 'a'"]
    assert len(items.rows("twin")) == 2


def test_a_statement_is_shown_for_the_rows_of_the_next_run(project, studio, items):
    source = ITEMS | {"watermark": "seq", "start": 15}
    to = {"connection": "db", "sql": "UPDATE items SET id = id WHERE id = {{ id }}"}

    def shown():
        written = sql(studio, source, to)[1]
        return written["statements"][0][-6:], "example" in written["note"]

    assert shown() == ("id = 2", False)
    project.copy(source, to)
    assert shown() == ("id = 1", True)
    items.run("INSERT INTO items VALUES (3, 'c', 30)")
    assert shown() == ("id = 3", False)
    assert project.copy(source, to)["rows"] == 1


@pytest.mark.every_target(batches=True)
def test_the_sql_for_the_target_writes_nothing(project, studio, items):
    source, to = ITEMS | {"watermark": "seq", "deletes": "keys"}, {"table": "t", "mode": "scd2"}
    sql(studio, source, to)
    assert not project.has_table()
    project.copy(source, to)
    before = project.version(), project.state("t")
    read, written = sql(studio, source, to)
    assert [">= 20" in each for each in read["statements"]] == [True, False]
    if project.is_local:
        assert written["statements"] == [] and written["note"].startswith("No SQL")
    else:
        assert any(each.startswith("MERGE") for each in written["statements"])
    assert (project.version(), project.state("t")) == before
    sides = sql(studio, {"path": "a.csv"}, {"path": "out", "mode": "append"})
    assert [each["note"][:6] for each in sides] == ["No SQL", "No SQL"]


def test_a_merge_is_built_with_the_mouse(project, visit, items):
    project.pipeline("a: {type: copy}")
    page = visit("/pipelines/p")
    node(page, "a").click()
    source = settings(page).get_by_role("group", name="Source", exact=True)
    to = settings(page).get_by_role("group", name="Destination", exact=True)
    source.get_by_label("Connection", exact=True).select_option("db")
    expect(source.get_by_label("Catalog")).to_be_hidden()
    source.get_by_label("Table", exact=True).click()
    page.get_by_role("option", name="items").click()
    expect(source.get_by_label("Lookback")).to_be_hidden()
    source.get_by_role("combobox", name="Watermark", exact=True).click()
    page.get_by_role("option", name="seq").click()
    fill(page, "Start from", "15")
    to.get_by_label("Table", exact=True).fill("raw.items")
    to.get_by_label("Mode", exact=True).select_option("scd2")
    button(to, "Use the primary key: id").click()
    button(page, "SQL that will be sent").click()
    expect(settings(page).get_by_label("To the source")).to_contain_text("`seq` >= 15")
    expect(settings(page).get_by_text("No SQL: Lakeway writes")).to_be_visible()
    save(page)
    assert project.run("p").activities["a"].output["rows"] == 1

    to.get_by_label("Connection", exact=True).select_option("db")
    expect(to.get_by_label("Mode", exact=True)).to_have_value("append")
    expect(to.get_by_label("Key 1", exact=True)).to_be_hidden()
    button(page, "Undo").click()
    expect(to.get_by_label("Mode", exact=True)).to_have_value("scd2")
    expect(to.get_by_label("Key 1", exact=True)).to_have_value("id")

    button(source, "Query").click()
    fill(page, "Query", "SELECT * FROM items")
    fill(page, "Watermark", "")
    save(page)
    written = saved(project, "pipelines/p")["activities"]["a"]
    assert written["from"] == {"connection": "db", "query": "SELECT * FROM items"}
    assert project.validate() == ["p"]


def test_a_flows_source_and_sink(project, visit):
    project.write("in/a.csv", "sku|price\na|1\n")
    project.flow("rows: {type: source, table: gone}\nout: {type: sink, input: rows, to: t}")
    page = visit("/flows/f")
    node(page, "rows").click()
    expect(settings(page).get_by_text("Not found", exact=True)).to_be_visible()
    button(settings(page), "Files").click()
    button(settings(page), "Browse").click()
    button(page.get_by_role("dialog"), "in").click()
    expect(button(page.get_by_role("dialog"), "a.csv")).to_be_visible()
    button(page, "Use this folder").click()
    expect(settings(page).get_by_role("table", name="CSV options")).to_be_visible()

    node(page, "out").click()
    settings(page).get_by_label("Mode", exact=True).select_option("merge")
    settings(page).get_by_role("combobox", name="Key 1").click()
    page.get_by_role("option", name="sku").click()
    save(page)
    steps = saved(project, "flows/f")["steps"]
    assert steps["rows"] == {"type": "source", "path": "in"}
    assert steps["out"]["to"] == {"table": "t", "mode": "merge", "key": ["sku"]}
