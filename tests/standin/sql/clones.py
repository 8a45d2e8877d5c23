"""Tables made from another: CREATE TABLE ... CLONE, and CREATE TABLE ... LIKE."""

import re

from lakeway.sql.create_table import CreateTable
from lakeway.sql.cursor import Cursor
from standin.errors import SqlError
from standin.metastore import View, quoted
from standin.sql import tables
from standin.sql.context import counts
from standin.table import NTZ_FEATURE, has_ntz

_FORMS = ("SHALLOW CLONE", "DEEP CLONE", "CLONE", "LIKE")


def create(context, original):
    """Any other CREATE TABLE is passed on."""
    cursor = Cursor(original.sql)
    phrase = cursor.expect(*tables.CREATE_PHRASES)
    replaces = "REPLACE" in phrase
    may_exist = not replaces and bool(cursor.accept("IF NOT EXISTS"))
    statement = CreateTable(replaces, "CREATE" not in phrase, may_exist, cursor.name())
    form = cursor.accept(*_FORMS)
    if form is None or (form == "LIKE" and replaces):
        return tables.create(context, original)
    source = context.name(cursor)
    if form == "LIKE":
        return _like(context, statement, source, _read_clauses(cursor, statement, "USING DELTA"))
    moment = cursor.accept("VERSION AS OF", "TIMESTAMP AS OF")
    as_of = moment and (moment.split()[0], cursor.until("TBLPROPERTIES", "LOCATION"))
    url = _read_clauses(cursor, statement)
    return _clone(context, statement, source, url, as_of, form == "SHALLOW CLONE")


def _read_clauses(cursor, statement, *ignored):
    url = None
    while not cursor.at_end:
        match cursor.expect("TBLPROPERTIES", "LOCATION", *ignored):
            case "TBLPROPERTIES":
                statement.properties = cursor.options()
            case "LOCATION":
                url = cursor.string()
    return url


def _like(context, statement, source_name, url):
    with tables.creating(context, statement, url) as table:
        source = context.metastore.table_or_view(source_name)
        if table is None:
            return
        is_view = isinstance(source, View)
        model = source if is_view else source.latest
        properties = ({} if is_view else model.properties) | statement.properties
        context.commit(
            table,
            "CREATE TABLE",
            schema=model.schema,
            partition_by=model.partition_by,
            properties=properties | ({NTZ_FEATURE: "supported"} if has_ntz(model.schema) else {}),
            comment=model.comment,
        )


def _clone(context, statement, source_name, url, as_of, is_shallow):
    with tables.creating(context, statement, url) as table:
        source = context.metastore.table_or_view(source_name)
        if isinstance(source, View):
            message = f"Unsupported clone source {quoted(source_name)}, whose format is View."
            raise SqlError("DELTA_CLONE_UNSUPPORTED_SOURCE", message)
        version = context.version_as_of(source, *as_of) if as_of else source.latest
        if table is None:
            return _counts(_metrics((), is_shallow)).slice(0, 0)
        if is_shallow:
            _require_shallow_source(source_name, source, table)
        metrics = _metrics(version.files, is_shallow, table.latest.files)
        # Files never change, so a deep clone can share them too.
        table.number_rows_after(source)
        context.commit(
            table,
            "CLONE",
            parameters={
                "source": ".".join(source_name),
                "sourceVersion": version.number,
                "isShallow": str(is_shallow).lower(),
            },
            metrics=metrics,
            schema=version.schema,
            partition_by=version.partition_by,
            properties=version.properties | statement.properties,
            files=version.files,
        )
        table.is_shallow = is_shallow
        table.loaded = (
            {} if is_shallow else dict.fromkeys(source.loaded_by(version), table.latest.number)
        )
    return _counts(metrics)


def _require_shallow_source(name, source, table):
    if source.is_shallow:
        message = f"Cannot shallow-clone {quoted(name)}, which is already a shallow clone."
        raise SqlError("CANNOT_SHALLOW_CLONE_NESTED", message)
    if source.kind != table.kind:
        raise SqlError(
            "CANNOT_SHALLOW_CLONE_NON_UC_MANAGED_TABLE_AS_SOURCE_OR_TARGET",
            f"The source {quoted(name)} is {source.kind}, and its clone would be {table.kind}.",
        )


def _metrics(files, is_shallow, removed=()):
    copied = () if is_shallow else files
    return {
        "sourceTableSize": sum(file.size for file in files),
        "sourceNumOfFiles": len(files),
        "numRemovedFiles": len(removed),
        "numCopiedFiles": len(copied),
        "removedFilesSize": sum(file.size for file in removed),
        "copiedFilesSize": sum(file.size for file in copied),
    }


def _counts(metrics):
    return counts(**{re.sub("[A-Z]", r"_\g<0>", key).lower(): n for key, n in metrics.items()})
