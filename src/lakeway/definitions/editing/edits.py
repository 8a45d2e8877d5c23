"""What can be asked for. A path leads from the file's root, by keys and indexes."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from lakeway.core.settings import KeyPath


class _Edit(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Set(_Edit):
    op: Literal["set"] = "set"
    path: KeyPath
    value: JsonValue


class Unset(_Edit):
    op: Literal["unset"] = "unset"
    path: KeyPath


class Add(_Edit):
    op: Literal["add"] = "add"
    under: KeyPath
    type: str
    name: str | None = None
    """By default its type. One that is taken gets a number."""
    settings: dict[str, JsonValue] | None = None
    after: str | None = None
    splice: bool = False
    """What followed `after` follows the new node instead."""


class Remove(_Edit):
    op: Literal["remove"] = "remove"
    paths: list[KeyPath]


class Rename(_Edit):
    op: Literal["rename"] = "rename"
    path: KeyPath
    name: str


class Duplicate(_Edit):
    op: Literal["duplicate"] = "duplicate"
    paths: list[KeyPath]


class Move(_Edit):
    """Into another graph. Links to those that stay behind are lost."""

    op: Literal["move"] = "move"
    paths: list[KeyPath]
    under: KeyPath


class _Connection(_Edit):
    path: KeyPath
    source: str
    port: str
    """An activity's condition, or a step's input key: for a `flow` step also inputs.SOURCE."""


class Link(_Connection):
    op: Literal["link"] = "link"


class Unlink(_Connection):
    op: Literal["unlink"] = "unlink"


Edit = Annotated[
    Set | Unset | Add | Remove | Rename | Duplicate | Move | Link | Unlink,
    Field(discriminator="op"),
]
