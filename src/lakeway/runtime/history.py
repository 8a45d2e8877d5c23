"""The runs of a project, in SQLite. Secrets are masked on the way in."""

import datetime as dt
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from filelock import BaseFileLock, FileLock, Timeout

from lakeway.core import values
from lakeway.core.errors import LakewayError, UsageError
from lakeway.core.journal import Kind
from lakeway.core.secrets import redact
from lakeway.core.stored import private_folder
from lakeway.core.wording import encodable
from lakeway.lakehouse.sandbox.report import Changes
from lakeway.runtime.records import ACTIVE, WRITES_FOR_REAL, ActivityRun, Memo, Options, Run, now

FORMAT_VERSION = 1
DIED = "its process ended before the run did"

_IS_ACTIVE = f"status IN {ACTIVE}"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS runs (
  id TEXT PRIMARY KEY, pipeline TEXT, environment TEXT, mode TEXT, status TEXT, error TEXT,
  started REAL, began REAL, ended REAL, ticket INTEGER, request TEXT,
  params TEXT, options TEXT, changes TEXT);
CREATE INDEX IF NOT EXISTS by_start ON runs (started);
CREATE INDEX IF NOT EXISTS by_end ON runs (mode, ended);
CREATE INDEX IF NOT EXISTS active ON runs (ticket) WHERE {_IS_ACTIVE};
CREATE TABLE IF NOT EXISTS activities (
  run TEXT REFERENCES runs ON DELETE CASCADE, name TEXT, position TEXT, type TEXT, status TEXT,
  error TEXT, started REAL, seconds REAL, attempts INTEGER, inputs TEXT, output TEXT, memo TEXT,
  item TEXT, PRIMARY KEY (run, name));
CREATE TABLE IF NOT EXISTS events (
  run TEXT REFERENCES runs ON DELETE CASCADE, activity TEXT, time REAL, kind TEXT, text TEXT);
