"""Change the text of a pipeline or a flow, and leave every other byte of it as it is.

An edit changes the file's plain values. The text is then rewritten only where those differ.
"""

from lakeway.definitions.editing.applying import Edited, edited
from lakeway.definitions.editing.edits import (
    Add,
    Duplicate,
    Edit,
    Link,
    Move,
    Remove,
    Rename,
    Set,
    Unlink,
    Unset,
)

__all__ = [
    "Add",
    "Duplicate",
    "Edit",
    "Edited",
    "Link",
    "Move",
    "Remove",
    "Rename",
    "Set",
    "Unlink",
    "Unset",
    "edited",
]
