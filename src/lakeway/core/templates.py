"""`{{ ... }}` in settings: sandboxed Jinja, in which an undefined name is an error."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from lakeway.core.errors import LakewayError, UsageError, suggest
from lakeway.core.settings import KeyPath

if TYPE_CHECKING:
    import jinja2

Scope = Mapping[str, Any]

_WHOLE_EXPRESSION = re.compile(r"\s*\{\{((?:(?!\}\}).)*)\}\}\s*", re.DOTALL)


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
    if whole := _WHOLE_EXPRESSION.fullmatch(value):
        return compile_expression(whole[1])(scope)
    return render(value, scope, spell)


@lru_cache(maxsize=256)
def compile_expression(text: str) -> Callable[[Scope], Any]:
    with _template_errors():
        expression = _environment().compile_expression(text, undefined_to_none=False)

    def evaluate(scope: Scope) -> Any:
        with _template_errors():
            return _defined(expression(scope))

    return evaluate


def render(text: str, scope: Scope, spell: Callable[[Any], str]) -> str:
    """`spell` turns the value of each expression into text."""
    from jinja2 import pass_context

    # Asking for the context keeps Jinja from calling this on constants as it compiles.
    environment = _environment().overlay(
        finalize=pass_context(lambda _, value: spell(_defined(value)))
    )
    with _template_errors():
        return environment.from_string(text).render(scope)


def templates_in(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    if is_template(value):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from templates_in(item, (*path, key))


def references(text: str) -> list[tuple[str, str | None]]:
    """The names that a template reads, such as ("params", "region")."""
    from jinja2 import meta, nodes

    with _template_errors():
        tree = _environment().parse(text)
        roots = meta.find_undeclared_variables(tree)
    found: list[tuple[str, str | None]] = [(root, None) for root in sorted(roots)]
    guarded = {
        id(node.node) for node in tree.find_all((nodes.Filter, nodes.Test)) if _is_guard(node)
    }
    for node in tree.find_all(nodes.Getattr):
        if (
            isinstance(node.node, nodes.Name)
            and node.node.name in roots
            and id(node) not in guarded
        ):
            found.append((node.node.name, node.attr))
    return found


def _is_guard(node: Any) -> bool:
    return node.name in ("default", "d", "defined", "undefined")


def _defined(value: Any) -> Any:
    from jinja2 import Undefined

    if isinstance(value, Undefined):
        str(value)  # raises
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _defined(item)
    return value


@cache
def _environment() -> "jinja2.Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    class Environment(ImmutableSandboxedEnvironment):
        def getattr(self, obj: Any, attribute: str) -> Any:
            # A parameter may be called `items` or `keys`.
            if isinstance(obj, dict) and attribute in obj:
                return obj[attribute]
            if isinstance(obj, dict) and not hasattr(obj, attribute):
                hint = f"{attribute} is not defined. {suggest(attribute, map(str, obj))}"
                return self.undefined(hint.strip())
            return super().getattr(obj, attribute)

    environment = Environment(undefined=StrictUndefined, keep_trailing_newline=True)
    environment.filters["identifier"] = Identifier
    return environment


@contextmanager
def _template_errors() -> Iterator[None]:
    from jinja2 import TemplateSyntaxError

    try:
        yield
    except TemplateSyntaxError as error:
        raise UsageError(f"bad expression: {error.message}") from None
    except LakewayError:
        raise
    except Exception as error:  # An expression can raise whatever Python can.
        raise LakewayError(f"an expression failed: {error}") from None
