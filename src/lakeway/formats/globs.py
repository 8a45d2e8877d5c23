"""Globs as Hadoop writes them: * ? [a-z] [^a] {a,b}, and ** for any number of folders."""

import re
from functools import cache

from lakeway.core.errors import UsageError

_TOKEN = re.compile(r"\*\*/|\*+|\[[!^]?[^\]/]+\]|\\.|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]", "{": "(?:"}


def is_glob(text: str) -> bool:
    return any(mark in text for mark in "*?[{")


@cache
def compile_glob(glob: str) -> re.Pattern[str]:
    regex, open_braces = "", 0
    for token in _TOKEN.findall(glob):
        if token in _WILDCARDS:
            regex += _WILDCARDS[token]
            open_braces += token == "{"
        elif token.startswith("**"):
            regex += ".*"
        elif token in ",}" and open_braces:
            regex += "|" if token == "," else ")"
            open_braces -= token == "}"
        elif token.startswith("[") and len(token) > 1:
            members = token[1:-1].replace("\\", "\\\\").replace("[", "\\[")
            regex += f"[^/{members[1:]}]" if members[0] in "!^" else f"[{members}]"
        else:
            regex += re.escape(token[-1])
    try:
        return re.compile(regex, re.DOTALL)
    except re.error:
        raise UsageError(
            f"{glob!r} is not a valid glob", remedy="Check its braces and its ranges."
        ) from None
