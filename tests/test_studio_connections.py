"""Connections in the studio: what is written where, and that no secret comes back."""

import json
import stat
import subprocess

import pyodbc
from desks import SECRET, cause_of, secrets_of, text_of
from playwright.sync_api import expect
from remote import STAGING
from servers import PASSWORD
from systems import unavailable

from lakeway import Project
from studio import button

NASTY = f" {SECRET} 'a' \"b\" #c ${{D}} {{{{ e.f }}}} %41+&g=h;i=}}{{@/?:\\n é\r\n\\"
PASTE = "Paste a JDBC URL, an ODBC string or a URL"
COMMENTED = """\
# Ask Kim before changing these.
connections:
  erp:   # the old one
    type: database
    url: 'postgres://app:${ERP_PASSWORD}@db/erp'

  crm: {type: http, url: "https://crm.test", retries: 2, auth: {bearer: "${SHARED}"}}
environments:
  dev:
    variables: {landing: here}
    connections:
      crm: {url: "https://dev.crm.test"}  # a copy
  prod:
    connections:
      wiki: {type: http, url: "https://wiki.test", auth: {bearer: "${SHARED}"}}
"""


def field(page, label):
    return page.get_by_role("dialog").get_by_label(label, exact=True)


def submit(page, action="Save"):
    button(page.get_by_role("dialog"), action).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_secret_that_is_written_in_the_file_is_kept_and_never_shown(project, desk, other_host):
    other_host.answer = lambda request: (403, {"message": f"{request.headers}"})
    signing_in = {"X-Auth": f"{SECRET}1", "Cookie": f"{SECRET}2=${{REST}}", "Accept": "text/csv"}
    project.write(".env", "REST=rest\n")
    connections = {
        "api": {"type": "HTTP", "url": f"{other_host.url}?code={SECRET}3", "headers": signing_in},
        "basic": {
            "type": "http",
            "url": other_host.url,
            "auth": {"basic": {"username": "a", "password": SECRET}},
        },
        "url": {
            "type": "database",
            "url": f"postgresql://app:{SECRET}%2F@db/erp?sslpassword={SECRET}",
        },
        "odbc": {"type": "odbc", "odbc": f"DSN=a;Proxy=http://b:{SECRET}@c;pwd = {{x;{SECRET}"},
        "inner": {"type": "database", "url": f"mssql+pyodbc:///?odbc_connect=PWD%3D{SECRET}"},
        "jdbc": {
            "type": "databricks",
            "url": f'"jdbc:databricks://w.test:443;UID=a@b;PWD={SECRET}"',
        },
        "misplaced": {
            "type": "databricks",
            "host": f"https://token:{SECRET}@w.test",
            "access_token": SECRET,
        },
        "google": {"type": "storage", "url": "gs://b", "service_account": f'{{"k": "{SECRET}"}}'},
        "spark": {"type": "spark", "url": f"sc://w.test:443/;token={SECRET}"},
    }
    project.write("lakeway.yml", json.dumps({"connections": connections}))
    before = text_of(project)
    for name in connections:
        desk.change(name, {})
    assert (text_of(project), text_of(project, ".env")) == (before, "REST=rest\n")

    assert desk.open("api")["headers"]["Accept"] == "text/csv"
    assert not desk.test("api", desk.open("api"))["works"]
    assert other_host.requests[-1].headers["Cookie"] == f"{SECRET}2=rest"
    assert desk.ask("POST", "/respell", {"values": desk.open("url")})["url"].startswith("postgres")
    for wrong in ({"retries": SECRET * 2}, {"headers": [SECRET]}, {f"password:{SECRET}x": 1}):
        desk.test("api", desk.open("api") | wrong, 400)
    desk.ask("PUT", body={"values": SECRET}, status=422)

    desk.change("api", {"headers": desk.open("api")["headers"] | {"Accept": "*/*"}})
    assert text_of(project) == before.replace("text/csv", "*/*")
    desk.change("url", {"address": {"host": "new"}})
    assert "app:${URL_PASSWORD}@new/erp?sslpassword=${URL_SSLPASSWORD}" in text_of(project)
    assert secrets_of(project) == {
        "REST": "rest",
        "URL_PASSWORD": f"{SECRET}/",
        "URL_SSLPASSWORD": SECRET,
    }


