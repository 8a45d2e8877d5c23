"""Rename steps where SQL reads them: as tables, and before the names of their columns."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from lakeway.core.errors import LakewayError, UsageError
from lakeway.definitions.editing.template_names import TAG
from lakeway.flows.text import spelt
from lakeway.sql.effects import is_query
from lakeway.sql.names import quote, unquote
from lakeway.sql.parsing import parse
from lakeway.sql.renaming import Edit, applied, is_stored
from lakeway.sql.tokens import Token, tokenize

SIDES = ("left", "right")

_EXPRESSION_HEAD = "SELECT 1 ORDER BY "


class _Change(NamedTuple):
    name: str
    keeps_alias: bool = False

    def spelt(self, old: Token) -> str:
        new = self.name if self.name in SIDES else spelt(self.name)
        new = quote(self.name) if old.kind == "quoted" else new
        return f"{new} AS {old.text}" if self.keeps_alias else new


@dataclass(frozen=True)
class SqlNames:
    """New names, by the old in lower case."""

    tables: Mapping[str, str]
    qualifiers: Mapping[str, str]  # of the step's own inputs, which no FROM names

    def renamed(self, sql: str) -> str:
        if not any(name in sql.lower() for name in (*self.tables, *self.qualifiers)):
            return sql
        masked = without_templates(sql)
        tokens = _tokens(masked)
        try:
            places = dict(self._parsed(masked))
        except UsageError:
            raise
        except LakewayError:
            places = dict(self._guessed(tokens))
        found = (each for each in tokens if each.start in places)
        return applied(sql, (Edit(t.start, t.end, places[t.start].spelt(t)) for t in found))

    def _parsed(self, sql: str) -> Iterator[tuple[int, _Change]]:
        head = "" if is_query(sql) and not sql.lstrip().startswith("(") else _EXPRESSION_HEAD
        tree = parse(head + sql)
        for name, change in (*self._in_tables(tree), *self._in_columns(tree)):
            yield name.meta["start"] - len(head), change

    def _in_tables(self, tree: exp.Expr) -> Iterator[tuple[exp.Expr, _Change]]:
        queries = {each.alias.lower() for each in tree.find_all(exp.CTE)}
        for table in tree.find_all(exp.Table):
            if new := self._of_table(table):
                if new.lower() in queries:
                    raise _taken(table.name, new)
                yield table.this, _Change(new, not table.alias and self._is_ambiguous(new, table))

    def _in_columns(self, tree: exp.Expr) -> Iterator[tuple[exp.Expr, _Change]]:
        for column in (each for each in tree.find_all(exp.Column) if each.table):
            name = column.parts[0]
            if source := _source_named(name.name.lower(), column):
                new = None if source.alias else self._of_table(source)
                if new and not self._is_ambiguous(new, source):
                    yield name, _Change(new)
            elif new := self.qualifiers.get(name.name.lower()):
                if _source_named(new.lower(), column):
                    raise _taken(name.name, new)
                yield name, _Change(new)

    def _is_ambiguous(self, new: str, table: exp.Expr) -> bool:
        """Whether something else in the query goes by that name, or will."""
        root = table.root()
        names = {each.name.lower() for each in root.find_all(exp.TableAlias)}
        for other in root.find_all(exp.Table):
            if not other.alias and other.name.lower() != table.name.lower():
                names.add((self._of_table(other) or other.name).lower())
        return new.lower() in names

    def _of_table(self, table: exp.Expr) -> str | None:
        is_short = isinstance(table, exp.Table) and not table.db and is_stored(table)
        return self.tables.get(table.name.lower()) if is_short else None

    def _guessed(self, tokens: list[Token]) -> Iterator[tuple[int, _Change]]:
        """In SQL that is not finished, or that only its target can read."""
        words = ["", *(unquote(each.text).lower() for each in tokens), ""]
        threes = list(zip(tokens, words, words[1:], words[2:], strict=False))
        tables = {
            token.start: word
            for token, before, word, after in threes
            if before in ("from", "join") and after not in (".", "(") and word in self.tables
        }
        qualifiers = {**self.qualifiers, **{word: self.tables[word] for word in tables.values()}}
        for token, before, word, after in threes:
            if token.start in tables:
                yield token.start, _Change(self.tables[word])
            elif after == "." and before not in (".", "from", "join") and word in qualifiers:
                yield token.start, _Change(qualifiers[word])


def without_templates(sql: str) -> str:
    return TAG.sub(_filler, sql)


def _filler(tag: re.Match[str]) -> str:
    """As long as the tag, so that places stay the same."""
    return ("_" if tag[0].startswith("{{") else " ") * len(tag[0])


def _tokens(sql: str) -> list[Token]:
    """Up to a quote or a comment that is never closed."""
    tokens: list[Token] = []
    with suppress(LakewayError):
        tokens.extend(tokenize(sql))
    return tokens


def _source_named(name: str, column: exp.Column) -> exp.Expr | None:
    """The nearest table, subquery or lambda's parameter of this name."""
    node: exp.Expr | None = column
    while node := node and node.parent:
        sources = list(node.expressions) if isinstance(node, exp.Lambda) else []
        if isinstance(node, exp.Select):
            clauses = [node.args.get("from_"), *(node.args.get("joins") or ())]
            sources = [each.this for each in clauses if each] + (node.args.get("laterals") or [])
        if found := next((each for each in sources if each.alias_or_name.lower() == name), None):
            return found if isinstance(found, exp.Expr) else None
    return None


def _taken(old: str, new: str) -> UsageError:
    cause = f"SQL that reads {old} uses the name {new} for something else"
    return UsageError(cause, remedy="Choose another name, or change that SQL first.")
