"""Errors that users see. Each names the place, the cause and the remedy."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from lakeway.core.secrets import redact
from lakeway.core.wording import listing


class LakewayError(Exception):
    """The work failed."""

    exit_status = 1

    def __init__(self, cause: str, *, place: str = "", remedy: str = "") -> None:
        self.cause = redact(cause)
        super().__init__(self.cause)
        self.place = place
        self.remedy = remedy

    def __str__(self) -> str:
        text = f"{self.place}: {self.cause}" if self.place else self.cause
        return redact(f"{text.rstrip('.')}. {self.remedy}" if self.remedy else text)


class UsageError(LakewayError):
    """A command, an option or the project's definition is wrong."""

    exit_status = 2

    @property
    def problems(self) -> list[LakewayError]:
        return [self]


class InvalidSettingsError(UsageError):
    """Several mistakes, reported together."""

    def __init__(self, problems: Sequence[LakewayError]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self._problems = list(problems)

    @property
    def problems(self) -> list[LakewayError]:
        return self._problems


class ExpressionError(LakewayError):
    """A template is well formed, and gives no value."""


class PartlyDoneError(LakewayError):
    """Some of an activity's work failed, and the output tells of the rest."""

    def __init__(self, cause: str, output: dict[str, Any]) -> None:
        super().__init__(cause)
        self.output = output


def require_none(problems: Iterable[LakewayError]) -> None:
    if found := list({str(each): each for each in problems}.values()):
        raise InvalidSettingsError(found)


@contextmanager
def system_errors() -> Iterator[None]:
    """A full disk or a missing permission is the user's to fix, so it gets no traceback."""
    try:
        yield
    except OSError as error:
        raise LakewayError(
            error.strerror or str(error),
            place=str(error.filename or ""),
            remedy="Check the path, its permissions and the free space.",
        ) from error


@contextmanager
def placed(place: str) -> Iterator[None]:
    """Say where, in an error that does not."""
    try:
        yield
    except LakewayError as error:
        error.place = error.place or place
        raise


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Around the imports of what one of Lakeway's extras installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f'In Lakeway\'s folder, run: pip install ".[{name}]"'
        raise LakewayError(f"the package {error.name} is not installed", remedy=remedy) from None


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """A remedy for a misspelt name: the nearest valid one, or else the choices."""
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in valid}
    wrong = wrong.lower()
    abbreviations = [name for name in by_lower_case if len(name) > 2 and wrong.startswith(name)]
    if nearest := get_close_matches(wrong, by_lower_case, n=1) or abbreviations:
        return f"Did you mean {by_lower_case[nearest[0]]}?"
    return f"Choose from {listing(by_lower_case.values(), 30)}." if by_lower_case else ""
