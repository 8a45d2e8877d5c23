"""Connections, and the targets of environments. Secrets come in, and only references go out."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from lakeway.connectors.settings import TARGET_KINDS
from lakeway.definitions.schemas import Schema, schema_of
from lakeway.project.connections.changes import Scope
from lakeway.project.connections.databases import FIELDS_BY_KIND, KINDS, Address
from lakeway.project.connections.desk import ConnectionList, OpenConnection, Verdict
from lakeway.project.connections.form_values import respelt
from lakeway.project.connections.pasted import pasted_over, values_in
from lakeway.server.shared import STOPPABLE, Here

# A name is never part of a path, since one that was written by hand may hold a /.
router = APIRouter(prefix="/connections")


@dataclass(frozen=True)
class ConnectionForms:
    """What the dialog needs besides the forms of the types."""

    address: Schema
    database_kinds: dict[str, str]  # the title of each
    address_fields: dict[str, list[str]]  # by kind
    target_types: list[str]


class Pasting(BaseModel):
    text: str
    values: dict[str, Any] | None = None  # of the form so far


class ConnectionValues(BaseModel):
    values: dict[str, Any]


class Trying(BaseModel):
    name: str
    values: dict[str, Any] | None = None


class SavingConnection(ConnectionValues):
    name: str
    scope: Scope = "project"
    version: str


class Targeting(BaseModel):
    environment: str
    target: str | None = None
    catalog: str | None = None
    version: str


@router.get("")
def list_connections(studio: Here) -> ConnectionList:
    return studio.project().connection_desk().listed()


@router.get("/forms")
def connection_forms() -> ConnectionForms:
    return ConnectionForms(schema_of(Address), KINDS, FIELDS_BY_KIND, list(TARGET_KINDS))


@router.get("/one")
def read_connection(studio: Here, name: str) -> OpenConnection:
    return studio.project().connection_desk().read(name)


@router.post("/paste")
def paste_address(body: Pasting) -> dict[str, Any]:
    before = body.values or {}
    return pasted_over(before, values_in(body.text, before.get("type")))


@router.post("/respell")
def respell_address(body: ConnectionValues) -> dict[str, Any]:
    """A database's fields as its plain address, or the other way round."""
    return respelt(body.values)


@router.post("/test", dependencies=STOPPABLE)
def try_connection(studio: Here, body: Trying) -> Verdict:
    """The saved one, or else these values. Nothing is saved."""
    return studio.project().connection_desk().test(body.name, body.values)


@router.post("")
def create_connection(studio: Here, body: SavingConnection) -> None:
    studio.project().connection_desk().create(body.name, body.values, body.scope, body.version)


@router.put("")
def change_connection(studio: Here, body: SavingConnection) -> None:
    studio.project().connection_desk().change(body.name, body.values, body.scope, body.version)


@router.delete("")
def delete_connection(studio: Here, name: str, version: str, scope: Scope = "project") -> None:
    studio.project().connection_desk().delete(name, scope, version)


@router.put("/target")
def set_target(studio: Here, body: Targeting) -> None:
    """Of an environment, which is made if it is new."""
    desk = studio.project().connection_desk()
    desk.set_target(body.environment, body.target, body.catalog, body.version)
