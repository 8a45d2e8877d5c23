"""What every activity provides."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Self

from lakeway.connectors.connections import Connections
from lakeway.core.settings import KeyPath, SettingError, Settings
from lakeway.core.templates import Scope, render_all
from lakeway.lakehouse.destination import ROW_TEMPLATES
from lakeway.lakehouse.lakehouse import Lakehouse

Output = dict[str, Any]

TO_TEMPLATES = tuple(("to", key) for key in ROW_TEMPLATES)


class Activity(Settings):
    # Settings that the activity fills in itself, since a value's spelling depends on its place.
    late_templates: ClassVar[tuple[KeyPath, ...]] = ()

    @classmethod
    def resolve(cls, settings: dict[str, Any], scope: Scope) -> Self:
        """The activity, with the values of its other templates filled in."""

        def filled(value: Any, path: KeyPath) -> Any:
            if isinstance(value, dict) and path not in cls.late_templates:
                return {key: filled(item, (*path, key)) for key, item in value.items()}
            return value if path in cls.late_templates else render_all(value, scope)

        return cls.parse(filled(settings, ()))

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        """Those that depend on the project's connections."""
        return iter(())

    @abstractmethod
    def run(self, lakehouse: Lakehouse) -> Output: ...
