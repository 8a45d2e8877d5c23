"""Split SQL into tokens, and a script into statements."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lakeway.core.errors import LakewayError


def token_pattern(string: str, quoted: str, line_comment: str = "--") -> re.Pattern[str]:
    """Given how a dialect writes a string, a quoted name and the start of a comment."""
    return re.compile(
        rf"""
          (?P<blank>\s+|{line_comment}[^\r\n]*)
        | (?P<comment>/\*)
        | (?P<string>{string})
        | (?P<quoted>{quoted})
        | (?P<unclosed>['"`])
        | (?P<word>\w+)
        | (?P<symbol>.)
        """,
        re.VERBOSE | re.DOTALL,
    )


DATABRICKS_TOKENS = token_pattern(
    r"""[rR]'[^']*'|[rR]"[^"]*"|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'""", r"`(?:[^`]++|``)*+`"
)
_COMMENT_MARK = re.compile(r"/\*|\*/")


@dataclass(frozen=True, slots=True)
class Token:
    kind: str  # string, quoted, word or symbol
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    line: int  # where it starts in its script


def tokenize(sql: str, pattern: re.Pattern[str] = DATABRICKS_TOKENS) -> Iterator[Token]:
    """Every token but white space and comments."""
    position = 0
    while match := pattern.match(sql, position):
        kind, position = str(match.lastgroup), match.end()
        if kind == "comment":
            position = _end_of_comment(sql, match.start())
        elif kind == "unclosed":
            raise _syntax_error(sql, match.start(), f"this {match[0]} is never closed", "Close it.")
        elif kind == "string" and sql.startswith(match[0][-1], position):
            raise _syntax_error(
                sql,
                position,
                "a doubled quote inside a string, which Databricks may silently drop",
                "Write a quote as \\', as in 'O\\'Brien'.",
            )
        elif kind != "blank":
            yield Token(kind, match[0], match.start())


def split_script(script: str, pattern: re.Pattern[str] = DATABRICKS_TOKENS) -> list[Statement]:
    statements = []
    line, counted_to = 1, 0
    first: Token | None = None
    end = 0
    for token in [*tokenize(script, pattern), Token("symbol", ";", len(script))]:
        if token.text != ";":
            first, end = first or token, token.end
        elif first:
            line += script.count("\n", counted_to, first.start)
            statements.append(Statement(script[first.start : end], line))
            counted_to, first = first.start, None
    return statements


def _end_of_comment(sql: str, start: int) -> int:
    depth = 0  # Bracketed comments nest.
    for mark in _COMMENT_MARK.finditer(sql, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    raise _syntax_error(sql, start, "this comment is never closed", "Close it with */.")


def _syntax_error(sql: str, position: int, cause: str, remedy: str) -> LakewayError:
    line = sql.count("\n", 0, position) + 1
    return LakewayError(cause, place=f"SQL line {line}", remedy=remedy)
