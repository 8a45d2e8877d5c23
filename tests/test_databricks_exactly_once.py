"""The ledger, on the stand-in: faults, kills, overlapping runs, and what a write costs."""

import random
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from conftest import Workspace, counts
from remote import STAGING, connect, sign_in
from systems import on

from lakeway import LakewayError
from lakeway.targets.databricks import ledger, write

LANDING = "/Volumes/main/default/landing"
SAMPLE_TABLES = ("raw.orders", "raw.customers", "raw.products", "mart.revenue")
OWN_COPY = "statements COPY INTO"  # and not its record in the ledger


@pytest.fixture
def runs_on():
    return "prod"


def leftovers(standin):
    tables = standin.execute("SHOW TABLES IN lakeway")["tableName"].to_pylist()
    return standin.files(STAGING) + [name for name in tables if name.startswith("staged_")]


def on_another_machine(project, tmp_path):
    shutil.copytree(project.path, tmp_path / "other", ignore=shutil.ignore_patterns(".lakeway"))
    return Workspace(tmp_path / "other")


@pytest.mark.parametrize(
    ("fault", "match"),
    [
        (None, ""),
        ("429", "POST"),
        ("503", "POST"),
        ("429", "^(GET|PUT|DELETE) /api"),
        ("503", "^(GET|PUT|DELETE) /api"),
        ("500", " /api"),
        ("drop_before", "POST /api"),
        ("drop_after", "POST /api"),
        ("drop_after", "^(GET|PUT|DELETE) /api"),
        ("conflict", "POST /api"),
        ("expired_link", ""),
        ("expired_token", " /api"),
        ("slow start", ""),
        ("empty pages", ""),
    ],
)
def test_the_sample_gives_the_same_tables_on_both_targets(
    tmp_path, standin, monkeypatch, fault, match
):
    monkeypatch.setattr("databricks.sdk.clock.RealClock.sleep", lambda *_: None)
    credentials = {"client_id": standin.client_id, "client_secret": standin.client_secret}
    for key, value in (sign_in(standin) | credentials).items():
        if key != "token":
            monkeypatch.setenv(f"DATABRICKS_{key.upper()}", value)
    folder = Workspace.init(tmp_path / "shop").path
    text = (folder / "lakeway.yml").read_text()
    (folder / "lakeway.yml").write_text(
        f"landing: {LANDING}".join(text.rsplit("landing: landing", 1))
    )
    dev, prod = Workspace(folder, "dev"), Workspace(folder, "prod")
    standin.empty_pages, standin.start_seconds = (
        fault == "empty pages",
        0.5 * (fault == "slow start"),
    )
    if fault and " " not in fault:
        # Activities that run side by side share a token, and each sees it expire.
        standin.inject(fault, match, times=None, every=12 if fault == "expired_token" else 3)
    for _ in range(2):
        for file in (folder / "landing").rglob("*.*"):
            standin.put(f"{LANDING}/{file.relative_to(folder / 'landing')}", file.read_bytes())
        runs = [each.run("daily").activities for each in (dev, prod)]
        assert [each.error for each in runs[1].values()] == [None] * 4
        for name in ("orders", "customers", "products"):
            assert counts(runs[1][name].output) == counts(runs[0][name].output)
        assert runs[1]["revenue"].output["sinks"] == runs[0]["revenue"].output["sinks"]
        for table in SAMPLE_TABLES:
            assert (prod.types(table), prod.rows(table)) == (dev.types(table), dev.rows(table))
        dev.write("landing/orders/3.csv", "order_id,customer_id,status,amount,A b\n9,1,paid,5,x")
        with closing(sqlite3.connect(folder / "erp.db", isolation_level=None)) as erp:
            erp.execute("UPDATE products SET name = 'x', updated_at = '2026-04-01 10:00:00'")
    assert leftovers(standin) == []
    assert not fault or " " in fault or standin.injected[fault]


def test_the_sample_runs_unchanged_from_the_command_line(tmp_path, standin, monkeypatch):
    for key, value in sign_in(standin).items():
        monkeypatch.setenv(f"DATABRICKS_{key.upper()}", value)
    project, query = Workspace.init(tmp_path / "shop"), "SELECT * FROM mart.revenue ORDER BY 1"
    reports = []
    for env in ("dev", "prod"):
        project.cli("run", "daily", "--env", env)
        reports.append(project.cli("sql", query, "--env", env).stdout)
    assert reports[0] == reports[1] and "Norway" in reports[0]
    assert "raw.products" in project.cli("state", "show", "--env", "prod").stdout


