"""`{{ ... }}` in settings: sandboxed Jinja, in which an undefined name is an error."""

import re
from collections.abc import Callable, Iterator, Mapping, MappingView
from contextlib import AbstractContextManager
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from lakeway.core.errors import LakewayError
from lakeway.core.settings import KeyPath
from lakeway.core.values import UNREADABLE
from lakeway.core.wording import excerpt

if TYPE_CHECKING:
    import jinja2

Scope = Mapping[str, Any]

_SPELL = "the spelling"  # No template can read such a name.
_GUARDS = ("default", "d", "defined", "undefined")
_IN_BRACES = re.compile(r"\s*\{\{-?(.*?)-?\}\}\s*", re.DOTALL)


class Identifier(str):
    """What `| identifier` gives: in SQL a name, where any other value is a literal."""


def is_template(value: object) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def render_all(value: Any, scope: Scope, spell: Callable[[Any], str] = str) -> Any:
    """Render every text inside a value. One that is a whole expression keeps its value's type."""
    if isinstance(value, dict):
        return {key: render_all(item, scope, spell) for key, item in value.items()}
    if isinstance(value, list):
        return [render_all(item, scope, spell) for item in value]
    if not is_template(value):
        return value
    if expression := _whole_expression(value):
        return compile_expression(expression)(scope)
    return render(value, scope, spell)


@lru_cache(maxsize=4096)
def _whole_expression(text: str) -> str | None:
    if not (found := _IN_BRACES.fullmatch(text)):
        return None
    with _template_errors():
        ends = [kind for _, kind, _ in _environment().lex(text) if kind.endswith("_end")]
    return found[1] if len(ends) == 1 else None


@lru_cache(maxsize=4096)
def compile_expression(text: str) -> Callable[[Scope], Any]:
    with _template_errors():
        expression = _environment().compile_expression(text, undefined_to_none=False)

    def evaluate(scope: Scope) -> Any:
        with _template_errors():
            return _defined(expression(scope))

    return evaluate


def render(text: str, scope: Scope, spell: Callable[[Any], str]) -> str:
    """`spell` turns the value of each expression into text."""
    with _template_errors():
        return _compile(text).render({**scope, _SPELL: spell})


def as_template(expression: Any) -> Any:
    """For a setting that can only be an expression, and so needs no braces."""
    is_bare = isinstance(expression, str) and not is_template(expression)
    return f"{{{{ {expression} }}}}" if is_bare else expression


def holds(condition: Any, scope: Scope) -> bool:
    value = render_all(as_template(condition), scope)
    if not isinstance(value, str):
        return bool(value)
    if value.strip().lower() not in ("true", "false"):
        cause = f"the condition gives the text {excerpt(value)}, and not true or false"
        raise LakewayError(cause, remedy="Compare inside the braces, as in {{ item == 'EU' }}.")
    return value.strip().lower() == "true"


def texts_in(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(item, (*path, key))


def templates_in(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    return (each for each in texts_in(value, path) if is_template(each[1]))


def references(text: str) -> list[tuple[str, ...]]:
    """What a template needs, such as ("params",) and ("params", "region")."""
    from jinja2 import meta, nodes

    def keys(node: Any) -> tuple[str, ...]:
        match node:
            case nodes.Name(name=name):
                return (name,) if name in roots else ()
            case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=str(key))):
                return (*before, key) if (before := keys(node.node)) else ()
        return ()

    with _template_errors():
        tree = _environment().parse(text)
        roots = meta.find_undeclared_variables(tree)
    users: Iterator[Any] = tree.find_all((nodes.Filter, nodes.Test, nodes.Call))
    optional = {
        keys(each.node) for each in users if isinstance(each, nodes.Call) or each.name in _GUARDS
    }
    tests = (each for each in tree.find_all(nodes.Compare) if isinstance(each.expr, nodes.Const))
    optional |= {(*keys(each.ops[0].expr), each.expr.as_const()) for each in tests}  # 'a' in vars
    found = set(map(keys, tree.find_all((nodes.Getattr, nodes.Getitem))))
    return sorted({(root,) for root in roots} | found - optional - {()})


def _defined(value: Any) -> Any:
    """What Jinja gives lazily becomes a list, which can be read twice and stored."""
    from jinja2 import Undefined

    from lakeway.core.jinja import unreadable

    def visit(value: Any) -> Any:
        if isinstance(value, Undefined):
            str(value)  # raises
        if isinstance(value, str) and UNREADABLE in value:
            raise unreadable("a part of this value")
        if isinstance(value, dict):
            return {key: visit(item) for key, item in value.items()}
        is_series = type(value) is tuple or isinstance(value, list | range | Iterator | MappingView)
        return list(map(visit, value)) if is_series else value

    return visit(value)


@lru_cache(maxsize=4096)
def _compile(text: str) -> "jinja2.Template":
    from jinja2 import pass_context

    # Asking for the context also keeps Jinja from calling this on constants as it compiles.
    spell = pass_context(lambda context, value: context[_SPELL](_defined(value)))
    return _environment().overlay(finalize=spell).from_string(text)


@cache
def _environment() -> "jinja2.Environment":
    from lakeway.core.jinja import ENVIRONMENT  # Most commands need no Jinja.

    ENVIRONMENT.filters["identifier"] = Identifier
    return ENVIRONMENT


def _template_errors() -> AbstractContextManager[None]:
    from lakeway.core.jinja import errors

    return errors()
