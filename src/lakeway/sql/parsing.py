"""sqlglot, set to keep calls and literals as they were typed, and to print them so again."""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.databricks import Databricks
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError
from sqlglot.generators.databricks import DatabricksGenerator
from sqlglot.parsers.databricks import DatabricksParser
from sqlglot.tokenizer_core import Token, TokenType

from lakeway.core.errors import LakewayError
from lakeway.core.wording import excerpt

# The parser takes some twenty frames for each bracket, and `sql.depth` allows 200 of those.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 10_000))

_DIALECT = Databricks()
_WITH_KEYWORDS = ("CAST", "TRY_CAST", "EXTRACT", "OVERLAY", "POSITION", "SUBSTRING", "TRIM")
_STRINGS = (TokenType.STRING, TokenType.RAW_STRING, TokenType.HEX_STRING)
_TYPES_OF_LITERALS = ("DATE", "TIMESTAMP", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ")
_UNIT = r"(?:YEAR|MONTH|WEEK|DAY|HOUR|MINUTE|(?:MILLI|MICRO)?SECOND)S?\b"
_INTERVAL = re.compile(
    rf"INTERVAL(?:(?:\s*[-+]?\s*(?:'[^']*'|[\d.]+)\s*{_UNIT})+(?:\s+TO\s+{_UNIT})?|\s*'[^']*')",
    re.IGNORECASE,
)


class UnreadableError(LakewayError):
    """Which tables a statement names cannot be told."""


class _Parser(DatabricksParser):
    FUNCTIONS: ClassVar = {}
    FUNCTION_PARSERS: ClassVar = {
        name: DatabricksParser.FUNCTION_PARSERS[name] for name in _WITH_KEYWORDS
    }
    NO_PAREN_FUNCTION_PARSERS: ClassVar = {
        "CASE": DatabricksParser.NO_PAREN_FUNCTION_PARSERS["CASE"]
    }
    EXTRACT_FUNCTIONS: ClassVar = {}
    ADD_JOIN_ON_TRUE = False

    def _parse_bracket(self, this: exp.Expr | None = None) -> exp.Expr | None:
        """`array(1)[0]` is no constructor."""
        is_subscripted = this and self._match(TokenType.L_BRACKET, advance=False)
        if this and is_subscripted and this.name.upper() in ("ARRAY", "LIST", "MAP"):
            this = exp.Paren(this=this)
        return super()._parse_bracket(this)

    def _replace_lambda(self, node: Any, expressions: Any) -> Any:
        return node  # Its parameters stay columns.


class Printer(DatabricksGenerator):
    TRANSFORMS: ClassVar = {
        kind: transform
        for kind, transform in DatabricksGenerator.TRANSFORMS.items()
        if kind not in (exp.Select, exp.Table, exp.From, exp.Merge)
    }

    def __init__(self) -> None:
        super().__init__(dialect=_DIALECT, comments=False, unsupported_level=ErrorLevel.IGNORE)
        self._given: dict[int, str] = {}

    def with_parts(self, node: exp.Expr, parts: Iterable[tuple[exp.Expr, str]]) -> str:
        """With this SQL in the place of these nodes inside it."""
        self._given = {id(part): sql for part, sql in parts}
        try:
            return self.sql(node)
        finally:
            self._given = {}

    def sql(self, expression: Any, key: str | None = None, comment: bool = True) -> str:
        given = None if key else self._given.get(id(expression))
        return super().sql(expression, key, comment) if given is None else given

    def literal_sql(self, expression: exp.Literal) -> str:
        return str(expression.this)


def parse(sql: str) -> exp.Expr:
    """The text of a `Literal` is its SQL."""
    try:
        tokens = list(_with_whole_literals(_DIALECT.tokenize(sql), sql))
        [tree, *_] = _Parser(dialect=_DIALECT).parse(tokens, sql)
    except ParseError as error:
        found = error.errors[0] if error.errors else {}
        near = excerpt(found.get("highlight", "") + found.get("end_context", "") or sql, 40)
        raise UnreadableError(
            f"cannot read the SQL at {near}", remedy="Check the syntax."
        ) from None
    except SqlglotError as error:
        raise UnreadableError(f"cannot read the SQL: {error}") from None
    except RecursionError:
        raise too_deep() from None
    if tree is None:
        raise UnreadableError("there is no SQL")
    return tree


def too_deep() -> UnreadableError:
    return UnreadableError("the SQL is nested too deeply", remedy="Split it into views.")


def _with_whole_literals(tokens: list[Token], sql: str) -> Iterator[Token]:
    """One token for each of `1D`, `'a' 'b'`, `DATE '2026-01-01'` and `INTERVAL 1 DAY`."""
    end, before = -1, None
    for at, token in enumerate(tokens):
        if token.start <= end:
            continue
        kind, is_bare = token.token_type, sql[token.start].isalpha()
        if before == TokenType.DOT and is_bare:  # as in raw.drop
            token.token_type = TokenType.VAR
        elif kind == TokenType.INTERVAL and (found := _INTERVAL.match(sql, token.start)):
            token.token_type, token.end = TokenType.STRING, found.end() - 1
        elif kind in _STRINGS or (is_bare and token.text.upper() in _TYPES_OF_LITERALS):
            while (at := at + 1) < len(tokens) and tokens[at].token_type in _STRINGS:
                token.token_type, token.end = TokenType.STRING, tokens[at].end
        if token.token_type in (*_STRINGS, TokenType.NUMBER):
            token.token_type = kind if kind == TokenType.NUMBER else TokenType.STRING
            token.text = sql[token.start : token.end + 1]
        end, before = token.end, token.token_type
        yield token
