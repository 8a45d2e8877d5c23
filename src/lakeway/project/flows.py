"""Look at a flow outside any run: its rows, its columns and its SQL."""

import datetime as dt
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa

from lakeway.core.errors import UsageError
from lakeway.core.stored import private_folder
from lakeway.definitions.flows import Flows
from lakeway.definitions.project_file import Setup
from lakeway.flows import explaining, preview, profile
from lakeway.flows.blame import is_missing
from lakeway.flows.cache import Cache
from lakeway.flows.compiler import Compiler
from lakeway.flows.opening import opened
from lakeway.lakehouse.site import Progress
from lakeway.targets.local.sessions import DEFAULT, Sessions


@dataclass
class FlowDesk:
    setup: Setup
    progress: Progress
    name: str
    params: Mapping[str, object]
    session: str | None = None

    def preview(self, step: str, rows: int) -> pa.Table:
        _require_count(rows)
        with self._opened(step, needs_rows=True) as (compiler, cache):
            return preview.preview(compiler, step, rows, cache)

    def profile(self, step: str, rows: int | None) -> pa.Table:
        _require_count(rows or 0)
        with self._opened(step, needs_rows=True) as (compiler, cache):
            return profile.profile(compiler, step, cache, rows)

    def explain(self, step: str | None) -> str:
        with self._opened(step, needs_rows=False) as (compiler, _):
            return explaining.sql_of(compiler, step)

    def columns(self, step: str | None) -> pa.Table:
        with self._opened(step, needs_rows=False) as (compiler, _):
            return explaining.columns_of(compiler, step)

    def check_columns(self) -> None:
        """If that takes no more than looking at local tables that exist."""
        flow = Flows(self.setup).get(self.name)
        sources = [flow.steps[name].settings for name in flow.of_type("source")]
        is_plain = all(
            each.keys() <= {"table", "columns"} for each in sources
        ) and not flow.of_type("flow")
        has_defaults = all("default" in each.model_fields_set for each in flow.parameters.values())
        if self.setup.environment.target or not (is_plain and has_defaults):
            return
        with self._opened(None, needs_rows=False) as (compiler, _):
            try:
                explaining.columns_of(compiler, None)
            except UsageError as error:
                if not is_missing(error):
                    raise

    @contextmanager
    def _opened(self, step: str | None, *, needs_rows: bool) -> Iterator[tuple[Compiler, Cache]]:
        setup = self.setup
        flows, sessions = Flows(setup), Sessions(setup.project)
        flow = flows.up_to(self.name, step) if step else flows.get(self.name)
        session = sessions.require(self.session) if self.session else sessions.find(DEFAULT)
        run = {
            "id": "preview",
            "pipeline": "",
            "environment": setup.env,
            "started": dt.datetime.now(dt.UTC),
        }
        site = replace(
            setup.lakehouse(self.progress), scope={"vars": setup.environment.variables, "run": run}
        )
        setup.connections.conceal_secrets()
        files = private_folder(setup.project) / "flows" / self.name
        with opened(
            flow,
            self.params,
            site,
            session,
            is_sampled=needs_rows,
            cache=files,
            needs_rows=needs_rows,
        ) as compiler:
            yield compiler, Cache(compiler.build, session.cache if session else None)


def _require_count(rows: object) -> None:
    if not (isinstance(rows, int) and 0 <= rows < 2**31 - 1):
        raise UsageError("--rows must be a whole number, from 0 to two billion")
