"""What every activity provides."""

import datetime as dt
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from lakeway.activities.context import Context, Output
from lakeway.connectors.connections import Connections
from lakeway.core.errors import LakewayError
from lakeway.core.form_hints import FormHints
from lakeway.core.settings import KeyPath, SettingError, Settings
from lakeway.core.templates import Scope, render_all
from lakeway.lakehouse.destination import ROW_TEMPLATES
from lakeway.sql.templates import render_sql

TO_TEMPLATES = tuple(("to", key) for key in ROW_TEMPLATES)

# Activities by name. The run reads them, so their container sees none.
Branch = Annotated[dict[str, Any], BeforeValidator(lambda value: value or {})]


class Activity(Settings):
    # Settings that the activity fills in itself, since a value's spelling depends on its place.
    late_templates: ClassVar[tuple[KeyPath, ...]] = ()
    expressions: ClassVar[tuple[str, ...]] = ()  # settings that need no {{ }}
    default_timeout: ClassVar[dt.timedelta | None] = dt.timedelta(hours=12)
    output_keys: ClassVar[tuple[str, ...]] = ()  # if they are always the same
    idle_output: ClassVar[Output | None] = {}  # if a sandbox withholds its work. None fails it.

    @property
    def timeout_remedy(self) -> str:
        return "Raise its `timeout`."

    @classmethod
    def filled(cls, settings: dict[str, Any], scope: Scope) -> dict[str, Any]:
        """With the values of all but the late templates."""
        return _mapped(settings, cls.late_templates, lambda v: render_all(v, scope), lambda _, v: v)

    @classmethod
    def shown(cls, filled: dict[str, Any], scope: Scope) -> dict[str, Any]:
        """With those of the late ones too, as far as they are known by now."""

        def late(path: KeyPath, value: Any) -> Any:
            with suppress(LakewayError):
                is_sql = path[-1] in ("sql", "query") and isinstance(value, str)
                return render_sql(value, scope) if is_sql else render_all(value, scope)
            return value

        return _mapped(filled, cls.late_templates, lambda value: value, late)

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        """Those that depend on the project's connections and files."""
        return iter(())

    @abstractmethod
    def run(self, context: Context) -> Output: ...


class Container(Activity):
    """It runs other activities, and does no work of its own."""

    default_timeout: ClassVar[dt.timedelta | None] = None
    is_loop: ClassVar[bool] = False
    passes_on: ClassVar[bool] = True  # the outputs and the variables of those inside it
    form = FormHints(group="Control")

    @classmethod
    def branches(cls, settings: Mapping[str, Any]) -> list[KeyPath]:
        """Where its settings hold activities."""
        return [("activities",)] if cls.is_loop else []


def _mapped(
    settings: dict[str, Any],
    late_paths: tuple[KeyPath, ...],
    early: Callable[[Any], Any],
    late: Callable[[KeyPath, Any], Any],
) -> dict[str, Any]:
    def visit(value: Any, path: KeyPath) -> Any:
        if path in late_paths:
            return late(path, value)
        if isinstance(value, dict):
            return {key: visit(item, (*path, key)) for key, item in value.items()}
        return early(value)

    return dict(visit(settings, ()))
