"""The studio's page Monitor: runs, their timelines, and debug sessions."""

import re
import sqlite3
from contextlib import closing

from conftest import eventually
from playwright.sync_api import expect

from studio import button, node, tab

HTML = "<img src=x onerror=alert(1)>"


def rows(page, table):
    return page.get_by_role("table", name=table).locator("tbody tr")


def status(page):
    return page.get_by_role("status", name="Run")


def details(page, activity):
    return page.get_by_role("region", name=f"Details of {activity}")


def bar(page, activity):
    return (
        rows(page, "Timeline").filter(has=page.get_by_title(activity, exact=True)).locator(".span")
    )


def confirm(page, action):
    button(page.get_by_role("dialog"), action).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_runs_show_as_they_come_and_can_be_filtered_and_cancelled(project, visit):
    project.pipeline("a: {type: wait, seconds: 0}", "quick")
    project.pipeline("a: {type: wait, seconds: 1h}", "slow")
    project.pipeline(f"a: {{type: fail, message: '{HTML}'}}", "bad")
    page = visit("/monitor")
    expect(page.get_by_text("No runs yet")).to_be_visible()

    runs, process = rows(page, "Runs"), project.start_cli("run", "slow")
    try:
        expect(runs).to_have_text([re.compile("slow.*Running.*Real")])
        for _ in range(101):
            project.run("quick")
        project.debug("bad")
        # The active run is older than the hundred latest.
        expect(runs.nth(1)).to_contain_text(re.compile(f"bad.*Failed.*Sandbox.*{re.escape(HTML)}"))
        expect(runs.first).to_contain_text("slow")
        expect(runs).to_have_count(101)
        button(page, "Show older runs").click()
        expect(runs).to_have_count(103)
        expect(button(page, "Show older runs")).to_have_count(0)

        button(runs.first, "Cancel").click()
        assert "cancelled" in process.communicate(timeout=60)[1]
    finally:
        process.kill()
    page.get_by_label("Status", exact=True).select_option("Cancelled")
    expect(runs).to_have_text([re.compile("slow.*Cancelled")])
    page.get_by_label("Mode").select_option("Sandbox")
    expect(page.get_by_text("No run matches these filters")).to_be_visible()
    page.get_by_label("Status", exact=True).select_option("Any status")
    expect(runs).to_have_text([re.compile("bad")])
    button(page, "Clear filters").click()
    page.get_by_label("Pipeline", exact=True).select_option("slow")
    expect(runs).to_have_text([re.compile("slow")])

    runs.get_by_text("Real").click()
    expect(status(page)).to_contain_text("Cancelled")
    assert page.url.endswith(f"#/monitor/runs/{project.runs('slow')['id'][0]}")
    (project.path / "pipelines" / "slow.yml").unlink()
    expect(page.get_by_text("Its pipeline has been renamed or deleted")).to_be_visible()
    expect(button(page, "Resume")).to_have_count(0)
    expect(visit("/monitor/runs/none").get_by_role("alert")).to_contain_text("There is no run none")


