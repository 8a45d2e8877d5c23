"""The API under /api, and the page."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from lakeway.server.guard import Guard
from lakeway.server.problems import Failure, explain_errors
from lakeway.server.routes import (
    connections,
    data,
    documents,
    files,
    flows,
    lookups,
    project,
    runs,
    sessions,
)
from lakeway.server.shared import Studio

BUNDLE = Path(__file__).with_name("bundle")

_ROUTES = (connections, data, documents, files, flows, lookups, project, runs, sessions)


def api() -> FastAPI:
    # Its own pages for documentation would load scripts from the internet.
    app = FastAPI(
        title="Lakeway",
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        responses={"4XX": {"model": Failure}},
    )
    explain_errors(app)
    for each in _ROUTES:
        app.include_router(each.router, prefix="/api")
    return app


def guarded_app(studio: Studio, port: int) -> Guard:
    app = api()
    app.state.studio = studio
    app.mount("/", StaticFiles(directory=BUNDLE, html=True))
    return Guard(app, port)
