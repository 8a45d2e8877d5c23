"""Java's regular expressions, for an engine that has Rust's."""

import re

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.literals import literal
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.registry import rule
from lakeway.targets.local.parity.value import Value, call, once, plain_cast, refusal

# Java's classes know only ASCII.
_CLASSES = {"w": "word", "d": "digit", "s": "space"}
_POSIX = "Lower|Upper|ASCII|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space"
_HORIZONTAL_SPACE = r"\t\p{Zs}\x{180e}"
_PIECE = re.compile(
    rf"""\\Q(?P<quoted>.*?)(?:\\E|\Z)
      | \\(?P<sign>[pP])\{{(?P<posix>{_POSIX})\}}
      | (?P<unknown>\(\?<?[=!]|\(\?>|\\[1-9kGZ])
      | \\[pPx]\{{\w+\}} | \\(?P<letter>.) | .""",
    re.VERBOSE | re.DOTALL,
)


@rule("rlike", "regexp", "regexp_like")
def matches(text: Value, pattern: Value) -> Value:
    return Value(f"({text} RLIKE {_translated(pattern)})", v.BOOLEAN)


@rule("regexp_extract", "regexp_substr", "regexp_extract_all", "regexp_count", "regexp_instr")
def searched(name: str, text: Value, pattern: Value, *others: Value) -> Value:
    sql = call(name, text, _translated(pattern), *others)
    if name in ("regexp_count", "regexp_instr"):
        return plain_cast(sql, v.INT)
    return Value(sql, pa.list_(v.STRING) if name == "regexp_extract_all" else v.STRING)


@rule("split")
def split(text: Value, pattern: Value, *limit: Value) -> Value:
    def letters(text: Value) -> str:
        return f"if({text} = '', array(''), regexp_extract_all({text}, '(?s).', 0))"

    if pattern.text == "" and limit:
        raise refusal("split by empty text with a limit", "Leave out the limit, and use slice.")
    sql = call("split", text, _translated(pattern), *limit)
    return Value(once(text, letters) if pattern.text == "" else sql, pa.list_(v.STRING))


@rule("regexp_replace")
def replaced(text: Value, pattern: Value, new: Value, start: Value | None = None) -> Value:
    def all_of(text: Value | str) -> str:
        return call("regexp_replace", text, _translated(pattern), _replacement(new, pattern))

    def from_start(text: Value) -> str:
        return f"concat(left({text}, {start} - 1), {all_of(f'substr({text}, {start})')})"

    return Value(once(text, from_start) if start else all_of(text), v.STRING)


def _translated(pattern: Value) -> str:
    if pattern.text is None:
        return pattern.sql
    pieces, depth, before = [], 0, ""
    for piece in _PIECE.finditer(pattern.text):
        is_possessive = piece[0] == "+" and before in ("*", "+", "?", "}")
        if not depth and (piece["unknown"] or is_possessive):
            remedy = "The engine has no look-around, back-reference or possessive quantifier."
            raise refusal(f"{piece[0]} in a regular expression", remedy)
        depth, before = max(depth + {"[": 1, "]": -1}.get(piece[0], 0), 0), piece[0]
        pieces.append(_in_rust(piece))
    return literal("".join(pieces))


def _in_rust(piece: re.Match[str]) -> str:
    letter = piece["letter"] or ""
    negation = "^" if (piece["sign"] or letter).isupper() else ""
    if name := piece["posix"] or _CLASSES.get(letter.lower()):
        return f"[[:{negation}{name.lower()}:]]"
    if letter in ("h", "H"):
        return f"[{negation}{_HORIZONTAL_SPACE}]"
    if piece["quoted"] is not None or letter in ("<", ">"):
        return "".join(f"\\x{{{ord(each):x}}}" for each in piece["quoted"] or letter)
    return piece[0]


def _replacement(new: Value, pattern: Value) -> str:
    """`$12` is the first group and a 2, unless there are twelve."""
    if new.text is None or pattern.text is None:
        return new.sql
    groups = len(re.findall(r"\((?!\?[^<])", re.sub(r"\\.|\[[^]]*\]", "", pattern.text)))

    def piece(found: re.Match[str]) -> str:
        if not found[2]:
            return found[1].replace("$", "$$")
        length = 2 if int(found[2]) <= groups else 1
        if int(found[2][:length]) > groups:
            raise LakewayError(f"the pattern has no group {found[2][:length]}")
        return f"${{{found[2][:length]}}}{found[2][length:]}"

    return literal(re.sub(r"(?s)\\(.)|\$(\d\d?)", piece, new.text))
