"""The ledger: a Delta table with a numbered entry for each write to a table of its catalog.

Whoever adds a table's next entry has the right to write that table. Two runs that try at once
conflict in the same partition, so only one can.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

from lakeway.connectors.databricks.errors import StatementError
from lakeway.connectors.databricks.workspace import Workspace
from lakeway.core.errors import LakewayError, placed
from lakeway.sql.literals import literal
from lakeway.sql.names import LEDGER, TableName
from lakeway.sql.writing import options
from lakeway.targets.databricks.definition import create
from lakeway.targets.manifest import Manifest, from_json, to_json
from lakeway.targets.protocol import OvertakenError

# A write is pending until it is known to be done, or void. An entry that is only a lease is void.
Status = Literal["pending", "done", "void"]

LEASE_SECONDS = 300
_PART_LENGTH = 6 << 20  # Even with every character escaped, that fits in a statement.
_COLUMNS = {
    "table_name": "STRING",
    "revision": "BIGINT",
    "part": "INT",
    "holder": "STRING",
    "held_until": "TIMESTAMP",
    "status": "STRING",
    "is_whole": "BOOLEAN",
    "table_id": "STRING",
    "table_version": "BIGINT",
    "content": "STRING",
}
_PROPERTIES = {"delta.isolationLevel": "Serializable", "delta.autoOptimize.autoCompact": True}


@dataclass(frozen=True)
class Entry:
    revision: int
    holder: str
    is_held: bool
    status: Status
    table_id: str
    table_version: int  # that the write made, or while it is pending, that it began from
    content: Manifest


def last_revision(entries: Sequence[Entry]) -> int:
    return entries[-1].revision if entries else 0


class Ledger:
    """One table's entries. Every statement here is safe to repeat."""

    def __init__(self, workspace: Workspace, table: TableName) -> None:
        self._workspace = workspace
        self._table = table
        self._name = workspace.own_table(table.catalog, LEDGER)
        self._own = f"table_name = {literal(str(table))}"

    def read(self) -> list[Entry]:
        """In order, from the last that is done and needs no parent."""
        return self._read(self._own)

    def read_earlier(self, since: int, version: int) -> list[Entry]:
        """From this revision, and up to this version of the table."""
        return self._read(f"{self._own} AND revision >= {since} AND {_up_to(version)}")

    def read_other_name(self, table_id: str, version: int | None = None) -> list[Entry]:
        """If the table's latest entry, up to this version, is under a name that it had before."""
        is_its = f"table_id = {literal(table_id)} AND {_up_to(version)}"
        names = self._rows(
            f"SELECT table_name FROM {self._name.sql} WHERE {is_its} AND status <> 'void'\n"
            f"ORDER BY table_version DESC, {self._own} DESC LIMIT 1"
        )
        if not names or (name := names[0]["table_name"]) == str(self._table):
            return []
        entries = self._read(f"table_name = {literal(name)} AND (part > 0 OR {is_its})")
        if version is None and entries[-1].status == "pending":
            cause = f"{self._table} was renamed while a write to it was unfinished"
            raise LakewayError(cause, remedy=f"Name it {name} for one more run.")
        return entries

    def _run(self, sql: str) -> list[dict[str, Any]]:
        with placed(str(self._name)):
            return self._workspace.warehouse.rows(sql)

    def _rows(self, query: str) -> list[dict[str, Any]]:
        try:
            return self._run(query)
        except StatementError as error:
            if not error.is_missing:
                raise
            self._workspace.schemas(self._table.catalog)  # It names a missing catalog.
            return []

    def _read(self, wanted: str) -> list[Entry]:
        query = (
            "SELECT revision, part, holder, held_until > current_timestamp() AS is_held, status,\n"
            "  table_id, table_version, content\n"
            f"FROM {self._name.sql}\nWHERE {wanted} AND revision >= (\n"
            f"  SELECT coalesce(max(revision), 0) FROM {self._name.sql}\n"
            f"  WHERE {wanted} AND is_whole AND status = 'done')"
        )
        rows = self._rows(query)
        rows.sort(key=lambda row: (row["revision"], row["holder"], row["part"]))
        groups = (list(parts) for _, parts in groupby(rows, lambda r: (r["revision"], r["holder"])))
        # Later parts are written first, and a run that then lost has no first one.
        return [self._entry(parts) for parts in groups if parts[0]["part"] == 0]

    def append(self, entry: Entry) -> None:
        text = to_json(entry.content)
        parts = [text[at : at + _PART_LENGTH] for at in range(0, len(text), _PART_LENGTH)]
        key = {"table_name": str(self._table), "revision": entry.revision, "holder": entry.holder}
        for number, part in list(enumerate(parts))[1:]:
            self._add(key | {"part": number, "content": part}, "t.holder = s.holder")
        head = key | {
            "part": 0,
            "status": entry.status,
            "is_whole": not entry.content.get("parent"),
            "table_id": entry.table_id,
            "table_version": entry.table_version,
            "content": parts[0],
        }
        if not self._add(head, "TRUE", _until(entry.is_held)):
            raise OvertakenError(self._table)

    def update(self, entry: Entry) -> None:
        self._run(
            f"UPDATE {self._name.sql}\nSET status = {literal(entry.status)}, "
            f"table_version = {entry.table_version}, held_until = {_until(entry.is_held)}\n"
            f"WHERE {self._is(entry)}"
        )

    def set_lease(self, entry: Entry, *, holds: bool) -> None:
        self._run(
            f"UPDATE {self._name.sql}\nSET held_until = {_until(holds)}\n"
            f"WHERE {self._is(entry)} AND held_until IS NOT NULL"
        )

    def _is(self, entry: Entry) -> str:
        own = f"revision = {entry.revision} AND part = 0 AND holder = {literal(entry.holder)}"
        return f"{self._own} AND {own}"

    def _add(self, row: dict[str, Any], condition: str, until: str = "NULL") -> bool:
        """Whether the row is now there, by this holder."""
        values = {name: literal(value) for name, value in row.items()} | {"held_until": until}
        source = ", ".join(f"CAST({sql} AS {_COLUMNS[n]}) AS {n}" for n, sql in values.items())
        statement = (
            f"MERGE INTO {self._name.sql} AS t\nUSING (SELECT {source}) AS s\n"
            f"ON t.{self._own} AND t.revision = s.revision AND t.part = s.part AND {condition}\n"
            "WHEN MATCHED AND t.holder = s.holder THEN UPDATE SET holder = s.holder\n"
            f"WHEN NOT MATCHED THEN INSERT ({', '.join(values)})\n"
            f"  VALUES ({', '.join(f's.{name}' for name in values)})"
        )
        try:
            [counts] = self._run(statement)
        except StatementError as error:
            if not error.is_missing:
                raise
            self._create()
            [counts] = self._run(statement)
        return bool(int(counts["num_affected_rows"]))

    def _create(self) -> None:
        columns = ", ".join(f"{name} {type_}" for name, type_ in _COLUMNS.items())
        create(
            self._run,
            self._name,
            f"CREATE TABLE IF NOT EXISTS {self._name.sql} ({columns})\n"
            "PARTITIONED BY (table_name)\n"
            "COMMENT 'What Lakeway has loaded into the tables of this catalog'\n"
            f"TBLPROPERTIES {options(_PROPERTIES)}",
        )

    def _entry(self, parts: list[dict[str, Any]]) -> Entry:
        head, text = parts[0], "".join(part["content"] for part in parts)
        return Entry(
            head["revision"],
            head["holder"],
            bool(head["is_held"]),
            head["status"],
            head["table_id"],
            head["table_version"],
            from_json(text, str(self._name)),
        )


def _up_to(version: int | None) -> str:
    return "TRUE" if version is None else f"coalesce(table_version <= {version}, TRUE)"


def _until(is_held: bool) -> str:
    """By the warehouse's clock, which all runs share."""
    return f"current_timestamp() + INTERVAL {LEASE_SECONDS} SECONDS" if is_held else "NULL"
