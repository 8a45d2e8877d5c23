"""Give a table a stand-in: a shallow clone, with a copy of the table's state."""

import datetime as dt
import posixpath
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from lakeway.connectors.databricks.catalog import TableFacts
from lakeway.connectors.databricks.errors import StatementError
from lakeway.connectors.databricks.warehouse import Statement
from lakeway.connectors.databricks.workspace import Workspace
from lakeway.core import undo
from lakeway.core.errors import LakewayError
from lakeway.sql.literals import literal
from lakeway.sql.names import SchemaName, TableName
from lakeway.targets.databricks import definition
from lakeway.targets.databricks.history import commits_from, latest
from lakeway.targets.databricks.ledger import Ledger
from lakeway.targets.databricks.recall import in_utc, recall
from lakeway.targets.databricks.sandbox.names import Names, StandIn, View
from lakeway.targets.databricks.target import DatabricksTarget
from lakeway.targets.protocol import TableState


class OwnWorkspace(Workspace):
    """The same warehouse, with a ledger and a staging volume in the sandbox schema."""

    def __init__(self, real: Workspace, names: Names) -> None:
        vars(self).update(vars(real))
        self._names = names
        self.volume = names.own("staging")
        self.staging = real.staging and "/".join(["/Volumes", *self.volume])

    def own_table(self, catalog: str, name: str) -> TableName:
        return self._names.own(self._names.prefix + name)

    def known_as(self, table: TableName) -> TableName:
        names = (
            name for name, each in self._names.stand_ins().items() if each.table == table.table
        )
        return next(names, table)


