"""What the routes share."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic import BaseModel

from lakeway.core.errors import LakewayError
from lakeway.core.interrupts import Stop
from lakeway.definitions.folder import Drafts
from lakeway.project import Project
from lakeway.server.workers import Workers


@dataclass(frozen=True)
class Studio:
    folder: Path
    env: str | None
    workers: Workers = field(default_factory=Workers)

    def project(self, drafts: Drafts | None = None) -> Project:
        """As its files are now."""
        return Project(self.folder, self.env, drafts=drafts or {})


class Drafted(BaseModel):
    """A request about the canvas as it stands."""

    drafts: dict[str, str] = {}
    params: dict[str, Any] = {}


async def _studio(
    request: Request, env: Annotated[str | None, Query(include_in_schema=False)] = None
) -> Studio:
    studio: Studio = request.app.state.studio
    return Studio(studio.folder, env or studio.env, studio.workers)


Here = Annotated[Studio, Depends(_studio)]


async def _stopping(request: Request) -> AsyncIterator[None]:
    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        stop.request()

    stop, watcher = Stop(), asyncio.create_task(watch())
    try:
        with stop.governing():
            yield
    except KeyboardInterrupt:
        raise LakewayError("cancelled") from None
    finally:
        watcher.cancel()


# The work stops when the browser gives up the request.
STOPPABLE = [Depends(_stopping, scope="function")]
