"""What every activity provides."""

from abc import abstractmethod
from typing import Any, Self

from lakeway.core.settings import Settings
from lakeway.core.templates import Scope, render_all
from lakeway.lakehouse.lakehouse import Lakehouse

Output = dict[str, Any]


class Activity(Settings):
    @classmethod
    def resolve(cls, settings: dict[str, Any], scope: Scope) -> Self:
        """The activity, with the values of its templates filled in."""
        return cls.parse(render_all(settings, scope))

    @abstractmethod
    def run(self, lakehouse: Lakehouse) -> Output: ...
