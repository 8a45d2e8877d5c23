"""What the studio's forms need to know of a settings model, beyond its types and docstrings."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

Editor = Literal[
    "sql", "expression", "template", "column", "table", "connection", "path", "flow", "pipeline",
    "step", "type", "duration", "secret", "options", "params",
]  # fmt: skip


class Hint(TypedDict, total=False):
    """For one field, where what follows from its name and its type is not right."""

    title: str
    help: str  # for an inherited field, which has no docstring of its own
    editor: Editor | None
    shape: Any  # the one type that a form offers, of those that the model takes
    choices: Sequence[str]
    default: Any  # None shows none
    keys: str  # the title of a map's keys
    key_editor: Editor
    values: str  # and of its values


class FormHints:
    """A subclass inherits all but the title and the keywords. Fields go by their Python names."""

    def __init__(
        self,
        title: str = "",
        keywords: str = "",
        *,
        group: str = "",
        main: Sequence[str] = (),
        omit: Sequence[str] = (),
        **fields: Hint,
    ) -> None:
        self.title = title
        self.keywords = keywords.split(", ") if keywords else []  # what other tools call it
        self.group = group
        self.main = main  # what most users set, in order
        self.omit = omit
        self.fields = fields
