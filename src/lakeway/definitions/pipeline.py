"""pipelines/NAME.yml: a graph of activities."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from lakeway.activities import ACTIVITIES, Activity
from lakeway.core.errors import UsageError, suggest
from lakeway.core.settings import ANY_CASE, OneOrMore, Settings, checked_by
from lakeway.definitions.parameters import Parameter
from lakeway.definitions.project_file import MAY_BE_EMPTY

NODE_KEYS = ("type", "after", "description")

ActivityType = type[Activity]
Condition = Annotated[Literal["succeeded", "failed", "skipped", "completed"], ANY_CASE]


def _as_conditions(after: Any) -> Any:
    names = [after] if isinstance(after, str) else after
    is_list_of_names = isinstance(names, list) and all(isinstance(name, str) for name in names)
    return dict.fromkeys(names, "succeeded") if is_list_of_names else after or {}


def _activity_type(name: str) -> ActivityType:
    if name.lower() not in ACTIVITIES:
        raise UsageError(f"unknown activity type {name!r}", remedy=suggest(name, ACTIVITIES))
    return ACTIVITIES[name.lower()]


class Node(Settings):
    """An activity in its graph. Its own settings are read when its templates have values."""

    type: Annotated[str, checked_by(_activity_type)]
    after: Annotated[dict[str, OneOrMore[Condition]], BeforeValidator(_as_conditions)] = Field(
        default_factory=dict
    )
    description: str | None = None
    settings: dict[str, Any] = Field(default_factory=dict, alias="*")

    @property
    def activity(self) -> ActivityType:
        return _activity_type(self.type)

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        own = {key: value for key, value in data.items() if key in NODE_KEYS}
        return own | {"*": {key: value for key, value in data.items() if key not in own}}


class Pipeline(Settings):
    description: str | None = None
    parameters: Annotated[dict[str, Annotated[Parameter, MAY_BE_EMPTY]], MAY_BE_EMPTY] = Field(
        default_factory=dict
    )
    activities: Annotated[dict[str, Node], Field(min_length=1)]

    def upstream_of(self, name: str) -> set[str]:
        found: set[str] = set()
        waiting = [name]
        while waiting:
            new = self.activities[waiting.pop()].after.keys() & self.activities.keys() - found
            found |= new
            waiting += new
        return found
