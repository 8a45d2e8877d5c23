"""The studio's bulk load: browsing, samples, table names, uploads and dropped files."""

import os
import socket

import pytest
import yaml
from conftest import eventually
from playwright.sync_api import expect
from systems import cloud, server  # noqa: F401

from studio import add, button, fill, node, save, settings

ORDERS = "id;day;amount\n1;31.01.2026;1,5\n2;01.02.2026;2,5\n"


def look_up(studio, topic, status=200, **body):
    return studio.ask("POST", f"/lookups/{topic}", body, status)


def sample(studio, source, **others):
    return look_up(studio, "sample", settings={"source": source, **others})


def columns(found):
    return {each["name"]: (each["type"], each["cells"]) for each in found["grid"]["columns"]}


def browse(studio, **body):
    return look_up(studio, "folder", **body)["found"]


def names(folder):
    return [each["name"] for each in folder["entries"]]


def upload(studio, name, content, status=200):
    reply = studio.http.post("/api/files/upload", params={"name": name}, content=content)
    assert reply.status_code == status, reply.text
    return reply.json()


def saved(project, name="p"):
    return yaml.safe_load((project.path / "pipelines" / f"{name}.yml").read_text())["activities"]


def drag_file(page, name, content, *events):
    transfer = page.evaluate_handle(
        """([name, content]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([content], name));
            return transfer;
        }""",
        [name, content],
    )
    for event in events:
        page.dispatch_event(".app-bar", event, {"dataTransfer": transfer})


def test_a_sample_follows_the_options_and_writes_nothing(project, studio):
    project.write("in/a.csv", ORDERS)
    found = sample(studio, "in")
    assert (found["format"], found["files"], found["grid"]["is_cut"]) == ("csv", 1, False)
    assert columns(found)["day"] == ("DATE", ["2026-01-31", "2026-02-01"])
    assert not (project.path / "lakehouse").exists()

    project.load("in", "t")
    found = sample(
        studio, ["in"], to="t", options={"delimiter": "|", "header": False}, file_name_column="f"
    )
    assert (list(columns(found)), found["spellings"]) == (["_c0", "f"], {"sep": "delimiter"})
    assert columns(sample(studio, "in", columns={"id": "STRING"}))["id"] == ("STRING", ["1", "2"])
    assert list(columns(sample(studio, "in", format="text"))) == ["value"]

    found = sample(studio, "in", options={"skipRows": "many"})
    assert (found["format"], found["problems"][0]["keys"]) == ("csv", ["skipRows"])
    project.write("bad.csv", "a,b\n1,2\n3,4,5\n")
    assert sample(studio, "bad.csv")["problems"][0]["place"] == "bad.csv, line 3"
    found = sample(studio, "bad.csv", on_bad_rows="quarantine")
    assert columns(found)["a"][1] == ["1"] and found["notes"][0].startswith("1 bad row")
    assert sample(studio, "in/*.json")["why_not"] == "No file matches in/*.json."

    project.write("in/b.csv", "id;other\n3;x\n")
    assert sample(studio, "in")["problems"]
    assert "other" in columns(sample(studio, "in", to={"merge_schema": True}))

    # What lies far in could not be read.
    project.write("long.csv", "a,b\n" + "1234567,1234567\n" * 2_000_000 + "1,2,3\n")
    found = sample(studio, "long.csv")
    assert (len(columns(found)["a"][1]), found["grid"]["is_cut"]) == (50, True)
    for number in range(30):
        project.write(f"many/n={number:02}/a.csv", "a\n1\n" if number < 29 else "a\n1,2\n")
    found = sample(studio, "many")
    assert (found["files"], found["has_more_files"], found["problems"]) == (20, True, [])
    assert list(columns(found)) == ["a", "n"]


def test_templates_are_filled_in_as_far_as_no_run_is_needed(project, studio):
    project.write("lakeway.yml", "environments: {dev: {variables: {landing: in}}}")
    project.write("in/eu/a.csv", ORDERS)
    source, parameters = "{{ vars.landing }}/{{ params.region }}", {"region": {}, "unused": {}}

    def ask(source, **params):
        body = {"settings": {"source": source}, "parameters": parameters, "params": params}
        return look_up(studio, "sample", **body)

    assert ask(source, region="eu")["files"] == 1
    for found, words in [
        (ask(source), "params.region. Give it a value"),
        (ask("{{ item.path }}"), "item, which only a run knows"),
        (ask("{{ activities.a.output.path }}"), "activities, which only a run knows"),
        (ask("{{ vars.later }}"), "If an activity sets it"),
    ]:
        assert words in found["why_not"] and not found["problems"]

    folder = browse(studio, source="{{ vars.landing }}/eu/*.csv")
    assert [each["name"] for each in folder["trail"]] == ["Project", "in", "eu"]
    assert folder["entries"][0]["written"] == "{{ vars.landing }}/eu/a.csv"


