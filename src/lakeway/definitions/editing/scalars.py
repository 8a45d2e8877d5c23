"""Spell a single value so that it reads back as itself."""

import datetime as dt
import re
from difflib import SequenceMatcher
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode

_RESOLVER = YAML(typ="safe", pure=True).resolver
_NOT_PLAIN = re.compile(r"""^(?:$|[\s?:,\[\]{}#&*!|>'"%@`]|-(?!\w)|\.\.\.)|: | #|[\s:]$""")
# With `array<`, or a bracket left open, a value is taken for one that a comma cut short.
_NOT_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}?]|\w<")
# Other readers of YAML take these for truth values or numbers.
_MISREAD = re.compile(r"(?i)yes|no|on|off|[\d_]+|\d+(:\d\d)+")
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": "\\\\"}


def key_text(key: str, quote: str, *, in_flow: bool, is_quoted: bool = False) -> str:
    """Keys are always read as text."""
    return key if _can_be_plain(key, in_flow) and not is_quoted else _quoted(key, quote, is_quoted)


def scalar_text(value: Any, quote: str, *, in_flow: bool, is_quoted: bool = False) -> str:
    """On one line. With `is_quoted`, text gets this quote even where it needs none."""
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, dt.date):
        return value.isoformat()
    if not isinstance(value, str):
        return re.sub("inf|nan", r".\g<0>", repr(value))
    if is_quoted or not _can_be_plain(value, in_flow) or _MISREAD.fullmatch(value):
        return _quoted(value, quote, is_quoted)
    tag = _RESOLVER.resolve(ScalarNode, value, (True, False))
    return value if str(tag).endswith(":str") else _quoted(value, quote, is_quoted)


def literal_block(text: str, indent: int, column: int) -> list[str] | None:
    """Its header and its lines, under an entry at this column. None if no block can hold it."""
    lines = text.removesuffix("\n").split("\n")
    if not (lines[-1].strip() and "".join(lines).replace("\t", "").isprintable()):
        return None
    hint = str(indent - column) if text[0].isspace() else ""
    header = f"|{hint}" if text.endswith("\n") else f"|{hint}-"
    return [header, *(line and " " * indent + line for line in lines)]


def patched(source: str, style: str, old: str, new: str) -> str | None:
    """With only the differing words replaced, so that a scalar of several lines keeps its folds."""
    head = r"[^\r\n]*\s*" if style in ("|", ">") else rf"{style}\s*"
    tail = "" if style in ("|", ">") else style
    if not (found := re.fullmatch(rf"(?s)({head})(.*?)(\s*{tail})", source)):
        return None
    written, before, after = (re.split(r"(\s+)", each.strip()) for each in (found[2], old, new))
    if len(written) != len(before):
        return None
    pieces = []
    for change, start, end, new_start, new_end in SequenceMatcher(
        None, before, after
    ).get_opcodes():
        words = "".join(after[new_start:new_end])
        if change == "equal":
            pieces += written[start:end]
        elif "\n" in words:
            return None
        else:
            pieces.append(_escaped(words, tail))
    result = found[1] + "".join(pieces) + found[3]
    try:
        read = YAML(typ="safe", pure=True).load(f"key: {result}\n")
    except (YAMLError, ValueError):
        return None
    return result if read == {"key": new} else None


def _can_be_plain(text: str, in_flow: bool) -> bool:
    if in_flow and (_NOT_PLAIN_IN_FLOW.search(text) or text.count("(") > text.count(")")):
        return False
    return text.isprintable() and not _NOT_PLAIN.search(text)


def _quoted(text: str, quote: str, insists: bool) -> str:
    if not text.isprintable():
        quote = '"'
    elif not insists and _escaped(text, quote) != text:
        quote = min("\"'", key=lambda each: len(_escaped(text, each)))
    return f"{quote}{_escaped(text, quote)}{quote}"


def _escaped(text: str, quote: str) -> str:
    if quote == '"':
        return "".join(_ESCAPES.get(c) or (c if c.isprintable() else _by_code(c)) for c in text)
    return text.replace("'", "''") if quote else text


def _by_code(character: str) -> str:
    code = ord(character)
    return rf"\u{code:04x}" if code <= 0xFFFF else rf"\U{code:08x}"
