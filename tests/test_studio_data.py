"""The studio's page Data: the catalog, and the SQL console."""

from contextlib import suppress

import pytest
from conftest import eventually
from playwright.sync_api import expect

from studio import button, tab

ENDLESS = "SELECT sum(id % 7) FROM range(100000000000000)"
ODD_TABLE, ODD_TABLE_SQL = "it's`a&amp;%23", "`it's``a&amp;%23`"
ODD_COLUMN, ODD_COLUMN_SQL = "<b>unit. `price`", "`<b>unit. ``price```"
HTML = "<img src=x onerror=alert(1)>"


def rows(page, table):
    return page.get_by_role("table", name=table).locator("tbody tr")


def link(page, name):
    return page.get_by_role("region", name="Catalog").get_by_role("link", name=name)


def editor(page):
    return page.get_by_role("textbox", name="SQL")


def run(page, text):
    editor(page).fill(text)
    editor(page).press("Control+Enter")


def complete(page, text, name):
    """Names arrive while the text is typed, so it asks until they are there."""
    editor(page).fill(text)
    option = page.get_by_role("option").filter(has_text=name)

    def is_offered():
        editor(page).press("Control+Space")
        with suppress(AssertionError):
            expect(option).to_be_visible(timeout=2000)
        return option.count()

    eventually(is_offered)
    option.click()


def listed_catalogs(standin):
    return {each.query.get("catalog_name") for each in list(standin.requests)}


def fill_tables(project):
    project.load_text("id,at\n1,5\n2,7", "first.csv", "raw.orders")
    project.load_text("id,at\n3,9", "second.csv", "raw.orders")
    project.copy({"table": "raw.orders", "watermark": "at"}, "raw.copied")
    project.sql(f"""
        CREATE VIEW raw.recent AS SELECT id FROM raw.orders;
        CREATE VOLUME raw.orders;
        CREATE CATALOG other;
        CREATE TABLE other.default.{ODD_TABLE_SQL} ({ODD_COLUMN_SQL} STRING COMMENT 'In euros')
          {project.column_mapping};
        INSERT INTO other.default.{ODD_TABLE_SQL} VALUES ('{HTML}')
    """)


@pytest.mark.parametrize("runs_on", ["local", "prod"])
def test_the_api_describes_the_catalog_and_its_tables(project, studio):
    fill_tables(project)

    def get(what, **query):
        return studio.ask("GET", f"/data/{what}", **query)

    assert {"main", "other"} <= set(get("catalogs")["names"])
    assert {"default", "raw"} <= set(get("schemas", catalog="main"))
    assert [(e["name"], e["kind"]) for e in get("entries", catalog="main", schema="raw")] == [
        ("copied", "table"),
        ("orders", "table"),
        ("orders", "volume"),
        ("recent", "view"),
    ]
    odd = {"catalog": "other", "schema": "default", "name": ODD_TABLE}
    assert get("all-entries", catalog="other") == [odd | {"kind": "table"}]
    assert {"recent", ODD_TABLE} <= {each["name"] for each in get("all-entries")}
    assert get("columns", **odd) == [
        {"column": ODD_COLUMN, "type": "string", "comment": "In euros"}
    ]
    assert get("rows", **odd)["columns"][0]["cells"] == [HTML]
    assert [each["version"] for each in get("history", **odd)] == [1, 0]
    assert get("sources", **odd) == {"files": [], "file_count": 0, "watermarks": []}

    orders = {"catalog": "main", "schema": "raw", "name": "orders"}
    assert [get("rows", **orders, limit=limit)["is_cut"] for limit in (2, 3)] == [True, False]
    assert len(get("history", **orders, limit=1)) == 1
    sources = get("sources", **orders, limit=1)
    assert (len(sources["files"]), sources["file_count"]) == (1, 2)
    [watermark] = get("sources", **orders | {"name": "copied"})["watermarks"]
    assert (watermark["column"], watermark["watermark"]) == ("at", "9")

    for what in ("columns", "rows", "history", "sources"):
        [problem] = get(what, **orders | {"name": "ordres"}, status=400)["problems"]
        assert "ordres" in problem["cause"]
        get(what, **orders | {"schema": ".."}, status=400)
    assert (
        "raw" in get("entries", catalog="main", schema="rwa", status=400)["problems"][0]["remedy"]
    )
    get("rows", **orders, limit=0, status=422)

    def sql(text, **options):
        return studio.ask("POST", "/data/sql", {"text": text}, **options)

    assert not sql("SELECT 1")["may_have_written"]
    result = sql("DELETE FROM raw.orders WHERE id = 1; SELECT count(*) FROM raw.orders")
    assert (result["grid"]["columns"][0]["cells"], result["may_have_written"]) == (["2"], True)
    assert sql("SELECT 1;\nSELECT nope", status=400)["problems"][0]["place"].startswith(
        "SQL line 2"
    )
    assert "no statement" in sql("-- nothing", status=400)["problems"][0]["cause"]


