"""The catalog, and SQL on the real tables. A name comes in parts, so the page quotes nothing."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel

from lakeway.lakehouse.explorer import (
    CatalogEntry,
    Catalogs,
    SourceFile,
    SourceWatermark,
    TableColumn,
    TableCommit,
)
from lakeway.server.grids import MAX_ROWS, Grid, grid_of
from lakeway.server.shared import STOPPABLE, Here
from lakeway.sql.effects import only_reads
from lakeway.sql.names import SchemaName, TableName
from lakeway.sql.tokens import split_script

router = APIRouter(prefix="/data", dependencies=STOPPABLE)

Limit = Annotated[int, Query(gt=0, le=MAX_ROWS)]


def _table(catalog: str, schema: str, name: str) -> TableName:
    return TableName(catalog, schema, name)


Table = Annotated[TableName, Depends(_table)]


class Script(BaseModel):
    text: str


@dataclass(frozen=True)
class ScriptResult:
    grid: Grid
    may_have_written: bool


@dataclass(frozen=True)
class TableSources:
    files: list[SourceFile]
    file_count: int
    watermarks: list[SourceWatermark]


@router.get("/catalogs")
def catalogs(studio: Here) -> Catalogs:
    return studio.project().explorer().catalogs()


@router.get("/schemas")
def schemas(studio: Here, catalog: str) -> list[str]:
    return studio.project().explorer().schemas(catalog)


@router.get("/entries")
def entries(studio: Here, catalog: str, schema: str) -> list[CatalogEntry]:
    return studio.project().explorer().entries(SchemaName(catalog, schema))


@router.get("/all-entries")
def all_entries(studio: Here, catalog: str | None = None) -> list[CatalogEntry]:
    """Of one catalog or of all, to search and to complete."""
    return studio.project().explorer().all_entries(catalog)


@router.get("/columns")
def columns(studio: Here, table: Table) -> list[TableColumn]:
    return studio.project().explorer().columns(table)


@router.get("/rows")
def rows(studio: Here, table: Table, limit: Limit = 1000) -> Grid:
    # One more tells whether they are cut.
    return grid_of(studio.project().explorer().rows(table, limit + 1), limit)


@router.get("/history")
def history(studio: Here, table: Table, limit: Limit = 100) -> list[TableCommit]:
    return studio.project().explorer().history(table, limit)


@router.get("/sources")
def sources(studio: Here, table: Table, limit: Limit = 1000) -> TableSources:
    files, watermarks = studio.project().explorer().sources(table)
    return TableSources(files[:limit], len(files), watermarks)


@router.post("/sql")
def sql(studio: Here, body: Script) -> ScriptResult:
    """The result of the last statement."""
    grid = grid_of(studio.project().stream(body.text))
    return ScriptResult(grid, not all(only_reads(each.text) for each in split_script(body.text)))
