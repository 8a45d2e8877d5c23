"""RESTORE, OPTIMIZE and VACUUM."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, Transaction
from deltalake.exceptions import DeltaError

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import TableName, find_column
from lakeway.targets.local import delta_log
from lakeway.targets.local.manifests import APP_ID, Manifests
from lakeway.targets.local.statements.context import Context, counts
from lakeway.targets.local.write import locked
from lakeway.targets.protocol import Change, TableState


def restore(context: Context, cursor: Cursor) -> pa.Table:
    cursor.expect("RESTORE")
    cursor.accept("TABLE")
    name = context.existing_table(cursor)
    cursor.accept("TO")
    if cursor.expect("VERSION AS OF", "TIMESTAMP AS OF") == "VERSION AS OF":
        version = cursor.integer()
        cursor.expect_end()
    else:
        version = _version_at(context, name, cursor.rest())
    with context.writing(name) as write, delta_log.delta_errors(name):
        table, then = delta_log.open_table(write.path), delta_log.open_table(write.path)
        if version > table.version():
            remedy = f"The latest is {table.version()}."
            raise LakewayError(f"{name} has no version {version}", remedy=remedy)
        then.load_as_version(version)
        metrics = {}
        if not then.schema().fields:  # deltalake cannot scan a table with no columns.
            write.commit(Change("RESTORE", pa.schema([]), [], True, [], TableState()))
        elif version < table.version():
            # The record of loaded files goes back with the rows.
            state = [Transaction(APP_ID, Manifests(write.path, then).current)]
            metrics = table.restore(
                version, commit_properties=CommitProperties(app_transactions=state)
            )
    return counts(
        num_removed_files=metrics.get("numRemovedFile", 0),
        num_restored_files=metrics.get("numRestoredFile", 0),
    )


def _version_at(context: Context, name: TableName, expression: str) -> int:
    query = f"SELECT unix_millis(CAST({expression} AS TIMESTAMP))"
    time = context.query(query).read_all()[0][0].as_py() or 0
    for commit in delta_log.open_table(context.folders.path(name)).history():
        if commit["timestamp"] <= time:
            return int(commit["version"])
    raise LakewayError(f"{name} has no version that old", remedy="DESCRIBE HISTORY lists them.")


def optimize(context: Context, cursor: Cursor) -> pa.Table:
    cursor.expect("OPTIMIZE")
    name = context.existing_table(cursor)
    cursor.accept("FULL")
    if cursor.accept("WHERE"):
        cursor.until("ZORDER BY")  # It only saves time: compacting all partitions changes no row.
    columns = []
    if cursor.accept("ZORDER BY"):
        columns = (cursor.bracketed if cursor.sees("(") else cursor.separated)(cursor.identifier)
    cursor.expect_end()
    with _table(context, name) as table:
        names = [field.name for field in table.schema().fields]
        if not names:
            return counts(num_files_added=0, num_files_removed=0)
        if columns:
            columns = [find_column(column, names, name) for column in columns]
            metrics = table.optimize.z_order(columns)
        else:
            metrics = table.optimize.compact()
    return counts(
        num_files_added=metrics["numFilesAdded"], num_files_removed=metrics["numFilesRemoved"]
    )


def vacuum(context: Context, cursor: Cursor) -> pa.Table:
    cursor.expect("VACUUM")
    name = context.existing_table(cursor)
    cursor.accept("FULL", "LITE")
    hours = None
    if cursor.accept("RETAIN"):
        hours = cursor.integer()
        cursor.expect("HOURS")
    dry_run = bool(cursor.accept("DRY RUN"))
    cursor.expect_end()
    with _table(context, name) as table:
        paths = []
        try:
            if table.schema().fields:
                paths = table.vacuum(hours, dry_run, context.checks_retention, full=True)
        except DeltaError as error:
            if "retention" not in str(error).lower():
                raise
            raise LakewayError(
                f"{hours} hours is less than {name} keeps for readers of its older versions",
                remedy="Retain more, or first run "
                "SET spark.databricks.delta.retentionDurationCheck.enabled = false.",
            ) from None
    return pa.table({"path": pa.array(paths, pa.string())})


@contextmanager
def _table(context: Context, name: TableName) -> Iterator[DeltaTable]:
    with locked(context.folders, name), delta_log.delta_errors(name):
        yield delta_log.open_table(context.folders.path(name))
