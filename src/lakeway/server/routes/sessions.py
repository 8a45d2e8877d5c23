"""Debug sessions."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel

from lakeway.server.shared import Here

router = APIRouter(prefix="/sessions")


class Session(BaseModel):
    name: str
    cores: int
    memory_mb: int
    ttl_seconds: int
    idle_seconds: int


@router.get("")
def listed(studio: Here) -> list[Session]:
    return list(map(Session.model_validate, studio.project().sessions().to_pylist()))


@router.put("/{name}")
def start(studio: Here, name: str, compute: Annotated[dict[str, Any], Body()]) -> None:
    studio.project().start_session(name, **compute)


@router.delete("/{name}")
def stop(studio: Here, name: str) -> None:
    studio.project().stop_session(name)
