"""Template values inside SQL. Wherever one stands, it stays a value."""

import re
from uuid import uuid4

from lakeway.core.errors import LakewayError
from lakeway.core.templates import Identifier, Scope, is_template, render
from lakeway.sql.dialects import DATABRICKS, Dialect
from lakeway.sql.names import split_name
from lakeway.sql.tokens import Token


def render_sql(template: str, scope: Scope, dialect: Dialect = DATABRICKS) -> str:
    if not is_template(template):
        return template
    # Values wait behind markers until the tokens show which of them stand inside quotes.
    prefix = f"v{uuid4().hex}_"
    marker = re.compile(rf"{prefix}(\d+)_")
    values: list[object] = []

    def hold(value: object) -> str:
        # Text that {% set %} captured holds the markers of its own values.
        values.append(type(value)(filled(value)) if isinstance(value, str) else value)
        return f"{prefix}{len(values) - 1}_"

    def filled(text: str) -> str:
        return marker.sub(lambda match: as_text(values[int(match[1])]), text)

    def fill(token: Token, before: list[str]) -> str:
        if token.kind == "string":
            return dialect.literal(filled(dialect.string_value(token.text)))
        if token.kind == "quoted":
            return dialect.quote(filled(dialect.unquote(token.text)))
        if whole := marker.fullmatch(token.text):
            value = values[int(whole[1])]
            if isinstance(value, list) and before in (["IN", "("], [*before[:1], "IN"]):
                items = ", ".join(map(dialect.literal, value)) or "SELECT NULL WHERE 1 = 0"
                return items if before[-1] == "(" else f"({items})"
            is_name = isinstance(value, Identifier)
            return dialect.quote(*split_name(str(value))) if is_name else dialect.literal(value)
        raise LakewayError(
            f"a value cannot be part of the word {marker.sub('{{ ... }}', token.text)}",
            remedy="Build the whole name, as in {{ ('sales_' ~ params.year) | identifier }}.",
        )

    sql = render(template, scope, hold)
    pieces, position, before = [], 0, ["", ""]
    for token in dialect.tokenize(sql):
        if prefix in token.text:
            pieces += [sql[position : token.start], fill(token, before)]
            position = token.end
        before = [before[1], token.text.upper()]
    return "".join(pieces) + sql[position:]


def as_text(value: object) -> str:
    if value is None:
        raise LakewayError("a value inside quotes is NULL", remedy="Write it without the quotes.")
    return str(value).lower() if isinstance(value, bool) else str(value)
