"""`copy`: from a database, an API, files or a table, to any of those."""

from collections.abc import Iterator
from typing import ClassVar

from lakeway.activities.base import TO_TEMPLATES, Activity, Output
from lakeway.connectors.connections import Connections
from lakeway.core.settings import KeyPath, SettingError
from lakeway.lakehouse.copy.checks import problems
from lakeway.lakehouse.copy.settings import LATE_TEMPLATES, CopySettings
from lakeway.lakehouse.lakehouse import Lakehouse


class Copy(CopySettings, Activity):
    late_templates: ClassVar[tuple[KeyPath, ...]] = (
        *TO_TEMPLATES,
        *(("from", key) for key in LATE_TEMPLATES),
    )

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        return problems(self, connections)

    def run(self, lakehouse: Lakehouse) -> Output:
        return lakehouse.copy(self)