def test_only_the_projects_own_files_are_shown(project, studio, tmp_path):
    project.connect()
    project.write(".env", "PASSWORD=hunter22\n")
    project.write("in/a.txt", "fine\n")
    (tmp_path / "outside.txt").write_text("hunter22\n")
    (project.path / "in" / "b.txt").symlink_to(project.path / ".env")
    (project.path / "in" / "c.txt").symlink_to(tmp_path / "outside.txt")
    for source in (".env", "lakeway.yml", "in/b.txt", "in/c.txt", "../outside.txt", "../*.txt"):
        found = sample(studio, source, format="text")
        assert found["grid"] is None and found["problems"][0]["place"] == source
    assert columns(sample(studio, "**", format="text"))["value"][1] == ["fine"]
    assert [names(browse(studio, folder=each)) for each in ("", "in")] == [["in"], ["a.txt"]]
    for folder in ("..", ".lakeway", "nowhere"):
        look_up(studio, "folder", 400, folder=folder)
    studio.ask("POST", "/files/load", {"settings": {"source": "landing/../.env", "to": "t"}}, 400)


def test_odd_paths_and_connections_are_explained(project, studio):
    project.write("in/a{{ x }}{#.csv", ORDERS)
    project.write(os.fsdecode(b"in/caf\xe9.csv"), "")
    [file] = browse(studio, folder="in")["entries"]
    assert sample(studio, file["written"])["files"] == 1
    assert sample(studio, "in")["notes"][0].startswith("Skipped in/caf?.csv")

    (project.path / "loop").symlink_to("loop")
    for source in ("loop", "a\0b"):
        assert sample(studio, source)["problems"][0]["cause"] == "this leads to no file"
    assert sample(studio, [""])["why_not"].startswith("Choose the files")
    assert "no connection 1" in sample(studio, "in", connection=1)["problems"][0]["cause"]
    for topic in ("folder", "tables"):
        look_up(studio, topic, 400, connection="{{ [1] }}", parts={})


@pytest.mark.every_target
def test_volumes_and_tables_of_the_target(project, studio):
    path, catalog = project.put("in/a.csv", ORDERS), project.catalog_name
    assert catalog in names(browse(studio, folder="/Volumes"))
    above = browse(studio, folder=f"/Volumes/{catalog}/default")
    assert (names(above), above["written"]) == (["landing"], None)
    assert browse(studio, source=path)["entries"][0]["path"] == path
    assert columns(sample(studio, path))["amount"] == ("DOUBLE", ["1.5", "2.5"])

    landed = upload(studio, "Orders 2026-03-02.csv", ORDERS)
    assert landed["table"] == "orders"
    body = {"settings": {"source": landed["path"], "to": "raw.orders"}}
    assert [studio.ask("POST", "/files/load", body)["rows"] for _ in range(2)] == [2, 0]

    def levels(**parts):
        return {e["level"]: e for e in look_up(studio, "tables", parts=parts)["found"]}

    found = levels(schema="raw", table="other")
    assert [each["standing"] for each in found.values()] == ["exists", "exists", "new"]
    assert (found["catalog"]["default"], found["table"]["choices"]) == (catalog, ["orders"])
    assert levels(table="{{ 'raw.ORDERS' }}")["table"]["standing"] == "exists"
    assert levels(catalog="other")["catalog"]["standing"] == (
        "new" if project.is_local else "missing"
    )


@pytest.mark.parametrize("cloud", ["s3"], indirect=True)
def test_a_storage_connection_is_browsed_and_sampled_in_part(studio, cloud):  # noqa: F811
    cloud.store.put("in/long.csv", b"a,b\n" + b"1234567,1234567\n" * 1_100_000)
    assert browse(studio)["roots"][-1] == {"name": "cloud", "path": cloud.url}
    [file] = browse(studio, folder=f"{cloud.url}/in")["entries"]
    found = sample(studio, file["written"])
    assert list(columns(found)) == ["a", "b"] and "the first 4 MB" in found["notes"][0]
    assert browse(studio, connection="cloud", source="in")["entries"][0]["path"] == "in/long.csv"


def test_table_names_are_split_and_joined(studio):
    def changed(name, level, text):
        return look_up(studio, "table-name", name=name, change=[level, text])["name"]

    parts = look_up(studio, "table-name", name="{{ vars.c }}.`a.b`.t")["parts"]
    assert parts == {"catalog": "{{ vars.c }}", "schema": "`a.b`", "table": "t"}
    assert changed("t", "catalog", "c") == "c.default.t"
    assert changed("c.s.t", "table", "raw.orders") == "c.raw.orders"
    assert changed("s.t", "table", "{{ params.") == "s.{{ params."
    assert changed("s.t", "table", "") is None


