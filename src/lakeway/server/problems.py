"""Errors as records, so that the page can show each at its field."""

import json
from dataclasses import dataclass
from functools import partial

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from lakeway.core.errors import LakewayError, UsageError, system_errors
from lakeway.core.secrets import redact
from lakeway.core.settings import KeyPath, SettingError
from lakeway.definitions.yaml_file import LocatedError
from lakeway.project.documents import ConflictError

_STATUSES = {
    LakewayError: 400,
    OSError: 400,
    ConflictError: 409,
    RequestValidationError: 422,
    Exception: 500,
}


@dataclass(frozen=True)
class Problem:
    place: str
    keys: KeyPath  # that lead to the setting, if it is about one
    cause: str
    remedy: str

    @classmethod
    def of(cls, error: LakewayError) -> "Problem":
        keys, cause = error.path if isinstance(error, SettingError) else (), error.cause
        if isinstance(error, LocatedError):
            keys, cause = error.keys, error.detail
        return cls(for_the_page(error.place), keys, for_the_page(cause), for_the_page(error.remedy))


class Failure(BaseModel):
    problems: list[Problem]


class RelayedError(LakewayError):
    """Of another process."""

    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(problems[0].cause)
        self.problems = problems


def problems_of(error: Exception) -> list[Problem]:
    match error:
        case RelayedError():
            return error.problems
        case UsageError():
            return list(map(Problem.of, error.problems))
        case LakewayError():
            return [Problem.of(error)]
        case RequestValidationError():  # Its own reply would repeat the values, secrets too.
            return [Problem("the request", each["loc"], each["msg"], "") for each in error.errors()]
        case OSError():
            try:
                with system_errors():
                    raise error
            except LakewayError as explained:
                return problems_of(explained)
    cause = for_the_page(f"{type(error).__name__}: {error}")
    return [Problem("", (), cause, "This is a fault in Lakeway.")]


def for_the_page(message: str) -> str:
    """Without secrets. A file's name may have bytes that are no text, and that JSON cannot hold."""
    return redact(message).encode(errors="replace").decode()


def refusal(status: int, problems: list[Problem]) -> JSONResponse:
    return JSONResponse(Failure(problems=problems).model_dump(), status)


def explain_errors(app: FastAPI) -> None:
    """Before its routes are added."""
    app.router.dependencies.append(Depends(_require_whole_characters))
    for kind, status in _STATUSES.items():
        app.add_exception_handler(kind, partial(_answer, status))


async def _require_whole_characters(request: Request) -> None:
    """A browser can send half of an emoji, which neither a file nor a reply can hold."""
    if request.scope["route"].body_field and b"\\ud" in (await request.body()).lower():
        try:
            json.dumps(await request.json(), ensure_ascii=False).encode()
        except ValueError:
            remedy = "Enter it again."
            raise UsageError("a text has half of a character", remedy=remedy) from None


def _answer(status: int, _: Request, error: Exception) -> JSONResponse:
    return refusal(status, problems_of(error))
