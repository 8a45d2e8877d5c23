"""Open, edit and save pipelines and flows. The page keeps each text until it is saved."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import BaseModel

from lakeway.core.errors import UsageError
from lakeway.core.settings import KeyPath
from lakeway.definitions.editing import Edit
from lakeway.definitions.folder import Kind
from lakeway.definitions.forms import Forms, forms
from lakeway.definitions.outline import Outline
from lakeway.project.documents import Saved
from lakeway.server.problems import Problem
from lakeway.server.shared import Drafted, Here

router = APIRouter()


class Editing(Drafted):
    text: str
    edits: list[Edit] = []


@dataclass(frozen=True)
class View:
    text: str
    outline: Outline | None  # None if it is not YAML.
    problems: list[Problem]
    created: list[KeyPath]


class Creating(BaseModel):
    text: str | None = None


class AtNode(Drafted):
    path: KeyPath


@router.get("/forms")
def settings_forms() -> Forms:
    return forms()


@router.get("/documents/{kind}/{name}")
def read(studio: Here, kind: Kind, name: str) -> Saved:
    return studio.project().documents(kind).read(name)


@router.post("/documents/{kind}/{name}")
def create(studio: Here, kind: Kind, name: str, body: Creating) -> Saved:
    return studio.project().documents(kind).create(name, body.text)


@router.put("/documents/{kind}/{name}")
def save(studio: Here, kind: Kind, name: str, body: Saved) -> Saved:
    """Only over the version that the text was made from."""
    return studio.project().documents(kind).save(name, body.text, body.version)


@router.post("/documents/{kind}/{name}/rename")
def rename(studio: Here, kind: Kind, name: str, to: str, version: str) -> None:
    studio.project().documents(kind).rename(name, to, version)


@router.delete("/documents/{kind}/{name}")
def delete(studio: Here, kind: Kind, name: str, version: str) -> None:
    studio.project().documents(kind).delete(name, version)


@router.post("/documents/{kind}/{name}/view")
def view(studio: Here, kind: Kind, name: str, body: Editing) -> View:
    """Of a text, after its edits. Nothing is saved."""
    text, created = body.text, []
    if body.edits:
        result = studio.project().documents(kind).edited(name, text, body.edits)
        text, created = result.text, result.created
    documents = studio.project(body.drafts | {f"{kind}/{name}": text}).documents(kind)
    try:
        outline = documents.outline(name)
    except UsageError:
        outline = None
    return View(text, outline, list(map(Problem.of, documents.problems(name))), created)


@router.post("/documents/{kind}/{name}/readable")
def readable(studio: Here, kind: Kind, name: str, body: AtNode) -> list[str]:
    """What the templates of a node may read."""
    return studio.project(body.drafts).documents(kind).readable_at(name, body.path)