def test_any_secret_survives_and_no_name_is_clobbered(project, desk, other_host, monkeypatch):
    project.write("lakeway.yml", COMMENTED)
    lines = (
        "# mine\r\nexport ERP_PASSWORD='a #old'  # Kim's\r\nSHARED='two\nlines'\r\nCRM_TOKEN=other"
    )
    project.write(".env", lines)
    project.write(".gitignore", ".env*\n!.env")
    subprocess.run(["git", "init", "-q"], cwd=project.path, check=True)
    monkeypatch.setenv("CRM_TOKEN_2", "of the process")

    desk.change("erp", {"address": {"password": NASTY}})
    desk.change("crm", {"auth": {"bearer": SECRET}})
    assert secrets_of(project) == {
        "ERP_PASSWORD": NASTY,
        "SHARED": "two\nlines",
        "CRM_TOKEN": "other",
        "CRM_TOKEN_3": SECRET,
    }
    assert text_of(project, ".env").startswith('# mine\r\nexport ERP_PASSWORD="')
    assert lines.partition("old'")[2] in text_of(project, ".env")
    assert stat.S_IMODE((project.path / ".env").stat().st_mode) == 0o600
    subprocess.run(["git", "check-ignore", "-q", ".env"], cwd=project.path, check=True)

    oauth = {"token_url": other_host.url, "client_id": "me", "client_secret": NASTY}
    desk.create(
        "key",
        {
            "type": "http",
            "url": other_host.url,
            "auth": {"api_key": {"value": NASTY, "param": "k"}},
        },
    )
    assert Project(project.path).test_connections("key")["status"].to_pylist() == ["ok"]
    assert other_host.requests[-1].params == {"k": NASTY}
    desk.change("key", {"auth": {"bearer": "${CRM_TOKEN_2}"}})
    desk.change("key", {"auth": {"bearer": SECRET}})
    assert (secrets_of(project)["KEY_TOKEN"], "CRM_TOKEN_2" in text_of(project)) == (SECRET, False)

    subprocess.run(["git", "add", "-f", ".env"], cwd=project.path, check=True)
    before = text_of(project), text_of(project, ".env")
    assert "git tracks" in cause_of(desk.change("key", {"auth": {"oauth": oauth}}, status=400))
    assert (text_of(project), text_of(project, ".env")) == before


def test_a_change_goes_where_it_belongs_and_keeps_the_rest(project, desk):
    project.write("lakeway.yml", COMMENTED)
    first = desk.ask("GET")
    assert [(e["name"], e["summary"], e["own_in"], e["unset"]) for e in first["connections"]] == [
        ("erp", "PostgreSQL · db · erp", [], ["ERP_PASSWORD"]),
        ("crm", "https://dev.crm.test", ["dev"], ["SHARED"]),
    ]
    desk.change("crm", {"url": "https://next.crm.test", "retries": 3})
    desk.change("wiki", {"url": "https://pedia.test"}, env="prod")
    desk.change("erp", {"cut_nanoseconds": True})
    expected = (
        COMMENTED.replace("dev.crm", "next.crm")
        .replace("retries: 2", "retries: 3")
        .replace("wiki.test", "pedia.test")
        .replace("/erp'\n", "/erp'\n    cut_nanoseconds: true\n")
    )
    assert text_of(project) == expected

    stale = desk.change("erp", {"cut_nanoseconds": False}, version=first["version"], status=409)
    assert "changed on disk" in cause_of(stale)
    wrong = desk.change("erp", {"address": {"port": "x", "password": SECRET}}, status=400)
    assert wrong["problems"][0]["keys"] == ["address", "port"]
    for name in ("crm", "wiki", "a b"):
        refused = desk.create(name, {"type": "http", "url": "https://a.test"}, status=400)
        assert refused["problems"][0]["keys"] == ["name"]
    for wrong in ({"environment": "a b"}, {"environment": "DEV"}, {"target": "erp"}):
        desk.write("PUT", "/target", 400, **{"environment": "dev"} | wrong)
    half = {"name": "a", "values": {"type": "http", "url": "https://a.test/\ud83d"}}
    refused = desk.studio.http.post(
        "/api/connections",
        content=json.dumps(half | {"version": desk.ask("GET")["version"]}),
        headers={"Content-Type": "application/json"},
    )
    assert "half of a character" in cause_of(refused.json())
    assert (text_of(project), (project.path / ".env").exists()) == (expected, False)

    desk.change("crm", {"auth": None, "retries": None}, scope="environment")
    assert desk.open("crm") == {"type": "http", "url": "https://next.crm.test", "retries": 5}
    assert desk.open("crm", "prod")["auth"] == {"bearer": "${SHARED}"}
    desk.change("erp", {"address": {"password": SECRET}}, env="prod", scope="environment")
    assert secrets_of(project) == {"PROD_ERP_PASSWORD": SECRET}
    assert desk.open("erp")["address"]["password"] == "${ERP_PASSWORD}"
    desk.delete("crm", scope="environment")
    assert desk.open("crm")["url"] == "https://crm.test"
    desk.delete("erp")
    assert Project(project.path, "prod").connection_kinds == {"crm": "http", "wiki": "http"}

    desk.create("big", {"type": "spark", "url": "sc://a.test"}, scope="environment")
    desk.write("PUT", "/target", environment="test", target="big")
    assert "is the target of the environment test" in cause_of(desk.delete("big", 400, env="test"))
    made = Project(project.path, "test")
    assert (made.environment_names, made.target) == (["dev", "prod", "test"], "big")
    assert text_of(project).count("landing: here") == 2


