"""JSONPath, with or without its leading `$.`."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from lakeway.core.errors import UsageError

if TYPE_CHECKING:
    from jsonpath_rfc9535 import JSONPathQuery


@lru_cache(maxsize=256)
def compile_path(path: str) -> "JSONPathQuery":
    import jsonpath_rfc9535 as jsonpath

    try:
        return jsonpath.compile(path if path.startswith("$") else f"$.{path}")
    except jsonpath.JSONPathError as error:
        remedy = "Write it like $.result.items, or $['odd-name']."
        raise UsageError(f"{path} is not a JSONPath: {error}", remedy=remedy) from None


def find_all(path: str, data: Any) -> list[Any]:
    return compile_path(path).find(data).values()


def find_one(path: str, data: Any) -> Any:
    return next(iter(find_all(path, data)), None)


def dig(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
