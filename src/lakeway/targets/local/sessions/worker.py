"""A session's process: python -m lakeway.targets.local.sessions.worker FOLDER COMPUTE [OWNER].

It takes one query on each connection, from whoever can read the key in its private folder.
"""

import json
import os
import secrets
import shutil
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from pathlib import Path

from filelock import FileLock

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError
from lakeway.targets.local.compute import Compute
from lakeway.targets.local.engine import Engine
from lakeway.targets.local.sessions.sessions import ALIVE, FACTS, USED, Session

_GRACE_SECONDS = 0.2
_CANCELLED = threading.Event()


def main() -> None:
    folder, settings = Path(sys.argv[1]), json.loads(sys.argv[2])
    compute, key = Compute.parse(settings), secrets.token_hex()
    engine, answers = Engine(compute), set[Future[None]]()
    engine.query("SELECT 1").read_all()

    def serve() -> None:
        while True:
            with suppress(AuthenticationError, EOFError, ConnectionError):
                connection = listener.accept()
                (folder / USED).touch()
                answers.add(answer := interrupts.start(partial(_answer, connection, engine)))
                answer.add_done_callback(answers.discard)

    with (
        FileLock(folder / ALIVE, timeout=5),
        Listener(backlog=64, authkey=key.encode()) as listener,
    ):
        facts = {"address": listener.address, "key": key, "pid": os.getpid(), "compute": settings}
        (folder / USED).touch()
        (draft := folder / "draft").write_text(json.dumps(facts))
        draft.replace(folder / FACTS)
        interrupts.start(serve)
        session, ttl = Session(folder, facts), compute.ttl.total_seconds()
        while (folder / FACTS).exists() and session.idle_seconds < ttl and not _is_orphaned():
            if answers:
                (folder / USED).touch()
            elif _is_still_working() and not answers:
                os.execv(sys.executable, sys.orig_argv)
            time.sleep(interrupts.LOOK_SECONDS)
        (folder / FACTS).unlink(missing_ok=True)
        shutil.rmtree(session.cache, ignore_errors=True)
    os._exit(0)  # A query may still be running.


def _is_orphaned() -> bool:
    return any(int(owner) != os.getppid() for owner in sys.argv[3:])


def _is_still_working() -> bool:
    """The engine does not stop every query that is cancelled. Only a new process ends those."""
    if not _CANCELLED.is_set():
        return False
    _CANCELLED.clear()
    time.sleep(_GRACE_SECONDS)
    before = time.process_time()
    time.sleep(_GRACE_SECONDS)
    return time.process_time() - before > _GRACE_SECONDS / 10


def _answer(connection: Connection, engine: Engine) -> None:
    """Sends the schema, each batch, and then None. The client cancels by hanging up."""
    stop = interrupts.Stop()
    with connection, suppress(OSError, EOFError, KeyboardInterrupt), stop.governing():
        sql = connection.recv()
        hung_up = interrupts.start(lambda: connection.poll(None))
        hung_up.add_done_callback(lambda _: stop.request())
        try:
            rows = engine.query(sql)
            connection.send(rows.schema)
            for batch in rows:
                connection.send(batch.serialize().to_pybytes())
            connection.send(None)
        except (KeyboardInterrupt, OSError):
            _CANCELLED.set()
        except LakewayError as error:
            connection.send({"cause": error.cause, "remedy": error.remedy})
        interrupts.wait(hung_up)


if __name__ == "__main__":
    main()
