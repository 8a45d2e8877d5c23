"""Find the setting of a step that an error is about."""

import re
from collections.abc import Collection, Iterator, Mapping

from lakeway.core.errors import InvalidSettingsError, LakewayError, UsageError, suggest
from lakeway.core.settings import KeyPath, SettingError
from lakeway.core.templates import is_template
from lakeway.flows.flow import Flow
from lakeway.flows.part import Part
from lakeway.flows.steps import Step
from lakeway.flows.text import words_in
from lakeway.sql.parsing import UnreadableError, parse
from lakeway.sql.tokens import tokenize


def unknown_column(step: Step, unknown: Mapping[str, list[str]]) -> SettingError | None:
    for name, known in unknown.items():
        wanted = set(name.lower().split("."))
        written = list(step.expressions())
        path = next(
            (path for path, sql in written if wanted - {"left", "right"} <= words_in(sql)), ()
        )
        path = path or next(
            (path for path, sql in written if name.lower().rpartition(".")[2] in words_in(sql)), ()
        )
        return SettingError(path, f"there is no column {name}", _nearest(name, known))
    return None


def blamed(step: Step, error: LakewayError) -> SettingError:
    if unreadable := next(syntax_mistakes(step), None):
        return unreadable
    expressions, told = list(step.expressions()), set(re.findall(r"\w+", error.cause.lower()))
    suspects = [path for path, sql in expressions if len(expressions) == 1 or words_in(sql) & told]
    return SettingError(_common(suspects), error.cause, error.remedy)


def syntax_mistakes(step: Step) -> Iterator[SettingError]:
    for path, sql in step.expressions():
        is_listed = path[0] in ("group_by", "columns") and isinstance(path[-1], int)
        may_be_a_name = path != ("sql",) and re.fullmatch(r"[\w\s*-]+", sql)
        if is_template(sql) or may_be_a_name or is_listed:
            continue
        try:
            parse(sql if path == ("sql",) else f"SELECT 1 ORDER BY {sql}")
        except UnreadableError as error:
            yield SettingError(path, error.cause, error.remedy)


def require_no_quoted_column(step: Step, inputs: Collection[Part]) -> None:
    for path, sql in step.expressions():
        for text in (each.text for each in tokenize(sql)) if '"' in sql else ():
            if text[0] == '"' and any(rows.has(text[1:-1]) for rows in inputs):
                remedy = f"Write `{text[1:-1]}` for the column, or '{text[1:-1]}' for the text."
                raise SettingError(path, f"{text} is text, and not the column of that name", remedy)


def is_missing(error: LakewayError) -> bool:
    """Whether it is about a table that does not exist, on any target."""
    return bool(re.search("there is no (table|catalog|schema)|(VIEW|SCHEMA)_NOT_FOUND", str(error)))


def located(flow: Flow, step: str, error: LakewayError) -> LakewayError:
    """With the file, the line, the step and the setting."""
    if isinstance(error, InvalidSettingsError):
        return InvalidSettingsError([located(flow, step, each) for each in error.problems])
    if error.place.startswith("flows/"):
        return error
    if isinstance(error, SettingError):
        return flow.error(("steps", step, *error.path), error.cause, error.remedy)
    found = flow.error(
        ("steps", step), ": ".join(filter(None, [error.place, error.cause])), error.remedy
    )
    if isinstance(error, UsageError):
        return found
    return LakewayError(found.cause, place=found.place, remedy=found.remedy)


def _nearest(name: str, known: list[str]) -> str:
    first, _, last = name.rpartition(".")
    if first and last.lower() in map(str.lower, known):
        return f"Check what stands before {last}."
    return suggest(last, known)


def _common(paths: list[KeyPath]) -> KeyPath:
    """The setting that holds them all."""
    if len(paths) == 1:
        return paths[0]
    return paths[0][:1] if len({each[0] for each in paths}) == 1 else ()
