"""A pipeline's typed parameters."""

import datetime as dt
import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, TypeAdapter, model_validator

from lakeway.core.errors import LakewayError, UsageError, suggest
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import ANY_CASE, Settings, mistake
from lakeway.core.templates import Scope, render_all, templates_in
from lakeway.core.wording import excerpt

_TYPES: dict[str, Any] = {
    "string": str,
    "int": int,
    "float": float,
    "bool": bool,
    "date": dt.date,
    "timestamp": dt.datetime,
    "array": list[Any],
    "object": dict[str, Any],
}
_SYNONYMS = {"integer": "int", "number": "float", "boolean": "bool"}


@cache
def _adapter(type_: str) -> TypeAdapter[Any]:
    return TypeAdapter(_TYPES[type_] | None, config=ConfigDict(coerce_numbers_to_str=True))


class Parameter(Settings):
    type: Annotated[
        Literal[
            "string", "int", "integer", "float", "number", "bool", "boolean", "date", "timestamp",
            "array", "object",
        ],
        ANY_CASE,
    ] = "string"  # fmt: skip
    """The type that a value must have. An array or an object can be given as JSON."""
    default: Any = None
    """Without one, the parameter is required. It may be a template over `vars` and `run`."""
    description: str | None = None
    """What the parameter is for."""

    form = FormHints(
        main=["type", "default", "description"],
        type=Hint(choices=list(_TYPES)),
        default=Hint(shape=str),
    )

    def typed(self, value: object) -> Any:
        name = _SYNONYMS.get(self.type, self.type)
        if name == "string" and isinstance(value, dt.date):
            return value.isoformat()  # YAML reads an unquoted date as one.
        adapter = _adapter(name)
        try:
            if name in ("date", "timestamp") and re.fullmatch(r"[-+.\d]+", str(value)):
                value = dt.date.fromisoformat(str(value))  # 20260131 is no count of seconds.
            is_json = isinstance(value, str) and name in ("array", "object")
            return adapter.validate_json(str(value)) if is_json else adapter.validate_python(value)
        except ValueError:
            raise UsageError(f"{excerpt(value)} is not of type {self.type}") from None

    def default_in(self, scope: Scope | None) -> Any:
        if scope is None:
            return None if any(templates_in(self.default)) else self.default
        return render_all(self.default, scope)

    @model_validator(mode="after")
    def _default_has_the_type(self) -> Self:
        try:
            self.typed(self.default_in(None))
        except UsageError as error:
            raise mistake(error.cause, at=["default"]) from None
        return self


def bind(
    parameters: Mapping[str, Parameter],
    given: Mapping[str, object],
    scope: Scope | None,
    how_to_give: str = "",
) -> dict[str, Any]:
    if unknown := min(given.keys() - parameters.keys(), default=None):
        raise UsageError(f"there is no parameter {unknown}", remedy=suggest(unknown, parameters))
    values = {}
    for name, parameter in parameters.items():
        if name not in given and "default" not in parameter.model_fields_set:
            remedy = how_to_give or f"Add -p {name}=VALUE."
            raise UsageError(f"the parameter {name} has no value", remedy=remedy)
        try:
            values[name] = parameter.typed(
                given[name] if name in given else parameter.default_in(scope)
            )
        except LakewayError as error:
            error.place = f"parameter {name}"
            raise
    return values
