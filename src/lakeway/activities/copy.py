"""`copy`: from a database, an API, files or a table, to any of those."""

from collections.abc import Iterator
from typing import ClassVar

from lakeway.activities.base import TO_TEMPLATES, Activity
from lakeway.activities.context import Context, Output
from lakeway.connectors.connections import Connections
from lakeway.core.form_hints import FormHints
from lakeway.core.settings import KeyPath, SettingError
from lakeway.lakehouse.copy.checks import problems
from lakeway.lakehouse.copy.settings import LATE_TEMPLATES, ROW_COUNTS, CopySettings


class Copy(CopySettings, Activity):
    """Copy rows between databases, APIs, files and tables, in full or only what has changed."""

    late_templates: ClassVar[tuple[KeyPath, ...]] = (
        *TO_TEMPLATES,
        *(("from", key) for key in LATE_TEMPLATES),
    )
    idle_output: ClassVar[Output] = dict.fromkeys(ROW_COUNTS, 0)
    output_keys: ClassVar[tuple[str, ...]] = (
        *ROW_COUNTS,
        "table",
        "tables",
        "watermark",
        "seconds",
    )
    form = FormHints(
        "Copy",
        "Copy data, incremental, watermark, CDC, tDBInput, tDBOutput, Table input, Table output",
        group="Data",
    )

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        return problems(self, connections)

    def run(self, context: Context) -> Output:
        return context.lakehouse.copy(self)
