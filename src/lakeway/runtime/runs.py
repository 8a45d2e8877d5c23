"""A project's runs: start them, find them, go on with them, and let old ones go."""

import datetime as dt
import logging
import secrets
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import get_args

import pyarrow as pa

from lakeway.core.errors import LakewayError, UsageError, suggest, system_errors
from lakeway.core.interrupts import LOOK_SECONDS
from lakeway.core.values import has_masked
from lakeway.definitions.pipelines import Pipelines
from lakeway.definitions.project_file import Setup
from lakeway.lakehouse.lakehouse import Lakehouse
from lakeway.lakehouse.sandbox import Sandbox
from lakeway.lakehouse.site import Progress
from lakeway.runtime.active_run import ActiveRun
from lakeway.runtime.history import History
from lakeway.runtime.recorder import Recorder
from lakeway.runtime.records import ACTIVE, Mode, Options, Run, Status, now, without_indexes
from lakeway.runtime.renames import require_no_renamed_success
from lakeway.runtime.runner import Runner
from lakeway.sql.types import TIMESTAMP

log = logging.getLogger(__name__)

_LISTING = pa.schema(
    dict.fromkeys(["id", "pipeline", "environment", "mode", "status"], pa.string())
    | dict.fromkeys(["started", "ended"], TIMESTAMP)
    | {"error": pa.string()}
)
_CANCEL_SECONDS = 60
_FOR_EVER = dt.timedelta(days=36_500)


