"""What the commands share."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from lakeway.cli import terminal
from lakeway.core.errors import UsageError

if TYPE_CHECKING:
    from lakeway.project import Project


class Style(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


Env = Annotated[str | None, Option(metavar="NAME", help="The environment. Default: the first.")]
Output = Annotated[Style, Option(case_sensitive=False, help="How to print the result.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the SQL for Databricks, write nothing.")]
Table = Annotated[str, Argument(metavar="TABLE", help="[[catalog.]schema.]table")]
Source = Annotated[
    str | None, Option(metavar="NAME", help="One of its sources, or part of its name.")
]


def group(help: str) -> typer.Typer:
    return typer.Typer(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def open_project(env: str | None) -> "Project":
    from lakeway.project import Project

    return Project(Project.find(), env, on_progress=terminal.bar)


def pairs(items: list[str] | None, flag: str) -> dict[str, str]:
    found = {}
    for item in items or ():
        key, equals, value = item.partition("=")
        if not equals or key.strip() in found:
            raise UsageError(f"{flag} {item}: expected NAME=VALUE, once for each name")
        found[key.strip()] = value
    return found
