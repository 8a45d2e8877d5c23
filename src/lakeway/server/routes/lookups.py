"""What the forms of loads, copies, sources and sinks show beside their settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from fastapi import APIRouter
from pydantic import BaseModel

from lakeway.core.errors import LakewayError
from lakeway.project.lookups import browsing, sampling, statements, table_names
from lakeway.project.lookups.applicable import Applicable, Owner, applicable
from lakeway.project.lookups.columns import SourceColumns, source_columns
from lakeway.project.lookups.draft import Draft, NotYetError, as_map
from lakeway.server.grids import Grid, grid_of
from lakeway.server.problems import Problem, for_the_page, problems_of
from lakeway.server.shared import STOPPABLE, Here, Studio

router = APIRouter(prefix="/lookups", dependencies=STOPPABLE)

T = TypeVar("T")


class Asking(BaseModel):
    parameters: dict[str, Any] = {}  # as the file declares them
    params: dict[str, Any] = {}
    activity: str = ""  # as pipeline.activity

    def draft(self, studio: Studio) -> Draft:
        return studio.project().draft(self.parameters, self.params, self.activity)


class AboutSettings(Asking):
    settings: dict[str, Any]


class AboutForm(AboutSettings):
    owner: Owner
    ways: dict[str, str] = {}


class AboutTable(Asking):
    connection: str | None = None
    parts: table_names.Parts


class AboutFolder(Asking):
    connection: str | None = None
    source: str = ""
    folder: str | None = None
    search: str = ""


class Naming(BaseModel):
    """A name to split, or its parts and a change to one of them."""

    name: str = ""
    parts: table_names.Parts | None = None
    change: tuple[table_names.Level, str] | None = None


@dataclass(frozen=True)
class Named:
    name: str | None
    parts: table_names.Parts


class Answer(BaseModel, Generic[T]):
    found: T | None
    why_not: str | None  # where nothing is wrong


@dataclass(frozen=True)
class FileSample:
    format: str | None
    spellings: dict[str, str]  # of the options that are written under another of their names
    grid: Grid | None
    files: int
    has_more_files: bool
    notes: list[str]
    why_not: str | None
    problems: list[Problem]


@dataclass(frozen=True)
class SentSql:
    statements: list[str]
    note: str
    problems: list[Problem]


@dataclass(frozen=True)
class CopySql:
    source: SentSql
    to: SentSql


@router.post("/applicable")
def applicable_settings(studio: Here, body: AboutForm) -> Applicable:
    return applicable(body.draft(studio), body.owner, body.settings, body.ways)


@router.post("/table-name")
def table_name(body: Naming) -> Named:
    parts = body.parts or table_names.Parts.of(body.name)
    parts = parts.changed(*body.change) if body.change else parts
    return Named(parts.name, parts)


@router.post("/tables")
def tables(studio: Here, body: AboutTable) -> Answer[list[table_names.Listing]]:
    return _answer(lambda: table_names.listings(body.draft(studio), body.connection, body.parts))


@router.post("/folder")
def folder(studio: Here, body: AboutFolder) -> Answer[browsing.Folder]:
    draft = body.draft(studio)

    def listed() -> browsing.Folder:
        browser = browsing.Browser(draft, draft.connection(body.connection), body.source)
        return browser.open(body.folder, body.search)

    return _answer(listed)


@router.post("/sample")
def sample(studio: Here, body: AboutSettings) -> FileSample:
    found = sampling.sample(body.draft(studio), body.settings)
    format_, error = found.format, found.error
    spellings = {
        own: written
        for written in as_map(body.settings.get("options"))
        for own in (format_.respell_keys({written: None}) if format_ else ())
        if own != written
    }
    return FileSample(
        format_.name.lower() if format_ else None,
        spellings,
        None if found.rows is None else Grid(grid_of(found.rows).columns, found.has_more_rows),
        found.files,
        found.has_more_files,
        list(map(for_the_page, found.notes)),
        error.cause if isinstance(error, NotYetError) else None,
        _problems(error),
    )


@router.post("/columns")
def columns(studio: Here, body: AboutSettings) -> Answer[SourceColumns]:
    """The settings are those of `from`."""
    return _answer(lambda: source_columns(body.draft(studio), body.settings))


@router.post("/sql")
def sql(studio: Here, body: AboutSettings) -> Answer[CopySql]:
    def both() -> CopySql:
        sides = statements.statements(body.draft(studio), body.settings)
        return CopySql(*(SentSql(e.statements, e.note, _problems(e.error)) for e in sides))

    return _answer(both)


def _answer(look_up: Callable[[], T]) -> Answer[T]:
    try:
        return Answer(found=look_up(), why_not=None)
    except NotYetError as error:
        return Answer(found=None, why_not=error.cause)


def _problems(error: LakewayError | None) -> list[Problem]:
    return [] if error is None or isinstance(error, NotYetError) else problems_of(error)
