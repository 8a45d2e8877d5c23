"""Where a load or a copy runs, and on whose behalf."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any, Self

import xxhash

from lakeway.connectors.connections import Connections
from lakeway.core.journal import WithheldError
from lakeway.core.templates import Scope, render, templates_in
from lakeway.formats.stores import Store
from lakeway.formats.trees import Tree
from lakeway.lakehouse.sandbox import Sandbox
from lakeway.sql.dialects import Dialect
from lakeway.sql.effects import is_plain_query
from lakeway.sql.names import Namespace
from lakeway.targets.protocol import Target

Progress = Callable[[int, int], None]  # bytes read, and bytes in all


@dataclass(frozen=True)
class Site:
    target: Target
    namespace: Namespace
    connections: Connections
    progress: Progress
    activity: str = ""  # as pipeline.activity
    scope: Scope = field(default_factory=dict)
    plan: list[str] | None = None  # In a dry run, it gets the statements that would write.
    sandbox: Sandbox | None = None
    max_rows: int | None = None  # of each source

    @property
    def is_rehearsal(self) -> bool:
        return self.sandbox is not None or self.plan is not None

    def withhold(self, effect: str) -> None:
        """Before an effect that no sandbox can hold."""
        if self.is_rehearsal:
            raise WithheldError(effect)

    def withhold_unless_query(self, sql: str, dialect: Dialect, connection: str) -> None:
        if self.sandbox and not is_plain_query(sql, dialect):
            raise WithheldError(f"send to {connection}: {sql.strip()}")

    def inside(self, sandbox: Sandbox) -> Self:
        target = sandbox.over(self.target, self.namespace)
        return replace(self, target=target, sandbox=sandbox, max_rows=sandbox.max_rows)

    def on(self, connection: str | None) -> Self:
        """With this connection as its target. None is the environment's own."""
        if connection in (None, self.target.connection):
            return self
        target, namespace = remote_target(self.connections, str(connection))
        site = replace(self, target=target, namespace=namespace)
        return site.inside(self.sandbox) if self.sandbox else site

    def locate(
        self, path: str, downloads: Path, connection: str | None = None
    ) -> tuple[Tree, PurePath]:
        tree, found = self._locate(path, downloads, connection)
        return self.sandbox.files.over(tree) if self.sandbox else tree, found

    def store(self, location: str, connection: str | None = None) -> tuple[Store, PurePath]:
        """Where to write a path, or a whole URL."""
        if self.sandbox:
            is_url = self.connections.cloud_url(None, location)
            tree, path = self._locate(location, self.sandbox.folder, connection if is_url else None)
            return self.sandbox.files, self.sandbox.files.path_for(tree, path)
        if not self.connections.cloud_url(None, location):
            return self.target.store(location)
        bucket = self.connections.bucket(location, connection)
        return bucket, bucket.path_of(location)

    def _locate(self, path: str, downloads: Path, connection: str | None) -> tuple[Tree, PurePath]:
        if not (url := self.connections.cloud_url(connection, path)):
            return self.target.locate(path, downloads)
        has_own_way = connection or self.connections.storage_for(url)
        if not has_own_way and (external := self.target.locate_external(url, downloads)):
            return external
        bucket = self.connections.bucket(url, connection)
        return bucket.tree(downloads), bucket.path_of(url)

    def lasting_values(self, settings: Any) -> list[str]:
        """What the templates in these settings give, as far as it is the same in every run."""
        values: list[str] = []

        def note(value: Any) -> str:
            values.append(str(value))
            return ""

        any_run = dict.fromkeys(self.scope.get("run", ()), "") | {"started": _ANY_START}
        for _, text in templates_in(settings):
            render(text, {**self.scope, "run": any_run}, note)
        return values


def remote_target(connections: Connections, name: str) -> tuple[Target, Namespace]:
    if connections.kind_of(name) == "spark":
        from lakeway.targets.spark import SparkTarget

        cluster = connections.cluster(name)
        return SparkTarget(cluster, connections.project), cluster.namespace
    from lakeway.targets.databricks import DatabricksTarget

    workspace = connections.workspace(name)
    return DatabricksTarget(workspace, connections.project), workspace.namespace


_ANY_START = dt.datetime(2000, 1, 1, tzinfo=dt.UTC)


def digest(*parts: Any) -> str:
    return xxhash.xxh3_64_hexdigest(repr(parts).encode())[:8]