def test_the_catalog_is_browsed_a_level_at_a_time_and_searched(project, visit):
    fill_tables(project)
    page = visit("/data/table/main/raw/gone")
    expect(page.get_by_role("alert")).to_contain_text("There is no table or view main.raw.gone")
    expect(button(page, "other")).to_have_attribute("aria-expanded", "false")

    page.get_by_title("The table main.raw.orders").click()
    expect(rows(page, "Columns")).to_contain_text(["id", "at"])
    tab(page, "Rows").click()
    expect(rows(page, "Rows")).to_have_count(3)
    tab(page, "History").click()
    expect(rows(page, "History")).to_contain_text(["1 written", "2 written"])
    tab(page, "Loaded files").click()
    expect(rows(page, "Loaded files").filter(has_text=".csv")).to_have_count(2)
    tab(page, "Watermarks").click()
    expect(page.get_by_text("No watermarks")).to_be_visible()
    link(page, "copied").click()
    expect(rows(page, "Watermarks").get_by_role("cell")).to_contain_text(["orders", "at", "9"])
    link(page, "recent").click()
    expect(page.get_by_role("tab")).to_have_text(["Columns", "Rows"])
    page.get_by_title("The volume main.raw.orders").click()
    expect(page.get_by_role("main")).to_contain_text("/Volumes/main/raw/orders")

    project.sql("CREATE TABLE raw.late (a INT)")
    button(page, "Refresh").click()
    expect(link(page, "late")).to_be_visible()

    page.get_by_label("Search the catalog").fill("nowhere")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()
    page.get_by_label("Search the catalog").fill("OTHER it's")
    link(page, ODD_TABLE).click()
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"other.default.{ODD_TABLE}")
    expect(link(page, ODD_TABLE)).to_have_attribute("aria-current", "true")
    expect(rows(page, "Columns")).to_contain_text([ODD_COLUMN])
    tab(page, "Rows").click()
    expect(rows(page, "Rows")).to_contain_text([HTML])


def test_the_console_writes_completes_cancels_and_remembers(project, studio, visit):
    page = visit("/data")
    expect(page.get_by_text("Writes real tables")).to_be_visible()
    expect(page.get_by_text("No tables")).to_be_visible()
    expect(button(page, "Run")).to_be_disabled()
    run(page, f"CREATE TABLE {ODD_TABLE_SQL} ({ODD_COLUMN_SQL} BIGINT)")
    expect(link(page, ODD_TABLE)).to_be_visible()

    complete(page, "SELECT * FROM defa", ODD_TABLE_SQL)
    query = f"SELECT * FROM default.{ODD_TABLE_SQL}"
    expect(editor(page)).to_have_text(query)
    complete(page, f"{query} ORDER BY unit", ODD_COLUMN)
    expect(editor(page)).to_have_text(f"{query} ORDER BY {ODD_COLUMN_SQL}")

    run(page, "SELECT nope")
    expect(page.get_by_role("alert")).to_contain_text("nope")
    run(page, "SELECT id FROM range(100000000000000)")
    expect(page.get_by_text("Only the first 10,000 rows are shown")).to_be_visible()

    run(page, f"CREATE TABLE begun (a INT); INSERT INTO {ODD_TABLE_SQL} {ENDLESS}")
    eventually(lambda: project.has_table("begun"))
    link(page, ODD_TABLE).click()  # The script goes on meanwhile.
    link(page, "SQL console").click()
    button(page, "Cancel").click()
    expect(page.get_by_role("heading", name="Cancelled")).to_be_visible()
    expect(link(page, "begun")).to_be_visible()

    # This would wait for the table, if the cancelled statement still had it.
    text = f"INSERT INTO {ODD_TABLE_SQL} VALUES (42); {query}"
    run(page, text)
    expect(rows(page, "Result")).to_contain_text(["42"])
    assert project.rows(query) == [(42,)]
    eventually(lambda: studio.ask("GET", "/preferences").get("data/sql") == text)
    page.reload()
    expect(editor(page)).to_have_text(text)


@pytest.mark.parametrize("runs_on", ["prod"])
def test_a_warehouse_is_listed_only_where_it_is_opened_and_cancels(project, standin, visit):
    project.sql("CREATE CATALOG far; CREATE TABLE far.default.t (a INT)")
    standin.requests.clear()
    page = visit("/data")
    expect(page.get_by_text("run in prod, on warehouse")).to_be_visible()
    expect(link(page, "landing")).to_be_visible()
    assert "far" not in listed_catalogs(standin)
    button(page, "far").click()
    expect(page.get_by_title("The table far.default.t")).to_be_visible()
    assert "far" in listed_catalogs(standin)

    standin.inject("hang", "statements INSERT INTO")
    run(page, "INSERT INTO far.default.t VALUES (1)")
    eventually(lambda: standin.injected["hang"])
    button(page, "Cancel").click()
    eventually(lambda: standin.cancelled)
    assert project.rows("far.default.t") == []


def test_the_console_runs_only_what_is_selected(project, visit):
    project.sql("CREATE TABLE t AS SELECT 42 AS n")
    page = visit("/data")
    editor(page).fill("DELETE FROM t;\nSELECT n FROM t;")
    editor(page).press("Shift+Home")
    expect(button(page, "Run selection")).to_be_visible()
    editor(page).press("Control+Enter")
    expect(rows(page, "Result")).to_contain_text(["42"])
    assert project.rows() == [(42,)]
