"""A step's settings, with the values of their templates."""

from collections.abc import Callable
from typing import Any

from lakeway.core.errors import LakewayError
from lakeway.core.settings import KeyPath, SettingError
from lakeway.core.templates import Scope, is_template, render_all
from lakeway.flows.flow import Written
from lakeway.flows.steps import Sink, Source, Step
from lakeway.lakehouse.copy.settings import LATE_TEMPLATES
from lakeway.lakehouse.destination import ROW_TEMPLATES
from lakeway.sql.templates import render_sql


def late_templates(type_: type[Step]) -> tuple[KeyPath, ...]:
    """A copy fills these in, since a value's spelling depends on where it goes."""
    if type_ is Source:
        return tuple((key,) for key in LATE_TEMPLATES)
    return tuple(("to", key) for key in ROW_TEMPLATES) if type_ is Sink else ()


def read_step(written: Written, scope: Scope, resolve: Callable[[str], str] = str) -> Step:
    """`resolve` is applied to its SQL."""
    late, sql_keys = late_templates(written.type), written.type.sql_keys

    def filled(value: Any, path: KeyPath) -> Any:
        if path in late:
            return value
        if isinstance(value, dict):
            return {key: filled(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [filled(item, (*path, at)) for at, item in enumerate(value)]
        try:
            if not (path[0] in sql_keys and isinstance(value, str)):
                return render_all(value, scope)
            return resolve(render_sql(value, scope) if is_template(value) else value)
        except LakewayError as error:
            raise SettingError(path, error.cause, error.remedy) from None

    return written.type.parse(filled(written.settings, ()))