WAYS = {
    "append": ("", {}),
    "merge": ("", {"mode": "merge", "key": "id", "order_by": "v", "delete_when": "v < 0"}),
    "scd2": ("", {"mode": "scd2", "key": "id"}),
    "replace": ("", {"replace_by": "id"}),
    "in place": (f"{LANDING}/", {}),
    "forced": (f"{LANDING}/", {}),
    "batches": ("", {}),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_run_that_is_cut_off_at_any_statement_leaves_each_row_once(project, standin, way):
    """From one statement on, nothing gets through and no reply comes back."""
    folder, settings = WAYS[way]
    if way == "batches":
        connect(project, sign_in(standin))

    def load(number):
        project.write(f"{number}.csv", text := f"id,v,c{number}\n{number},1,x\n")
        if folder and not standin.files(f"{LANDING}/{number}.csv"):
            standin.put(f"{LANDING}/{number}.csv", text.encode())
        project.load(f"{folder}{number}.csv", "t", merge_schema=True, **settings)

    load(0)
    if way == "forced":  # COPY INTO still knows the files that the state has forgotten.
        for number in range(1, 15):
            load(number)
        project.sql("DELETE FROM t WHERE id > 0")
        project.reset_state("t")
    for number in range(1, 30):
        standin.inject("drop_after", "POST /api", skip=number - 1)
        standin.inject("drop_before", "POST /api", skip=number - 1, times=None)
        before = standin.injected["drop_after"]
        try:
            load(number)
        except LakewayError as error:
            assert "unknown" in str(error)
        standin.clear_faults()
        load(number)
        assert project.rows("SELECT id FROM t ORDER BY id") == [(n,) for n in range(number + 1)]
        if standin.injected["drop_after"] == before:
            break
    assert 6 < number < 29 and leftovers(standin) == []


@pytest.mark.parametrize("when", ["before", "after"])
def test_another_machine_finishes_a_killed_run(project, standin, tmp_path, when):
    project.load_text("id\n1", "in/1.csv")
    project.write("in/2.csv", "id\n2")
    processes = []
    standin.hook("^COPY INTO", lambda: processes and processes.pop().kill(), when)
    processes.append(process := project.start_cli("load", "in", "t"))
    assert process.wait(60) == -9
    other = on_another_machine(project, tmp_path)
    other.write("in/3.csv", "id\n3")
    with ThreadPoolExecutor() as pool:
        loading = pool.submit(other.load, "in", "t")
        with pytest.raises(TimeoutError):  # It cannot know that the holder is dead.
            loading.result(1)
        standin.execute("UPDATE lakeway.ledger SET held_until = TIMESTAMP '2026-01-01'")
        assert loading.result(60).files_loaded == 1
    assert (project.rows(), leftovers(standin)) == ([(1,), (2,), (3,)], [])


def test_on_the_same_machine_a_killed_run_is_not_waited_for(project, standin):
    project.write("in/1.csv", "id\n1")
    standin.inject("hang", OWN_COPY)
    process = project.start_cli("load", "in", "t")
    while not standin.injected["hang"]:
        assert process.poll() is None
    process.kill()
    process.wait()
    project.load("in", "t")
    standin.release()
    assert project.rows() == [(1,)]


@pytest.mark.parametrize("mode", ["append", "merge"])
@pytest.mark.parametrize("staging", [{"staging": STAGING}, {}])
@on("sqlite")
def test_overlapping_runs_double_no_row(project, standin, db, mode, staging):
    connect(project, sign_in(standin) | staging)
    db.run("CREATE TABLE orders (id INTEGER PRIMARY KEY)")
    project.define(
        {"connection": "db", "table": "orders", "watermark": "id"}, {"table": "t", "mode": mode}
    )
    for first in (1, 3):
        db.run(f"INSERT INTO orders VALUES ({first}), ({first + 1})")
        gate = threading.Barrier(3)

        def run(_, gate=gate):
            gate.wait()
            return Workspace(project.path).run("p").activities["a"]

        with ThreadPoolExecutor(3) as pool:
            results = list(pool.map(run, range(3)))
        assert [each.error for each in results] == [None] * 3
        assert sum(each.output["rows"] for each in results) == 2
    assert (project.rows(), leftovers(standin)) == ([(1,), (2,), (3,), (4,)], [])


def test_a_long_write_renews_its_lease(project, standin, monkeypatch):
    monkeypatch.setattr("lakeway.targets.databricks.lease.LEASE_SECONDS", 0.2)
    renewed = threading.Event()
    standin.hook("SET held_until = current_timestamp", renewed.set, "after")
    standin.hook("^COPY INTO", lambda: renewed.wait(30))
    project.load_text("a\n1")
    assert renewed.is_set()
    assert project.value("SELECT held_until FROM lakeway.ledger WHERE status = 'done'") is None


def test_a_write_that_fails_leaves_nothing(project, standin):
    standin.inject("denied", OWN_COPY)
    with pytest.raises(LakewayError, match="INSUFFICIENT_PERMISSIONS.*grants"):
        project.load_text("a\n1")
    assert (project.has_table(), leftovers(standin)) == (False, [])
    assert project.load_text("a\n1").rows == 1


def test_a_large_state_spans_rows_and_entries(project, standin, monkeypatch):
    monkeypatch.setattr(ledger, "_PART_LENGTH", 9000)
    for numbers in (range(250), [250], [251]):
        for number in numbers:
            project.write(f"in/{number}.csv", f"a\n{number}")
        assert project.load("in", "t").files_loaded == len(numbers)
    assert len(project.state("t")) == 252
    parts = "SELECT count(*) FROM lakeway.ledger GROUP BY revision ORDER BY revision"
    assert project.rows(parts)[-3:] == [(3,), (1,), (1,)]


STEPS = [
    *[{}, {}, {}, {"force": True}, {"mode": "overwrite"}, {"mode": "merge", "key": "id"}],
    *["RESTORE", "RESTORE", "TRUNCATE TABLE t", "DROP TABLE t", "DELETE FROM t WHERE id < 5"],
    *[Workspace.reset_state, Workspace.keep_state],
]


@pytest.mark.parametrize("seed", range(6))
def test_random_steps_leave_the_same_rows_and_state_as_locally(project, standin, tmp_path, seed):
    draw, local, versions = random.Random(seed), Workspace(tmp_path), []
    local.sql("CREATE VOLUME landing")
    folder = draw.choice(["in", LANDING])

    def outcome(each, step, number):
        try:
            if isinstance(step, dict):
                return each.load(folder, "t", **step).files_loaded
            if step == "RESTORE":
                step = f"RESTORE TABLE t TO VERSION AS OF {versions[number][each is project]}"
            each.sql(step) if isinstance(step, str) else step(each, "t")
        except LakewayError as error:
            return str(error)

    for number in range(16):
        step = draw.choice(STEPS) if versions else {}
        name, text = f"{number}.csv", f"id\n{number}\n"
        standin.put(f"{LANDING}/{name}", text.encode())
        local.write(f"lakehouse/main/default/landing.volume/{name}", text)
        earlier = draw.randrange(len(versions) or 1)
        for each in (local, project):
            each.write(f"in/{name}", text)
        assert outcome(project, step, earlier) == outcome(local, step, earlier)
        if step == "DROP TABLE t":
            versions.clear()
            continue
        versions.append((local.version(), project.version()))
        assert project.state("t")["file"] == local.state("t")["file"]
        assert project.rows() == local.rows()


@pytest.mark.parametrize("rows", [10, 20_000])
@on("sqlite")
def test_the_statements_of_a_merge_do_not_grow_with_its_rows(project, standin, db, rows):
    db.run("CREATE TABLE orders (id INTEGER PRIMARY KEY, at INT, unfilled)")
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {rows})"
    db.run(f"{numbers} INSERT INTO orders SELECT i, i / 3, NULL FROM n")

    def copy():
        before = len(standin.statements)
        source = {"connection": "db", "table": "orders", "watermark": "at"}
        output = project.copy(source, {"table": "t", "mode": "merge"})
        return counts(output), len(standin.statements) - before

    copy()
    assert copy() == ((0, 0, 0), 2)
    db.run(f"UPDATE orders SET at = at + {rows} WHERE id % 2 = 0")
    assert copy() == ((0, rows // 2, 0), 6)
    assert copy() == ((0, 0, 0), 2)
    db.run(f"UPDATE orders SET unfilled = 1 WHERE id = {rows}")  # at the watermark
    assert copy()[0] == (0, 1, 0)


@on("sqlite")
def test_rows_are_uploaded_while_the_source_is_read(project, standin, db, monkeypatch):
    from lakeway.connectors.databases.sqlite import Sqlite
    from lakeway.formats import parquet, parquet_writer

    monkeypatch.setattr(write, "STAGED_FILE_SIZE", 1)
    monkeypatch.setattr(parquet, "MIN_SIZE_TO_ADOPT", 1)
    monkeypatch.setattr(parquet_writer, "ROW_GROUP_ROWS", 1)
    db.run("CREATE TABLE orders (id INTEGER)")
    db.run(f"INSERT INTO orders VALUES {', '.join(f'({n})' for n in range(300))}")
    batches = Sqlite.batches

    def slow_batches(*arguments):
        for batch in batches(*arguments):
            yield batch
            for _ in range(3000):
                if standin.files(STAGING):
                    break
                threading.Event().wait(0.01)
            assert standin.files(STAGING)

    monkeypatch.setattr(Sqlite, "batches", slow_batches)
    assert project.copy({"connection": "db", "table": "orders", "watermark": "id"})["rows"] == 300
    assert sum(each.method == "PUT" for each in standin.requests) == 2


def test_batches_hold_batch_size_rows_and_stay_within_the_limit(project, standin, monkeypatch):
    connect(project, sign_in(standin))
    rows = [{"id": n, "a text": "x" * 100} for n in range(120)]

    def batches(**settings):
        before = len(standin.statements)
        project.write_rows(rows, mode="merge", key="id", **settings)
        return [each for each in standin.statements[before:] if "FROM VALUES" in each]

    assert [each.count("'xxx") for each in batches(batch_size=50)] == [50, 50, 20]
    monkeypatch.setattr("lakeway.targets.databricks.staging.MAX_STATEMENT_BYTES", 5000)
    assert 4800 < max(len(each) for each in batches()) <= 5000
    assert (len(project.rows()), leftovers(standin)) == (120, [])


@pytest.mark.parametrize(
    "settings", [[], ["--mode", "merge", "--key", "a"], ["--mode", "overwrite"]]
)
@pytest.mark.parametrize("staging", [{"staging": STAGING}, {}])
def test_a_dry_run_prints_the_sql_and_sends_no_write(project, standin, settings, staging):
    connect(project, sign_in(standin) | staging)
    project.load_text("a\n1", "1.csv")
    project.write("2.csv", "a,b c\n2,x\n2,x")
    before = len(standin.requests)
    done = project.cli("load", "2.csv", "t", "--dry-run", "--merge-schema", *settings)
    assert "`main`.`default`.`t`" in done.stdout and "Nothing written" in done.stderr
    assert done.stdout.startswith(("ALTER", "CREATE")) and done.stdout.endswith(";\n\n")
    sent = [each.sql or each.method for each in standin.requests[before:]]
    assert all(each.startswith(("GET", "SELECT", "DESCRIBE")) for each in sent)


def test_a_dry_run_of_a_pipeline_writes_nowhere(tmp_path, standin, monkeypatch):
    for key, value in sign_in(standin).items():
        monkeypatch.setenv(f"DATABRICKS_{key.upper()}", value)
    project = Workspace.init(tmp_path / "shop")
    more = """
  out: {type: copy, from: {connection: erp, table: products}, to: {path: out, mode: append}}
  purge: {type: sql, connection: erp, sql: DELETE FROM products}"""
    project.write("pipelines/daily.yml", (project.path / "pipelines/daily.yml").read_text() + more)
    before = (project.path / "erp.db").read_bytes()
    out = project.cli("run", "daily", "--env", "prod", "--dry-run").stdout
    wanted = ("COPY INTO", "INSERT OVERWRITE", "not there yet", "DELETE FROM products")
    assert [each for each in wanted if each not in out] == []
    assert all((each.sql or each.method).startswith(("GET", "SELECT")) for each in standin.requests)
    assert ((project.path / "erp.db").read_bytes(), (project.path / "out").exists()) == (
        before,
        False,
    )
    assert (
        "load --validate"
        in project.cli("load", "landing/orders", "t", "--dry-run", status=2).stderr
    )
