"""After random inserts, updates, deletes, kills and reruns, a destination equals its source."""

import csv
import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from test_exactly_once import KILLER

CURSOR = {"connection": "db", "table": "s", "watermark": "at", "lookback": 3}
CHANGES = {"connection": "db", "table": "s", "changes": True, "max_delete_share": 1}
KEYS = CURSOR | {"deletes": "keys", "max_delete_share": 1}
EVENTS = {"connection": "db", "table": "events", "watermark": "seq"}
SINK = {"connection": "sink", "table": "t"}
# The source, the destination, and what happens to the source's rows.
MODES = {
    "append": (CURSOR, {"table": "t"}, "I"),
    "overwrite": ({"connection": "db", "table": "s"}, {"table": "t", "mode": "overwrite"}, "IUD"),
    "merge": (KEYS, {"table": "t", "mode": "merge", "partition_by": "v"}, "IUD"),
    "changes": (CHANGES, {"table": "t", "mode": "merge"}, "IUD"),
    "events": (
        EVENTS,
        {"table": "t", "mode": "merge", "key": "id", "order_by": "seq", "delete_when": "gone = 1"},
        "IUD",
    ),
    "delete": (EVENTS | {"table": "deletes"}, {"table": "t", "mode": "delete", "key": "id"}, "D"),
    "replace_by": ({"connection": "db", "table": "s"}, {"table": "t", "replace_by": "id"}, "IU"),
    "scd2": (KEYS, {"table": "t", "mode": "scd2"}, "IUD"),
    "scd2 changes": (CHANGES, {"table": "t", "mode": "scd2"}, "IUD"),
    "folder": (CURSOR, {"path": "out", "format": "csv"}, "I"),
    "database append": (CURSOR, SINK, "I"),
    "database merge": (CURSOR, SINK | {"mode": "merge"}, "IU"),
}


class Source:
    def __init__(self, db, chance):
        self.db, self.chance, self.clock, self.next_id = db, chance, 0, 0
        db.run(
            "CREATE TABLE s (id INT PRIMARY KEY, v INT, at INT)",
            "CREATE TABLE events (seq INTEGER PRIMARY KEY, id INT, v INT, at INT, gone INT)",
            "CREATE VIEW deletes AS SELECT seq, id FROM events WHERE gone",
        )
        self.change("I", 40)

    def change(self, kinds, count):
        for kind in self.chance.choices(kinds, k=count):
            self.clock += self.chance.choice([0, 0, 1])  # Many rows tie.
            late = self.clock - self.chance.randrange(3) if kind == "I" else self.clock
            at = "NULL" if kind == "I" and self.chance.random() < 0.1 else late
            id_ = self.next_id = self.next_id + 1
            if kind != "I":
                [id_] = self.chance.choice(self.db.rows("SELECT id FROM s ORDER BY id"))
            values = f"{id_}, {self.chance.randrange(3)}, {at}"
            self.db.run(
                f"DELETE FROM s WHERE id = {id_}"
                if kind == "D"
                else f"REPLACE INTO s VALUES ({values})",
                f"INSERT INTO events VALUES (NULL, {values}, {kind == 'D'})",
            )


def arrived(project, mode):
    if mode == "folder":
        lines = [
            line
            for path in project.path.glob("out/*.csv")
            for line in path.read_text().splitlines()[1:]
        ]
        return sorted(
            tuple(int(cell) if cell else None for cell in row) for row in csv.reader(lines)
        )
    if mode.startswith("database"):
        with closing(sqlite3.connect(project.path / "sink.db")) as sink:
            return sink.execute("SELECT * FROM t ORDER BY id").fetchall()
    where = "WHERE is_current" if mode.startswith("scd2") else ""
    return project.rows(f"SELECT id, v, at FROM t {where} ORDER BY id")


def run_until(project, step):
    """Whether the run was killed, just before that change to the disk."""
    command = [sys.executable, "-B", "-c", KILLER, str(step), "run", "p"]
    process = subprocess.run(command, cwd=project.path, capture_output=True, text=True)
    assert process.returncode in (0, -signal.SIGKILL), process.stderr
    return process.returncode != 0


@pytest.mark.parametrize("mode", MODES)
def test_random_changes_and_kills(project, db, mode):
    chance, (source, to, kinds) = random.Random(mode), MODES[mode]
    project.connect(sink={"type": "database", "url": "sqlite:///sink.db"})
    rows, kills = Source(db, chance), 0
    if mode == "delete":
        project.copy({"connection": "db", "table": "s"}, {"table": "t", "mode": "append"})
    project.define(source, to)
    for _ in range(4):
        for _ in range(2):
            rows.change(kinds, 4)
            kills += run_until(project, chance.randrange(1, 16))
        project.copy(source, to)
        assert arrived(project, mode) == db.rows("s")
    assert kills


@pytest.mark.parametrize("mode", ["merge", "folder", "database append"])
def test_a_kill_before_each_change_to_the_disk(project, db, mode):
    source, to, kinds = MODES[mode]
    project.connect(sink={"type": "database", "url": "sqlite:///sink.db"})
    rows = Source(db, random.Random(1))
    project.copy(source, to)
    for step in range(1, 100):
        rows.change(kinds, 3)
        was_killed = run_until(project, step)
        project.copy(source, to)
        assert arrived(project, mode) == db.rows("s")
        if not was_killed:
            break
    assert step > 8 and not was_killed


def test_runs_that_overlap_double_nothing(project, db):
    Source(db, random.Random(2))
    project.define(CURSOR)
    processes = [project.start_cli("run", "p") for _ in range(3)]
    assert [each.communicate() and each.returncode for each in processes] == [0, 0, 0]
    assert arrived(project, "append") == db.rows("s")
