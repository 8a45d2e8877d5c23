"""The statements that write rows into a Databricks table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from lakeway.sql.changes import ACTION, ROW, MergeRules, all_of, first_of_each, listed, same
from lakeway.sql.copy_into import MAX_FILES
from lakeway.sql.evolution import conformed
from lakeway.sql.literals import literal, without_globs
from lakeway.sql.names import TableName, quote
from lakeway.sql.types import cast

_IS_STORED = "_lakeway_is_stored"
# By default Databricks reads old dates in the Julian calendar, unless Spark wrote the file.
PARQUET_OPTIONS = {"datetimeRebaseMode": "CORRECTED", "int96RebaseMode": "CORRECTED"}


@dataclass(frozen=True)
class FileRows:
    """Files that a warehouse can reach, and how it is to read them."""

    folder: str
    names: Sequence[str]  # below the folder
    format: str
    options: Mapping[str, object]
    columns: Mapping[str, str] = field(default_factory=dict)  # the SQL for each, by its name

    @property
    def needs_pattern(self) -> bool:
        return len(self.names) > MAX_FILES


def copy_into(table: TableName, rows: FileRows, *, force: bool, merge_schema: bool) -> str:
    """One statement, and so one commit, for any number of files."""
    if not rows.needs_pattern:
        files = f"FILES = ({', '.join(map(literal, rows.names))})"
    else:
        files = f"PATTERN = {literal(any_of(rows.names))}"
    columns = ",\n    ".join(f"{sql} AS {quote(name)}" for name, sql in rows.columns.items())
    return (
        f"COPY INTO {table.sql}\n"
        f"FROM (\n  SELECT\n    {columns}\n  FROM {literal(rows.folder)})\n"
        f"FILEFORMAT = {rows.format}\n{files}\n"
        f"FORMAT_OPTIONS {options(rows.options)}\n"
        f"COPY_OPTIONS {options({'force': force, 'mergeSchema': merge_schema})}"
    )


def insert(table: TableName, columns: Sequence[str], rows: str, *, overwrite: bool) -> str:
    verb = "OVERWRITE" if overwrite else "INTO"
    return f"INSERT {verb} {table.sql} ({listed(columns)})\nSELECT {listed(columns)} FROM {rows}"


def insert_missing(table: TableName, columns: Sequence[str], rows: str, key: Sequence[str]) -> str:
    """Unlike INSERT, this is safe to repeat."""
    return (
        f"MERGE INTO {table.sql} AS t\nUSING {rows} AS s\nON {same(key, 't', 's')}\n"
        f"WHEN NOT MATCHED THEN {_insertion(columns)}"
    )


def merge_changes(
    table: TableName,
    rules: MergeRules,
    changes: Sequence[str],
    *,
    added: str | None,
    within: str | None,
    evolves: bool,
) -> str:
    """Apply queries of `sql.changes`, whose ROW is a struct of the rules' identity.

    `added` has rows to insert as they are. `within` is a condition that all stored rows `t` meet.
    """
    ids = {f"_lakeway_id{at}": name for at, name in enumerate(rules.identity)}
    told = (f"if({ROW} IS NULL, {quote(n)}, {ROW}.{quote(n)}) AS {id_}" for id_, n in ids.items())
    columns = listed(rules.schema.names)
    rows = f"""(
        SELECT {ACTION}, {ROW} IS NOT NULL AS {_IS_STORED}, {", ".join(told)}, {columns}
        FROM ({" UNION ALL ".join(changes)}))"""
    # A table may have a key twice, and MERGE takes only one source row for each of its own.
    once = first_of_each(rows, [*ids, _IS_STORED], ACTION)
    source = f"SELECT {ACTION}, {_IS_STORED}, {', '.join(ids)}, {columns} FROM {once}"
    if added:
        source += (
            f"\nUNION ALL SELECT 'insert', FALSE, {listed(ids.values())}, {columns} FROM {added}"
        )
    on = [f"s.{_IS_STORED}", *(f"t.{quote(name)} <=> s.{id_}" for id_, name in ids.items())]
    lines = [
        f"MERGE {'WITH SCHEMA EVOLUTION ' if evolves else ''}INTO {table.sql} AS t",
        f"USING ({source}) AS s",
        f"ON {all_of([*on, within] if within else on)}",
        f"WHEN MATCHED AND s.{ACTION} = 'delete' THEN DELETE",
    ]
    if not rules.only_deletes:
        assignments = ", ".join(f"{quote(name)} = s.{quote(name)}" for name in rules.written)
        lines += [
            f"WHEN MATCHED AND s.{ACTION} = 'update' THEN UPDATE SET {assignments}",
            f"WHEN NOT MATCHED AND s.{ACTION} = 'insert' THEN {_insertion(rules.written)}",
        ]
    return "\n".join(lines)


def stored(
    rows: str, own: pa.Schema, schema: pa.Schema, wanted: Sequence[str], identity: Sequence[str]
) -> str:
    """A table's rows as the rules take them, even if its `own` columns are not yet these."""

    def value(name: str) -> str:
        type_ = schema.field(name).type
        if name not in own.names:
            return cast("NULL", type_)
        return (
            conformed(quote(name), own.field(name).type, type_) if type_.num_fields else quote(name)
        )

    fields = ", ".join(f"{literal(name)}, {value(name)}" for name in identity)
    columns = ", ".join(f"{value(name)} AS {quote(name)}" for name in wanted)
    return f"(SELECT {columns}, named_struct({fields}) AS {ROW} FROM {rows})"


def read_files(rows: FileRows) -> str:
    """As COPY INTO would read them."""
    own = {"format": rows.format.lower(), "schemaEvolutionMode": "none", **rows.options}
    spelt = {key: str(v).lower() if isinstance(v, bool) else str(v) for key, v in own.items()}
    named = ", ".join(f"{key} => {literal(text)}" for key, text in spelt.items())
    columns = ", ".join(f"{sql} AS {quote(name)}" for name, sql in rows.columns.items())
    path = literal(f"{rows.folder}/{any_of(rows.names)}")
    return f"(SELECT {columns} FROM read_files({path}, {named}))"


def no_rows(schema: pa.Schema) -> str:
    columns = ", ".join(f"{cast('NULL', each.type)} AS {quote(each.name)}" for each in schema)
    return f"(SELECT {columns} WHERE FALSE)"


def any_of(names: Sequence[str]) -> str:
    """A glob for exactly these."""
    globs = ",".join(map(without_globs, names))
    return f"{{{globs}}}" if len(names) > 1 else globs


def options(values: Mapping[str, object]) -> str:
    spelt = {key: str(v).lower() if isinstance(v, bool) else str(v) for key, v in values.items()}
    return f"({', '.join(f'{literal(key)} = {literal(text)}' for key, text in spelt.items())})"


def _insertion(columns: Sequence[str]) -> str:
    return f"INSERT ({listed(columns)}) VALUES ({listed(columns, 's')})"
