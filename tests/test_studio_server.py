"""The studio's server: who may reach it, what it touches, and the processes of its runs."""

import os
import signal
import socket
from urllib.parse import urlsplit

import httpx
import pytest
from conftest import eventually

FILE = "/documents/pipelines/p"
TWO = "a: {type: sql, sql: CREATE TABLE t AS SELECT 1 AS n}\nb: {type: wait, seconds: 0, after: a}"


def reached(studio, run, status):
    return eventually(
        lambda: (now := studio.ask("GET", f"/runs/{run}"))["status"] == status and now
    )


def cause_of(reply):
    return reply["problems"][0]["cause"]


def test_only_the_page_with_the_token_gets_in(studio):
    parts = urlsplit(studio.address)
    assert parts.hostname == "127.0.0.1"
    with httpx.Client(base_url=f"http://{parts.netloc}", trust_env=False) as stranger:
        page = stranger.get(studio.address)
        assert "default-src 'self'" in page.headers["content-security-policy"]
        assert "set-cookie" not in page.headers
        paths = studio.ask("GET", "/openapi.json")["paths"]
        for path, method in ((own, method) for own in paths for method in paths[own]):
            assert stranger.request(method, path).status_code == 401
        for path in ("/", "/?token=wrong", "/?token=ø", "/api/openapi.json"):
            assert stranger.get(path).status_code == 401
        assert stranger.get("/assets/%2e%2e/api/project").status_code == 404
    for headers in (
        {"Host": "example.com"},
        {"Host": f"example.com:{parts.port}"},
        {"Origin": "http://example.com"},
        {"Origin": f"http://127.0.0.1:{parts.port + 1}"},
        {"Origin": "null"},
    ):
        assert studio.http.get("/api/project", headers=headers).status_code == 403
    assert studio.http.get("/api/project", headers={"Origin": f"http://{parts.netloc}"}).is_success
    assert studio.http.patch("/api/preferences", content=iter([b"{}"])).status_code == 413
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", parts.port), timeout=5)


def test_no_file_outside_the_project_is_read_or_written(project, studio):
    outside = project.path.parent / "outside.yml"
    outside.write_text("private: text")
    project.pipeline(TWO)
    (project.path / "pipelines/link.yml").symlink_to(outside)
    (project.path / "flows").symlink_to(project.path.parent / "elsewhere")
    (project.path.parent / "elsewhere").mkdir()
    version = studio.ask("GET", "/project")["pipelines"]["link"]
    for method, path, body in [
        ("GET", "pipelines/link", None),
        ("PUT", "pipelines/link", {"text": "", "version": version}),
        ("POST", "flows/new", {}),
    ]:
        assert "outside" in cause_of(studio.ask(method, f"/documents/{path}", body, 400))
    for name in ("..%5Cx", ".env", "%2e%2e"):
        assert studio.http.post(f"/api/documents/pipelines/{name}", json={}).status_code == 400
    assert outside.read_text() == "private: text"
    assert not os.listdir(project.path.parent / "elsewhere")


def test_a_save_keeps_all_that_was_not_edited_and_overwrites_nobody(project, studio):
    text = "# Nightly\r\nactivities:\r\n  a: {type: wait, seconds: 1}   # rest\r\n"
    path = project.write("pipelines/p.yml", text)
    path.chmod(0o640)
    opened = studio.ask("GET", FILE)
    edit = {"op": "set", "path": ["activities", "a", "seconds"], "value": 2}
    view = studio.ask("POST", f"{FILE}/view", {"text": opened["text"], "edits": [edit]})
    assert path.read_bytes().decode() == text
    saved = studio.ask("PUT", FILE, opened | {"text": view["text"]})
    assert path.read_bytes().decode() == text.replace("1", "2")
    assert path.stat().st_mode & 0o777 == 0o640

    project.write("pipelines/p.yml", "# theirs")
    assert "changed on disk" in cause_of(studio.ask("PUT", FILE, saved, 409))
    studio.ask("DELETE", FILE, status=409, version=saved["version"])
    studio.ask("POST", "/documents/pipelines/P", {}, 409)
    assert path.read_text() == "# theirs"


def test_callers_follow_a_renamed_file(project, studio):
    project.flow("rows: {type: source, query: SELECT 1 AS n}")
    project.write("flows/outer.yml", "steps:\n  a: {type: flow, flow: f}  # inner\n")
    project.write("pipelines/broken.yml", "a: [")
    project.sample("f", {"rows": {"rows": 1}})
    version = studio.ask("GET", "/project")["flows"]["f"]
    studio.ask("POST", "/documents/flows/f/rename", status=409, to="Outer", version=version)
    studio.ask("POST", "/documents/flows/f/rename", status=409, to="g", version="older")
    studio.ask("POST", "/documents/flows/f/rename", to="g", version=version)
    assert sorted(os.listdir(project.path / "flows")) == ["g.yml", "outer.yml"]
    assert (project.path / "flows/outer.yml").read_text().endswith("flow: g}  # inner\n")
    assert '"flow": "g"' in (project.path / "pipelines/f.yml").read_text()
    assert project.sample("g") == {"rows": {"rows": 1}}


def test_a_rename_that_would_send_all_rows_again_is_refused(project, studio, api):
    project.pipeline("""
        send: {type: copy, from: {table: t, watermark: n}, to: {connection: api, path: /x}}
        keep: {type: copy, from: {table: t, watermark: n}, to: u}""")
    saved = studio.ask("GET", FILE)

    def rename(name, status):
        edit = {"op": "rename", "path": ["activities", name], "name": "other"}
        return studio.ask("POST", f"{FILE}/view", {"text": saved["text"], "edits": [edit]}, status)

    assert "other:" in rename("keep", 200)["text"]
    assert "send everything again" in cause_of(rename("send", 400))
    refusal = studio.ask("POST", f"{FILE}/rename", status=400, to="q", version=saved["version"])
    assert "send everything again" in cause_of(refusal)


