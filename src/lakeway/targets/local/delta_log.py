"""Commit to a Delta log.

deltalake reads the log and writes its checkpoints. The commit is written here because deltalake
can neither add files and change the schema in one commit, nor create a table with no columns.
"""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow as pa
from deltalake import DeltaTable, Schema
from deltalake.exceptions import DeltaError

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError
from lakeway.core.wording import listing
from lakeway.sql.names import quote
from lakeway.sql.types import storage_type

Action = dict[str, dict[str, Any]]

CHECKPOINT_INTERVAL = 25
COLUMNS_WITH_STATISTICS = 32  # Delta's default
DELETION_VECTORS = "delta.enableDeletionVectors"
_STATISTICS = "delta.dataSkippingStatsColumns"
# Table features that ask nothing of a writer that only adds and removes whole files.
_HARMLESS_FEATURES = {
    "appendOnly",
    "changeDataFeed",
    "checkConstraints",  # unless the table has one, which is checked below
    "deletionVectors",
    "domainMetadata",
    "generatedColumns",  # likewise
    "invariants",  # likewise
    "timestampNtz",
    "vacuumProtocolCheck",
}
_COLUMN_RULES = ("generationExpression", "invariants", "identity", "columnMapping")


@contextmanager
def delta_errors(place: object) -> Iterator[None]:
    try:
        yield
    except (DeltaError, ValueError) as error:
        raise LakewayError(str(error).strip(), place=str(place)) from error


def open_table(folder: Path) -> DeltaTable:
    with delta_errors(folder):
        return DeltaTable(folder.as_uri())


def arrow_schema(table: DeltaTable) -> pa.Schema:
    """The engine may declare that elements or fields are never NULL, which no user asked for."""
    return pa.schema(
        field.with_type(storage_type(field.type)) if "not null" in str(field.type) else field
        for field in pa.schema(table.schema().to_arrow())
    )


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def definition_actions(
    table: DeltaTable | None,
    schema: pa.Schema,
    partition_by: Sequence[str],
    properties: Mapping[str, str] | None,
    comment: str | None,
) -> list[Action]:
    """The protocol and the metadata, where they are new or differ from the table's."""
    old = table.metadata() if table else None
    schema_json = Schema.from_arrow(schema).to_json()
    if table and old and properties is None:
        if json.loads(table.schema().to_json()) == json.loads(schema_json):
            return []
        properties, comment = old.configuration, old.description
    metadata = {
        "id": old.id if old else str(uuid4()),
        "description": comment,
        "format": {"provider": "parquet", "options": {}},
        "schemaString": schema_json,
        "partitionColumns": list(partition_by),
        "configuration": {
            **(properties or {}),
            _STATISTICS: _columns_with_statistics(schema, partition_by),
        },
        "createdTime": old.created_time if old else now_ms(),
    }
    needs = {
        "timestampNtz": 'ype":"timestamp_ntz"' in schema_json,  # as type, elementType or valueType
        "deletionVectors": (properties or {}).get(DELETION_VECTORS, "").lower() == "true",
    }
    features = [feature for feature, is_needed in needs.items() if is_needed]
    return [*_protocol_actions(table, features), {"metaData": metadata}]


def _columns_with_statistics(schema: pa.Schema, partition_by: Sequence[str]) -> str:
    """Those whose bounds the log holds exactly. The engine reads equal bounds as a constant.

    A double's bounds leave out NaN, and a long decimal's are rounded.
    """
    types = pa.types
    exact = [
        field.name
        for field in schema
        if types.is_integer(field.type)
        or types.is_temporal(field.type)
        or field.type == pa.string()
        if field.name not in partition_by and re.fullmatch(r"[\w ]+", field.name)
    ]
    return ",".join(map(quote, exact[:COLUMNS_WITH_STATISTICS]))


def _protocol_actions(table: DeltaTable | None, features: list[str]) -> list[Action]:
    """A feature is turned on only when it is needed, since it shuts older readers out."""
    old = table.protocol() if table else None
    new = [each for each in features if each not in ((old and old.reader_features) or ())]
    if not new:
        return [] if old else [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}]
    implied = ["appendOnly", "invariants"]
    if old and 4 <= old.min_writer_version < 7:
        implied += ["changeDataFeed", "checkConstraints", "generatedColumns"]
    protocol = {
        "minReaderVersion": 3,
        "minWriterVersion": 7,
        "readerFeatures": [*((old and old.reader_features) or ()), *new],
        "writerFeatures": [*((old and old.writer_features) or implied), *new],
    }
    return [{"protocol": protocol}]


def require_writable(table: DeltaTable, name: object, *, removes_rows: bool) -> None:
    """Refuse a table to which another tool has given rules that this writer would break."""
    properties, schema = table.metadata().configuration, table.schema().to_json()
    rules = [
        *sorted(set(table.protocol().writer_features or ()) - _HARMLESS_FEATURES),
        *(key for key in properties if key.startswith("delta.constraints.")),
        *(rule for rule in _COLUMN_RULES if f'"delta.{rule}' in schema),
    ]
    if rules:
        raise LakewayError(
            f"{name} uses {listing(rules)}, which Lakeway cannot write",
            remedy="Copy it to a plain table with CREATE TABLE AS.",
        )
    if removes_rows and properties.get("delta.appendOnly", "").lower() == "true":
        raise LakewayError(f"{name} is append-only, so its rows cannot be removed")


def commit(
    folder: Path, version: int, operation: str, info: dict[str, Any], actions: list[Action]
) -> None:
    interrupts.check()
    head = {"timestamp": now_ms(), "operation": operation, "engineInfo": "Lakeway", **info}
    lines = (json.dumps(action) + "\n" for action in [{"commitInfo": head}, *actions])
    log = folder / "_delta_log"
    log.mkdir(parents=True, exist_ok=True)
    draft = log / f".{uuid4().hex}.tmp"
    try:
        draft.write_text("".join(lines), "ascii")
        # Unlike a rename, a link fails if someone else has taken this version.
        os.link(draft, log / f"{version:020}.json")
    except FileExistsError:
        raise LakewayError(
            "another program wrote to the table meanwhile, so nothing was written",
            place=str(folder),
            remedy="Run this again.",
        ) from None
    finally:
        draft.unlink(missing_ok=True)
    if version and version % CHECKPOINT_INTERVAL == 0:
        open_table(folder).create_checkpoint()
