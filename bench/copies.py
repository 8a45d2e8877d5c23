"""PostgreSQL into Delta, from a server on the same machine."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path
from urllib.parse import quote

import data
import psycopg
from timing import (
    LAKEWAY,
    ROOT,
    alone,
    peer,
    prepared,
    print_alone_heading,
    print_race_heading,
    race,
    start_afresh,
    time_once,
)

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import servers

_ORDERS = """
    CREATE TABLE orders (
      o_orderkey bigint PRIMARY KEY, o_custkey bigint, o_orderstatus text,
      o_totalprice numeric(15, 2), o_orderdate date, o_orderpriority text, o_clerk text,
      o_shippriority int, o_comment text)"""
_MANY_RUNS = """
import lakeway, psycopg, sys
with psycopg.connect(sys.argv[1], autocommit=True) as database:
    for _ in range(int(sys.argv[2])):
        database.execute(sys.argv[3])
        assert lakeway.Project().run("ticks").status == "succeeded"
"""
_TICK = "INSERT INTO ticks (note) SELECT md5(random()::text) FROM generate_series(1, 100)"
RUN = [LAKEWAY, "run"]


def execute(url: str, statement: str) -> None:
    with psycopg.connect(url, autocommit=True) as database:
        database.execute(statement)


def fill(url: str, scale: int) -> None:
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("DROP TABLE IF EXISTS orders")
        database.execute(_ORDERS)
        for path in sorted(data.orders_as_csv(ROOT, scale).iterdir()):
            statement = "COPY orders FROM STDIN (FORMAT csv, HEADER)"
            with database.cursor().copy(statement) as copy, path.open("rb") as file:
                shutil.copyfileobj(file, copy)
        database.execute("VACUUM ANALYZE orders")


def project(url: str) -> Path:
    files = {"lakeway.yml": json.dumps({"connections": {"db": {"type": "database", "url": url}}})}
    for table, cursor in [("orders", "o_orderkey"), ("ticks", "id")]:
        source = {"connection": "db", "table": table, "watermark": cursor}
        activity = {"type": "copy", "from": source, "to": {"table": table, "mode": "merge"}}
        files[f"pipelines/{table}.yml"] = json.dumps({"activities": {table: activity}})
    return prepared("project", [LAKEWAY, "validate"], files)


def run(runs: int, large: int) -> None:
    with servers.postgresql() as port:
        url = f"postgresql://app:{quote(servers.PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        fill(url, 1)
        start = project(url)
        peers = {way: peer(way, url) for way in ("dlt_connectorx", "bare_connectorx", "bare_adbc")}
        print_race_heading()
        race("PostgreSQL", {"lakeway": [*RUN, "orders"]} | peers, runs, {"lakeway": start})

        print_alone_heading()
        start_afresh(start)
        time_once([*RUN, "orders"])
        alone("A run with nothing new", [*RUN, "orders"], runs, goes_on=True)
        if large:
            fill(url, large)
            alone(f"PostgreSQL at {large} times the size", [*RUN, "orders"], 1, start=start)
        execute(url, "CREATE TABLE ticks (id serial PRIMARY KEY, note text)")
        for number, before in [(10, 9), (1000, 990 - runs)] if large else []:
            time_once([sys.executable, "-c", _MANY_RUNS, url, str(before), _TICK])
            tick = partial(execute, url, _TICK)
            alone(
                f"Run {number:,} of a merge of 100 new rows",
                [*RUN, "ticks"],
                runs,
                goes_on=True,
                before=tick,
            )
