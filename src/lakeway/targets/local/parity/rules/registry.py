"""The rules by the names of their functions."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from lakeway.targets.local.parity.value import Value

Rule = Callable[..., Value | None]  # None leaves the call to the engine.
R = TypeVar("R", bound=Rule)

_RULES: dict[str, Rule] = {}


def rule(*names: str) -> Callable[[R], R]:
    """A first parameter `name` is given the function's, and `over` an aggregate's clauses."""

    def register(function: R) -> R:
        _RULES.update(dict.fromkeys(names, function))
        return function

    return register


def restated(name: str, arguments: Sequence[Value], over: Callable[..., str]) -> Value | None:
    if (function := _RULES.get(name)) is None:
        return None
    signature = inspect.signature(function)
    extras: dict[str, Any] = {"name": name, "over": over}
    given = [*(extras[key] for key in signature.parameters if key in extras), *arguments]
    try:
        signature.bind(*given)
    except TypeError:  # The engine says what is wrong with their number.
        return None
    return function(*given)
