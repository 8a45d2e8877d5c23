"""A project folder, with the verbs of the command line."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from lakeway.core.errors import (
    InvalidSettingsError,
    LakewayError,
    UsageError,
    suggest,
    system_errors,
)
from lakeway.definitions.project_file import FILE_NAME, read_environments
from lakeway.lakehouse import catalog
from lakeway.lakehouse.lakehouse import Lakehouse
from lakeway.lakehouse.load.settings import LoadResult, LoadSettings
from lakeway.lakehouse.load.staging import Progress
from lakeway.sql.names import Namespace
from lakeway.targets.local import LocalTarget

if TYPE_CHECKING:
    from lakeway.runtime.run import Run

PathLike = str | os.PathLike[str]


class Project:
    """Relative paths start at the project's folder. Failures raise `LakewayError`."""

    @system_errors()
    def __init__(
        self, path: PathLike = ".", env: str | None = None, *, on_progress: Progress | None = None
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        if not self.path.is_dir():
            raise UsageError("no such folder", place=str(path), remedy="`lakeway init` makes one.")
        environments = read_environments(self.path)
        default = next(iter(environments))
        self.env = env or default
        if self.env not in environments:
            raise UsageError(
                f"there is no environment {env}", remedy=suggest(self.env, environments)
            )
        self._variables = environments[self.env].variables
        namespace = Namespace(Namespace().catalog_name(environments[self.env].catalog))
        folder = self.path / ("lakehouse" if self.env == default else f"lakehouse-{self.env}")
        target = LocalTarget(folder, self.path, namespace.catalog)
        self._lakehouse = Lakehouse(target, namespace, on_progress or (lambda *_: None))

    @staticmethod
    def find(start: PathLike = ".") -> Path:
        """The nearest folder with a lakeway.yml, from `start` upwards, or else `start`."""
        folder = Path(start).resolve()
        return next(
            (each for each in (folder, *folder.parents) if (each / FILE_NAME).is_file()), folder
        )

    @classmethod
    @system_errors()
    def init(cls, path: PathLike = ".") -> "Project":
        """Create the sample project."""
        from lakeway.project.scaffold import write_sample

        write_sample(Path(path).expanduser())
        return cls(path)

    @system_errors()
    def load(
        self,
        source: PathLike | Sequence[PathLike],
        table: str,
        *,
        mode: str = "append",
        merge_schema: bool = False,
        partition_by: str | Sequence[str] | None = None,
        validate: bool = False,
        **settings: Any,
    ) -> LoadResult:
        """Load files into a table, each file once.

        `settings` are those of a `load` activity: format, options, pattern, columns, force,
        on_changed, on_bad_rows, file_name_column and file_time_column.
        """
        sources = [source] if isinstance(source, str | os.PathLike) else source
        to = {
            "table": table,
            "mode": mode,
            "merge_schema": merge_schema,
            "partition_by": partition_by,
        }
        given = {key: value for key, value in settings.items() if value is not None}
        parsed = LoadSettings.parse(
            {"source": [os.fspath(each) for each in sources], "to": to, **given}
        )
        return self._lakehouse.load(parsed, validate=validate)

    def sql(self, query: str) -> pa.Table:
        """Run one statement or a script, and return the result of the last."""
        return self.stream(query).read_all()

    @system_errors()
    def stream(self, query: str, *, source: str = "SQL") -> pa.RecordBatchReader:
        """Like `sql`, for results that need not fit in memory. Errors name the `source`."""
        return self._lakehouse.sql(query, source)

    @system_errors()
    def catalog(self, name: str | None = None) -> pa.Table:
        """The tables of the lakehouse, of a catalog or of a schema, or the columns of a table."""
        return catalog.describe(self._lakehouse.target, self._lakehouse.namespace, name)

    @system_errors()
    def run(self, name: str, params: Mapping[str, object] | None = None) -> "Run":
        """Run a pipeline. An activity's failure raises nothing: see the run's `status`."""
        from lakeway.definitions.parameters import bind
        from lakeway.definitions.validation import read_pipeline
        from lakeway.runtime.run import run_pipeline

        pipeline = read_pipeline(self.path, name, self._variables)
        values = bind(pipeline.parameters, params or {})
        return run_pipeline(name, pipeline, self._lakehouse, self.env, values, self._variables)

    @system_errors()
    def validate(self) -> list[str]:
        """The names of the pipelines, if all are valid. Otherwise, raise all their mistakes."""
        from lakeway.definitions.validation import pipeline_files, read_pipeline

        names = list(pipeline_files(self.path))
        problems: list[LakewayError] = []
        for name in names:
            try:
                read_pipeline(self.path, name, self._variables)
            except UsageError as error:
                problems += error.problems if isinstance(error, InvalidSettingsError) else [error]
        if problems:
            raise InvalidSettingsError(problems)
        return names

    @system_errors()
    def state(self, table: str) -> pa.Table:
        """The files that a table counts as loaded."""
        return self._lakehouse.loaded_files(table)

    @system_errors()
    def reset_state(self, table: str) -> None:
        """Forget a table's loaded files, so that the next load reads them all."""
        self._lakehouse.reset_state(table)

    @system_errors()
    def keep_state(self, table: str) -> None:
        """Go on counting files as loaded, although TRUNCATE or REPLACE removed their rows."""
        self._lakehouse.keep_state(table)
