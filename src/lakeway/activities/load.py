"""`load`: files into a table, each file once."""

from collections.abc import Iterator
from typing import ClassVar

from lakeway.activities.base import TO_TEMPLATES, Activity
from lakeway.activities.context import Context, Output
from lakeway.connectors.connections import Connections
from lakeway.core.form_hints import FormHints
from lakeway.core.settings import KeyPath, SettingError
from lakeway.lakehouse.load.settings import LoadResult, LoadSettings


class Load(LoadSettings, Activity):
    """Load files into a table, each file once."""

    late_templates: ClassVar[tuple[KeyPath, ...]] = TO_TEMPLATES
    output_keys: ClassVar[tuple[str, ...]] = tuple(LoadResult("").output)
    form = FormHints(
        "Bulk load",
        "COPY INTO, Auto Loader, Copy data, ingest, Excel, tFileInputDelimited, Text file input",
        group="Data",
    )

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        return self.to.problems(connections)

    def run(self, context: Context) -> Output:
        return context.lakehouse.load(self).output
