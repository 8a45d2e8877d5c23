"""The Jinja that templates run in, and what its errors mean to their authors."""

import datetime as dt
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from lakeway.core.errors import ExpressionError, LakewayError, UsageError, suggest
from lakeway.core.values import UNREADABLE

_REMEDIES = {
    "got '='": "Compare with ==.",
    r"unexpected char '[&!]'|got '\|'|token 'name', got '\|'": "Write `and`, `or` and `not`.",
    "unexpected char '@'": "Write params.NAME or activities.NAME.output, with no @.",
    "'None' has no attribute": "What is before the dot is NULL, as first_row is with no rows.",
    r"'str' and '(int|float)'|'(int|float)' and 'str'|concatenate str": (
        "One side is text, as a parameter is by default. Change its `type`, or use `| int`."
    ),
}


class _Environment(ImmutableSandboxedEnvironment):
    """A mapping's keys may be called `items` or `values`, so its methods can only be called."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        if not isinstance(obj, dict):
            return super().getattr(obj, attribute)
        if attribute not in obj:
            hint = f"{attribute} is not defined. {suggest(attribute, map(str, obj))}"
            return self.undefined(hint.strip(), obj, attribute)
        value = obj[attribute]
        if any(each is UNREADABLE for each in (value if isinstance(value, list) else [value])):
            raise unreadable(attribute)
        return value

    def getitem(self, obj: Any, argument: Any) -> Any:
        is_key = isinstance(obj, dict) and isinstance(argument, str)
        return self.getattr(obj, argument) if is_key else super().getitem(obj, argument)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(function, Undefined) and isinstance(function._undefined_obj, dict):
            function = super().getattr(function._undefined_obj, str(function._undefined_name))
        return super().call(context, function, *args, **kwargs)


ENVIRONMENT = _Environment(undefined=StrictUndefined, keep_trailing_newline=True)
ENVIRONMENT.globals |= {"timedelta": dt.timedelta, "null": None}


def unreadable(what: str) -> LakewayError:
    remedy = "Resume with --from the activity that gave it, or start a new run."
    return ExpressionError(f"the history has masked {what}", remedy=remedy)


@contextmanager
def errors() -> Iterator[None]:
    try:
        yield
    except TemplateSyntaxError as error:
        cause = f"bad expression: {error.message}"
        raise UsageError(cause, remedy=_remedy(cause)) from None
    except LakewayError:
        raise
    except Exception as error:  # An expression can raise whatever Python can.
        cause = f"an expression failed: {error}"
        raise ExpressionError(cause, remedy=_remedy(cause)) from None


def _remedy(cause: str) -> str:
    return next((remedy for sign, remedy in _REMEDIES.items() if re.search(sign, cause)), "")
