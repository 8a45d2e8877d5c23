"""A pipeline's typed parameters."""

import datetime as dt
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, TypeAdapter, ValidationError, model_validator

from lakeway.core.errors import UsageError, suggest
from lakeway.core.settings import ANY_CASE, Settings, mistake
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


class Parameter(Settings):
    type: Annotated[
        Literal[
            "string", "int", "integer", "float", "number", "bool", "boolean", "date", "timestamp",
            "array", "object",
        ],
        ANY_CASE,
    ] = "string"  # fmt: skip
    default: Any = None
    """Without one, the parameter is required."""
    description: str | None = None

    def typed(self, value: object) -> Any:
        name = _SYNONYMS.get(self.type, self.type)
        if name == "string" and isinstance(value, dt.date):
            return value.isoformat()  # YAML reads an unquoted date as one.
        adapter = TypeAdapter(_TYPES[name] | None, config=ConfigDict(coerce_numbers_to_str=True))
        try:
            is_json = isinstance(value, str) and name in ("array", "object")
            return adapter.validate_json(str(value)) if is_json else adapter.validate_python(value)
        except ValidationError:
            raise UsageError(f"{excerpt(value)} is not of type {self.type}") from None

    @model_validator(mode="after")
    def _default_has_the_type(self) -> Self:
        try:
            self.typed(self.default)
        except UsageError as error:
            raise mistake(error.cause, at=["default"]) from None
        return self


def bind(parameters: Mapping[str, Parameter], given: Mapping[str, object]) -> dict[str, Any]:
    for name in given.keys() - parameters.keys():
        raise UsageError(f"there is no parameter {name}", remedy=suggest(name, parameters))
    values = {}
    for name, parameter in parameters.items():
        if name not in given and "default" not in parameter.model_fields_set:
            raise UsageError(f"the parameter {name} has no value", remedy=f"Add -p {name}=VALUE.")
        try:
            values[name] = parameter.typed(given.get(name, parameter.default))
        except UsageError as error:
            error.place = f"parameter {name}"
            raise
    return values
