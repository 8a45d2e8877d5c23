"""Read one statement token by token."""

from collections.abc import Callable
from typing import TypeVar

from lakeway.core.errors import LakewayError
from lakeway.core.wording import excerpt
from lakeway.sql.literals import string_value
from lakeway.sql.names import unquote
from lakeway.sql.tokens import Token, tokenize

T = TypeVar("T")


class Cursor:
    def __init__(self, sql: str) -> None:
        self.sql = sql
        self._tokens = [*tokenize(sql), Token("end", "", len(sql))]
        self._index = 0

    @property
    def token(self) -> Token:
        return self._tokens[self._index]

    @property
    def at_end(self) -> bool:
        return self.token.kind == "end"

    @property
    def end(self) -> int:
        """Of what has been read."""
        return self._tokens[self._index - 1].end if self._index else 0

    def take(self) -> Token:
        self._index += 1
        return self._tokens[self._index - 1]

    def sees(self, *phrases: str) -> str | None:
        """The first of these phrases, such as `IF NOT EXISTS`, that comes next."""
        for phrase in phrases:
            words = phrase.split()
            ahead = self._tokens[self._index : self._index + len(words)]
            if [token.text.upper() for token in ahead] == words:
                return phrase
        return None

    def accept(self, *phrases: str) -> str | None:
        if phrase := self.sees(*phrases):
            self._index += len(phrase.split())
        return phrase

    def expect(self, *phrases: str) -> str:
        if phrase := self.accept(*phrases):
            return phrase
        raise self.error(" or ".join(phrases))

    def expect_end(self) -> None:
        if not self.at_end:
            raise self.error("the end of the statement")

    def identifier(self) -> str:
        return unquote(self._take("a name", "word", "quoted"))

    def name(self) -> list[str]:
        return self.separated(self.identifier, ".")

    def string(self) -> str:
        return string_value(self._take("a string in quotes", "string"))

    def integer(self) -> int:
        if not self.token.text.isdecimal():
            raise self.error("a whole number")
        return int(self._take("a whole number", "word"))

    def text(self) -> str:
        """A string, or a bare word or number such as `true` or `delta.appendOnly`."""
        return self.string() if self.token.kind == "string" else ".".join(self.name())

    def separated(self, item: Callable[[], T], separator: str = ",") -> list[T]:
        items = [item()]
        while self.accept(separator):
            items.append(item())
        return items

    def bracketed(self, item: Callable[[], T]) -> list[T]:
        self.expect("(")
        items = [] if self.sees(")") else self.separated(item)
        self.expect(")")
        return items

    def options(self) -> dict[str, str]:
        """`('key' = 'value', ...)`."""

        def pair() -> tuple[str, str]:
            key = self.text()
            self.accept("=")
            return key, self.text()

        return dict(self.bracketed(pair))

    def until(self, *phrases: str) -> str:
        """The SQL up to one of these phrases outside brackets, or else to the end."""
        start = end = self.token.start
        depth = 0
        while not self.at_end and not (depth == 0 and self.sees(*phrases)):
            depth += {"(": 1, ")": -1}.get(self.token.text, 0)
            end = self.token.end
            self._index += 1
        return self.sql[start:end]

    def rest(self) -> str:
        start, self._index = self.token.start, len(self._tokens) - 1
        return self.sql[start:]

    def error(self, expected: str) -> LakewayError:
        found = "nothing more" if self.at_end else excerpt(self.sql[self.token.start :], 40)
        return LakewayError(f"expected {expected}, found {found}")

    def _take(self, expected: str, *kinds: str) -> str:
        token = self.token
        if token.kind not in kinds:
            raise self.error(expected)
        self._index += 1
        return token.text
