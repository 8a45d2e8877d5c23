"""Authoring and debugging on the canvas, in Chromium."""

import re

from conftest import succeeded
from playwright.sync_api import expect

from studio import add, button, drag, edge, fill, link, node, results, save, settings, tab

COMMENTED = """\
# Runs every night.
activities:
  first:
    type: wait   # to let files settle
    seconds: 1

  second: {type: set, variables: {seen: "{{ activities.first.status }}"}, after: [first]}
"""


def text_of(project, name="pipelines/p"):
    return (project.path / f"{name}.yml").read_text()


def test_edits_change_only_their_part_of_the_file(project, visit):
    project.write("pipelines/p.yml", COMMENTED)
    page = visit("/pipelines/p")
    node(page, "first").click()
    fill(page, "Name", "rest")
    expect(node(page, "rest")).to_be_visible()
    save(page)
    assert text_of(project) == COMMENTED.replace("first", "rest")

    node(page, "second").click()
    page.keyboard.press("Control+d")
    expect(node(page, "second_2")).to_be_visible()
    page.keyboard.press("Delete")
    expect(node(page, "second_2")).to_be_hidden()
    for keys, count in [
        ("Control+z", 1),
        ("Control+z", 0),
        ("Control+Shift+z", 1),
        ("Control+z", 0),
    ]:
        page.keyboard.press(keys)
        expect(node(page, "second_2")).to_have_count(count)
    expect(button(page, "Saved")).to_be_visible()

    page.get_by_label("Search activities").fill("fail")
    add(page, "Fail", at=(120, 60))
    link(page, "second", "fail", port="failed")
    expect(edge(page, "second failed to fail")).to_have_class(re.compile("on-failed"))
    edge(page, "rest succeeded to second").dispatch_event("click")
    page.keyboard.press("Delete")
    expect(edge(page, "rest succeeded to second")).to_have_count(0)
    node(page, "second").click()
    expect(settings(page).get_by_role("alert")).to_contain_text("Add rest to after")
    button(page, "Undo").click()

    tab(page, "YAML").click()
    editor = page.get_by_role("textbox", name="YAML")
    expect(editor).to_contain_text("second: failed")
    editor.press("Control+End")
    page.keyboard.insert_text("  typed: {type: wait, seconds: 0}\n")
    tab(page, "Canvas").click()
    expect(node(page, "typed")).to_be_visible()
    page.reload()
    expect(node(page, "typed")).to_be_visible()
    save(page)
    assert text_of(project).startswith(COMMENTED.replace("first", "rest"))
    assert project.validate() == ["p"]


def test_a_change_on_disk_shows_and_is_never_overwritten_unasked(project, visit):
    project.pipeline("a: {type: wait, seconds: 1}")
    page = visit("/pipelines/p")
    expect(node(page, "a")).to_be_visible()
    project.pipeline("'<img src=x onerror=alert(1)>': {type: wait, seconds: 1}")
    expect(node(page, "<img src=x onerror=alert(1)>")).to_contain_text("<img")
    add(page, "Fail")
    project.pipeline("theirs: {type: wait, seconds: 1}")
    expect(page.get_by_text("and you have unsaved edits")).to_be_visible()
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was written")
    assert "theirs" in text_of(project)

    button(page, "Load the file").click()
    expect(node(page, "theirs")).to_be_visible()
    button(page, "Undo").click()
    expect(node(page, "fail")).to_be_visible()
    project.pipeline("again: {type: wait, seconds: 1}")
    button(page, "Keep my version").click()
    save(page)
    assert "fail" in text_of(project)

    project.write("pipelines/p.yml", "activities: [")
    expect(page.get_by_role("textbox", name="YAML")).to_have_text("activities: [")
    tab(page, "Problems").click()
    expect(results(page)).to_contain_text("Not valid YAML")


def test_a_loop_is_built_in_place_and_paused_inside(project, visit):
    project.pipeline("""
        parameters: {regions: {type: array}}
        activities: {}""")
    page = visit("/pipelines/p")
    add(page, "For each")
    expect(settings(page).get_by_role("alert")).to_contain_text(["Drag an activity", "required"])
    settings(page).get_by_label("Items", exact=True).press_sequentially("params.r")
    page.get_by_role("option", name="params.regions").click()
    add(page, "SQL", into=page.get_by_text("Drop an activity here"))
    fill(page, "SQL", "SELECT {{ item }} AS region")
    button(page, "Close for_each").click()
    expect(node(page, "sql")).to_be_hidden()
    button(page, "Open for_each").click()
    node(page, "sql").click()
    button(page, "Breakpoint at sql").click()
    fill(page, "Pause here only if", "item == 'US'")

    button(page, "Debug").click()
    page.get_by_role("dialog").get_by_label("regions").fill('["EU", "US"]')
    button(page, "Debug in a sandbox").click()
    status = page.get_by_role("status", name="Run")
    expect(status).to_contain_text("Before sql[1]")
    expect(results(page)).to_contain_text("SELECT 'US' AS region")
    tab(page, "Console").click()
    page.get_by_label("Language").select_option("Expression")
    page.get_by_role("textbox", name="Console").fill("item | lower")
    button(page, "Run").click()
    expect(results(page).locator("pre")).to_have_text("us")
    button(page, "Continue").click()
    expect(status).to_contain_text("Succeeded")
    expect(node(page, "sql")).to_contain_text("2×")  # noqa: RUF001

    page.reload()
    button(page, "Debug").click()
    expect(status).to_contain_text("Before sql[1]")
    assert "for_each" not in text_of(project)


