"""`load`: files into a table, each file once."""

from collections.abc import Iterator
from typing import ClassVar

from lakeway.activities.base import TO_TEMPLATES, Activity, Output
from lakeway.connectors.connections import Connections
from lakeway.core.settings import KeyPath, SettingError
from lakeway.lakehouse.lakehouse import Lakehouse
from lakeway.lakehouse.load.settings import LoadSettings


class Load(LoadSettings, Activity):
    late_templates: ClassVar[tuple[KeyPath, ...]] = TO_TEMPLATES

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        return self.to.problems(connections)

    def run(self, lakehouse: Lakehouse) -> Output:
        return lakehouse.load(self).output