def test_an_odbc_string_signs_in_before_and_after_it_is_saved(project, desk, server):
    if "PostgreSQL Unicode" not in pyodbc.drivers():
        unavailable("PostgreSQL's ODBC driver is missing. `make servers` installs it")
    values = desk.paste(
        f"DRIVER={{PostgreSQL Unicode}};Server=127.0.0.1;Port={server('postgresql')};"
        f"Database=postgres;UID=app;PWD={{{PASSWORD.replace('}', '}}')}}}"
    )
    assert desk.test("erp", values)["works"]
    desk.create("erp", values)
    assert desk.test("erp")["works"]
    assert secrets_of(project) == {"ERP_PASSWORD": PASSWORD}


def test_a_database_is_tried_saved_edited_and_deleted(project, visit, server):
    port, replies = server("postgresql"), []
    page = visit("/connections")

    def keep_reply(route):
        replies.append((reply := route.fetch()).text())
        route.fulfill(response=reply)

    page.route("**/api/connections/*", keep_reply)
    expect(page.get_by_text("No connections yet")).to_be_visible()
    button(page, "New connection").click()
    dialog = page.get_by_role("dialog")
    field(page, "Name").fill("erp")
    button(dialog, "Test").click()
    expect(dialog.get_by_role("alert")).to_have_text("This is required.")
    field(page, PASTE).fill(
        f"jdbc:postgresql://127.0.0.1:{port}/postgres?user=app&password={SECRET}"
    )
    expect(field(page, "Port")).to_have_value(str(port))
    expect(field(page, PASTE)).to_have_value("")
    button(dialog, "Test").click()
    expect(dialog.get_by_role("alert")).to_contain_text("password authentication failed")
    field(page, "Password").fill(PASSWORD)
    button(dialog, "Test").click()
    expect(dialog.get_by_role("status")).to_contain_text("Connected")
    assert not {".env", "lakeway.yml"} & {each.name for each in project.path.iterdir()}
    submit(page)
    assert secrets_of(project) == {"ERP_PASSWORD": PASSWORD}

    button(page, "Edit erp").click()
    stored = "Stored as ERP_PASSWORD"
    expect(field(page, "Password")).to_have_attribute("placeholder", stored)
    project.write("lakeway.yml", f"# By hand.\n{text_of(project)}")
    field(page, "Database").fill("lost")
    button(dialog, "Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("changed on disk")
    button(dialog, "Load it again").click()
    expect(field(page, "Database")).to_have_value("postgres")
    field(page, "Database").fill("template1")
    button(dialog, "Edit as a plain address").click()
    url = f"postgresql://app:${{ERP_PASSWORD}}@127.0.0.1:{port}/template1"
    expect(field(page, "URL")).to_have_value(url)
    submit(page)
    assert text_of(project).startswith("# By hand.\n")
    assert url in text_of(project)
    button(page, "Test erp").click()
    expect(page.get_by_role("status")).to_contain_text("Connected")

    button(page, "Delete erp").click()
    submit(page, "Delete")
    expect(page.get_by_text("No connections yet")).to_be_visible()
    assert replies
    assert [each for each in replies if SECRET in each or PASSWORD in each] == []


def test_from_a_jdbc_url_to_an_environment_on_databricks(project, visit, standin):
    page = visit("/connections")
    button(page, "New connection").click()
    field(page, PASTE).fill(
        f"jdbc:databricks://{standin.url.removeprefix('http://')}/default;ssl=0;AuthMech=3;"
        f"httpPath=/sql/1.0/warehouses/{standin.warehouse_id};ConnCatalog=main;PWD={standin.token}"
    )
    expect(field(page, "Type")).to_have_value("databricks")
    expect(field(page, "Warehouse ID")).to_have_value(standin.warehouse_id)
    expect(field(page, "Token")).to_have_attribute("placeholder", "Stored. Type to replace it")
    field(page, "Name").fill("warehouse")
    field(page, "Staging volume").fill(STAGING)
    button(page, "Test").click()
    expect(page.get_by_role("status")).to_contain_text(f"staging in {STAGING}")
    submit(page)

    button(page, "Use warehouse as a target").click()
    field(page, "Environment").select_option("dev")
    expect(page.get_by_role("status")).to_contain_text("dev is the default environment")
    field(page, "Environment").select_option("")
    submit(page)
    button(page, "Switch to prod").click()
    expect(page.get_by_text("On warehouse")).to_be_visible()
    assert (Project(project.path).env, Project(project.path).target) == ("dev", None)
    assert Project(project.path, "prod").sql("SELECT 1 AS n")["n"].to_pylist() == [1]
    assert secrets_of(project) == {"WAREHOUSE_TOKEN": standin.token}
