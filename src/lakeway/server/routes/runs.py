"""Start runs, watch them in the history, and steer those that this studio started."""

import datetime as dt
from dataclasses import asdict, dataclass
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel

from lakeway.core.errors import UsageError
from lakeway.core.values import abridged
from lakeway.formats.export import as_text, plain
from lakeway.lakehouse.sandbox.report import Changes
from lakeway.runtime.records import ActivityRun, Mode, Status
from lakeway.server.grids import Grid, grid_of
from lakeway.server.shared import STOPPABLE, Drafted, Here

router = APIRouter(prefix="/runs")


class Starting(Drafted):
    pipeline: str
    mode: Literal["debug", "live", "real"] = "debug"
    breakpoints: list[str] = []
    until: str | None = None
    rows: int | None = None
    replay: str | None = None
    compute: str = "shared"


class Resuming(Drafted):
    start: str | None = None


class Moving(Drafted):
    move: Literal["continue", "step", "next", "retry"]
    breakpoints: list[str] = []


class Asking(BaseModel):
    text: str


class RunHead(BaseModel):
    id: str
    pipeline: str
    environment: str
    mode: Mode
    status: Status
    error: str | None
    started: dt.datetime
    ended: dt.datetime | None


@dataclass(frozen=True)
class ActivityHead:
    name: str
    type: str
    status: Status
    error: str | None
    started: dt.datetime | None
    seconds: float
    attempts: int
    rows: int | None
    item: str | None
    is_withheld: bool

    @classmethod
    def of(cls, name: str, each: ActivityRun) -> "ActivityHead":
        rows = each.output.get("count" if each.type == "lookup" else "rows")
        rows = rows if type(rows) is int else None
        times = each.started, each.seconds, each.attempts
        return cls(
            name, each.type, each.status, each.error, *times, rows, each.item, bool(each.withheld)
        )


class RunView(RunHead):
    params: dict[str, Any]
    activities: list[ActivityHead]
    is_steerable: bool


@router.get("")
def listed(
    studio: Here,
    pipeline: str | None = None,
    status: Status | None = None,
    mode: Mode | None = None,
    limit: int = 100,
) -> list[RunHead]:
    found = studio.project().runs(pipeline, status=status, mode=mode, limit=limit)
    return list(map(RunHead.model_validate, found.to_pylist()))


@router.post("")
def start(studio: Here, body: Starting) -> str:
    """Gives its id. A real run takes the files as they are saved."""
    given: dict[str, Any] = {"name": body.pipeline, "params": body.params}
    if body.mode == "real":
        return studio.workers.start("begin", studio.folder, studio.env, {}, "start", given)
    given |= body.model_dump(include={"breakpoints", "until", "rows", "replay", "compute"})
    given["live"] = body.mode == "live"
    return studio.workers.start("begin", studio.folder, studio.env, body.drafts, "debugger", given)


@router.post("/{run}/resume")
def resume(studio: Here, run: str, body: Resuming) -> str:
    drafts = {} if studio.project().show_run(run).mode == "real" else body.drafts
    given = {"run": run, "params": body.params, "start": body.start}
    return studio.workers.start("begin", studio.folder, None, drafts, "start_again", given)


@router.get("/{run}")
def show(studio: Here, run: str) -> RunView:
    found = studio.project().show_run(run)
    return RunView(
        **{key: getattr(found, key) for key in RunHead.model_fields},
        params=plain(found.params),
        activities=[ActivityHead.of(*each) for each in found.activities.items()],
        is_steerable=studio.workers.has(found.id),
    )


@router.get("/{run}/activity")
def activity(studio: Here, run: str, name: str) -> ActivityRun:
    if not (found := studio.project().show_run(run).activities.get(name)):
        raise UsageError(f"the run {run} has no activity {name}")
    found.inputs, found.output = plain(abridged([found.inputs, found.output]))
    return found


@router.get("/{run}/changes")
def changes(studio: Here, run: str) -> Changes | None:
    """Of a paused run, those so far. The cells of samples are text."""
    found = studio.project().show_run(run)
    values = found.changes and asdict(found.changes)
    if found.status == "paused" and studio.workers.has(found.id):
        values = studio.workers.of(found.id).call("changes")
    if not values:
        return None
    for sample in (each for table in values["tables"] for each in table["samples"]):
        sample |= {side: _as_texts(sample[side]) for side in ("before", "after") if sample[side]}
    return Changes.from_values(values)


@router.post("/{run}/cancel")
def cancel(studio: Here, run: str) -> None:
    studio.project().cancel(run)


@router.post("/{run}/move")
def move(studio: Here, run: str, body: Moving) -> None:
    studio.workers.of(run).call("go_on", body.move, body.drafts, body.breakpoints)


@router.put("/{run}/breakpoints")
def set_breakpoints(studio: Here, run: str, breakpoints: list[str]) -> None:
    studio.workers.of(run).call("set_breakpoints", breakpoints)


@router.post("/{run}/evaluate")
def evaluate(studio: Here, run: str, body: Asking) -> Any:
    return studio.workers.of(run).call("evaluate", body.text)


@router.post("/{run}/sql", dependencies=STOPPABLE)
def sql(studio: Here, run: str, body: Asking) -> Grid:
    """On the tables that a debug run sees."""
    project = studio.project()
    if project.show_run(run).status == "paused" and studio.workers.has(run):
        grid: Grid = studio.workers.of(run).call("sql", body.text)
        return grid
    return grid_of(project.stream(body.text, run=run))


def _as_texts(row: dict[str, Any]) -> dict[str, str | None]:
    return {key: None if value is None else as_text(value) for key, value in row.items()}