class Clones:
    def __init__(
        self, real: Workspace, project: Path, names: Names, as_of: dt.datetime | None
    ) -> None:
        self.real, self.names, self.as_of = real, names, as_of
        self.workspace = OwnWorkspace(real, names)
        self.target = DatabricksTarget(self.workspace, project)
        self.facts = cache(real.catalog.table)
        self.first_version = cache(self._first_version)
        self._has_schema = self._has_staging = False
        self.locks: defaultdict[TableName, threading.RLock] = defaultdict(threading.RLock)

    def send(self, sql: str) -> None:
        try:
            self.real.warehouse.run(Statement(sql)).read_all()
        except StatementError as error:
            if error.is_denied:
                error.remedy = (
                    f"A debug run needs SELECT on the real tables, and CREATE TABLE in "
                    f"{self.names.schema}. The connection's `sandbox` names another schema."
                )
            raise

    def prepare_schema(self) -> None:
        """It is made only if it is missing, since few may even ask for that."""
        schema = self.names.schema
        if not self._has_schema and schema.schema not in self.real.schemas(schema.catalog):
            self.send(f"CREATE SCHEMA IF NOT EXISTS {schema.sql}")
        self._has_schema = True

    def prepare_staging(self) -> None:
        if self.workspace.staging and not self._has_staging:
            self.prepare_schema()
            if self.workspace.volume.table not in self.real.catalog.volumes(self.names.schema):
                self.send(f"CREATE VOLUME IF NOT EXISTS {self.workspace.volume.sql}")
            self._has_staging = True

    def schemas(self, catalog: str) -> list[str]:
        own = {
            each.schema: is_there
            for each, is_there in self.names.schemas().items()
            if each.catalog == catalog
        }
        return sorted(each for each in {*self.real.schemas(catalog), *own} if own.get(each, True))

    def tables(self, schema: SchemaName) -> dict[str, bool]:
        """With whether each is a view."""
        found = {} if schema in self.names.schemas() else self.real.catalog.tables(schema)
        for name in (each for each in self.names.stand_ins() if each.parent == schema):
            found.pop(name.table, None)
            found |= {name.table: self.is_view(name)} if self.exists(name) else {}
        return found

    def exists(self, name: TableName) -> bool:
        if (stand_in := self.names.stand_ins().get(name)) is None:
            facts = self.facts(name)
            return bool(
                facts and (facts.is_view or not self.as_of or self.first_version(name) is not None)
            )
        own = stand_in.table and self.real.catalog.table(self.names.own(stand_in.table))
        return bool(own or stand_in.view)

    def is_view(self, name: TableName) -> bool:
        stand_in = self.names.stand_ins().get(name)
        return bool(stand_in.view if stand_in else (facts := self.facts(name)) and facts.is_view)

    @contextmanager
    def changing(self, name: TableName) -> Iterator[None]:
        with undo.changing((self.names.prefix, name), name, lambda: self._way_back(name)):
            yield

    def table_for(self, name: TableName) -> TableName:
        """The one to write in its place. It is missing only if the real one is."""
        with self.locks[name]:
            if self.is_view(name):
                raise LakewayError(f"{name} is a view", remedy="Name a table.")
            if (stand_in := self.names.stand_ins().get(name)) and stand_in.table:
                return self.names.own(stand_in.table)
            if not stand_in and (version := self.first_version(name)) is not None:
                return self.clone(name, version)
            self.stand_in(name, table=(own := self.names.fresh(name)))
            return own

    def stand_in(
        self, name: TableName, *, table: TableName | None = None, view: View | None = None
    ) -> None:
        """With neither, it is dropped."""
        known = self.names.stand_ins().get(name)
        version = known.first_version if known else self.first_version(name)
        self.names.put(name, StandIn(table and table.table, view, version))

    def clone(self, name: TableName, version: int) -> TableName:
        facts, own = self.facts(name), self.names.fresh(name)
        assert facts is not None
        self.prepare_schema()
        if facts.schema.names:
            self.send(self._cloning(name, facts, version, own))
        else:
            self.send(definition.creation(own, facts.schema))
        state = self.real_state(name, version)
        for table in (each.partition("@")[0] for each in state.tombstones):
            self.send(
                f"CREATE OR REPLACE TABLE {self.workspace.own_table(name.catalog, table).sql} AS "
                f"SELECT * FROM {self.real.own_table(name.catalog, table).sql}"
            )
        self.adopt(own, state)
        self.stand_in(name, table=own)
        return own

    def state_of(self, name: TableName) -> TableState:
        if (stand_in := self.names.stand_ins().get(name)) is None:
            version = self.first_version(name)
            return TableState() if version is None else self.real_state(name, version)
        if not stand_in.table:
            return TableState()
        with self.target.rehearsing(self.names.own(stand_in.table)) as write:
            return write.state()

    def real_state(self, name: TableName, version: int) -> TableState:
        facts, ledger = self.facts(name), Ledger(self.real, name)
        assert facts is not None
        state = recall(self.real.warehouse, ledger, ledger.read(), name, facts.id, version).state
        # The clone's COPY INTO remembers none of them, as if a load had read them all.
        files = {
            key: f._replace(fingerprint=f.fingerprint or "cloned") for key, f in state.files.items()
        }
        return replace(state, files=files)

    def adopt(self, own: TableName, state: TableState) -> None:
        if state != TableState():
            with self.target.writing(own) as write:
                write.adopt(state)

    def _cloning(self, name: TableName, facts: TableFacts, version: int, own: TableName) -> str:
        # A shallow clone has none of its own, and that of an external table must be external.
        depth = "DEEP" if "SHALLOW_CLONE" in facts.kind else "SHALLOW"
        sql = (
            f"CREATE TABLE IF NOT EXISTS {own.sql} {depth} CLONE {name.sql} VERSION AS OF {version}"
        )
        if facts.kind != "EXTERNAL":
            return sql
        if not (location := self.real.settings.sandbox_location):
            remedy = "Give the connection a `sandbox_location` in an external location."
            raise LakewayError(f"{name} is external, so its clone must be too", remedy=remedy)
        return f"{sql} LOCATION {literal(posixpath.join(location, own.table))}"

    def _first_version(self, name: TableName) -> int | None:
        """None if there is no such table."""
        if not (facts := self.facts(name)) or facts.is_view:
            return None
        if self.as_of:
            return self._version_at(name, self.as_of + self._clock_difference)
        version = latest(self.real.warehouse, name)[0].version
        # A write that has not ended may have its rows there, and not yet its state.
        pending = (
            e.table_version for e in Ledger(self.real, name).read()[-1:] if e.status == "pending"
        )
        return max(min([version, *pending]), 0)

    def _version_at(self, name: TableName, time: dt.datetime) -> int | None:
        commits = commits_from(self.real.warehouse, name, 0)
        earlier = [each.version for each in commits if in_utc(each.time) <= time]
        if not earlier and commits[0].version:
            cause = f"the history of {name} no longer reaches back to {time:%Y-%m-%d %H:%M}"
            raise LakewayError(cause, remedy="Replay a later run.")
        return max(earlier, default=None)

    @cached_property
    def _clock_difference(self) -> dt.timedelta:
        """The least by which the warehouse's clock must be ahead of this one, or behind."""
        asked = time.time()
        [row] = self.real.warehouse.rows("SELECT unix_millis(current_timestamp()) AS now")
        theirs = row["now"] / 1000
        return dt.timedelta(seconds=theirs - min(max(theirs, asked), time.time()))

    def _way_back(self, name: TableName) -> undo.Way:
        before = self.names.stand_ins().get(name)
        own = self.names.own(before.table) if before and before.table else None
        exists = own and self.real.catalog.table(own)
        version = latest(self.real.warehouse, own)[0].version if own and exists else None

        def take() -> None:
            if own and version is None:
                self.send(f"DROP TABLE IF EXISTS {own.sql}")
            elif own and latest(self.real.warehouse, own)[0].version != version:
                self.send(f"RESTORE TABLE {own.sql} TO VERSION AS OF {version}")
            self.names.put(name, before)

        return undo.Way(take)
