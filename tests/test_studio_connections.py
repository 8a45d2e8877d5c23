"""Connections in the studio: what is written where, and that no secret comes back."""

import json
import stat
import subprocess
from urllib.parse import quote_plus

import pyodbc
import pytest
from dotenv import dotenv_values
from playwright.sync_api import expect
from remote import STAGING
from servers import PASSWORD
from systems import on, unavailable

from lakeway import Project
from studio import button

SECRET = "Zq9planted"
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


class Desk:
    """The dialog's requests. It keeps every reply."""

    def __init__(self, studio):
        self.studio, self.replies = studio, []

    def ask(self, method, path="", body=None, status=200, **query):
        self.replies.append(self.studio.ask(method, f"/connections{path}", body, status, **query))
        return json.loads(json.dumps(self.replies[-1]))

    def write(self, method, path="", status=200, env="", **body):
        body = {"version": self.ask("GET")["version"]} | body
        return self.ask(method, path, body, status, env=env)

    def create(self, name, values, **more):
        return self.write("POST", name=name, values=values, **more)

    def open(self, name, env=""):
        return self.ask("GET", "/one", name=name, env=env)["values"]

    def change(self, name, changed, env="", **more):
        values = self.open(name, env)
        if "address" in changed:
            changed = changed | {"address": values["address"] | changed["address"]}
        return self.write("PUT", name=name, values=values | changed, env=env, **more)

    def delete(self, name, status=200, **query):
        version = self.ask("GET")["version"]
        return self.ask("DELETE", status=status, name=name, version=version, **query)

    def paste(self, text, status=200, over=None):
        return self.ask("POST", "/paste", {"text": text, "values": over}, status)

    def test(self, name, values=None, status=200):
        return self.ask("POST", "/test", {"name": name, "values": values}, status)


@pytest.fixture
def desk(studio):
    yield (own := Desk(studio))
    assert [each for each in own.replies if SECRET in json.dumps(each)] == []


def text_of(project, name="lakeway.yml"):
    return (project.path / name).read_bytes().decode()


def secrets_of(project):
    return dotenv_values(project.path / ".env", interpolate=False)


def cause_of(reply):
    return reply["problems"][0]["cause"]


def field(page, label):
    return page.get_by_role("dialog").get_by_label(label, exact=True)


def submit(page, action="Save"):
    button(page.get_by_role("dialog"), action).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


# What is pasted, what lakeway.yml then says, and the secret in .env.
PASTED = [
    (
        f"jdbc:postgresql://db:5433/erp?user=app&password={SECRET}%26&sslmode=require",
        "postgresql://app:${C_PASSWORD}@db:5433/erp?sslmode=require",
        f"{SECRET}&",
    ),
    (
        f" postgres://app:a/b@{SECRET}#?@db/erp\n",
        "postgresql://app:${C_PASSWORD}@db/erp",
        f"a/b@{SECRET}#?",
    ),
    (
        f"mysql://app:12/{SECRET}@[::1]/erp?a=b",
        "mysql://app:${C_PASSWORD}@[::1]/erp?a=b",
        f"12/{SECRET}",
    ),
    (
        f"postgresql://app:{SECRET}@one,two/erp?application_name=a@b",
        "postgresql://app:${C_PASSWORD}@one,two/erp?application_name=a@b",
        SECRET,
    ),
    (
        f"Driver={{A B}};Server=db;UID=app;PWD={{a;b=}}}}{SECRET}}};Encrypt=yes;",
        "DRIVER={A B};Server=db;UID=app;PWD=${C_PASSWORD};Encrypt=yes",
        f"a;b=}}{SECRET}",
    ),
    (f"DSN=old;Password=a;{SECRET}", "DSN=old;PWD=${C_PASSWORD}", f"a;{SECRET}"),
    (
        f"jdbc:sqlserver://db:1433;databaseName=erp;user=a@b;password={{;{SECRET}}}",
        "mssql+pyodbc://a%40b:${C_PASSWORD}@db:1433/erp?driver=ODBC%20Driver%2018",
        f";{SECRET}",
    ),
    (
        f"jdbc:sqlserver://db;instanceName=X;port=14;integratedSecurity=true;password={SECRET}",
        r"@db\X:14?driver=ODBC%20Driver%2018%20for%20SQL%20Server&Trusted_Connection=yes",
        SECRET,
    ),
    (
        f'Server=tcp:db,14;Initial Catalog=erp;User ID=a;Password="a""}};b={SECRET}";Encrypt=True;',
        "mssql+pyodbc://a:${C_PASSWORD}@db:14/erp?driver=ODBC%20Driver%2018",
        f'a"}};b={SECRET}',
    ),
    (
        rf"host=db port=5433 dbname=erp user=app password='a \'{SECRET}' sslmode=require",
        "postgresql://app:${C_PASSWORD}@db:5433/erp?sslmode=require",
        f"a '{SECRET}",
    ),
    (
        f"db.url=JDBC:postgresql://db/erp?ssl=true&user=app&password={SECRET}+%2B&stringtype=x&a=b",
        "postgresql://app:${C_PASSWORD}@db/erp?sslmode=verify-full&a=b",
        f"{SECRET} +",
    ),
    (
        f'DATABASE_URL="mysql://app:100%ab{SECRET}@db/erp"',
        "url: mysql://app:${C_PASSWORD}@db/erp",
        f"100%ab{SECRET}",
    ),
    (
        f'jdbc:oracle:thin:app/"@{SECRET}"@db:1521:erp',
        "oracle+oracledb://app:${C_PASSWORD}@db:1521/erp",
        f"@{SECRET}",
    ),
    (f"https://{SECRET}:@api.test", "https://${C_PASSWORD}:@api.test", SECRET),
    (f"https://api.test/a.json?auth={SECRET}", "a.json?auth=${C_AUTH}", SECRET),
    (
        f"https://shop.blob.core.windows.net/box/in?sv=1&sig={SECRET}%2B",
        "url: abfss://box@shop.dfs.core.windows.net/in sas_token: ${C_SAS_TOKEN}",
        f"sv=1&sig={SECRET}%2B",
    ),
    (
        f"jdbc:oracle:thin:app/{SECRET}@//db:1521/erp",
        "oracle+oracledb://app:${C_PASSWORD}@db:1521?service_name=erp",
        SECRET,
    ),
    (
        "jdbc:databricks://w.test:443/raw;AuthMech=3;httpPath=/sql/1.0/warehouses/ab12;"
        f"ConnCatalog=shop;UID=token;PWD={SECRET}",
        "host: https://w.test schema: raw warehouse_id: ab12 catalog: shop token: ${C_TOKEN}",
        SECRET,
    ),
    (
        "Driver=Simba Spark;Host=w.test;HTTPPath=/sql/1.0/warehouses/ab12;"
        f"Auth_Client_ID=me;Auth_Client_Secret={SECRET}",
        "client_id: me client_secret: ${C_CLIENT_SECRET}",
        SECRET,
    ),
    (
        f"sc://w.test:443/;token={SECRET};x-databricks-cluster-id=01-a",
        "token: ${C_TOKEN} cluster_id: 01-a url: sc://w.test:443",
        SECRET,
    ),
    (f"https://me:{SECRET}@api.test/v1", "user: me password: ${C_PASSWORD}", SECRET),
    (
        f"https://api.test:8443/@me?api_key={SECRET}&v=2",
        "https://api.test:8443/@me?api_key=${C_API_KEY}&v=2",
        SECRET,
    ),
    (
        f"abfss://box@shop.dfs.core.windows.net/in?sv=1&sig={SECRET}",
        "sas_token: ${C_SAS_TOKEN}",
        f"sv=1&sig={SECRET}",
    ),
]


