"""A session's engine, as other processes see it."""

from collections.abc import Iterator
from multiprocessing.connection import Client, Connection
from typing import Any

import pyarrow as pa

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError
from lakeway.targets.local.engine import Engine
from lakeway.targets.local.sessions.sessions import Session


class SessionEngine(Engine):
    def __init__(self, session: Session) -> None:
        super().__init__(session.compute)
        self._session = session

    def query(self, sql: str) -> pa.RecordBatchReader:
        replies = self._replies(sql)
        schema = next(replies)
        batches = (pa.ipc.read_record_batch(each, schema) for each in replies)
        return pa.RecordBatchReader.from_batches(schema, batches)

    def _replies(self, sql: str) -> Iterator[Any]:
        facts = self._session.facts
        try:
            with Client(facts["address"], authkey=facts["key"].encode()) as connection:
                connection.send(sql)
                while (reply := _received(connection)) is not None:
                    if isinstance(reply, dict):
                        raise LakewayError(reply["cause"], remedy=reply["remedy"])
                    yield reply
        except (OSError, EOFError):
            cause = f"the session {self._session.name} has ended"
            raise LakewayError(cause, remedy="Start it again.") from None


def _received(connection: Connection) -> Any:
    while not connection.poll(interrupts.LOOK_SECONDS):
        interrupts.check()
    return connection.recv()
