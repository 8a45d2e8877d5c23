"""What a load is told, and what it reports."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

import pyarrow as pa
from pydantic import Field, model_validator

from lakeway.core.errors import InvalidSettingsError
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import (
    ANY_CASE,
    OneOrMore,
    SettingError,
    Settings,
    Text,
    checked_by,
    mistake,
)
from lakeway.core.wording import counted
from lakeway.formats.base import FileFormat
from lakeway.formats.contents import data_extension
from lakeway.formats.globs import compile_glob
from lakeway.formats.registry import BY_EXTENSION, FORMATS, format_named
from lakeway.lakehouse.destination import Destination
from lakeway.sql.types import parse_type
from lakeway.targets.protocol import Counts

DeclaredTypes = dict[str, Annotated[str, checked_by(parse_type)]]


class FileSettings(Settings):
    """Which files to read, and how."""

    format: Annotated[str, checked_by(format_named)] | None = None
    """The format of the files. By default their extension tells."""
    options: dict[str, Any] = Field(default_factory=dict)
    """How the files are read, such as `sep` or `dateFormat`."""
    pattern: Annotated[str, checked_by(compile_glob)] | None = None
    """A glob for the paths below a source folder, such as *.csv."""

    form = FormHints(
        format=Hint(choices=[name.lower() for name in FORMATS]),
        options=Hint(title="Format options", keys="Option"),
    )


class RowSettings(Settings):
    """How rows are fitted to their destination."""

    columns: DeclaredTypes = Field(default_factory=dict)
    """Types such as DECIMAL(12,2), for the columns whose own or inferred type is not the one you
    want."""
    on_bad_rows: Annotated[Literal["stop", "quarantine"], ANY_CASE] = "stop"
    """`stop` fails at a row that is malformed or does not fit. `quarantine` writes the others, and
    keeps the bad ones in TABLE_quarantine."""

    form = FormHints(
        columns=Hint(
            title="Column types", keys="Column", key_editor="column", values="Type", editor="type"
        )
    )


class LoadSettings(RowSettings, FileSettings):
    source: Annotated[OneOrMore[Text], Field(min_length=1)]
    """Files, folders or globs, such as landing/orders/*.csv or s3://bucket/orders."""
    to: Destination
    """Where the rows go, and how they are written."""
    native_options: dict[str, str | bool] = Field(default_factory=dict)
    """Format options for Databricks' COPY INTO, which are not checked."""
    force: bool = False
    """Also load the files that are already loaded."""
    on_changed: Annotated[Literal["stop", "append", "skip"], ANY_CASE] | None = None
    """What to do when a loaded file has changed. By default it is loaded again if that doubles no
    rows, and otherwise the load stops."""
    file_name_column: Text | None = None
    """The name of a column to add, with each row's file."""
    file_time_column: Text | None = None
    """The name of a column to add, with the time at which each row's file was modified."""

    form = FormHints(
        main=["source", "format", "options", "to"],
        source=Hint(editor="path"),
        to=Hint(title="Destination"),
        native_options=Hint(keys="Option"),
        force=Hint(title="Load files again"),
        on_changed=Hint(title="On a changed file"),
    )

    def possible_formats(self) -> list[type[FileFormat]]:
        """As far as can be told without looking at the files."""
        if self.format:
            return [format_named(self.format)]
        by_extension = BY_EXTENSION.get(data_extension(self.pattern or self.source[0]))
        return [by_extension] if by_extension else list(FORMATS.values())

    @model_validator(mode="after")
    def _has_a_key_if_keyed(self) -> Self:
        if self.to.is_keyed and not self.to.key:
            remedy = "Name the columns that identify a row (--key)."
            raise mistake("this key is required", remedy, at=["to", "key"])
        if self.to.key and not self.to.is_keyed:
            cause = f"not a setting of the mode {self.to.mode or 'append'}"
            raise mistake(cause, "Set mode (--mode) to merge.", at=["to", "key"])
        return self

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        failures = []
        for format_ in self.possible_formats():
            try:
                mode = format_.parse(self.options).mode
            except InvalidSettingsError as error:
                failures += error.problems[:1]
                continue
            if mode != "failfast" and self.on_bad_rows == "quarantine":
                cause = f"the option mode is {mode.upper()}, which leaves no rows to quarantine"
                raise mistake(cause, "Remove one of the two.", at=["on_bad_rows"])
            return self
        first = failures[0]
        path = first.path if isinstance(first, SettingError) else ()
        raise mistake(first.cause, first.remedy, at=["options", *path])


@dataclass
class WriteResult:
    table: str  # or whatever else the rows went to
    rows: int = 0  # written
    rows_read: int = 0
    counts: Counts = field(default_factory=Counts)
    bad_rows: int = 0  # quarantined, dropped or loaded in part
    seconds: float = 0.0
    notes: list[str] = field(default_factory=list)

    @property
    def output(self) -> dict[str, Any]:
        return {
            "table": self.table,
            "rows": self.rows,
            "rows_read": self.rows_read,
            **{f"rows_{verb}": count for verb, count in vars(self.counts).items()},
            "bad_rows": self.bad_rows,
            "seconds": round(self.seconds, 3),
        }

    @property
    def summary(self) -> str:
        return ", ".join(f"{count:,} {verb}" for verb, count in vars(self.counts).items())


@dataclass
class LoadResult(WriteResult):
    files_loaded: int = 0
    files_skipped: int = 0
    files_corrupt: int = 0  # counted among the skipped
    sample: pa.Table | None = None  # only if the load was a validation
    statements: list[str] | None = None  # only if it was a dry run

    @property
    def output(self) -> dict[str, Any]:
        return super().output | {
            "files_loaded": self.files_loaded,
            "files_skipped": self.files_skipped,
        }

    def __str__(self) -> str:
        if self.statements is not None:
            files = counted(self.files_loaded, "file")
            return f"Nothing written: would load {files} into {self.table}"
        verb = "Loaded" if self.sample is None else "Valid, and nothing written: would load"
        is_plain = self.sample is not None or self.counts == Counts(inserted=self.rows_read)
        return (
            f"{verb} {counted(self.rows_read, 'row')} from {counted(self.files_loaded, 'file')} "
            f"into {self.table}{'' if is_plain else f' ({self.summary})'}, "
            f"{counted(self.files_skipped, 'file')} skipped, in {self.seconds:.2f} s"
        )
