"""A new user's first hour, from an empty folder and with no YAML."""

import re
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from studio import add, button, fill, link, node, results, save, settings, tab


def create(page, noun, name):
    button(page, f"New {noun}").click()
    page.get_by_role("dialog").get_by_label("Name").fill(name)
    button(page, "Create").click()
    expect(page.get_by_role("heading", name=name)).to_be_visible()


def pick(within, label, option):
    within.get_by_role("combobox", name=label, exact=True).click()
    within.page.get_by_role("option", name=option).click()


def name_it(page, name):
    fill(page, "Name", name)
    expect(node(page, name)).to_be_visible()


def change_the_shop(project, script):
    with closing(sqlite3.connect(project.path / "shop.db")) as database:
        database.executescript(script)


def add_the_load(page):
    add(page, "Bulk load", at=(130, 70))
    name_it(page, "orders")
    button(page, "Browse").click()
    button(page.get_by_role("dialog"), "orders.csv").click()
    expect(page.get_by_role("table", name="Sample rows")).to_contain_text("12.5")
    fill(page, "Table", "raw.orders")


def add_the_merge(page):
    add(page, "Copy", at=(130, 190))
    name_it(page, "people")
    source, to = (
        settings(page).get_by_role("group", name=each, exact=True)
        for each in ("Source", "Destination")
    )
    button(source, "New connection").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Paste a JDBC URL").fill("jdbc:sqlite:shop.db")
    expect(dialog.get_by_label("Type", exact=True)).to_have_value("database")
    dialog.get_by_label("Name", exact=True).fill("shop")
    button(dialog, "Save").click()
    expect(source.get_by_label("Connection", exact=True)).to_have_value("shop")
    pick(source, "Table", "people")
    pick(source, "Watermark", "seq")
    to.get_by_label("Table", exact=True).fill("raw.people")
    to.get_by_label("Mode", exact=True).select_option("merge")
    button(to, "Use the primary key: id").click()


def run_for_real(page):
    button(page, "Run…").click()
    button(page, "Run for real").click()
    expect(page.get_by_role("status", name="Run")).to_contain_text(re.compile("Succeeded.*Real"))


def build_the_flow(page):
    for table, y in [("orders", 70), ("people", 190)]:
        add(page, "Source", at=(130, y))
        name_it(page, table)
        pick(settings(page), "Schema", "raw")
        pick(settings(page), "Table", table)
        expect(page.get_by_role("table", name=f"Rows of {table}")).to_be_visible()
    add(page, "Join", at=(420, 130))
    for source in ("orders", "people"):
        link(page, source, "join")
        expect(page.locator(f'[aria-label="{source} to join"]')).to_have_count(1)
    node(page, "join").click()
    pick(settings(page), "Match on 1 name", "person")
    pick(settings(page), "Match on 1 value", "id")
    expect(results(page)).to_contain_text("Oslo")
    add(page, "Aggregate")
    fill(page, "Group by 1", "city")
    fill(page, "Aggregates 1 name", "total")
    fill(page, "Aggregates 1 value", "sum(amount)")
    expect(results(page).get_by_role("cell", name="42.5")).to_be_visible()
    add(page, "Sink")
    fill(page, "Table", "mart.cities")
    settings(page).get_by_label("Mode", exact=True).select_option("overwrite")
    expect(results(page)).to_contain_text("2 to insert")
    save(page)


def test_from_an_empty_project_to_the_monitor(project, visit):
    project.write("orders.csv", "person;amount\n1;12,5\n1;30\n2;7\n")
    change_the_shop(
        project,
        """CREATE TABLE people (id INTEGER PRIMARY KEY, city TEXT, seq INTEGER);
        INSERT INTO people VALUES (1, 'Oslo', 1), (2, 'Bergen', 2)""",
    )
    page = visit()
    status = page.get_by_role("status", name="Run")
    expect(page.get_by_text("Build your first pipeline")).to_be_visible()
    create(page, "pipeline", "nightly")
    add_the_load(page)
    add_the_merge(page)
    run_for_real(page)
    expect(node(page, "orders")).to_contain_text("3 rows")

    create(page, "flow", "cities")
    build_the_flow(page)
    page.get_by_role("link", name="nightly").click()
    node(page, "orders").click()
    add(page, "Data flow")
    pick(settings(page), "Flow", "cities")
    link(page, "people", "flow")
    expect(page.locator(".react-flow__edge")).to_have_count(2)
    node(page, "flow").click()
    add(page, "SQL")
    fill(page, "SQL", "DELETE FROM mart.cities WHERE totl < 10")

    change_the_shop(project, "UPDATE people SET city = 'Tromsø', seq = 3 WHERE id = 2")
    button(page, "Arrange").click()
    node(page, "flow").click()
    button(page, "Breakpoint at flow").click()
    button(page, "Debug").click()
    expect(status).to_contain_text("Before flow")
    page.reload()
    expect(status).to_contain_text("Before flow")
    tab(page, "Changes").click()
    expect(results(page).locator(".changed").first).to_have_text("Bergen Tromsø")
    tab(page, "Output").click()

    button(page, "Continue").click()
    expect(status).to_contain_text("Failed at sql")
    expect(results(page).get_by_role("alert")).to_contain_text("totl")
    fill(page, "SQL", "DELETE FROM mart.cities WHERE total < 10")
    button(page, "Retry").click()
    expect(status).to_contain_text("Succeeded Sandbox")
    assert project.rows("raw.people")[1] == (2, "Bergen", 2)

    button(page, "Debug").click()
    expect(status).to_contain_text("Before flow")
    button(page, "Cancel").click()
    expect(status).to_contain_text("Cancelled")
    run_for_real(page)
    assert project.rows("mart.cities") == [("Oslo", 42.5)]

    page.get_by_role("link", name="Monitor").click()
    runs = page.get_by_role("table", name="Runs").locator("tbody tr")
    expect(runs).to_contain_text(["Succeeded", "Cancelled", "Succeeded", "Succeeded"])
    runs.nth(2).get_by_role("link").click()
    timeline = page.get_by_role("table", name="Timeline").locator("tbody tr")
    expect(timeline).to_have_count(4)
