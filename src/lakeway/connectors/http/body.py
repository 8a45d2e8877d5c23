"""A request's body as the user wrote it, and which of its strings are SQL."""

import json
import re
from collections.abc import Callable
from typing import Any

from lakeway.core.errors import UsageError
from lakeway.formats.json.values import decode
from lakeway.sql.row_statement import MACRO

_SQL_MARK = "\0sql\0"
_SQL_KEYS = ("statement", "sql")
_SQL_STRING = r"'(?:[^'\\]|\\.)*'"
_PIECE = re.compile(
    rf"""
      (?P<quote>"?)\#singleline\(\s*"(?P<sql>(?:{_SQL_STRING}|.)*?)"\s*\)(?P=quote)(?=\s*(?:[,}}\]]|$))
    | "(?:\{{\{{.*?\}}\}}|[^"\\]|\\.)*+"
    | (?P<value>\{{\{{.*?\}}\}}|@highwatermark\b)
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


def parse_body(written: Any) -> Any:
    """Text is JSON, in which #singleline("...") and a bare {{ ... }} may stand for a value."""
    if not isinstance(written, str):
        return written

    def as_json(piece: re.Match[str]) -> str:
        if piece["sql"] is not None:
            return json.dumps(_SQL_MARK + piece["sql"].strip())
        if piece["value"]:
            return json.dumps(piece["value"])
        return piece[0].replace("\n", "\\n").replace("\t", "\\t")

    try:
        return decode(_PIECE.sub(as_json, written))
    except (ValueError, RecursionError) as error:
        remedy = 'Put SQL inside #singleline("..."), with single quotes for its strings.'
        raise UsageError(f"the body is not JSON: {error}", remedy=remedy) from None


def map_strings(
    body: Any, sql: Callable[[str], Any], text: Callable[[str, str], Any], key: str = ""
) -> Any:
    """`text` is also given the key that its string stands under."""
    if isinstance(body, dict):
        return {name: map_strings(item, sql, text, name) for name, item in body.items()}
    if isinstance(body, list):
        return [map_strings(item, sql, text) for item in body]
    if type(body) is not str:
        return body
    if body.lstrip().lower().startswith("#singleline("):
        body = parse_body(body)
    is_sql = body.startswith(_SQL_MARK) or key.lower() in _SQL_KEYS or MACRO.search(body)
    return sql(body.removeprefix(_SQL_MARK)) if is_sql else text(body, key)
