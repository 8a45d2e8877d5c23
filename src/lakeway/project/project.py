"""A project folder, with the verbs of the command line."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from lakeway.core import interrupts
from lakeway.core.errors import (
    LakewayError,
    UsageError,
    require_none,
    system_errors,
)
from lakeway.core.threads import mapped
from lakeway.definitions.project_file import FILE_NAME, Setup
from lakeway.lakehouse import catalog
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.explorer import Explorer
from lakeway.lakehouse.lakehouse import Lakehouse
from lakeway.lakehouse.load.settings import LoadResult, LoadSettings
from lakeway.lakehouse.site import Progress
from lakeway.sql.names import Namespace, quote

if TYPE_CHECKING:
    from lakeway.definitions.folder import Kind
    from lakeway.project.connections import ConnectionDesk
    from lakeway.project.documents import Documents
    from lakeway.project.flows import FlowDesk
    from lakeway.project.lookups.draft import Draft
    from lakeway.runtime.active_run import ActiveRun
    from lakeway.runtime.records import Run
    from lakeway.runtime.runs import Runs

PathLike = str | os.PathLike[str]
Params = Mapping[str, object] | None


class Project:
    """Relative paths start at the project's folder. Failures raise `LakewayError`.

    `drafts` are texts that stand in for files, by `pipelines/NAME` or `flows/NAME`.
    """

    @system_errors()
    def __init__(
        self,
        path: PathLike = ".",
        env: str | None = None,
        *,
        on_progress: Progress | None = None,
        drafts: Mapping[str, str] = {},
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        if not self.path.is_dir():
            raise UsageError("no such folder", place=str(path), remedy="`lakeway init` makes one.")
        self._setup, self._env_is_chosen = Setup(self.path, env, drafts), bool(env)
        self.env, self.environment_names = self._setup.env, self._setup.environments
        self.target = self._setup.environment.target
        self._progress = on_progress or (lambda *_: None)

    @property
    def _lakehouse(self) -> Lakehouse:
        return self._setup.lakehouse(self._progress)

    @property
    def _runs(self) -> "Runs":
        from lakeway.runtime.runs import Runs

        return Runs(self._setup, self._progress, env_is_chosen=self._env_is_chosen)

    @property
    def connection_kinds(self) -> dict[str, str]:
        connections = self._setup.connections
        return {name: str(connections.kind_of(name)) for name in connections.names}

    @staticmethod
    def find(start: PathLike = ".") -> Path:
        """The nearest folder with a lakeway.yml, from `start` upwards, or else `start`."""
        folder = Path(start).resolve()
        return next(
            (each for each in (folder, *folder.parents) if (each / FILE_NAME).is_file()), folder
        )

    @classmethod
    @system_errors()
    def init(cls, path: PathLike = ".") -> "Project":
        """Create the sample project."""
        from lakeway.project.scaffold import write_sample

        write_sample(Path(path).expanduser())
        return cls(path)

    @system_errors()
    def load(
        self,
        source: PathLike | Sequence[PathLike],
        table: str,
        *,
        validate: bool = False,
        dry_run: bool = False,
        **settings: Any,
    ) -> LoadResult:
        """Load files into a table, each file once.

        `settings` are those of a `load` activity and of its `to`, such as options, mode and key.
        """
        sources = [source] if isinstance(source, str | os.PathLike) else source
        given = {key: value for key, value in settings.items() if value is not None}
        own = LoadSettings.key_names()
        to = {
            key: given.pop(key)
            for key in Destination.key_names()
            if key in given and key not in own
        }
        to["table"] = table
        parsed = LoadSettings.parse(
            {"source": [os.fspath(each) for each in sources], "to": to, **given}
        )
        return replace(self._lakehouse, plan=[] if dry_run else None).load(
            parsed, validate=validate
        )

    def sql(self, query: str, *, run: "str | Run | None" = None) -> pa.Table:
        """Run one statement or a script, and return the result of the last.

        With a debug `run`, it does so in that run's sandbox.
        """
        return interrupts.interruptible(lambda: self.stream(query, run=run).read_all())

    @system_errors()
    def stream(
        self, query: str, *, run: "str | Run | None" = None, source: str = "SQL"
    ) -> pa.RecordBatchReader:
        """Like `sql`, for results that need not fit in memory. Errors name the `source`."""
        return (self._lakehouse if run is None else self._runs.sandbox_of(_id_of(run))).sql(
            query, source
        )

    @system_errors()
    def catalog(self, name: str | None = None) -> pa.Table:
        """The tables of the lakehouse, of a catalog or of a schema, or the columns of a table."""
        return catalog.describe(self._lakehouse.target, self._lakehouse.namespace, name)

    def explorer(self) -> Explorer:
        """The catalog, a level at a time."""
        return Explorer(self._lakehouse)

    def table_names(self) -> list[str]:
        """Of the default catalog, as SCHEMA.TABLE."""
        found = self.catalog(quote(self._lakehouse.namespace.catalog)).to_pylist()
        return [f"{e['schema']}.{e['name']}" for e in found if e["kind"] in ("table", "view")]

    def run(self, name: str, params: Params = None, *, dry_run: bool = False) -> "Run":
        """Run a pipeline. An activity's failure raises nothing: see the run's `status`."""
        return self.start(name, params, dry_run=dry_run).finish()

    @system_errors()
    def start(self, name: str, params: Params = None, *, dry_run: bool = False) -> "ActiveRun":
        """Like `run`, without waiting for it."""
        from lakeway.runtime.records import Options

        return self._runs.start(name, params or {}, "dry" if dry_run else "real", Options())

    def debug(self, name: str, params: Params = None, **options: Any) -> "Run":
        """Run a pipeline in a sandbox, with no pause. It takes the options of `debugger`."""
        return self.debugger(name, params, pause_on_failure=False, **options).finish()

    @system_errors()
    def debugger(
        self,
        name: str,
        params: Params = None,
        *,
        breakpoints: str | Sequence[str] = (),
        pause_on_failure: bool = True,
        until: str | None = None,
        rows: int | None = None,
        replay: "str | Run | None" = None,
        live: bool = False,
        compute: str = "shared",
    ) -> "ActiveRun":
        """Start a debug run that can pause. Its `wait` gives the first pause."""
        from lakeway.runtime.records import Options

        return self._runs.start(
            name,
            params or {},
            "live" if live else "debug",
            Options(until, rows, _id_of(replay) if replay else None, compute),
            [breakpoints] if isinstance(breakpoints, str) else breakpoints,
            pauses_on_failure=pause_on_failure,
        )

    @system_errors()
    def runs(
        self,
        pipeline: str | None = None,
        *,
        status: str | None = None,
        mode: str | None = None,
        limit: int = 20,
    ) -> pa.Table:
        """The latest first. Those of all environments, unless one was chosen."""
        environment = self.env if self._env_is_chosen else None
        return self._runs.listed(
            limit, pipeline=pipeline, status=status, mode=mode, environment=environment
        )

    @system_errors()
    def show_run(self, run: "str | Run") -> "Run":
        """From the history, so with secrets masked. `run` is an id, the end of one, or `last`."""
        return self._runs.read(_id_of(run))

    @system_errors()
    def cancel(self, run: "str | Run") -> "Run":
        """Stop a run, in whichever process it is."""
        return self._runs.cancel(_id_of(run))

    def resume(self, run: "str | Run", params: Params = None, *, start: str | None = None) -> "Run":
        """Go on with a failed or cancelled run.

        What has succeeded is not done again, but for the activity `start` and all after it.
        """
        return self.start_again(run, params, start=start).finish()

    @system_errors()
    def start_again(
        self, run: "str | Run", params: Params = None, *, start: str | None = None
    ) -> "ActiveRun":
        """Like `resume`, without waiting for it."""
        return self._runs.resume(_id_of(run), params or {}, start)

    @system_errors()
    def preview(
        self,
        flow: str,
        step: str,
        params: Params = None,
        *,
        rows: int = 20,
        session: str | None = None,
    ) -> pa.Table:
        """The first rows of a step, or those that a sink would change. Nothing is written.

        Its metadata has `lakeway.sampled`, and for a sink `lakeway.changes`, as JSON.
        """
        return interrupts.interruptible(
            lambda: self._desk(flow, params, session).preview(step, rows)
        )

    @system_errors()
    def profile(
        self,
        flow: str,
        step: str,
        params: Params = None,
        *,
        rows: int | None = None,
        session: str | None = None,
    ) -> pa.Table:
        """A row of statistics for each column of a step, over all its rows or the first `rows`."""
        return interrupts.interruptible(
            lambda: self._desk(flow, params, session).profile(step, rows)
        )

    @system_errors()
    def explain(self, flow: str, step: str | None = None, params: Params = None) -> str:
        """The SQL of a flow, or of one step and those before it."""
        return self._desk(flow, params).explain(step)

    @system_errors()
    def columns(self, flow: str, step: str | None = None, params: Params = None) -> pa.Table:
        """Of each step or of one, with their types and the sources' columns that they come from."""
        return self._desk(flow, params).columns(step)

    @system_errors()
    def sample(
        self, flow: str, sources: Mapping[str, Mapping[str, Any]] = {}, *, reset: bool = False
    ) -> dict[str, Any]:
        """Set `rows` or a `sample` for sources, in previews and debug runs. Gives all so far."""
        from lakeway.definitions.flows import Flows
        from lakeway.flows import debug_settings

        own = Flows(self._setup).get(flow)
        if sources or reset:
            debug_settings.change(self.path, own, sources, reset=reset)
        found = debug_settings.read(self.path, own).items()
        return {name: each.model_dump(exclude_none=True) for name, each in found}

    def _desk(self, flow: str, params: Params, session: str | None = None) -> "FlowDesk":
        from lakeway.project.flows import FlowDesk

        return FlowDesk(self._setup, self._progress, flow, params or {}, session)

    @system_errors()
    def start_session(self, name: str = "default", **compute: Any) -> None:
        """Keep an engine warm, with these `cores`, `memory` and `ttl`."""
        from lakeway.project import sessions

        sessions.start(self._setup, name, compute)

    @system_errors()
    def sessions(self) -> pa.Table:
        from lakeway.project import sessions

        return sessions.listed(self.path)

    @system_errors()
    def stop_session(self, name: str = "default") -> None:
        from lakeway.targets.local.sessions import Sessions

        Sessions(self.path).require(name).stop()

    def documents(self, kind: "Kind") -> "Documents":
        """The files of `pipelines` or `flows`, for an editor."""
        from lakeway.project.documents import Documents

        return Documents(self._setup, kind)

    def connection_desk(self) -> "ConnectionDesk":
        """The connections of lakeway.yml, for an editor."""
        from lakeway.project.connections import ConnectionDesk

        return ConnectionDesk(self.path, self.env)

    def draft(self, parameters: Mapping[str, Any], params: Params, activity: str = "") -> "Draft":
        """For a form's lookups, in a file that declares these `parameters`."""
        from lakeway.project.lookups.draft import Draft

        return Draft(self._setup, parameters, params or {}, activity)

    @system_errors()
    def validate(self) -> list[str]:
        """The names of the pipelines, if all are valid. Otherwise, raise all their mistakes."""
        from lakeway.definitions.pipelines import Pipelines

        pipelines, problems = Pipelines(self._setup), list[LakewayError]()
        for name in pipelines.folder.files:
            try:
                pipelines.get(name)
            except UsageError as error:
                problems += error.problems
        for name in pipelines.flows.folder.files:
            try:
                self._desk(name, None).check_columns()
            except UsageError as error:
                problems += error.problems
        require_none(problems)
        return list(pipelines.folder.files)

    @system_errors()
    def state(self, table: str | None = None) -> pa.Table:
        """A table's watermarks and loaded files, or an overview of every table's."""
        from lakeway.lakehouse import state

        return state.show(self._lakehouse, table) if table else state.overview(self._lakehouse)

    @system_errors()
    def set_state(self, table: str, watermark: object, *, source: str | None = None) -> None:
        """Have the next copy into a table read from this value on."""
        from lakeway.lakehouse import state

        state.set_watermark(self._lakehouse, table, watermark, source)

    @system_errors()
    def reset_state(self, table: str, *, source: str | None = None) -> None:
        """Forget a table's loaded files and watermarks, or one source's, so that all is read."""
        from lakeway.lakehouse import state

        state.reset(self._lakehouse, table, source)

    @system_errors()
    def keep_state(self, table: str) -> None:
        """Go on with new files and rows, although TRUNCATE or REPLACE removed the earlier ones."""
        from lakeway.lakehouse import state

        state.keep(self._lakehouse, table)

    def test_connections(self, name: str | None = None) -> pa.Table:
        """Try each connection, or one. A failure raises nothing: see its `status`."""
        connections, environment = self._setup.connections, self._setup.environment
        connections.kind_of(name)
        names = [name] if name else connections.names
        if not names:
            raise UsageError("there are no connections", remedy="Define them in lakeway.yml.")
        catalog = environment.catalog and Namespace().catalog_name(environment.catalog)
        catalogs = {environment.target: catalog}
        reports = mapped(lambda each: connections.report(each, catalogs.get(each)), names, 8)
        return pa.Table.from_pylist(list(reports))


def _id_of(run: "str | Run") -> str:
    return str(getattr(run, "id", run))