def test_an_upload_replaces_nothing_and_leaves_no_part(project, studio):
    paths = [upload(studio, "a.csv.gz", content)["path"] for content in ("1", "1", "2")]
    assert paths == ["landing/a.csv.gz", "landing/a.csv.gz", "landing/a_2.csv.gz"]
    assert upload(studio, "a{{ x }}.csv", "")["path"] == "landing/a-- x --.csv"
    for name in ("../a.csv", ".env", "", "x" * 300):
        assert "cannot name a file" in upload(studio, name, "1", 400)["problems"][0]["cause"]

    def begin(size):
        url = studio.http.base_url
        connection = socket.create_connection((url.host, url.port))
        connection.sendall(
            f"POST /api/files/upload?name=b.csv HTTP/1.1\r\nHost: {url.host}:{url.port}\r\n"
            f"Authorization: {studio.http.headers['Authorization']}\r\n"
            f"Content-Length: {size}\r\n\r\nid\n".encode()
        )
        return connection

    with begin(studio.ask("GET", "/files/rules")["max_size"] + 1) as connection:
        assert connection.makefile().readline().split()[1] == "400"
    parts = project.path / ".lakeway" / "uploads"
    with begin(1000):
        eventually(lambda: any(parts.iterdir()))
    eventually(lambda: not any(parts.iterdir()))
    assert len(list((project.path / "landing").iterdir())) == 3
    assert (project.path / "landing" / "a.csv.gz").read_text() == "1"


def test_a_load_is_built_with_the_mouse(project, visit):
    project.write("in/orders.csv", ORDERS)
    project.sql("CREATE SCHEMA raw; CREATE TABLE raw.old (id INT)")
    project.pipeline("activities: {}\n")
    page = visit("/pipelines/p")
    add(page, "Bulk load", at=(200, 200))
    expect(page.get_by_role("dialog")).to_have_count(0)
    form, rows = settings(page), page.get_by_role("region", name="Sample")
    expect(rows).to_contain_text("Choose the files")

    button(form, "Browse").click()
    button(page.get_by_role("dialog"), "in").click()
    button(page.get_by_role("dialog"), "orders.csv").click()
    expect(rows).to_contain_text("2026-01-31")
    fill(page, "Separator", ",")
    expect(rows.get_by_role("alert")).to_contain_text("in/orders.csv, line 1")
    form.get_by_label("File type").select_option("text")
    expect(rows).to_contain_text("id;day;amount")
    expect(form.get_by_label("Separator", exact=True)).to_be_hidden()
    form.get_by_label("File type").select_option("")
    expect(rows).to_contain_text("2026-01-31")

    form.get_by_label("Schema", exact=True).click()
    page.get_by_role("option", name="raw").click()
    form.get_by_label("Table", exact=True).click()
    expect(page.get_by_role("option", name="old", exact=True)).to_be_visible()
    fill(page, "Table", "orders")
    expect(form.get_by_text("New", exact=True)).to_be_visible()
    form.get_by_label("Mode", exact=True).select_option("merge")
    form.get_by_label("Key 1", exact=True).click()
    page.get_by_role("option", name="id bigint").click()
    save(page)
    assert saved(project)["load"]["to"] == {"table": "raw.orders", "mode": "merge", "key": ["id"]}

    form.get_by_label("Mode", exact=True).select_option("overwrite")
    expect(form.get_by_label("Key 1", exact=True)).to_be_hidden()
    save(page)
    to = {"table": "raw.orders", "mode": "overwrite"}
    assert saved(project)["load"] == {"type": "load", "source": "in/orders.csv", "to": to}
    assert project.run("p").status == "succeeded"


def test_a_dropped_file_is_loaded_or_added_to_a_pipeline(project, visit):
    page = visit("/monitor")
    expect(page.get_by_label("Environment").first).to_be_visible()
    drag_file(page, "Shop orders.csv", ORDERS, "dragenter")
    expect(page.get_by_text("Drop to load into a table")).to_be_visible()
    drag_file(page, "Shop orders.csv", ORDERS, "drop")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("region", name="Sample")).to_contain_text("2026-01-31")
    expect(dialog.get_by_label("Table", exact=True)).to_have_value("shop_orders")
    dialog.get_by_label("Table", exact=True).fill("raw.orders")
    page.keyboard.press("Enter")
    expect(dialog.get_by_label("Schema", exact=True)).to_have_value("raw")
    dialog.get_by_label("Mode", exact=True).select_option("merge")
    button(dialog, "Load now").click()
    expect(dialog.get_by_text("This is required.")).to_be_visible()
    dialog.get_by_label("Key 1", exact=True).fill("id")
    button(dialog, "Load now").click()
    expect(dialog).to_contain_text("Wrote 2 rows to main.raw.orders")
    assert len(project.rows("raw.orders")) == 2
    button(dialog, "Close").click()

    drag_file(page, "a.csv", ORDERS, "drop")
    button(dialog, "Add to a new pipeline").click()
    expect(node(page, "a")).to_be_visible()
    expect(dialog).to_be_hidden()
    drag_file(page, "a.csv", "id\n3\n", "drop")
    expect(dialog).to_contain_text("Saved as landing/a_2.csv")
    button(dialog, "Add to load_a").click()
    expect(node(page, "a_2")).to_be_visible()
    save(page)
    sources = [each["source"] for each in saved(project, "load_a").values()]
    assert sources == ["landing/a.csv", "landing/a_2.csv"]

    for content in ("id\n3\n", "id\n4\n"):  # A cancel takes back only what the drop has added.
        drag_file(page, "a.csv", content, "drop")
        button(dialog, "Cancel").click()
        expect(dialog).to_be_hidden()
    eventually(lambda: sorted(os.listdir(project.path / "landing"))[1:] == ["a.csv", "a_2.csv"])