CREATE INDEX IF NOT EXISTS by_run ON events (run);
PRAGMA user_version = {FORMAT_VERSION};
"""
_NEXT_TICKET = f"(SELECT coalesce(max(ticket), 0) + 1 FROM runs WHERE {_IS_ACTIVE})"
_PLAIN_FIELDS = ("type", "status", "error", "seconds", "attempts", "item")
_MAX_ROWS = 2**62
_LISTED = "id, pipeline, environment, mode, status, error, started, ended"


class History:
    """A run holds a file lock while it is active, so one whose lock is free has died."""

    def __init__(self, project: Path) -> None:
        self.folder = private_folder(project)
        self._file = self.folder / "history.db"
        self._mutex = threading.Lock()
        with self._errors():
            self._database = sqlite3.connect(
                self._file, timeout=60, isolation_level=None, check_same_thread=False
            )
        weakref.finalize(self, self._database.close)
        self._database.row_factory = sqlite3.Row
        [[version]] = self._run("PRAGMA user_version")
        if version > FORMAT_VERSION:
            cause = "a later version of Lakeway wrote this history"
            raise LakewayError(cause, place=str(self._file), remedy="Upgrade Lakeway.")
        if not version:
            self._create()
        self._run("PRAGMA synchronous = NORMAL")
        self._run("PRAGMA foreign_keys = ON")

    def sandbox_folder(self, run: str) -> Path:
        return self.folder / "sandboxes" / run

    def lock(self, run: str) -> BaseFileLock:
        return FileLock(self.folder / "running" / run, thread_local=False)

    def add(self, run: Run, options: Options) -> None:
        self._run(
            "INSERT INTO runs (id, pipeline, environment, mode, status, started, params, options, "
            f"ticket) VALUES (?, ?, ?, ?, 'running', ?, ?, ?, {_NEXT_TICKET})",
            *(run.id, run.pipeline, run.environment, run.mode, run.started.timestamp()),
            *(_stored(run.params), values.dumps(vars(options))),
        )

    def reopen(self, run: str) -> None:
        self._run(
            "UPDATE runs SET status = 'running', error = NULL, ended = NULL, request = NULL, "
            f"ticket = {_NEXT_TICKET} WHERE id = ?",
            run,
        )

    def begin(self, run: str) -> None:
        """Its wait in the queue is over."""
        self._run("UPDATE runs SET began = coalesce(began, ?) WHERE id = ?", now().timestamp(), run)

    def update(self, run: Run) -> None:
        self._run(
            "UPDATE runs SET status = ?, error = ?, ended = ?, changes = ? WHERE id = ?",
            *(run.status, run.error and redact(run.error), run.ended and run.ended.timestamp()),
            *(run.changes and _stored(run.changes.as_values()), run.id),
        )

    def save(self, run: str, name: str, position: str, each: ActivityRun, memo: Memo) -> None:
        passed_on = values.masked({"activities": memo.activities, "assigned": memo.assigned})
        row = {
            "run": run,
            "name": name,
            "position": position,
            "memo": values.dumps(vars(memo) | passed_on),
            **{key: getattr(each, key) for key in _PLAIN_FIELDS},
            "error": each.error and redact(each.error),
            "started": each.started and each.started.timestamp(),
            "inputs": _stored(each.inputs),
            "output": _stored(each.output),
        }
        marks = ", ".join("?" * len(row))
        self._run(f"REPLACE INTO activities ({', '.join(row)}) VALUES ({marks})", *row.values())

    def note(self, run: str, activity: str, kind: Kind, text: str) -> None:
        row = (run, activity, now().timestamp(), kind, redact(text))
        self._run("INSERT INTO events VALUES (?, ?, ?, ?, ?)", *row)

    def request_cancel(self, run: str) -> None:
        self._run(f"UPDATE runs SET request = 'cancel' WHERE id = ? AND {_IS_ACTIVE}", run)

    def is_cancel_requested(self, run: str) -> bool:
        return bool(self._run("SELECT 1 FROM runs WHERE id = ? AND request = 'cancel'", run))

    def ahead_of(self, run: Run) -> str | None:
        """An active run that writes the same pipeline's real tables, and came first."""
        self._bury_the_dead()
        found = self._run(
            f"SELECT id FROM runs WHERE {_IS_ACTIVE} AND pipeline = ? AND environment = ? "
            f"AND mode IN {WRITES_FOR_REAL} AND ticket < (SELECT ticket FROM runs WHERE id = ?)",
            *(run.pipeline, run.environment, run.id),
        )
        return found[0]["id"] if found else None

    def listed(self, limit: int, **wanted: str | None) -> list[dict[str, Any]]:
        """The latest first."""
        self._bury_the_dead()
        given = {column: value for column, value in wanted.items() if value}
        where = " AND ".join(f"{column} = ?" for column in given) or "TRUE"
        query = f"SELECT {_LISTED} FROM runs WHERE {where} ORDER BY started DESC LIMIT ?"
        return [
            dict(row) | _times(row)
            for row in self._run(query, *given.values(), min(limit, _MAX_ROWS))
        ]

    def find(self, name: str, pipeline: str | None = None) -> str:
        """The id of the run that an id, the end of one, or `last` stands for.

        With a `pipeline`, `last` is its last real run.
        """
        latest = "SELECT id FROM runs WHERE {} ORDER BY started DESC LIMIT {}".format
        if name.lower() != "last":
            found = self._run(latest("id = ?", 1), name)
            found = found or self._run(latest("substr(id, -length(?1)) = ?1", 2), name)
        elif pipeline:
            found = self._run(latest(f"pipeline = ? AND mode IN {WRITES_FOR_REAL}", 1), pipeline)
        else:
            found = self._run(latest("TRUE", 1))
        if not found and pipeline and name.lower() == "last":
            raise UsageError(f"{pipeline} has had no real run", remedy="Name a run by its id.")
        if len(found) != 1:
            cause = f"several runs end with {name}" if found else f"there is no run {name}"
            raise UsageError(cause, remedy="`lakeway runs list` shows their ids.")
        return str(found[0]["id"])

    def head(self, run: str) -> Run:
        """Without its activities."""
        self._bury_the_dead()
        [row] = self._run(f"SELECT {_LISTED}, params, changes FROM runs WHERE id = ?", run)
        changes = row["changes"] and Changes.from_values(values.loads(row["changes"]))
        params = values.loads(row["params"])
        fields: dict[str, Any] = dict(row) | _times(row) | {"params": params, "changes": changes}
        return Run(**fields)

    def read(self, run: str) -> Run:
        found = self.head(run)
        for row in self._run("SELECT * FROM activities WHERE run = ? ORDER BY position", run):
            record = found.activities[row["name"]] = ActivityRun(
                **{key: row[key] for key in _PLAIN_FIELDS},
                started=_time(row["started"]),
                inputs=values.loads(row["inputs"]),
                output=values.loads(row["output"]),
            )
            if record.status in ACTIVE and record.started:
                record.seconds = round((now() - record.started).total_seconds(), 3)
        for row in self._run("SELECT * FROM events WHERE run = ? ORDER BY rowid", run):
            if each := found.activities.get(row["activity"]):
                getattr(each, row["kind"]).append(row["text"])
        return found

    def options(self, run: str) -> tuple[Options, dt.datetime]:
        """And when its work began."""
        [row] = self._run("SELECT options, coalesce(began, started) FROM runs WHERE id = ?", run)
        return Options(**values.loads(row[0])), cast(dt.datetime, _time(row[1]))

    def memos(self, run: str) -> dict[str, tuple[str, Memo]]:
        """With each activity's position."""
        rows = self._run("SELECT name, position, memo FROM activities WHERE run = ?", run)
        return {name: (at, Memo(**values.loads(memo))) for name, at, memo in rows}

    def ended_before(self, time: dt.datetime, modes: Sequence[str]) -> list[dict[str, Any]]:
        self._bury_the_dead()
        marks = ", ".join("?" * len(modes))
        query = f"SELECT id, environment FROM runs WHERE mode IN ({marks}) AND ended < ?"
        return list(map(dict, self._run(query, *modes, time.timestamp())))

    def forget(self, run: str) -> None:
        self._run(f"DELETE FROM runs WHERE id = ? AND NOT {_IS_ACTIVE}", run)
        Path(self.lock(run).lock_file).unlink(missing_ok=True)

    def _bury_the_dead(self) -> None:
        for [run] in self._run(f"SELECT id FROM runs WHERE {_IS_ACTIVE}"):
            try:
                with self.lock(run).acquire(timeout=0):
                    self._run(
                        "UPDATE activities SET status = 'failed', error = ? "
                        f"WHERE run = ? AND {_IS_ACTIVE}",
                        *(DIED, run),
                    )
                    self._run(
                        "UPDATE runs SET status = 'failed', error = ?1, ended = coalesce("
                        "(SELECT max(started + seconds) FROM activities WHERE run = ?2), started) "
                        f"WHERE id = ?2 AND {_IS_ACTIVE}",
                        *(DIED, run),
                    )
            except Timeout:
                continue

    def _create(self) -> None:
        # SQLite does not wait for another process that is turning on the same journal.
        with FileLock(self.folder / "running" / "creation"), self._errors():
            self._database.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {_SCHEMA} COMMIT;")

    def _run(self, sql: str, *arguments: object) -> list[sqlite3.Row]:
        with self._mutex, self._errors():
            texts = (encodable(each) if isinstance(each, str) else each for each in arguments)
            return self._database.execute(sql, tuple(texts)).fetchall()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            remedy = "Check the free space. If the file is damaged, move it away: no table is lost."
            raise LakewayError(str(error), place=str(self._file), remedy=remedy) from None


def _stored(value: Any) -> str:
    return values.dumps(values.masked(value))


def _time(seconds: float | None) -> dt.datetime | None:
    return None if seconds is None else dt.datetime.fromtimestamp(seconds, dt.UTC)


def _times(row: sqlite3.Row) -> dict[str, Any]:
    return {key: _time(row[key]) for key in ("started", "ended")}
