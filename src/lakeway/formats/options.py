"""The options that every format has. They go by Databricks' names, in any letter case."""

import datetime as dt
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, field_validator
from pydantic.alias_generators import to_camel

from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import ANY_CASE, Settings, checked_by, mistake
from lakeway.formats.contents import SourceFile
from lakeway.formats.globs import compile_glob

_SYNONYMS = {"delimiter": "sep", "charset": "encoding"}


def option_key(name: object) -> str:
    """The same for every spelling of one option."""
    lower = str(name).lower()
    return _SYNONYMS.get(lower, lower)


class Options(Settings):
    model_config = ConfigDict(alias_generator=to_camel)

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        names = {option_key(key): key for key in cls.key_names()}
        respelt = {}
        for key, value in data.items():
            name = names.get(option_key(key), key)
            if name in respelt:
                raise mistake(f"{name} is given twice", "Keep one.", at=[key])
            respelt[name] = value
        return respelt


class FileOptions(Options):
    recursive_file_lookup: bool = False
    """Also read the files in subfolders. Those in key=value folders are always read."""
    path_glob_filter: Annotated[str, checked_by(compile_glob)] | None = None
    """A glob for the names of the files, such as orders_*."""
    modified_after: dt.datetime | None = None
    """Only files changed after this time, such as 2026-03-01 12:00:00. It is in UTC unless it has
    an offset."""
    modified_before: dt.datetime | None = None
    """Only files changed before this time, such as 2026-03-01 12:00:00. It is in UTC unless it has
    an offset."""
    ignore_corrupt_files: bool = False
    """Leave out a damaged file whole. The next load tries it again."""
    ignore_missing_files: bool = False
    """Leave out a file that was listed and is gone."""
    merge_schema: bool = False
    """Let the files of one load have different columns. It adds none to an existing table."""
    mode: Annotated[Literal["failfast", "permissive", "dropmalformed"], ANY_CASE] = "failfast"
    """`failfast` stops at a bad row, `dropmalformed` drops it, and `permissive` loads it with NULL
    for what does not fit."""

    form = FormHints(
        recursive_file_lookup=Hint(title="Include subfolders"),
        path_glob_filter=Hint(title="File name filter"),
        mode=Hint(title="Mode for bad rows"),
    )

    @staticmethod
    def among(options: Mapping[str, object]) -> "FileOptions":
        """These options alone, for use before the format is known."""
        own = set(map(option_key, FileOptions.key_names()))
        return FileOptions.parse({key: options[key] for key in options if option_key(key) in own})

    def admits(self, file: SourceFile) -> bool:
        glob, after, before = self.path_glob_filter, self.modified_after, self.modified_before
        if glob and not compile_glob(glob).fullmatch(file.name.rpartition("/")[2]):
            return False
        seconds = file.modified_ns / 1e9
        is_too_old = after and seconds <= after.timestamp()
        return not (is_too_old or (before and seconds >= before.timestamp()))

    @field_validator("modified_after", "modified_before")
    @classmethod
    def _in_utc(cls, time: dt.datetime | None) -> dt.datetime | None:
        return time.replace(tzinfo=dt.UTC) if time and not time.tzinfo else time
