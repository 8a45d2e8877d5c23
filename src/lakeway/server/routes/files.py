"""Take a file that was dropped on the page, and load it."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from lakeway.core.errors import LakewayError
from lakeway.lakehouse.load.settings import LoadSettings
from lakeway.project import uploads
from lakeway.server.problems import for_the_page
from lakeway.server.shared import STOPPABLE, Here

router = APIRouter(prefix="/files")


@dataclass(frozen=True)
class UploadRules:
    folder: str
    max_size: int


class Loading(BaseModel):
    settings: dict[str, Any]


@dataclass(frozen=True)
class Loaded:
    table: str
    rows: int
    files_loaded: int
    files_skipped: int
    notes: list[str]


@router.get("/rules")
def rules() -> UploadRules:
    return UploadRules(uploads.FOLDER, uploads.MAX_SIZE)


@router.post("/upload")
async def upload(studio: Here, name: str, request: Request) -> uploads.Uploaded:
    """The body is the file's content."""
    uploads.require_small(name, int(request.headers.get("content-length", 0)))
    with uploads.receiving(studio.folder.resolve(), name) as own:
        try:
            async for piece in request.stream():
                await run_in_threadpool(own.write, piece)
        except ClientDisconnect:
            raise LakewayError("the upload was given up", place=name) from None
        return await run_in_threadpool(own.keep)


@router.delete("/upload")
def take_back(studio: Here, path: str) -> None:
    """A pipeline that loads the folder would take the file, although its load was cancelled."""
    uploads.require_uploaded(studio.folder.resolve(), path).unlink()


@router.post("/load", dependencies=STOPPABLE)
def load(studio: Here, body: Loading) -> Loaded:
    """For real, and only files that were uploaded."""
    project = studio.project()
    draft = project.draft({}, {})
    settings = LoadSettings.parse(draft.filled(body.settings))
    for each in settings.source:
        uploads.require_uploaded(project.path, each)
    done = draft.site.load(settings)
    notes = list(map(for_the_page, done.notes))
    return Loaded(done.table, done.rows, done.files_loaded, done.files_skipped, notes)
