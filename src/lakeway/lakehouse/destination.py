"""`to:`, where rows go and how they get there."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator
from pydantic_core import PydanticCustomError

from lakeway.connectors.connections import Connections
from lakeway.connectors.http.settings import REQUEST_KEYS, RequestSettings
from lakeway.core.errors import LakewayError
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import ANY_CASE, OneOrMore, SettingError, Text, checked_by, mistake
from lakeway.core.wording import listing
from lakeway.sql.names import Namespace
from lakeway.sql.tokens import split_script

Mode = Annotated[Literal["append", "overwrite", "merge", "delete", "scd2"], ANY_CASE]
Columns = Annotated[OneOrMore[Text], Field(min_length=1)]
Kind = Literal["table", "database table", "folder", "statement", "request"]

KEYED_MODES = ("merge", "delete", "scd2")
# Their templates are filled in for each batch of rows.
ROW_TEMPLATES = ("path", "sql", "body", "params", "headers")

_ONLY_WITH = {
    "order_by": KEYED_MODES,
    "delete_when": ("merge", "scd2"),
    "track": ("scd2",),
    "replace_by": ("append",),
}
_KEYS: dict[Kind, tuple[str, ...]] = {
    "table": ("table", "key", "merge_schema", "partition_by", "batch_size", *_ONLY_WITH),
    "database table": ("table", "key", "order_by", "merge_schema"),
    "folder": ("path", "format", "key"),
    "statement": ("sql", "batch_size"),
    "request": ("path", "batch_size", *REQUEST_KEYS),
}
_MODES: dict[Kind, tuple[str, ...]] = {
    "table": ("append", "overwrite", *KEYED_MODES),
    "database table": ("append", "overwrite", "merge"),
}


class Destination(RequestSettings):
    connection: Text | None = None
    """The database, warehouse, storage or API to write to. By default the environment's own
    lakehouse."""
    table: Text | None = None
    """Such as raw.orders; it is created if it is missing. In a copy of many tables, * stands for
    each name, as in erp.*."""
    mode: Mode | None = None
    """`append` adds rows, `overwrite` replaces all, `merge` and `delete` go by the key, and `scd2`
    keeps each version of a row. A load and a watermark append by default, and a comparison for
    changes merges."""
    key: Columns | None = None
    """The columns that identify a row, for `merge`, `delete` and `scd2`. In a copy, by default the
    source table's primary key."""
    order_by: Columns | None = None
    """The columns that tell a key's latest row, which wins. In `scd2`, the first gives the time of
    a version."""
    delete_when: Annotated[Text, checked_by(split_script)] | None = None
    """In `merge` and `scd2`, a condition for the rows that delete their key, such as op = 'D'."""
    replace_by: Columns | None = None
    """In `append`, first remove the rows whose values in these columns occur in the batch, such as
    those of a day."""
    track: Columns | None = None
    """In `scd2`, the columns in which a change starts a version. By default all but the key and
    those that order or delete rows."""
    merge_schema: bool = False
    """Add new columns to the table, and let absent ones be."""
    partition_by: OneOrMore[str] | None = None
    """The partition columns of a new lakehouse table."""
    format: Annotated[Literal["parquet", "csv", "json", "jsonl"], ANY_CASE] = "parquet"
    """The format of the files that are written to a folder."""
    sql: Text | None = None
    """In place of a table: a statement that runs for each row, with its columns as templates such
    as {{ id }}. With @sql_union(SELECT {{ id }} AS id) it runs for each batch."""
    batch_size: Annotated[int, Field(gt=0)] = 100
    """The rows in each statement or request of your own. It also applies on Databricks with no
    staging volume, where the default is 1,000."""

    form = FormHints(
        main=["connection", "table", "mode", "key"],
        key=Hint(editor="column"),
        order_by=Hint(editor="column"),
        delete_when=Hint(editor="expression"),
        replace_by=Hint(editor="column"),
        track=Hint(title="Tracked columns", editor="column"),
        partition_by=Hint(editor="column"),
        format=Hint(title="File format", choices=["parquet", "csv", "jsonl"]),
        sql=Hint(title="SQL statement"),
        path=Hint(
            editor="path",
            help="In place of a table: a folder to add files to, such as exports/orders. "
            "With an HTTP connection, the path to send the rows to.",
        ),
        method=Hint(help="The HTTP method with which rows are sent to an API. By default POST."),
        body=Hint(
            help="The body of each request to an API. By default {{ rows }}, "
            "the batch as an array of objects."
        ),
    )

    @property
    def is_keyed(self) -> bool:
        return self.mode in KEYED_MODES

    @property
    def takes_rows_again(self) -> bool:
        """Whether rows that arrive a second time are not doubled."""
        return self.is_keyed or self.mode == "overwrite" or bool(self.replace_by)

    def kind(self, connections: Connections) -> Kind:
        connection = connections.kind_of(self.connection, at=("to", "connection"))
        if self.sql or connection == "http":
            return "request" if connection == "http" else "statement"
        if connection == "database":
            return "database table"
        is_folder = connection == "storage" or (self.path and not connection)
        return "folder" if is_folder else "table"

    def problems(self, connections: Connections) -> Iterator[SettingError]:
        kind = self.kind(connections)
        for key in sorted(self.model_fields_set - {"connection", "mode", *_KEYS[kind]}):
            if getattr(self, key):
                remedy = f"A {kind} takes {listing(_KEYS[kind], 20)}."
                yield SettingError(("to", key), f"not a setting for a {kind}", remedy)
        if (self.mode or "append") not in (modes := _MODES.get(kind, ("append",))):
            cause = f"{self.mode} is not a mode for a {kind}"
            yield SettingError(("to", "mode"), cause, f"Choose from {listing(modes)}.")
        if kind in _MODES and not self.table:
            yield SettingError(("to", "table"), "this key is required")
        if kind == "statement" and connections.kind_of(self.connection) == "storage":
            yield SettingError(("to", "sql"), "a storage connection runs no SQL")
        if kind == "folder" and str(self.path).lower().endswith(
            (".csv", ".parquet", ".json", ".jsonl")
        ):
            remedy = "Each run adds new files to it. Name the folder, and set `format`."
            yield SettingError(("to", "path"), "this must be a folder", remedy)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"table": data} if isinstance(data, str) else data

    @classmethod
    def unknown_key(cls, key: str) -> PydanticCustomError:
        if key == "schema":
            return mistake("unknown key", "For several tables, write table: SCHEMA.*", at=[key])
        return super().unknown_key(key)

    @model_validator(mode="after")
    def _fits_its_mode(self) -> Self:
        for key in self.given(*_ONLY_WITH):
            if (self.mode or "append") not in _ONLY_WITH[key]:
                remedy = f"Set mode (--mode) to {' or '.join(_ONLY_WITH[key])}, or remove {key}."
                raise mistake(
                    f"not a setting of the mode {self.mode or 'append'}", remedy, at=[key]
                )
        try:
            if self.table and not self.connection:
                Namespace().table_name(self.table.replace("*", "x"))
        except LakewayError as error:
            raise mistake(error.cause, error.remedy, at=["table"]) from None
        return self