def test_a_failed_run_is_read_replayed_resumed_and_opened_on_its_canvas(project, visit):
    project.sql("CREATE TABLE t (n INT)")
    pipeline = """
        parameters:
          region: {type: string}
          api_key: {type: string}
        activities:
          add: {type: sql, sql: INSERT INTO t VALUES (1)}
          gate: {type: sql, sql: SELECT %s, after: add}
    """
    project.pipeline(pipeline % "missing", "my päge")
    run = project.run("my päge", {"region": HTML, "api_key": "sesame-1234"})
    page = visit(f"/monitor/runs/{run.id}")
    expect(status(page)).to_have_text(re.compile("Failed.*Real"))
    expect(page.get_by_role("definition").last).to_contain_text(HTML)
    expect(details(page, "gate").get_by_role("alert")).to_contain_text("missing")
    assert "sesame" not in page.content()
    button(rows(page, "Timeline").first, "succeeded add").click()
    tab(page, "SQL").click()
    expect(details(page, "add")).to_contain_text("INSERT INTO t VALUES (1)")

    project.pipeline(pipeline % "1", "my päge")
    button(page, "Replay in a sandbox").click()
    button(page.get_by_role("dialog"), "Replay").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("masked")
    page.get_by_label("api_key").fill("sesame-1234")
    confirm(page, "Replay")
    expect(status(page)).to_have_text(re.compile("Succeeded.*Sandbox"))
    tab(page, "Changes").click()
    expect(page.get_by_role("region", name="main.default.t")).to_contain_text("1 inserted")
    tab(page, "Console").click()
    page.get_by_role("textbox", name="Console").fill("SELECT 40 + count(*) FROM t")
    button(page, "Run").click()
    expect(rows(page, "Result")).to_contain_text(["41"])  # It began with the table empty.
    assert project.rows() == [(1,)]

    page.go_back()
    expect(status(page)).to_have_text(re.compile("Failed.*Real"))
    button(page, "Resume").click()
    expect(page.get_by_role("dialog")).to_contain_text("This writes the real tables")
    page.get_by_label("api_key").fill("sesame-1234")
    confirm(page, "Resume for real")
    expect(status(page)).to_contain_text("Succeeded")
    assert project.rows() == [(1,)]

    button(page, "Run again from…").click()
    page.get_by_role("dialog").get_by_label("From").select_option("add")
    page.get_by_label("api_key").fill("sesame-1234")
    confirm(page, "Resume for real")
    eventually(lambda: project.rows() == [(1,), (1,)])
    expect(status(page)).to_contain_text("Succeeded")

    button(page, "Open on the canvas").click()
    expect(node(page, "gate")).to_be_visible()
    expect(status(page)).to_contain_text(re.compile("Succeeded.*Real"))


def test_a_timeline_grows_and_draws_only_the_iterations_in_sight(project, studio, visit):
    project.pipeline("""
        loop:
          type: for_each
          items: range(1200) | list
          activities:
            one: {type: set, variables: {n: "{{ 1 / (item - 1000) }}"}}
        rest: {type: wait, seconds: 1h}
    """)
    run = studio.ask("POST", "/runs", {"pipeline": "p", "mode": "real"})
    page = visit(f"/monitor/runs/{run}")
    expect(page.get_by_role("table", name="Timeline")).to_have_attribute("aria-rowcount", "1202")
    assert rows(page, "Timeline").count() < 60

    page.get_by_label("Find an activity").fill("failed")
    expect(rows(page, "Timeline")).to_contain_text(["loop", "one[1000]"])
    expect(bar(page, "loop")).to_have_attribute("data-tone", "failed")
    # The axis goes on with the activity that still runs.
    expect(bar(page, "loop")).not_to_have_attribute(
        "style", bar(page, "loop").get_attribute("style")
    )

    rows(page, "Timeline").get_by_title("loop").click()
    expect(details(page, "loop")).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(details(page, "one[1000]").get_by_role("alert")).to_contain_text("zero")

    button(page, "Cancel").click()
    page.get_by_label("Find an activity").fill("rest")
    expect(bar(page, "rest")).to_have_attribute("data-tone", "cancelled")

    # As if this activity had been resumed a day later.
    with closing(sqlite3.connect(project.path / ".lakeway" / "history.db")) as history, history:
        history.execute("UPDATE activities SET started = started + 86400 WHERE name = 'rest'")
    expect(page.get_by_text(re.compile("time in which nothing ran: 2[34] h"))).to_be_visible()


def test_a_paused_run_is_steered_from_its_canvas_and_a_session_is_stopped(project, studio, visit):
    project.pipeline("a: {type: wait, seconds: 0}")
    run = studio.ask("POST", "/runs", {"pipeline": "p", "breakpoints": ["a"]})
    page = visit(f"/monitor/runs/{run}")
    expect(page.get_by_text("Paused before a. Open it on the canvas to go on.")).to_be_visible()
    button(page, "Open on the canvas").click()
    button(page, "Continue").click()
    expect(status(page)).to_contain_text("Succeeded")

    page.get_by_role("link", name="Monitor").click()
    tab(page, "Debug sessions").click()
    expect(page.get_by_text("No debug session is active")).to_be_visible()
    project.start_session("warm", cores=1, memory="512MB", ttl="10m")
    try:
        cells = rows(page, "Debug sessions").get_by_role("cell")
        expect(cells).to_have_text(
            ["warm", "1", re.compile(r"\d MB"), re.compile(r"\d"), "10 min", "Stop"]
        )
        button(page, "Stop").click()
        expect(page.get_by_text("No debug session is active")).to_be_visible()
        assert len(project.sessions()) == 0
    finally:
        for name in project.sessions()["name"].to_pylist():
            project.stop_session(name)
