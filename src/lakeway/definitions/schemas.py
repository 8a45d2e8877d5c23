"""A settings model as the JSON Schema of its form.

Pydantic's own schema lists every spelling that a model takes, and needs the model built. A form
wants one spelling, so this reads the annotations.
"""

import datetime as dt
from collections.abc import Iterable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from lakeway.activities import Activity
from lakeway.activities.base import Container
from lakeway.core.form_hints import Editor, FormHints, Hint
from lakeway.core.secrets import is_secret_name
from lakeway.core.settings import Settings
from lakeway.definitions.docstrings import as_plain_text, field_docstrings
from lakeway.flows.steps import Step

Schema = dict[str, Any]

_TYPES: dict[Any, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    dt.datetime: "string",
}
_NUMBER_LIMITS = {"gt": "exclusiveMinimum", "ge": "minimum", "le": "maximum"}
_LIMITS = {
    "integer": _NUMBER_LIMITS,
    "number": _NUMBER_LIMITS,
    "string": {"min_length": "minLength", "max_length": "maxLength"},
    "array": {"min_length": "minItems", "max_length": "maxItems"},
    "object": {"min_length": "minProperties"},
}
_EDITORS_BY_NAME: dict[str, Editor] = {
    "sql": "sql",
    "query": "sql",
    "connection": "connection",
    "table": "table",
    "path": "path",
    "flow": "flow",
    "pipeline": "pipeline",
    "options": "options",
    "params": "params",
}
_EDITORS_OF_WHOLE_MAPS = ("options", "params")
_SPELLINGS = {word.lower(): word for word in ("API", "ID", "OAuth", "SAS", "SQL", "URL")}
_UNITS = {"h": 3600, "m": 60}


def schema_of(model: type[Settings]) -> Schema:
    fields, main = model.model_fields, _main_fields(model)
    left_out = _left_out(model)
    names = [name for name in dict.fromkeys([*main, *_own_first(model)]) if name not in left_out]
    return {
        "type": "object",
        "properties": {
            _key(model, name): _property(model, name) | ({"x-main": True} if name in main else {})
            for name in names
        },
        "required": [_key(model, name) for name in names if fields[name].is_required()],
    }


def own_hints(model: type[Settings]) -> FormHints:
    hints: FormHints = vars(model).get("form", Settings.form)
    return hints


def lineage(model: type[Settings]) -> list[type[Settings]]:
    """Itself first."""
    return [each for each in model.__mro__ if issubclass(each, Settings)]


def as_title(name: str) -> str:
    words = " ".join(_SPELLINGS.get(word, word) for word in name.strip("_").split("_"))
    return words[0].upper() + words[1:]


def _key(model: type[Settings], name: str) -> str:
    return model.model_fields[name].alias or name


def _main_fields(model: type[Settings]) -> list[str]:
    declared = next(filter(None, (own_hints(each).main for each in lineage(model))), ())
    required = (name for name, field in model.model_fields.items() if field.is_required())
    return [*(name for name in required if name not in declared), *declared]


def _own_first(model: type[Settings]) -> Iterator[str]:
    """A class's own settings matter more than those that it shares."""
    for each in lineage(model):
        yield from (name for name in each.__annotations__ if name in model.model_fields)


def _left_out(model: type[Settings]) -> set[str]:
    branches = {path[0] for path in model.branches({})} if issubclass(model, Container) else ()
    omitted = {name for each in lineage(model) for name in own_hints(each).omit}
    return omitted | {name for name in model.model_fields if _key(model, name) in branches}


def _hint(model: type[Settings], name: str) -> Hint:
    hint = Hint()
    for each in reversed(lineage(model)):
        if docstring := field_docstrings(each).get(name):
            hint["help"] = docstring
        hint.update(own_hints(each).fields.get(name, Hint()))
    return hint


def _property(model: type[Settings], name: str) -> Schema:
    field, hint = model.model_fields[name], _hint(model, name)
    if "choices" in hint:
        shape = {"type": "string", "enum": list(hint["choices"])}
    elif "shape" in hint:
        shape = _shape(hint["shape"])
    else:
        shape = _shape(field.annotation, field.metadata)
    schema: Schema = {
        "title": hint.get("title") or as_title(name),
        "description": as_plain_text(hint.get("help", "")),
        **shape,
    }
    if "additionalProperties" in schema:
        schema["additionalProperties"]["title"] = hint.get("values", "Value")
        schema["x-keys"] = {"title": hint.get("keys", "Name")}
        if "key_editor" in hint:
            schema["x-keys"]["x-editor"] = hint["key_editor"]
    if editor := hint.get("editor", _usual_editor(model, _key(model, name), schema)):
        (schema if editor in _EDITORS_OF_WHOLE_MAPS else _entry(schema))["x-editor"] = editor
    if (default := hint.get("default", _default(field))) not in (None, "", [], {}):
        schema["default"] = default
    return schema


def _shape(annotation: Any, constraints: Iterable[Any] = ()) -> Schema:
    """Of a union, the first alternative. A schema with no type takes any YAML."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _shape(arguments[0], [*arguments[1:], *constraints])
    if origin in (Union, UnionType):
        return _shape(next(each for each in arguments if each is not NoneType), constraints)
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if annotation is dt.timedelta:
        return {"type": "string", "x-editor": "duration"}
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return schema_of(annotation)
    schema: Schema = {"type": _TYPES[annotation]} if annotation in _TYPES else {}
    if origin is dict:
        schema = {"type": "object", "additionalProperties": _shape(arguments[1])}
    elif origin in (list, tuple):
        schema = {"type": "array", "items": _shape(arguments[0])}
        if origin is tuple:
            schema["minItems"] = schema["maxItems"] = len(arguments)
    return schema | dict(_limits(schema.get("type", ""), constraints))


def _limits(type_: str, constraints: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    for each in constraints:
        if isinstance(each, FieldInfo):
            yield from _limits(type_, each.metadata)
        for attribute, keyword in _LIMITS.get(type_, {}).items():
            if (limit := getattr(each, attribute, None)) is not None:
                yield keyword, limit


def _entry(schema: Schema) -> Schema:
    """What one input box holds: an item of a list, a value of a map, or else the whole."""
    inner = (schema[key] for key in ("items", "additionalProperties") if key in schema)
    return next(inner, schema)


def _usual_editor(model: type[Settings], key: str, schema: Schema) -> Editor | None:
    if key in _EDITORS_BY_NAME:
        return _EDITORS_BY_NAME[key]
    if _entry(schema).get("type") != "string":
        return None
    if issubclass(model, Activity) and key in model.expressions:
        return "template"
    if issubclass(model, Step):
        if key in model.input_keys:
            return "step"
        if key in model.sql_keys:
            return "expression"
        if schema["type"] == "array":
            return "column"
    return "secret" if is_secret_name(key) else None


def _default(field: FieldInfo) -> Any:
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    if isinstance(default, dt.timedelta):
        return _written(default.total_seconds())
    return None if isinstance(default, Settings) else default  # Its own fields show theirs.


def _written(seconds: float) -> str:
    for unit, size in _UNITS.items():
        if seconds and not seconds % size:
            return f"{seconds / size:g}{unit}"
    return f"{seconds:g}s"