def test_the_browser_is_given_an_address_that_works_once(project):
    browser = project.write("browser", '#!/bin/sh\necho "$1" > part && mv part opened\n')
    browser.chmod(0o700)
    environment = os.environ | {"BROWSER": str(browser)}
    with project.start_cli("studio", "--port", "0", env=environment) as process:
        try:
            address = process.stdout.readline().strip()
            eventually((project.path / "opened").exists)
            opened = (project.path / "opened").read_text().strip()
            assert address.partition("token=")[2] not in opened
            assert httpx.get(opened, trust_env=False).headers["location"] == address
            assert httpx.get(opened, trust_env=False).status_code == 401
        finally:
            process.terminate()


def test_whatever_a_file_holds_it_gets_a_view_with_its_mistakes(project, studio):
    project.pipeline(TWO)
    project.flow("a: {type: source, table: t}")
    odd = ["1", "[1]", "{a: 1}", "{a: [1]}", "{a: {type: [1]}}", "{a: {type: nothing}}"]
    odd += [
        f"{{a: {{type: {type_}, {key}: {value}}}}}"
        for type_, key in [
            *[("wait", "after"), ("if", "then"), ("switch", "cases"), ("load", "to")],
            *[("union", "inputs"), ("split", "branches"), ("sql", "sql"), ("join", "left")],
        ]
        for value in ("1", "a", "[[1]]", "{a: {b: 1}}", "2026-01-01", ".nan")
    ]
    for kind, name, key in [("pipelines", "p", "activities"), ("flows", "f", "steps")]:
        for text in ["", "[1]", "a: [", *(f"{key}: {each}" for each in odd)]:
            view = studio.ask("POST", f"/documents/{kind}/{name}/view", {"text": text})
            assert view["problems"] or "type: sql" in text, text
            assert (view["outline"] is None) == (text == "a: [")
    view = studio.ask("POST", f"{FILE}/view", {"text": "activities:\n a: {type: wait}"})
    [problem] = view["problems"]
    assert (problem["place"], problem["keys"]) == (
        "pipelines/p.yml:2",
        ["activities", "a", "seconds"],
    )


def test_a_preview_needs_only_the_steps_before_it(project, studio):
    project.flow("a: {type: source, query: SELECT 1 AS n}")
    draft = "steps:\n a: {type: source, query: SELECT 9007199254740993 AS n}\n b: {type: filter}"
    body = {"step": "a", "drafts": {"flows/f": draft}}
    [column] = studio.ask("POST", "/flows/f/preview", body)["grid"]["columns"]
    assert column == {"name": "n", "type": "BIGINT", "cells": ["9007199254740993"]}
    refusal = studio.ask("POST", "/flows/f/preview", body | {"step": "b"}, 400)
    assert refusal["problems"][0]["keys"] == ["steps", "b", "input"]


def test_a_debug_run_takes_drafts_and_a_real_run_does_not(project, studio):
    project.pipeline(TWO)
    drafts = {"pipelines/p": (project.path / "pipelines/p.yml").read_text().replace("1", "2")}
    run = studio.ask("POST", "/runs", {"pipeline": "p", "drafts": drafts, "breakpoints": ["b"]})
    reached(studio, run, "paused")
    grid = studio.ask("POST", f"/runs/{run}/sql", {"text": "SELECT * FROM t"})
    assert grid["columns"][0]["cells"] == ["2"]
    assert (
        studio.ask("POST", f"/runs/{run}/evaluate", {"text": "activities.a.status"}) == "succeeded"
    )
    studio.ask("POST", f"/runs/{run}/move", {"move": "continue", "drafts": drafts})
    reached(studio, run, "succeeded")
    assert not project.has_table()
    refusal = studio.ask("POST", f"/runs/{run}/move", {"move": "step"}, 400)
    assert "ended" in cause_of(refusal) or "not paused" in cause_of(refusal)

    run = studio.ask("POST", "/runs", {"pipeline": "p", "drafts": drafts, "mode": "real"})
    reached(studio, run, "succeeded")
    assert project.rows() == [(1,)]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_runs_are_cancelled_when_the_studio_ends(project, studio, stop):
    project.pipeline(TWO)
    run = studio.ask("POST", "/runs", {"pipeline": "p", "breakpoints": ["b"]})
    reached(studio, run, "paused")
    studio.process.send_signal(stop)
    studio.process.communicate(timeout=60)  # Its pipes stay open while any of its workers lives.
    assert project.show_run(run).status == "cancelled"


def test_a_run_that_crashes_spares_the_studio(project, studio):
    project.write("crash.py", "import os\n\ndef now():\n    os.kill(os.getppid(), 9)")
    project.pipeline('a: {type: python, function: "crash:now"}')
    run = studio.ask("POST", "/runs", {"pipeline": "p", "mode": "real"})
    assert "process ended" in reached(studio, run, "failed")["error"]
    project.pipeline(TWO)
    reached(studio, studio.ask("POST", f"/runs/{run}/resume", {}), "succeeded")


def test_a_secret_parameter_is_not_remembered(project, studio):
    studio.ask("PATCH", "/preferences", {"params/pipelines/p": {"day": "1", "password": "hush"}})
    assert studio.ask("GET", "/preferences") == {"params/pipelines/p": {"day": "1"}}


def test_a_port_that_is_taken_is_explained(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = project.cli("studio", "--port", str(taken.getsockname()[1]), status=1)
    assert "Choose another with --port" in done.stderr