class Runs:
    def __init__(self, setup: Setup, progress: Progress, *, env_is_chosen: bool) -> None:
        self._setup, self._progress, self._env_is_chosen = setup, progress, env_is_chosen

    @cached_property
    def history(self) -> History:
        return History(self._setup.project)

    def start(
        self,
        name: str,
        params: Mapping[str, object],
        mode: Mode,
        options: Options,
        breakpoints: Sequence[str] = (),
        *,
        pauses_on_failure: bool = False,
    ) -> ActiveRun:
        if mode != "debug" and (options.rows is not None or options.replay):
            cause = f"{'--replay' if options.replay else '--rows'} works only in a sandbox"
            raise UsageError(cause, remedy="Leave out --live.")
        if options.rows is not None and not (isinstance(options.rows, int) and options.rows > 0):
            raise UsageError("--rows must be a whole number, and at least 1")
        if options.compute not in ("shared", "isolated"):
            raise UsageError("--compute takes shared or isolated")
        if not isinstance(options.until, str | None):
            raise UsageError("--until takes the name of one activity")
        past = self._replayed(options.replay, name) if options.replay else None
        pipelines = Pipelines(self._setup_of(past) if past else self._setup)
        parameters = pipelines.get(name).settings.parameters
        if past:
            params = _given_again(past, params, parameters.keys())
            began = self.history.options(past.id)[1]
            options = replace(
                options, replay=past.id, started=past.started, began=began, ended=past.ended
            )
        started = now()
        id_ = f"{started:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        run = Run(id_, name, pipelines.setup.env, mode, dict(params), started=started)
        runner = self._runner(run, options, pipelines)
        return ActiveRun(runner, breakpoints, self._prune, pauses_on_failure=pauses_on_failure)

    def resume(self, name: str, params: Mapping[str, object], start: str | None) -> ActiveRun:
        """The activity `start` runs again even if it has succeeded, and so does all after it."""
        run = self.read(name)
        if run.status in ACTIVE:
            raise UsageError(f"the run {run.id} is still active, so there is nothing to resume")
        if run.status == "succeeded" and not start:
            cause = f"the run {run.id} has succeeded, so there is nothing to resume"
            raise UsageError(cause, remedy="--from ACTIVITY runs a part of it again.")
        pipelines = Pipelines(self._setup_of(run))
        pipeline = pipelines.get(run.pipeline)
        for key in params.keys() & run.params.keys():
            if not has_masked(run.params[key]):
                cause = f"a resumed run keeps its parameter {key}"
                raise UsageError(cause, remedy="Start a new run to change it.")
        run.params = _given_again(run, params, pipeline.settings.parameters.keys())
        runner = self._runner(run, self.history.options(run.id)[0], pipelines)
        again = pipeline.following(start) if start else ()
        names = [each for each in run.activities if without_indexes(each).split("/")[0] in again]
        recorded = set(map(without_indexes, run.activities))

        def is_new(_: str, prefix: str, name: str) -> bool:
            return prefix + name not in recorded and (prefix + name).split("/")[0] not in again

        require_no_renamed_success(run, pipelines, is_new, "resume from this activity")
        runner.recorder.repeat(names)
        return ActiveRun(runner, (), self._prune, pauses_on_failure=False)

    def listed(self, limit: int, **wanted: str | None) -> pa.Table:
        if (status := wanted.get("status")) and status not in get_args(Status):
            raise UsageError(f"{status} is not a status", remedy=suggest(status, get_args(Status)))
        return pa.Table.from_pylist(self.history.listed(limit, **wanted), _LISTING)

    def read(self, name: str) -> Run:
        return self.history.read(self.history.find(name))

    def cancel(self, name: str) -> Run:
        """Waits until it has stopped."""
        id_, deadline = self.history.find(name), time.monotonic() + _CANCEL_SECONDS
        if (status := self.history.head(id_).status) not in ACTIVE:
            raise LakewayError(f"the run {id_} is not active: its status is {status}")
        self.history.request_cancel(id_)
        while self.history.head(id_).status in ACTIVE:
            if time.monotonic() > deadline:
                cause = f"the run {id_} has been asked to stop, and has not yet"
                raise LakewayError(cause, remedy="Check that its process is not suspended.")
            time.sleep(LOOK_SECONDS / 2)
        return self.history.read(id_)

    def sandbox_of(self, name: str) -> Lakehouse:
        run = self.history.head(self.history.find(name))
        if run.mode != "debug":
            cause = f"the run {run.id} has no sandbox: its mode is {run.mode}"
            raise UsageError(cause, remedy="Leave out --run to query the real tables.")
        return self._lakehouse(run, self.history.options(run.id)[0], self._setup_of(run))

    def _runner(self, run: Run, options: Options, pipelines: Pipelines) -> Runner:
        lakehouse = self._lakehouse(run, options, pipelines.setup)
        return Runner(pipelines, lakehouse, Recorder(self.history, run), options)

    def _lakehouse(self, run: Run, options: Options, setup: Setup) -> Lakehouse:
        real = setup.lakehouse(self._progress)
        if run.mode != "debug":
            return replace(real, plan=[] if run.mode == "dry" else None)
        folder = self.history.sandbox_folder(run.id)
        return real.inside(Sandbox(folder, options.rows, options.began, options.ended))

    def _setup_of(self, run: Run) -> Setup:
        if run.environment == self._setup.env:
            return self._setup
        if self._env_is_chosen:
            cause = f"the run {run.id} belongs to the environment {run.environment}"
            raise UsageError(cause, remedy="Leave out --env.")
        return Setup(self._setup.project, run.environment, self._setup.drafts)

    def _replayed(self, name: str, pipeline: str) -> Run:
        past = self.history.head(self.history.find(name, pipeline))
        if past.pipeline != pipeline:
            cause = f"the run {past.id} is of the pipeline {past.pipeline}"
            raise UsageError(cause, remedy="Name that one.")
        if replayed := self.history.options(past.id)[0].replay:
            return replace(self._replayed(replayed, pipeline), params=past.params)
        return past

    def _prune(self) -> None:
        kept, may_connect = self._setup.history, True
        for modes, time_kept in [
            (["real"], kept.keep_runs),
            (["debug", "live", "dry"], kept.keep_debug_runs),
        ]:
            for old in self.history.ended_before(now() - min(time_kept, _FOR_EVER), modes):
                try:
                    self._forget(old["id"], may_connect and old["environment"] == self._setup.env)
                except LakewayError as error:
                    log.warning("Could not remove the sandbox of %s: %s", old["id"], error.cause)
                    may_connect = False

    @system_errors()
    def _forget(self, run: str, may_connect: bool) -> None:
        """Clones on Databricks wait for a run of their own environment, which can sign in there."""
        sandbox = Sandbox(self.history.sandbox_folder(run))
        remote = list(filter(None, sandbox.connections()))
        if remote and not may_connect:
            return
        for connection in set(remote) & set(self._setup.connections.names):
            site = self._setup.lakehouse(self._progress).on(connection)
            sandbox.over(site.target, site.namespace).discard()
        sandbox.remove()
        self.history.forget(run)


def _given_again(
    run: Run, given: Mapping[str, object], wanted: Collection[str]
) -> dict[str, object]:
    """The run's parameters, as far as the pipeline still has them."""
    params = {key: value for key, value in run.params.items() if key in wanted} | dict(given)
    if masked := [key for key, value in params.items() if has_masked(value)]:
        cause = f"the history has masked the parameter {masked[0]}"
        raise UsageError(cause, remedy=f"Give it again with -p {masked[0]}=VALUE.")
    return params