def test_an_activity_is_dragged_into_a_loop_and_out_and_the_file_renamed(project, visit):
    project.pipeline("""
        first: {type: wait, seconds: 0}
        loop: {type: for_each, items: [1], after: first}""")
    page = visit("/pipelines/p")
    drag(page, node(page, "first"), page.get_by_text("Drop an activity here"))
    expect(edge(page, "first succeeded to loop")).to_have_count(0)
    save(page)
    assert "activities: {first: {type: wait" in text_of(project)
    drag(page, node(page, "first"), page.locator(".canvas"), (60, 40))
    expect(page.get_by_text("Drop an activity here")).to_be_visible()

    button(page, "More for this pipeline").click()
    page.get_by_role("menuitem", name="Rename").click()
    page.get_by_role("dialog").get_by_label("Name").fill("nightly")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="nightly")).to_be_visible()
    assert "\n  first: {type: wait" in text_of(project, "pipelines/nightly")


def test_step_until_and_live(project, visit):
    project.pipeline("""
        a: {type: sql, sql: CREATE TABLE t AS SELECT 1 AS n}
        b: {type: fail, after: a, disabled: true}
        c: {type: set, variables: {n: 1}, after: b}""")
    page = visit("/pipelines/p")
    status = page.get_by_role("status", name="Run")
    node(page, "a").click()
    button(page, "Debug until").click()
    expect(status).to_contain_text("Succeeded")
    expect(status).to_contain_text("Sandbox")
    expect(node(page, "c")).to_contain_text("Skipped")
    assert not project.has_table()

    node(page, "a").click()
    page.keyboard.press("F9")
    button(page, "Parameters and mode").click()
    page.get_by_role("dialog").get_by_label("Mode").select_option("Debug live")
    button(page, "Debug live").click()
    expect(status).to_contain_text("Before a")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    button(page, "Step").click()
    expect(status).to_contain_text("Before c")
    assert project.rows() == [(1,)]
    button(page, "Cancel").click()
    expect(status).to_contain_text("Cancelled")


def test_a_steps_rows_show_and_quick_actions_add_steps(project, visit):
    project.sql("""CREATE TABLE t AS SELECT id, IF(id % 4 = 0, NULL, '<b>' || id) AS name,
        string(id) AS code, 0 AS junk FROM range(400)""")
    project.flow("""
        rows: {type: source, table: t}
        out: {type: sink, input: rows, to: {table: u, mode: overwrite}}""")
    page = visit("/flows/f")
    node(page, "rows").click()
    expect(button(page, "Column name")).to_contain_text("100 nulls")
    expect(page.get_by_role("cell", name="<b>1", exact=True)).to_be_visible()
    expect(button(page, "Column id").get_by_role("img", name="Histogram")).to_be_visible()

    for column, action, answer, step in [
        ("code", "Cast", "INT", "cast"),
        ("name", "Filter", None, "filter"),
        ("name", "Rename", "full name", "select"),
        ("junk", "Remove", None, "select_2"),
    ]:
        button(page, f"Column {column}").click()
        page.get_by_role("menuitem", name=action).click()
        if action != "Remove":
            field = page.get_by_role("dialog").get_by_role("combobox")
            field.fill(answer or field.input_value())
            field.press("Enter")
        expect(page.get_by_role("table", name=f"Rows of {step}", exact=True)).to_be_visible()
    tab(page, "Columns").click()
    expect(page.get_by_role("row", name="full name")).to_contain_text("t.name")
    tab(page, "Preview").click()

    add(page, "Derive")
    fill(page, "Columns 1 name", "twice")
    settings(page).get_by_label("Columns 1 value").press_sequentially("2 * ful")
    page.get_by_role("option", name="full name").click()
    expect(settings(page).get_by_label("Columns 1 value")).to_have_text("2 * `full name`")
    fill(page, "Columns 1 value", "2 * cod")
    expect(settings(page).get_by_role("alert")).to_contain_text("Did you mean code?")
    fill(page, "Columns 1 value", "2 * code")
    expect(button(page, "Column twice")).to_be_visible()

    button(page, "Arrange").click()
    node(page, "out").click()
    expect(results(page)).to_contain_text("300 to insert")
    button(page, "Debug settings").click()
    page.get_by_label("At most so many rows").fill("8")
    button(page, "Apply").click()
    expect(results(page)).to_contain_text("Sampled6 to insert")
    try:
        button(page, "No session").click()
        button(page, "Start it").click()
        page.get_by_role("button", name="Session on").click()
        button(page, "Stop it").click()
        expect(button(page, "No session")).to_be_visible()
    finally:
        for name in project.sessions()["name"].to_pylist():
            project.stop_session(name)

    save(page)
    succeeded(project.run("f"))
    assert project.types("u") == {"id": "bigint", "full name": "string", "code": "int"}
    assert len(project.rows("u")) == 300


