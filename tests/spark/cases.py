"""Read expressions.txt."""

import re
from pathlib import Path

_PIECE = re.compile(r"'(?:\\.|[^'\\])*'|.")


def sections():
    """Under each heading its lines, each as the cases that it stands for."""
    found = {}
    for block in Path(__file__).with_name("expressions.txt").read_text().split("\n\n# ")[1:]:
        heading, *lines = block.strip().split("\n")
        found[heading] = [expanded(line) for line in lines]
    return found


def expanded(line):
    if (at := line.find("$(")) < 0:
        return [line]
    choices, depth, start = [], 0, at + 2
    for piece in _PIECE.finditer(line, start):
        if not depth and piece[0] in "|)":
            choices.append(line[start : piece.start()])
            start = piece.end()
            if piece[0] == ")":
                break
        depth += (piece[0] == "(") - (piece[0] == ")")
    return [case for each in choices for case in expanded(line[:at] + each + line[start:])]


def is_query(case):
    return bool(re.match(r"\(?SELECT|WITH", case))


def as_query(case):
    return case if is_query(case) else f"SELECT {case} AS x FROM v"
