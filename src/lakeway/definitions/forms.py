"""The studio's forms: one for each type of activity, step, connection and file format."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from lakeway.activities import ACTIVITIES
from lakeway.connectors.settings import CONNECTION_TYPES
from lakeway.core.parameters import Parameter
from lakeway.core.settings import Settings
from lakeway.definitions.docstrings import as_plain_text
from lakeway.definitions.graph import Policy
from lakeway.definitions.pipeline import PipelineFile
from lakeway.definitions.schemas import Schema, as_title, lineage, own_hints, schema_of
from lakeway.flows.steps import STEPS
from lakeway.formats.registry import FORMATS
from lakeway.targets.local.compute import Compute


@dataclass(frozen=True)
class Form:
    type: str  # as it is written in YAML
    title: str
    summary: str
    group: str  # its heading in the palette
    keywords: list[str]
    schema: Schema


@dataclass(frozen=True)
class Forms:
    activities: list[Form]
    steps: list[Form]
    connections: list[Form]
    formats: list[Form]  # the `options` of each
    policy: Schema
    pipeline: Schema
    parameter: Schema
    compute: Schema


@cache
def forms() -> Forms:
    connections = {name: each for name, each in CONNECTION_TYPES.items() if name == each.kind}
    return Forms(
        activities=_forms_of(ACTIVITIES),
        steps=_forms_of(STEPS),
        connections=_forms_of(connections),
        formats=_forms_of({name.lower(): each for name, each in FORMATS.items()}),
        policy=schema_of(Policy),
        pipeline=schema_of(PipelineFile),
        parameter=schema_of(Parameter),
        compute=schema_of(Compute),
    )


def _forms_of(models: Mapping[str, type[Settings]]) -> list[Form]:
    return [
        Form(
            type=name,
            title=own_hints(model).title or as_title(name),
            summary=as_plain_text(model.__doc__ or ""),
            group=next(filter(None, (own_hints(each).group for each in lineage(model))), "Other"),
            keywords=list(own_hints(model).keywords),
            schema=schema_of(model),
        )
        for name, model in models.items()
    ]