def test_statistics_are_of_the_first_rows_until_all_are_asked_for(project, visit):
    project.flow("rows: {type: source, query: 'SELECT int(NULL) AS n FROM range(60000)'}")
    page = visit("/flows/f")
    node(page, "rows").click()
    expect(button(page, "Column n")).to_contain_text("50,000 nulls")
    button(page, "Of 50K rows").click()
    expect(button(page, "Column n")).to_contain_text("60,000 nulls")


def test_a_large_grid_draws_only_what_is_in_sight(project, visit):
    columns = ", ".join(f"id * 1000 + {at} AS c{at}" for at in range(200))
    project.flow(f'rows: {{type: source, query: "SELECT {columns} FROM range(20000) ORDER BY 1"}}')
    page = visit("/flows/f")
    node(page, "rows").click()
    page.get_by_label("Rows", exact=True).select_option("10000")
    grid = page.get_by_role("table", name="Rows of rows")
    expect(grid).to_have_attribute("aria-rowcount", "10000")
    grid.evaluate("table => table.parentElement.scrollTo(1e6, 1e6)")
    expect(grid.get_by_role("cell", name="9999199")).to_be_in_viewport()
    assert grid.get_by_role("cell").count() < 400


def test_every_kind_of_node_has_a_form(project, visit):
    project.pipeline("activities: {}")
    project.write("flows/f.yml", "")
    for place in ("/pipelines/p", "/flows/f"):
        page = visit(place)
        items = page.locator(".palette .item")
        expect(items.nth(18)).to_be_visible()
        for title in items.all_inner_texts():
            add(page, title.strip())
            for fold in settings(page).locator(".fold").element_handles():
                fold.click()
            expect(settings(page).get_by_label("Description").last).to_be_visible()
        expect(page.locator(".card")).to_have_count(items.count())
        expect(page.locator(".toast")).to_have_count(0)


def test_two_tabs_share_their_unsaved_edits(project, visit):
    project.pipeline("a: {type: wait, seconds: 1}")
    one, other = visit("/pipelines/p"), visit("/pipelines/p")
    expect(node(other, "a")).to_be_visible()
    add(one, "Fail")
    expect(node(other, "fail")).to_be_visible()
    node(other, "a").click()
    settings(other).get_by_label("Name", exact=True).fill("rest")
    other.keyboard.press("Control+s")
    for page in (one, other):
        expect(node(page, "rest")).to_be_visible()
        expect(button(page, "Saved")).to_be_visible()
    assert re.findall(r"(\w+): {type", text_of(project)) == ["rest", "fail"]


def test_a_real_run_does_what_was_debugged(project, visit):
    project.flow("""
        rows: {type: source, query: 'SELECT * FROM range(10)'}
        some: {type: filter, input: rows, where: id < 9}
        out: {type: sink, input: some, to: {table: t, mode: overwrite}}""")
    project.pipeline("a: {type: flow, flow: f}")
    page = visit("/flows/f")
    node(page, "some").click()
    fill(page, "Condition", "id < 2")
    page.get_by_role("link", name="p", exact=True).click()
    expect(node(page, "a")).to_be_visible()
    button(page, "Run…").click()
    expect(page.get_by_label("Save the edits in flows/f first")).to_be_checked()
    button(page, "Run for real").click()
    expect(page.get_by_role("status", name="Run")).to_contain_text("Succeeded")
    assert project.rows() == [(0,), (1,)]


def test_a_parameter_is_remembered_until_its_default_changes(project, visit):
    project.pipeline("""
        parameters: {n: {type: int, default: 1}}
        activities: {a: {type: set, variables: {twice: "{{ params.n * 2 }}"}}}""")
    page = visit("/pipelines/p")
    button(page, "Parameters and mode").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("n", exact=True).fill("abc")
    button(page, "Debug in a sandbox").click()
    expect(dialog.get_by_role("alert")).to_contain_text("is not of type int")
    dialog.get_by_label("n", exact=True).fill("5")
    button(page, "Debug in a sandbox").click()
    expect(results(page)).to_contain_text(re.compile("n = 5.*twice: 10"))
    fill(page, "Default", "6")
    button(page, "Debug").click()
    expect(results(page)).to_contain_text(re.compile("n = 6.*twice: 12"))
    fill(page, "Default", "7")
    fill(page, "Parameters 1 name", "count")
    button(page, "Debug").click()
    expect(results(page)).to_contain_text(re.compile("count = 7.*twice: 14"))
