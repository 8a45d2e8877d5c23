"""A user's own statement, filled with rows: `@sql_union(SELECT {{id}} AS id)`."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from lakeway.core.errors import LakewayError, UsageError
from lakeway.core.templates import Scope, compile_expression
from lakeway.sql.dialects import Dialect
from lakeway.sql.templates import as_text, render_sql

MACRO = re.compile(r"@sql_union\s*\(", re.IGNORECASE)
_EXPRESSION = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)

Row = Mapping[str, Any]
_Part = Callable[[Row], str]


def split_at_macros(template: str, dialect: Dialect) -> list[str]:
    """In turn, what stands outside a macro and what stands inside one."""
    parts, position, depth = [], 0, 0
    masked = _masked(template)
    for token in dialect.tokenize(masked):
        if not depth and (macro := MACRO.match(masked, token.start)):
            parts.append(template[position : token.start])
            position, depth = macro.end(), 1
        elif depth and token.start >= position:
            depth += (token.text == "(") - (token.text == ")")
            if not depth:
                parts.append(template[position : token.start])
                position = token.end
    if depth:
        raise UsageError("@sql_union( is never closed", remedy="Close it with ).")
    return [*parts, template[position:]]


class RowStatement:
    """Without the macro, the whole statement stands for one row."""

    def __init__(self, template: str, schema: pa.Schema, scope: Scope, dialect: Dialect) -> None:
        self._fields = {field.name.lower(): field for field in schema}
        self._scope = scope
        self._dialect = dialect
        parts = split_at_macros(template, dialect)
        self.takes_many_rows = len(parts) > 1
        parts = parts if self.takes_many_rows else ["", template, ""]
        self._outer = [render_sql(part, scope, dialect) for part in parts[::2]]
        self._inner = [list(self._compile(part)) for part in parts[1::2]]

    def fill(self, rows: list[Row]) -> str:
        unions = (
            "\nUNION ALL ".join("".join(part(row) for part in parts) for row in rows)
            for parts in self._inner
        )
        return self._outer[0] + "".join(map(str.__add__, unions, self._outer[1:]))

    def _compile(self, template: str) -> Iterator[_Part]:
        position = 0
        for token in self._dialect.tokenize(_masked(template)):
            text = template[token.start : token.end]
            if not _EXPRESSION.search(text):
                continue
            yield _fixed(template[position : token.start])
            position = token.end
            pieces = _EXPRESSION.split(text)
            is_whole = len(pieces) == 3 and pieces[0].lstrip("nN") in ("", "'", '"')
            if token.kind != "quoted" and is_whole and len(pieces[2]) == (token.kind == "string"):
                yield self._typed(pieces[1])
            elif token.kind == "string":
                yield self._joined(text)
            else:
                cause = f"a row's value cannot be part of the name {text}"
                raise UsageError(cause, remedy="Put it in single quotes, or in none.")
        yield _fixed(template[position:])

    def _typed(self, expression: str) -> _Part:
        dialect, field = self._dialect, self._fields.get(expression.strip().lower())
        value = self._value(expression)

        def spell(row: Row) -> str:
            try:
                return (
                    dialect.typed(value(row), field.type) if field else dialect.literal(value(row))
                )
            except LakewayError as error:
                error.place = f"column {expression.strip()}"
                raise

        return spell

    def _joined(self, token: str) -> _Part:
        """Text with values in it, which is NULL if one of them is."""
        values = list(map(self._value, _EXPRESSION.findall(token)))
        first, *rest = self._dialect.string_value(_EXPRESSION.sub("\0", token)).split("\0")

        def spell(row: Row) -> str:
            found = [value(row) for value in values]
            if None in found:
                return self._dialect.typed(None, pa.string())
            return self._dialect.literal(
                first + "".join(map(str.__add__, map(as_text, found), rest))
            )

        return spell

    def _value(self, expression: str) -> Callable[[Row], Any]:
        if field := self._fields.get(expression.strip().lower()):
            name = field.name
            return lambda row: row[name]
        evaluate = compile_expression(expression)
        return lambda row: evaluate({**row, **self._scope, "row": row})


def _fixed(text: str) -> _Part:
    return lambda _: text


def _masked(template: str) -> str:
    """With a word of the same length for each expression, whose quotes are not SQL's."""
    return _EXPRESSION.sub(lambda match: "_" * len(match[0]), template)