def test_a_pasted_address_is_saved_with_its_secret_apart(project, desk):
    for pasted, written, secret in PASTED:
        desk.create("c", desk.paste(pasted))
        assert written in " ".join(text_of(project).replace('"', "").split()), pasted
        assert list(secrets_of(project).values()) == [secret], pasted
        assert SECRET not in text_of(project)
        saved = text_of(project)
        desk.change("c", {})
        assert text_of(project) == saved
        for name in ("lakeway.yml", ".env"):
            (project.path / name).unlink()
    assert desk.paste("jdbc:sqlite:erp.db")["address"] == {"kind": "sqlite", "file": "erp.db"}
    assert "token" not in desk.paste("jdbc:databricks://w.test;PWD=<personal-access-token>")
    assert "not a JDBC URL" in cause_of(desk.paste(SECRET, 400))
    assert "no ; before PWD" in cause_of(desk.paste(f"jdbc:databricks://w;a=b PWD={SECRET}", 400))
    no_driver = desk.create("c", desk.paste(f"Server=db;Uid=app;Pwd={SECRET}"), status=400)
    assert no_driver["problems"][0]["keys"] == ["address", "dsn"]


@on("postgresql", "mysql")
def test_a_jdbc_url_works_with_the_parameters_of_its_own_driver(project, desk, db):
    own = "useSSL=false&serverTimezone=UTC&useUnicode=true&allowPublicKeyRetrieval=true"
    if db.engine == "postgresql":
        own = "currentSchema=sales&ApplicationName=a+b&ssl=false&reWriteBatchedInserts=true"
        db.run("CREATE SCHEMA sales", "SET search_path = sales")
    db.run("CREATE TABLE items AS SELECT 1 AS id")
    url = f"jdbc:{db.engine}://127.0.0.1:{db.port}/{db.name}"
    desk.create("erp", desk.paste(f"{url}?user=app&password={quote_plus(PASSWORD)}&{own}"))
    project.define(
        {"connection": "erp", "query": "SELECT * FROM items"}, {"table": "t", "mode": "overwrite"}
    )
    assert Project(project.path).run("p").activities["a"].output["rows"] == 1


def test_a_secret_does_not_follow_a_pasted_address_to_another_host(desk):
    api = {"type": "http", "url": "https://a.test/v1", "retries": 1, "auth": {"bearer": "${T}"}}
    assert desk.paste("https://a.test/v2", over=api) == api | {"url": "https://a.test/v2"}
    moved = desk.paste("https://b.test", over=api)
    assert moved == {"type": "http", "url": "https://b.test", "retries": 1}

    url = "jdbc:databricks://w.test:443;httpPath=/sql/1.0/warehouses/ab12"
    typed = {"type": "databricks", "token": SECRET}
    for before, is_kept in [({}, True), ({"host": "w.test"}, True), ({"host": "v.test"}, False)]:
        assert ("token" in desk.paste(url, over=typed | before)) == is_kept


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
