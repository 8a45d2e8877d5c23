"""COPY INTO."""

import re

import pyarrow as pa

from lakeway.sql.copy_into import read_copy_into
from lakeway.sql.literals import literal
from lakeway.sql.names import quote
from lakeway.sql.types import type_name
from standin import globs, readers
from standin.errors import SqlError
from standin.metastore import full_name
from standin.sql.assign import compute
from standin.sql.context import counts
from standin.sql.text import Text
from standin.storage import File, is_hidden
from standin.types import by_name, catalog_string, find_field, merged, require_distinct, widens


def copy_into(context, cursor):
    statement = read_copy_into(cursor)
    options = readers.Options(statement.file_format, statement.format_options)
    flags = _flags(statement.copy_options)
    with context.writing(full_name(statement.table, context.namespace)) as table:
        files = options.select(_files(context.storage, statement, options))
        files = [file for file in files if flags["force"] or file.path not in table.loaded]
        if not files:
            return _counts(0, 0)
        rows = _rows(context, statement, options, files, table.latest.schema)
        schema = _schema(table.latest, rows.schema, flags["mergeschema"], statement.columns)
        if statement.preview_rows is not None:
            return rows.slice(0, statement.preview_rows)
        metrics = {"numFiles": min(len(rows), 1), "numOutputRows": len(rows)}
        metrics["numSkippedCorruptFiles"] = len(options.skipped)
        context.commit(table, "COPY INTO", rows, metrics=metrics, schema=schema)
        read = {file.path for file in files} - options.skipped
        table.loaded = dict.fromkeys(read, table.latest.number) | table.loaded
    return _counts(len(rows), len(options.skipped))


def _counts(rows, skipped):
    return counts(num_affected_rows=rows, num_inserted_rows=rows, num_skipped_corrupt_files=skipped)


def _flags(given):
    flags = {"force": False, "mergeschema": False}
    for name, value in given.items():
        if name.lower() not in flags or value.lower() not in ("true", "false"):
            raise SqlError("INVALID_OPTIONS", f"COPY_OPTIONS does not take {name} = {value}.")
        flags[name.lower()] = value.lower() == "true"
    return flags


def _files(storage, statement, options):
    if statement.files is None:
        files = [file for file in storage.find(statement.source) if not is_hidden(file)]
        if statement.pattern is not None:
            matches = globs.matcher(statement.pattern)
            return [file for file in files if any(map(matches, _with_parents(file.below)))]
        # Without the option, Spark enters only the folders that name partitions.
        if not options.flag("recursiveFileLookup"):
            files = [each for each in files if re.fullmatch(r"([^/]*=[^/]*/)*[^/]*", each.below)]
        return files
    files = []
    source = re.sub(r"\\(.)", r"\1", statement.source).removeprefix("dbfs:").rstrip("/")
    for name in sorted({name.lstrip("/") for name in statement.files}):
        file = File(f"{source}/{name}", storage.local(f"{source}/{name}"), name)
        if file.local.is_file():
            files.append(file)
        elif not options.flag("ignoreMissingFiles", True):
            raise SqlError("PATH_NOT_FOUND", f"Path does not exist: {file.path}.")
    return files


def _with_parents(path):
    while path:
        yield path
        path = path.rpartition("/")[0]


def _rows(context, statement, options, files, target):
    select = Text(statement.select_list or "*")
    has_metadata = any(select.word(at).strip("`") == "_METADATA" for at in range(len(select)))
    rows = readers.read(files, options, with_metadata=has_metadata)
    if statement.select_list is not None:
        _spell_out_stars(select, list(rows.schema)[: rows.num_columns - has_metadata])
        rows = context.query(f"SELECT {select} FROM {context.hold(rows)}")
    if statement.by_position or statement.columns:
        fields = [find_field(name, target) for name in statement.columns] or list(target)
        if options.format != "CSV" or options.flag("header") or len(fields) != rows.num_columns:
            message = "Columns by position need CSV with no header, and as many fields."
            raise SqlError("COPY_INTO_COLUMN_ARITY_MISMATCH", message)
        names = [field.name for field in fields]
        source = context.hold(rows.rename_columns(names))
        rows = compute(context, target, {name: quote(name) for name in names}, source)
    require_distinct(rows.column_names)
    return rows


def _spell_out_stars(select, fields):
    """No `*` takes in `_metadata`."""
    names = ", ".join(quote(field.name) for field in fields)
    for at in range(len(select)):
        if select.sees(at, "TYPEOF ( STRUCT ( * ) )"):
            select.replace(at, at + 7, literal(catalog_string(pa.struct(fields))))
        elif select.pieces[at] == "*" and select.word(at - 1) in ("", ",", "(", "DISTINCT"):
            if select.sees(at + 1, "EXCEPT ("):
                spans = select.arguments(at + 2)
                left_out = [find_field(select.source(*each).strip("`"), fields) for each in spans]
                kept = ", ".join(quote(each.name) for each in fields if each not in left_out)
                select.replace(at, select.after(at + 2), kept)
            elif select.word(at - 2) != "COUNT":
                select.pieces[at] = names


def _schema(version, given, merges, listed):
    def settle(old, new, name):
        if merges and version.has("delta.enableTypeWidening") and widens(old, new, True):
            return new
        raise SqlError(
            "DELTA_FAILED_TO_MERGE_FIELDS",
            f"Failed to merge fields '{name}' and '{name}': {type_name(old)}, {type_name(new)}.",
        )

    old = pa.struct(version.schema)
    # Delta drops a new column of nothing but NULL.
    typed = [each for each in given if each.type != pa.null()]
    new = merged(old, pa.struct(typed), settle)
    # Nothing is given if every file is corrupt.
    is_short = len(given) and not listed and by_name(old).keys() - by_name(given).keys()
    if not merges and (new != old or is_short):
        raise SqlError(
            "COPY_INTO_SCHEMA_MISMATCH_WITH_TARGET_TABLE",
            f"The data is {catalog_string(pa.struct(given))} and the table is "
            f"{catalog_string(old)}. Set mergeSchema in COPY_OPTIONS to evolve the table.",
        )
    return pa.schema(list(new))
