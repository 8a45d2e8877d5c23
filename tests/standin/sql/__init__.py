"""Run one statement. Nothing of it outlives it but its commit."""

import re
from itertools import pairwise

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.literals import literal
from lakeway.sql.tokens import tokenize
from standin.errors import SqlError
from standin.sql import (
    alter,
    clones,
    containers,
    copy_into,
    describe,
    merge,
    paths,
    rows,
    tables,
    views,
)
from standin.sql.context import QUERY_STARTS, Context, read_query

_WRITES = ("INSERT INTO", "INSERT OVERWRITE", "MERGE INTO", "MERGE WITH", "UPDATE", "DELETE FROM")
# The error classes for what the engine, Arrow and the parsers say.
_CLASSES = {
    r"^expected |cannot read the SQL|never closed|doubled quote": "PARSE_SYNTAX_ERROR",
    r"^COPY INTO has both|^FILES takes": "COPY_INTO_SYNTAX_ERROR",
    r"^there is no column": "UNRESOLVED_COLUMN.WITH_SUGGESTION",
    r"^more than one column": "AMBIGUOUS_REFERENCE",
    r"not found in struct": "FIELD_NOT_FOUND",
    r"^unknown type": "UNSUPPORTED_DATATYPE",
    r"(?i)unknown function": "UNRESOLVED_ROUTINE",
    r"(?i)divi\w+ by zero": "DIVIDE_BY_ZERO",
    r"(?i)overflow|too large to store|can't cast value": "CAST_OVERFLOW",
    r"(?i)cannot cast|error parsing|failed to parse": "CAST_INVALID_INPUT",
    r"type in hasher: Map": "DATATYPE_MISMATCH.HASH_MAP_TYPE",
}


def execute(workspace, text, catalog=None, schema=None, parameters=None, statement=None):
    namespace = ((catalog or "main").lower(), (schema or "default").lower())
    if schema:
        workspace.metastore.schema(namespace)
    workspace.metastore.catalog(namespace[0])
    with Context(workspace, namespace, statement) as context:
        try:
            text = _bound(text, parameters) if parameters else text
            result = _run(context, Cursor(text.rstrip("; \t\r\n")))
        except (LakewayError, pa.ArrowException) as error:
            raise _classified(getattr(error, "cause", str(error))) from error
    return pa.table({}) if result is None else result


def _run(context, cursor):
    if cursor.sees("WITH"):
        clause = cursor.until(*_WRITES, "SELECT", "VALUES")
        if not cursor.sees(*_WRITES):
            return context.query(cursor.sql)
        context.with_clause = clause
    if cursor.sees(*QUERY_STARTS):
        return context.query(read_query(cursor))
    if phrase := cursor.sees(*_HANDLERS):
        return _HANDLERS[phrase](context, cursor)
    raise SqlError("PARSE_SYNTAX_ERROR", f"Syntax error at or near '{cursor.token.text[:40]}'.")


def _bound(text, parameters):
    given = {each["name"]: each for each in parameters}
    tokens = list(tokenize(text))
    for colon, name in reversed(list(pairwise(tokens))):
        follows_name = re.fullmatch(r"[\w`:]", text[colon.start - 1 : colon.start])
        if colon.text == ":" and name.start == colon.end and not follows_name:
            if name.text not in given:
                raise SqlError("UNBOUND_SQL_PARAMETER", f"Found the unbound parameter {name.text}.")
            value, type_ = given[name.text].get("value"), given[name.text].get("type", "STRING")
            text = f"{text[: colon.start]}CAST({literal(value)} AS {type_}){text[name.end :]}"
    return text


def _classified(message):
    if raised := re.search(r"\[USER_RAISED_EXCEPTION\] (.*)", message, re.DOTALL):
        return SqlError("USER_RAISED_EXCEPTION", raised[1])
    message = message.rpartition(" error: ")[2] if message.startswith("encoding") else message
    kinds = (kind for pattern, kind in _CLASSES.items() if re.search(pattern, message))
    return SqlError(next(kinds, "ENGINE_ERROR"), message[:2000])


def _set(_, cursor):
    cursor.expect("SET")
    key, _, value = cursor.rest().partition("=")
    return pa.table({"key": [key.strip()], "value": [value.strip()]})


def _explain(context, cursor):
    cursor.expect("EXPLAIN")
    context.columns_of(read_query(cursor))
    return pa.table({"plan": ["== Physical Plan =="]})


_HANDLERS = {
    "USE": containers.use,
    "SET": _set,
    "EXPLAIN": _explain,
    **dict.fromkeys([f"CREATE {kind}" for kind in containers.KINDS], containers.create),
    **dict.fromkeys([f"DROP {kind}" for kind in containers.KINDS], containers.drop),
    **dict.fromkeys(tables.CREATE_PHRASES, clones.create),
    **dict.fromkeys(["DROP TABLE", "DROP VIEW"], tables.drop),
    **dict.fromkeys(views.CREATE_PHRASES, views.create),
    "ALTER TABLE": alter.alter,
    "TRUNCATE": tables.truncate,
    "RESTORE": tables.restore,
    **dict.fromkeys(["OPTIMIZE", "VACUUM"], tables.maintain),
    "INSERT": rows.insert,
    "UPDATE": rows.update,
    "DELETE": rows.delete,
    "MERGE": merge.merge,
    "COPY INTO": copy_into.copy_into,
    **dict.fromkeys(["DESCRIBE", "DESC"], describe.describe),
    "SHOW": describe.show,
    "LIST": paths.list_folder,
}
