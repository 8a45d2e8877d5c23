"""A step's rows, statistics, columns and SQL, and what its previews read."""

import json
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from lakeway.formats.export import plain
from lakeway.server.grids import MAX_ROWS, Grid, grid_of
from lakeway.server.shared import STOPPABLE, Drafted, Here

router = APIRouter(prefix="/flows/{flow}", dependencies=STOPPABLE)


class AtStep(Drafted):
    step: str


class Previewing(AtStep):
    rows: Annotated[int, Field(gt=0, le=MAX_ROWS)] = 100


class Profiling(AtStep):
    rows: int | None = None


@dataclass(frozen=True)
class Preview:
    grid: Grid
    is_sampled: bool
    changes: dict[str, int] | None  # that a sink would make


class Frequency(BaseModel):
    value: str | None
    count: int


class Bin(BaseModel):
    start: float = Field(validation_alias="from")
    end: float = Field(validation_alias="to")
    count: int


class Statistics(BaseModel):
    column: str
    rows: int
    nulls: int
    distinct: int | None
    min: str | None
    max: str | None
    mean: float | None
    p25: float | None
    p50: float | None
    p75: float | None
    frequent: list[Frequency] | None
    histogram: list[Bin] | None


class StepColumn(BaseModel):
    column: str
    type: str
    sources: list[str]


class Sampling(BaseModel):
    rows: int | None = None
    sample: str | None = None


class Resampling(Drafted):
    sources: dict[str, Sampling] = {}


@router.post("/preview")
def preview(studio: Here, flow: str, body: Previewing) -> Preview:
    rows = studio.project(body.drafts).preview(flow, body.step, body.params, rows=body.rows + 1)
    notes = {key.decode(): json.loads(value) for key, value in rows.schema.metadata.items()}
    changes = notes.get("lakeway.changes")
    grid = grid_of(rows, len(rows) if changes else body.rows)
    return Preview(grid, notes["lakeway.sampled"], changes)


@router.post("/profile")
def profile(studio: Here, flow: str, body: Profiling) -> list[Statistics]:
    rows = studio.project(body.drafts).profile(flow, body.step, body.params, rows=body.rows)
    return [Statistics.model_validate(plain(each)) for each in rows.to_pylist()]


@router.post("/columns")
def columns(studio: Here, flow: str, body: AtStep) -> list[StepColumn]:
    rows = studio.project(body.drafts).columns(flow, body.step, body.params)
    return list(map(StepColumn.model_validate, rows.to_pylist()))


@router.post("/sql")
def sql(studio: Here, flow: str, body: AtStep) -> str:
    return studio.project(body.drafts).explain(flow, body.step, body.params)


@router.post("/sampling")
def sampling(studio: Here, flow: str, body: Resampling) -> dict[str, Sampling]:
    """Change that of some sources, and give that of all."""
    changed: dict[str, Any] = {name: each.model_dump() for name, each in body.sources.items()}
    found = studio.project(body.drafts).sample(flow, changed)
    return {name: Sampling(**each) for name, each in found.items()}
