"""What a load is told, and what it reports."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

import pyarrow as pa
from pydantic import Field, model_validator

from lakeway.core.errors import InvalidSettingsError
from lakeway.core.settings import ANY_CASE, OneOrMore, SettingError, Settings, checked_by, mistake
from lakeway.core.wording import counted
from lakeway.formats.base import FileFormat
from lakeway.formats.contents import data_extension
from lakeway.formats.globs import compile_glob
from lakeway.formats.registry import BY_EXTENSION, FORMATS, format_named
from lakeway.lakehouse.destination import Destination
from lakeway.sql.types import parse_type

Text = Annotated[str, Field(min_length=1)]


class LoadSettings(Settings):
    source: Annotated[OneOrMore[Text], Field(min_length=1)]
    """Files, folders or globs."""
    to: Destination
    format: Annotated[str, checked_by(format_named)] | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    pattern: Annotated[str, checked_by(compile_glob)] | None = None
    columns: dict[str, Annotated[str, checked_by(parse_type)]] = Field(default_factory=dict)
    force: bool = False
    on_changed: Annotated[Literal["stop", "append", "skip"], ANY_CASE] = "stop"
    on_bad_rows: Annotated[Literal["stop", "quarantine"], ANY_CASE] = "stop"
    file_name_column: Text | None = None
    file_time_column: Text | None = None

    def possible_formats(self) -> list[type[FileFormat]]:
        """As far as can be told without looking at the files."""
        if self.format:
            return [format_named(self.format)]
        by_extension = BY_EXTENSION.get(data_extension(self.pattern or self.source[0]))
        return [by_extension] if by_extension else list(FORMATS.values())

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
class LoadResult:
    table: str
    rows: int = 0
    files_loaded: int = 0
    files_skipped: int = 0
    files_corrupt: int = 0  # counted among the skipped
    bad_rows: int = 0  # quarantined, dropped or loaded in part
    seconds: float = 0.0
    notes: list[str] = field(default_factory=list)
    sample: pa.Table | None = None  # only if the load was a validation

    @property
    def output(self) -> dict[str, object]:
        return {
            "table": self.table,
            "rows": self.rows,
            "files_loaded": self.files_loaded,
            "files_skipped": self.files_skipped,
            "bad_rows": self.bad_rows,
            "seconds": round(self.seconds, 3),
        }

    def __str__(self) -> str:
        verb = "Loaded" if self.sample is None else "Valid, and nothing written: would load"
        return (
            f"{verb} {counted(self.rows, 'row')} from {counted(self.files_loaded, 'file')} "
            f"into {self.table}, {counted(self.files_skipped, 'file')} skipped, "
            f"in {self.seconds:.2f} s"
        )
