"""The studio's forms say what every setting means, and offer only what the models take."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, ClassVar, get_args

import pytest
from jsonschema import Draft202012Validator
from pydantic import TypeAdapter

from lakeway.activities import ACTIVITIES
from lakeway.connectors.settings import CONNECTION_TYPES
from lakeway.core.parameters import Parameter
from lakeway.core.settings import Settings
from lakeway.definitions.forms import Form, forms
from lakeway.definitions.graph import Policy
from lakeway.definitions.pipeline import PipelineFile
from lakeway.definitions.schemas import Schema, lineage, own_hints, schema_of
from lakeway.flows.steps import STEPS
from lakeway.flows.steps.base import Expression, Names, Transform
from lakeway.formats.registry import FORMATS, format_named
from lakeway.targets.local.compute import Compute

FORMS = forms()
LISTS = [FORMS.activities, FORMS.steps, FORMS.connections, FORMS.formats]
ROOTS: list[tuple[type[Settings], Schema]] = [
    *((ACTIVITIES[form.type], form.schema) for form in FORMS.activities),
    *((STEPS[form.type], form.schema) for form in FORMS.steps),
    *((CONNECTION_TYPES[form.type], form.schema) for form in FORMS.connections),
    *((format_named(form.type), form.schema) for form in FORMS.formats),
    (Policy, FORMS.policy),
    (PipelineFile, FORMS.pipeline),
    (Parameter, FORMS.parameter),
    (Compute, FORMS.compute),
]
# Text for the settings that do not take just any, by editor or by key.
SAMPLES = {
    "duration": "5m",
    "type": "DECIMAL(12,2)",
    "DatabaseConnection.url": "sqlite:///file.db",
    "HttpConnection.url": "https://api.example.com",
    "StorageConnection.url": "s3://bucket",
    "SparkConnection.url": "sc://host:15002",
    "DatabricksConnection.url": "DSN=name",
    "endpoint": "https://host:9000",
    "staging": "/Volumes/shop/lakeway/staging",
    "function": "jobs.clean:run",
    "memory": "4GB",
    "lookback": "5m",
    "watermark_format": "epoch_seconds",
    "schema": "id INT, name STRING",
    "rows": "-2",
    "range": "-7 days",
    "locale": "de-DE",
    "dateFormat": "dd/MM/yyyy",
    "timestampFormat": "dd/MM/yyyy HH:mm:ss",
    "timeZone": "Europe/Oslo",
    "encoding": "cp1252",
    "lineSep": "\n",
    **dict.fromkeys(["modified_after", "modified_before"], "7d"),
    **dict.fromkeys(["modifiedAfter", "modifiedBefore"], "2026-03-01 12:00:00"),
}


def models_in(annotation: Any) -> Iterator[type[Settings]]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)


def field_name(model: type[Settings], key: str) -> str:
    return dict(zip(model.key_names(), model.model_fields, strict=True))[key]


def with_nested(model: type[Settings], schema: Schema) -> Iterator[tuple[type[Settings], Schema]]:
    yield model, schema
    for key, each in schema["properties"].items():
        if "properties" in each:
            annotation = model.model_fields[field_name(model, key)].annotation
            yield from with_nested(next(models_in(annotation)), each)


OBJECTS = dict(pair for root in ROOTS for pair in with_nested(*root))
every_object = pytest.mark.parametrize(
    ("model", "schema"), OBJECTS.items(), ids=[model.__name__ for model in OBJECTS]
)


def validated(model: type[Settings], key: str, value: Any) -> Any:
    """Alone, since many settings exclude each other."""
    field = model.model_fields[field_name(model, key)]
    return TypeAdapter(field.rebuild_annotation()).validate_python(value)


def samples(schema: Schema, text: str) -> list[Any]:
    text = SAMPLES.get(schema.get("x-editor", ""), text)
    match schema:
        case {"enum": choices}:
            return list(choices)
        case {"items": items}:
            return [[each] * schema.get("minItems", 1) for each in samples(items, text)]
        case {"additionalProperties": values}:
            return [{"a": each} for each in samples(values, text)]
        case {"type": "boolean"}:
            return [True, False]
        case {"type": "integer" | "number"}:
            return [schema.get("minimum", 1), schema.get("maximum", 1)]
    return [text]


def properties(listed: list[Form], type_: str) -> Any:
    return next(form for form in listed if form.type == type_).schema["properties"]


def test_every_type_has_a_form() -> None:
    assert [[form.type for form in each] for each in LISTS] == [
        list(ACTIVITIES),
        list(STEPS),
        [name for name in CONNECTION_TYPES if name != "odbc"],
        [name.lower() for name in FORMATS],
    ]


def test_every_form_has_its_place_in_the_palette() -> None:
    for listed in LISTS:
        assert len({form.title for form in listed}) == len(listed)
        assert len({form.group for form in listed}) <= 7
        for form in listed:
            assert re.fullmatch(r"[A-Z][^.`\n]+\.", form.summary), form.type
            assert form.keywords and form.group != "Other", form.type


def test_schemas_are_plain_json_schema() -> None:
    assert "$ref" not in json.dumps(asdict(FORMS))
    for _, schema in ROOTS:
        Draft202012Validator.check_schema(schema)


@every_object
def test_every_property_has_help(model: type[Settings], schema: Schema) -> None:
    for key, each in schema["properties"].items():
        assert re.fullmatch(r"[A-Z][^_]*", each["title"]), key
        assert re.fullmatch(r"[^`\n]{10,240}\.", each["description"]), key
        assert each.get("x-main") or key not in schema["required"], key
        if "additionalProperties" in each:
            assert each["x-keys"]["title"] and each["additionalProperties"]["title"], key
    is_main = ["x-main" in each for each in schema["properties"].values()]
    assert is_main[0] and is_main == sorted(is_main, reverse=True)


@every_object
def test_hints_name_fields_that_exist(model: type[Settings], schema: Schema) -> None:
    for each in lineage(model):
        hints = own_hints(each)
        assert {*hints.main, *hints.omit, *hints.fields} <= each.model_fields.keys()


@every_object
def test_the_model_takes_what_the_form_offers(model: type[Settings], schema: Schema) -> None:
    for key, each in schema["properties"].items():
        # A template has its value before the model sees it.
        if "properties" not in each and each.get("x-editor") != "template":
            for value in samples(
                each, SAMPLES.get(f"{model.__name__}.{key}", SAMPLES.get(key, "a"))
            ):
                Draft202012Validator(each).validate(value)
                validated(model, key, value)


@every_object
def test_a_default_means_what_leaving_it_out_does(model: type[Settings], schema: Schema) -> None:
    for key, each in schema["properties"].items():
        if "default" in each:
            Draft202012Validator(each).validate(each["default"])
            field = model.model_fields[field_name(model, key)]
            expected = field.get_default(call_default_factory=True)
            assert validated(model, key, each["default"]) == expected, key


def test_activities_inside_others_are_left_to_the_canvas() -> None:
    assert list(properties(FORMS.activities, "if")) == ["condition"]
    assert list(properties(FORMS.activities, "switch")) == ["on"]
    assert "activities" not in properties(FORMS.activities, "for_each")
    assert list(FORMS.pipeline["properties"]) == ["description", "overlap"]


def test_keys_and_defaults_are_spelt_as_users_write_them() -> None:
    assert list(properties(FORMS.activities, "copy"))[:2] == ["from", "to"]
    assert {"sep", "dateFormat"} <= properties(FORMS.formats, "csv").keys()
    assert FORMS.policy["properties"]["retry_delay"]["default"] == "30s"
    assert FORMS.compute["properties"]["ttl"]["default"] == "1h"


def test_a_shared_field_has_the_words_of_its_place() -> None:
    request = properties(FORMS.activities, "http")["path"]
    folder = properties(FORMS.activities, "load")["to"]["properties"]["path"]
    assert "x-editor" not in request and "folder" not in request["description"]
    assert folder["x-editor"] == "path" and "folder" in folder["description"]


def test_a_flow_source_offers_no_watermark() -> None:
    assert properties(FORMS.steps, "source").keys().isdisjoint({"watermark", "tables"})


class Mask(Transform):
    columns: Names
    """The columns to hide, such as
    `email`."""
    unless: Expression | None = None

    sql_keys: ClassVar[tuple[str, ...]] = ("unless",)


def test_a_new_step_needs_no_hints() -> None:
    found = schema_of(Mask)["properties"]
    assert found["input"]["x-editor"] == "step"
    assert found["columns"]["items"]["x-editor"] == "column"
    assert found["columns"]["description"] == "The columns to hide, such as email."
    assert found["unless"]["x-editor"] == "expression"


def test_the_command_line_starts_without_the_forms() -> None:
    script = "import sys, lakeway.cli.commands; print('lakeway.definitions.forms' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
