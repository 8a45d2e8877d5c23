"""Rename what templates read. Jinja's own tree has no places, so this scans."""

import re
from collections.abc import Mapping

_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_KEY = rf"(?:\s*\.\s*\w+|\s*\[\s*{_STRING}\s*\])"
TAG = re.compile(
    rf"""
      \{{\#.*?\#\}}
    | \{{%[-+]?\s*raw\s*[-+]?%\}}.*?endraw\s*[-+]?%\}}
    | (?P<code>\{{[{{%](?:{_STRING}|\{{(?:{_STRING}|[^{{}}'"]|\{{[^{{}}]*\}})*+\}}|.)*?[}}%]\}})
    """,
    re.VERBOSE | re.DOTALL,
)


def _reads_of(roots: str) -> re.Pattern[str]:
    """A loop's `results` have the outputs inside it by name."""
    return re.compile(
        rf"""
          (?P<tested>{_STRING})(?=\s*(?:not\s+)?in\s+(?:{roots})\b(?!\s*[.\[]))
        | {_STRING}
        | \.\s*\w+
        | \b(?:{roots})(?:
            \s*\.get\(\s*(?P<asked>{_STRING})
          | (?P<key>{_KEY}(?!\w|\s*\())(?:\.output\.results(?:
              (?:\[[^\[\]]*\]|\.\d+)(?P<inner>{_KEY})
            | \s*\|\s*(?:map|sum|selectattr|rejectattr)\(\s*(?:attribute\s*=\s*)?
              (?P<path>{_STRING})
          ))?
        )
        """,
        re.VERBOSE | re.DOTALL,
    )


ACTIVITY_READS = _reads_of("activities|items")  # `items` has the item of each loop.
PARAMETER_READS = _reads_of("params")


def in_template(text: str, names: Mapping[str, str], reads: re.Pattern[str]) -> str:
    return TAG.sub(lambda tag: in_expression(tag[0], names, reads) if tag["code"] else tag[0], text)


def in_expression(text: str, names: Mapping[str, str], reads: re.Pattern[str]) -> str:
    def renamed(read: re.Match[str]) -> str:
        result = read[0]
        for group in ("path", "inner", "key", "asked", "tested"):  # from the right
            if read[group]:
                start, end = (at - read.start() for at in read.span(group))
                new = _path(read[group], names) if group == "path" else _key(read[group], names)
                result = result[:start] + new + result[end:]
        return result

    return reads.sub(renamed, text)


def _key(written: str, names: Mapping[str, str]) -> str:
    """One of .name, ['name'] and 'name'."""
    if string := re.search(_STRING, written):
        new = names.get(re.sub(r"\\(.)", r"\1", string[0][1:-1]))
        return written if new is None else written.replace(string[0], _string(new, string[0][0]))
    old = written.rpartition(".")[2].strip()
    if (new := names.get(old)) is None:
        return written
    return written.removesuffix(old) + new if new.isidentifier() else f"[{_string(new)}]"


def _path(written: str, names: Mapping[str, str]) -> str:
    """As in map(attribute='name.rows')."""
    old, dot, rest = written[1:-1].partition(".")
    return _string(names[old] + dot + rest, written[0]) if old in names else written


def _string(text: str, quote: str = "'") -> str:
    return quote + text.replace("\\", "\\\\").replace(quote, f"\\{quote}") + quote
