"""Refuse SQL so deep that an engine, which follows it by recursion, would overflow its stack."""

from lakeway.core.errors import LakewayError
from lakeway.sql.tokens import tokenize

MAX_BRACKETS = 200
MAX_CHAIN = 2000

_OPERATORS = {*"+-*/%|&^=<>~!.:", "AND", "OR", "NOT", "DIV", "CASE", "IS"}
_CLAUSES = {"UNION", "EXCEPT", "INTERSECT", "JOIN"}


def require_shallow(sql: str) -> None:
    if len(sql) < MAX_BRACKETS:
        return
    # For each open bracket: the depth with its clauses so far, and with its operators too.
    levels = [(0, 0)]
    for token in tokenize(sql):
        word, (base, depth) = token.text.upper(), levels[-1]
        if word in ("(", "["):
            levels.append((depth + 1, depth + 1))
        elif word in (")", "]") and len(levels) > 1:
            levels.pop()
        elif word in (",", "WHEN"):
            levels[-1] = (base, base)
        elif word in _CLAUSES:
            levels[-1] = (base + 1, base + 1)
        elif word in _OPERATORS:
            levels[-1] = (base, depth + 1)
        if len(levels) > MAX_BRACKETS or depth > MAX_CHAIN:
            raise LakewayError(
                f"the SQL is nested past the limit of {MAX_BRACKETS} brackets, "
                f"or chains more than {MAX_CHAIN:,} operators",
                remedy="Use IN or a table for a long list, and views for the parts of a query.",
            )
