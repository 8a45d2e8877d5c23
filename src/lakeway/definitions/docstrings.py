"""The docstrings under a class's fields, which Python does not keep."""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise


def field_docstrings(cls: type) -> dict[str, str]:
    """Of the fields that this class itself declares."""
    return _by_class(cls.__module__).get(cls.__name__, {})


def as_plain_text(docstring: str) -> str:
    """Its first paragraph, on one line. What follows is for those who read the code."""
    return " ".join(inspect.cleandoc(docstring).partition("\n\n")[0].replace("`", "").split())


@cache
def _by_class(module: str) -> dict[str, dict[str, str]]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: _under_fields(node) for node in tree.body if isinstance(node, ast.ClassDef)}


def _under_fields(node: ast.ClassDef) -> dict[str, str]:
    found = {}
    for pair in pairwise(node.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                found[name] = text
    return found
